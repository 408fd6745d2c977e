"""How each family of models marks its thinking. Every back end and every reader goes by this."""

import re
from collections.abc import Callable
from dataclasses import dataclass

SWITCHES = ("enable_thinking", "thinking")
"""What chat templates call the switch. Each is set, since a template ignores the others."""


@dataclass(frozen=True)
class Style:
    """A block of thinking lies between `opens` and `closes`.

    `sign` in a chat template's source tells that its model has this style. `starts` and `ends` are
    patterns, for a family that has several ways of writing a mark. `wrappers` are marks around the
    reply that follows. Where a reply must begin with a header, `header` is that of a plain one,
    and `ends_message` is a token that ends the thinking and the plain reply alike.
    """

    families: str
    opens: str
    closes: str
    sign: str = ""
    starts: str = ""
    ends: str = ""
    wrappers: tuple[str, ...] = ()
    header: str = ""
    ends_message: str = ""

    @property
    def closing(self) -> str:
        """What ends a block that was left open."""
        return self.closes if self.header else f"\n{self.closes}"

    @property
    def skipping(self) -> str:
        """What a reply begins with when it does not think."""
        return self.header or f"{self.opens}{self.closing}\n\n"


TAGS = Style(
    "Qwen, DeepSeek, SmolLM3, GLM, Granite and most others",
    "<think>",
    "</think>",
    wrappers=("<response>", "</response>"),
)
HARMONY = Style(
    "gpt-oss",
    "<|channel|>analysis<|message|>",
    "<|end|><|start|>assistant<|channel|>final<|message|>",
    sign="<|channel|>",
    # A server that drops special tokens leaves "analysisThe user…assistantfinalThe answer…".
    starts=r"<\|channel\|>(?!final)\w*(?:<\|message\|>)?|\Aanalysis(?=[A-Z])",
    ends=r"<\|channel\|>final(?:[^<]|<\|constrain\|>)*<\|message\|>|assistantfinal",
    wrappers=("<|end|>", "<|start|>assistant", "<|return|>"),
    header="<|channel|>final<|message|>",
    ends_message="<|end|>",
)
STYLES = (
    HARMONY,
    Style(
        "Muse",
        "to=self<|message|>",
        "<|eom|><|start|>assistant to=user<|message|>",
        ends=r"to=user<\|message\|>",
        wrappers=("<|eom|>", "<|start|>assistant"),
        header=" to=user<|message|>",
        ends_message="<|eom|>",
    ),
    Style(
        "Solar Open",
        "<|think|>",
        "<|end|><|begin|>assistant<|content|>",
        sign="assistant<|think|>",
        ends=r"<\|content\|>",
        wrappers=("<|end|>", "<|begin|>assistant"),
        header="<|content|>",
        ends_message="<|end|>",
    ),
    Style(
        "Inkling",
        "<|content_thinking|>",
        "<|end_message|><|message_model|><|content_text|>",
        ends=r"<\|content_text\|>",
        wrappers=("<|end_message|>", "<|message_model|>"),
        header="<|content_text|>",
        ends_message="<|end_message|>",
    ),
    Style(
        "Kimi K3",
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
        sign="<|end_of_msg|>",
        wrappers=("<|close|>response<|sep|>", "<|close|>message<|sep|>"),
    ),
    Style("Gemma 4", "<|channel>thought", "<channel|>"),
    Style("Ministral and Magistral", "[THINK]", "[/THINK]"),
    Style("Seed-OSS", "<seed:think>", "</seed:think>"),
    Style("MiniMax M3", "<mm:think>", "</mm:think>"),
    Style("K2 Horizon", "<ifm|think>", "</ifm|think>"),
    Style("Apertus", "<|inner_prefix|>", "<|inner_suffix|>"),
    Style(
        "Command",
        "<|START_THINKING|>",
        "<|END_THINKING|>",
        wrappers=("<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|START_TEXT|>", "<|END_TEXT|>"),
    ),
    TAGS,
    Style("Any model that is asked for them", "<thinking>", "</thinking>"),
)
UNREADABLE = {"[BEGIN FINAL RESPONSE]": "Apriel"}
"""By a template's sign: families that begin to think in ordinary words, as any reply might."""

# An empty group tells each style's match. One around the mark would slow the search many times.
_STARTS = re.compile("|".join(f"(?:{one.starts or re.escape(one.opens)})()" for one in STYLES))
_ENDS = re.compile("|".join(style.ends or re.escape(style.closes) for style in STYLES))
_WRAPPERS = re.compile("|".join(re.escape(mark) for style in STYLES for mark in style.wrappers))
_MARKS = re.compile("|".join(one.pattern for one in (_STARTS, _ENDS, _WRAPPERS)))


def style_of(template: str) -> Style | None:
    """The style that a chat template's source tells of. Its model need not think unasked."""
    return next((one for one in STYLES if (one.sign or one.opens) in template), None)


def without_thinking(text: str) -> str:
    """What follows the thinking. A block that was cut off leaves nothing."""
    rest = _ENDS.split(text)[-1]
    opened = _STARTS.search(rest)
    return _WRAPPERS.sub("", rest[: opened.start()] if opened else rest).strip()


def thinking_in(text: str) -> str:
    *closed, rest = _ENDS.split(text)
    opened = _STARTS.search(rest)
    blocks = [*closed, rest[opened.end() :] if opened else ""]
    bare = (_WRAPPERS.sub("", _STARTS.sub("", block)).strip() for block in blocks)
    return "\n\n".join(filter(None, bare))


def left_open(text: str) -> Style | None:
    """The style of a block that has not ended."""
    opened = _STARTS.search(_ENDS.split(text)[-1])
    return STYLES[opened.lastindex - 1] if opened and opened.lastindex else None


def thinking_closer(text: str) -> str:
    return style.closing if (style := left_open(text)) else ""


def opened_by(prompt: str) -> str:
    """The mark with which some chat templates begin the reply, which then lacks it."""
    end = prompt.rstrip()
    return next((style.opens for style in STYLES if end.endswith(style.opens)), "")


def begins_thinking(text: str) -> bool:
    """Whether a block is open in the start of a reply, or was closed with something in it."""
    return bool(thinking_closer(text) or thinking_in(text))


def leading_wrapper(reply: str) -> str:
    return found[0] if (found := _WRAPPERS.match(reply.lstrip())) else ""


def keeping_marks(reply: str, as_plain_text: Callable[[str], str]) -> str:
    """A model's own reply, made safe to give back to it: only its thinking's marks stay marks."""
    parts, at = [], 0
    for mark in _MARKS.finditer(reply):
        parts += [as_plain_text(reply[at : mark.start()]), mark[0]]
        at = mark.end()
    return "".join([*parts, as_plain_text(reply[at:])])
