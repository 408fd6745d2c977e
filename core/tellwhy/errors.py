"""Errors whose message is meant for the user."""

import errno
from pathlib import Path


class TellwhyError(Exception):
    """Something that the user can put right. The message gives the cause and the remedy."""

    def __init__(self, message: str, *, in_window: str | None = None) -> None:
        super().__init__(message)
        self.in_window = in_window or message
        """The same for the window, where the message's remedy is a command-line flag."""


class ItemError(TellwhyError):
    """One item could not be processed. It is recorded, and the other items go on."""


class NeedsAuxiliary(TellwhyError):
    """The request leaves out the auxiliary, and the run needs one."""


class Damaged(TellwhyError):
    """A project file cannot be trusted. `finding` reads on from its name."""

    def __init__(self, path: Path, finding: str = "is damaged.") -> None:
        self.path, self.finding = path, finding
        super().__init__(
            f"{path.name} {finding} {recover_command(path)} makes a sound project from what is "
            "left and the backups.",
            in_window=f"{path.name} {finding} File ▸ Recover a project makes a sound one "
            "from what is left and the backups.",
        )


def bad_name(error: BaseException) -> TellwhyError | None:
    """The user's mistake, if that is a name which neither a disk nor a project can hold."""
    if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
        name = Path(str(error.filename)).name
        return TellwhyError(f'The name "{name[:30]}…" is too long for a file. Use a shorter one.')
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        near = error.object[max(error.start - 30, 0) : error.end + 10].encode(errors="replace")
        return TellwhyError(
            f'"{near.decode()}" is not UTF-8 text. Type it again in a UTF-8 terminal, or rename '
            "the file that it names."
        )
    return None


def recover_command(path: Path) -> str:
    return f'`tellwhy recover "{path}" -o NEW`'
