"""Errors whose message is meant for the user."""


class TellwhyError(Exception):
    """Something that the user can put right. The message gives the cause and the remedy."""

    def __init__(self, message: str, *, in_window: str | None = None) -> None:
        super().__init__(message)
        self.in_window = in_window or message
        """The same for the window, where the message's remedy is a command-line flag."""


class ItemError(TellwhyError):
    """One item could not be processed. It is recorded, and the other items go on."""
