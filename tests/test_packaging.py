import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tellwhy.project.schema import APPLICATION_ID

ROOT = Path(__file__).parents[1]
LINUX = ROOT / "packaging" / "linux"


def build(kind, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", folder]
    subprocess.run(command, cwd=source, check=True)
    return next(folder.glob("*.whl" if kind == "wheel" else "*.tar.gz"))


def test_a_wheel_made_from_the_sdist_has_every_file_and_both_programs(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path)) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    with zipfile.ZipFile(build("wheel", source, tmp_path)) as wheel:
        names = set(wheel.namelist())
        (programs,) = (wheel.read(name).decode() for name in names if "entry_points" in name)
    expected = {
        file.relative_to(ROOT / root).as_posix()
        for root in ("core", "gui", "resources")
        for file in (ROOT / root).rglob("*.*")
        if "__pycache__" not in file.parts
    }
    assert {name for name in names if ".dist-info" not in name} == expected
    assert "tellwhy = tellwhy.cli:main" in programs
    assert "tellwhy-gui = tellwhy_gui.app:main" in programs


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_desktop_entry_is_added_and_removed(tmp_path):
    (program := tmp_path / "my apps" / "tellwhy-gui").parent.mkdir()
    program.touch(mode=0o755)
    data = Path(os.environ["XDG_DATA_HOME"])
    subprocess.run([LINUX / "add-to-desktop", program], check=True)
    assert f'Exec="{program}" %f' in (data / "applications/tellwhy.desktop").read_text()
    assert APPLICATION_ID.to_bytes(4).decode() in (data / "mime/packages/tellwhy.xml").read_text()
    subprocess.run([LINUX / "add-to-desktop", "--remove"], check=True)
    assert not list(data.rglob("*tellwhy*"))
