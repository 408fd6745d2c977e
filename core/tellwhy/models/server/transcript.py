"""A conversation as one string, which callers store and append to, and back again.

The server applies the model's own chat template, so these marks are never sent.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.models.interface import Message
from tellwhy.models.thinking import STYLES

_THINKING = "assistant, thinking"
_MARK = re.compile(rf"(?:\A|\n)<\|(system|user|assistant|{_THINKING})\|>\n")
# A server does not list its special tokens. These are the shapes that model families give them.
_SPECIAL = re.compile(
    r"<(?=[|｜]|\w+\|>|/?s>|[be]os>|(?:start|end)_of_\w+>|SPECIAL_\d+>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z]+|AVAILABLE_TOOLS|gMASK)\])"
)
# <thinking> is no family's token. An instruction asks for it, and must be able to spell it.
_THINKING_MARKS = [
    re.escape(mark)
    for style in STYLES
    for mark in (style.opens, style.closes)
    if style.opens != "<thinking>" and not _SPECIAL.search(mark)
]
_UNSAFE = re.compile(f"{_SPECIAL.pattern}|(?={'|'.join(_THINKING_MARKS)}).")


@dataclass(frozen=True)
class Conversation:
    """`opening` is the part of the assistant's last turn that is written already."""

    messages: tuple[Message, ...]
    opening: str = ""
    thinking: bool = False


def as_plain_text(text: str) -> str:
    return _UNSAFE.sub("\\g<0>\u200b", text)


def begins_with_mark(text: str) -> bool:
    return bool(_UNSAFE.match(text.lstrip()))


def render(messages: Sequence[Message], thinking: bool) -> str:
    turns = "".join(f"<|{one.role}|>\n{as_plain_text(one.content)}\n" for one in messages)
    return f"{turns}<|{_THINKING if thinking else 'assistant'}|>\n"


def read(prompt: str) -> Conversation:
    before, *parts = _MARK.split(prompt)
    if before or not parts:
        raise ValueError("A server's prompt must come from its `render`.")
    *turns, (mark, opening) = zip(parts[::2], parts[1::2], strict=True)
    messages = tuple(Message(role, content) for role, content in turns)  # type: ignore[arg-type]
    return Conversation(messages, opening, mark == _THINKING)
