"""Writing a file so that a kill or a full disk leaves the old one whole."""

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
