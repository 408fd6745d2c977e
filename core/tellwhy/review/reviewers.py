"""The names that human work is stored under."""

import getpass
from contextlib import suppress

from tellwhy.errors import TellwhyError


def default_reviewer() -> str:
    with suppress(KeyError, OSError):  # an account may have no name
        return getpass.getuser()
    return "reviewer"


def reviewer_name(name: str) -> str:
    if not name.strip():
        raise TellwhyError("Labels are stored with who gave them. Give the reviewer a name.")
    return " ".join(name.split())


def author_name(name: str | None) -> str:
    """Whoever is named, or else the account's user."""
    return reviewer_name(name or default_reviewer())
