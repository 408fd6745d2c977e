"""A study that comes as a tar or zip archive."""

import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tellwhy.datasets.limits import MAX_WHOLE_BYTES, require_size
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.studies.folder import RESPONSES
from tellwhy.progress import Progress


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[Path]:
    """The study's folder: `path` itself, or a temporary one with the archive's JSON files."""
    if not path.is_file():
        yield path
        return
    progress.activity(f"Unpacking {path.name}")
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(path, Path(scratch), progress)
        depths = (RESPONSES, f"*/{RESPONSES}", f"*/*/{RESPONSES}")
        found = [one.parent for pattern in depths for one in Path(scratch).glob(pattern)]
        if len(found) != 1:
            raise TellwhyError(
                f"{path.name} holds {len(found) or 'no'} studies. It must hold one folder that "
                f"has {RESPONSES}/ in it."
            )
        yield found[0]


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    """Only plain files are written, and only inside `folder`."""
    packed, size = path.stat().st_size, 0
    try:
        for name, stated, data in _files(path):
            require_size(path, stated, packed, MAX_WHOLE_BYTES)
            require_size(path, size := size + stated + 512, packed)
            progress.checkpoint()
            parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
            if name.endswith(".json") and not any(
                p in ("..", "__MACOSX") or ":" in p[:2] for p in parts
            ):
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data.read())
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError):
        raise TellwhyError(
            f"{path.name} is not a whole tar or zip archive. Get it again, or name a folder."
        ) from None
    except (OSError, RuntimeError) as error:  # the latter for a password
        reason = getattr(error, "strerror", None) or error
        raise TellwhyError(f"Cannot unpack {path.name}: {reason}.") from None


def _files(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                with zipped.open(entry) as data:
                    yield entry.filename, entry.file_size, data
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if (member.isfile() or member.islnk()) and (file := tar.extractfile(member)):
                    yield member.name, member.size, file
