"""Writing a file so that a kill or a full disk leaves the old one whole, and keeping it private."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tellwhy.errors import TellwhyError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the target's place once it is complete."""
    direct = target.exists() and not target.is_file()  # such as /dev/stdout
    file = target.resolve()
    draft = target if direct else file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        if not direct:
            mode = file.stat().st_mode & 0o777 if file.exists() else 0o666
            if not mode & 0o222:
                raise TellwhyError(f"Cannot write {target}: it is read-only.")
            draft.touch(mode)
        yield draft
        if not direct:
            draft.replace(file)
    except OSError as error:
        raise TellwhyError(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        if not direct:
            with suppress(OSError):
                draft.unlink()


def share_privacy(original: Path, other: Path) -> None:
    """Open a file or a folder to those who may use the original, and to nobody else."""
    status, own = original.stat(), other.stat()
    mode = status.st_mode & 0o666 | 0o600
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        with suppress(OSError):
            os.chown(other, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        if other.stat().st_gid != status.st_gid:
            mode &= ~0o070
    if other.is_dir():
        mode |= (mode & 0o444) >> 2
    if own.st_mode & 0o777 != mode:
        with suppress(OSError):  # it is a colleague's, or the disk has no permissions
            other.chmod(mode)
