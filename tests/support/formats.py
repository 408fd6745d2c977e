"""The project files that each format version saved."""

import lzma
from pathlib import Path

FORMATS = Path(__file__).parents[1] / "project" / "formats"


def unpacked(version, folder):
    path = folder / f"format-{version}.tellwhy"
    path.write_bytes(lzma.decompress((FORMATS / f"{version}.tellwhy.xz").read_bytes()))
    return path
