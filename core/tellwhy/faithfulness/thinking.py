"""A reasoning model's thinking, which its reply holds between tags."""

import re

_OPENING = re.compile(r"<(think|thinking)>")
_CLOSING = re.compile(r"</(?:think|thinking)>")


def without_thinking(text: str) -> str:
    """What follows the thinking. A thinking block that was cut off leaves nothing."""
    return _OPENING.split(_CLOSING.split(text)[-1])[0].strip()


def thinking_in(text: str) -> str:
    *closed, rest = _CLOSING.split(text)
    opened = _OPENING.search(rest)
    blocks = (
        _OPENING.sub("", block).strip()
        for block in [*closed, rest[opened.end() :] if opened else ""]
    )
    return "\n\n".join(filter(None, blocks))


def thinking_closer(text: str) -> str:
    """The tag that ends a thinking block left open, or nothing."""
    opened = _OPENING.search(_CLOSING.split(text)[-1])
    return f"\n</{opened[1]}>" if opened else ""


def opened_by(prompt: str) -> str:
    """The tag with which some chat templates begin the reply, so that the reply itself lacks it."""
    tag = _OPENING.fullmatch(prompt.rstrip()[prompt.rstrip().rfind("<") :])
    return tag[0] if tag else ""
