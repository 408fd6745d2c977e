"""Errors whose message is meant for the user."""


class TellwhyError(Exception):
    """Something that the user can put right. The message gives the cause and the remedy."""


class ItemError(TellwhyError):
    """One item could not be processed. It is recorded, and the other items go on."""
