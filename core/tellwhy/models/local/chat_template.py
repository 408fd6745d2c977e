"""Rendering a model's chat template ourselves, so that we know every character it reads."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Message
from tellwhy.models.thinking import SWITCHES, UNREADABLE, opened_by, style_of, thinking_closer

# Some templates print today's date. A response is keyed by its prompt, so the date stands still.
_FIXED_DATE = datetime(2025, 1, 1)
_ZERO_WIDTH_SPACE = "\u200b"
_SENTINEL = "Any words at all"
# Some vocabularies add words and runs of spaces too, which are ordinary text.
_MARKER = re.compile(r"[<>\[\]{}|｜◁▷/]")
_REASONING = re.compile("think|reasoning", re.IGNORECASE)
_FAILURES = (TemplateError, TypeError)
_WITHOUT_TEMPLATE = (
    "{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}\n\n"
    "{% endfor %}Assistant:{{ '\\n' }}"
)


class ChatTemplate:
    """`stop` is the text that ends a reply, for a base model that has no token for it.

    `prefill` begins each reply that is not to think, where the template does not see to that.
    `added_tokens` are those that a tokenizer finds in any text, though it calls them not special.
    """

    def __init__(
        self,
        source: str | None,
        named_tokens: Mapping[str, str],
        special_tokens: Iterable[str],
        added_tokens: Iterable[str] = (),
    ) -> None:
        self.stop = None if source else "\nUser:"
        self._named_tokens = dict(named_tokens)
        self.style = style_of(source or "")
        self.may_think = bool(self.style or _REASONING.search(source or ""))
        for sign, family in UNREADABLE.items():
            if sign in (source or ""):
                raise TellwhyError(
                    f"{family} models think in ordinary words, which Tellwhy cannot tell from an "
                    "explanation. Choose another model."
                )
        marks = (self.style.opens, self.style.closes) if self.style else ()
        self._special = _starts_of([*special_tokens, *filter(_MARKER.search, added_tokens), *marks])
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(raise_exception=_refuse, strftime_now=_FIXED_DATE.strftime)
        # transformers' own tag, which only marks the assistant's text for training.
        source = re.sub(r"({%-?)\s*(end)?generation\s*(-?%})", _as_plain_block, source or "")
        try:
            self._template = environment.from_string(source or _WITHOUT_TEMPLATE)
        except TemplateError as error:
            raise TellwhyError(f"The model's chat template cannot be read: {error}.") from error
        self._in_parts = False
        if not self._shows([Message("user", _SENTINEL)]):
            self._in_parts = True  # as some multimodal templates want a message
            self._in_parts = self._shows([Message("user", _SENTINEL)])
        self.prefill = self._header() or (self.style.header if self.style else "")

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        if any(one.role == "system" for one in messages) and not self._takes_system:
            raise TellwhyError(
                "This model's chat template has no place for a system prompt. Give the text as "
                "an instruction, which goes before each question."
            )
        prompt = self._render(messages, thinking)
        if self._drops_user:
            raise TellwhyError(
                "This model's chat template leaves out what the user says. Choose another model."
            )
        if thinking:
            return prompt
        # Some templates open a thinking block whatever they are told.
        if closer := thinking_closer(opened_by(prompt)):
            prompt += f"{closer}\n\n"
        return prompt + self.prefill

    @cached_property
    def asks_to_think(self) -> bool:
        """Whether it has no switch, and its own words tell the model how to mark its thinking."""
        on, off = (self._render([Message("user", "")], thinking) for thinking in (True, False))
        style = self.style
        told = bool(style and style.opens in off and not off.rstrip().endswith(style.closes))
        return on == off and told and not opened_by(off)

    @cached_property
    def _takes_system(self) -> bool:
        """Some templates refuse a system turn, and some drop it in silence."""
        return self._shows([Message("system", _SENTINEL), Message("user", "")])

    @cached_property
    def _drops_user(self) -> bool:
        with suppress(TellwhyError):  # it may want a system turn first
            return _SENTINEL not in self._render([Message("user", _SENTINEL)])
        return False

    def _shows(self, messages: Sequence[Message]) -> bool:
        try:
            return _SENTINEL in self._render(messages)
        except TellwhyError:
            return False

    def _header(self) -> str:
        """What the template puts before an earlier reply, but leaves to the model in a new one."""
        asked, again = Message("user", "Is it?"), Message("user", "Why?")
        try:
            prompt = self._render([asked])
            talk = self._render([asked, Message("assistant", _SENTINEL), again])
        except TellwhyError:
            return ""
        opening = prompt.rpartition(asked.content)[2]
        earlier, found, _ = talk.rpartition(asked.content)[2].partition(_SENTINEL)
        if not found or not earlier.startswith(opening) or opened_by(prompt):
            return ""
        return earlier.removeprefix(opening).rstrip(" ")  # a space is part of the first word

    def _content(self, message: Message) -> str | list[dict[str, str]]:
        text = self.as_plain_text(message.content)
        return [{"type": "text", "text": text}] if self._in_parts else text

    def _render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        turns = [{"role": one.role, "content": self._content(one)} for one in messages]
        variables = dict.fromkeys(SWITCHES, thinking) | self._named_tokens
        try:
            return self._template.render(messages=turns, add_generation_prompt=True, **variables)
        except _FAILURES as error:
            with suppress(*_FAILURES):  # some want to be told that an example did not think
                turns = [turn | {"reasoning_content": ""} for turn in turns]
                return self._template.render(
                    messages=turns, add_generation_prompt=True, **variables
                )
            raise TellwhyError(f"The model's chat template failed: {error}.") from error

    def as_plain_text(self, text: str) -> str:
        """Break up each special token, so that a dataset cannot end the turn it stands in."""
        return self._special.sub(rf"\1{_ZERO_WIDTH_SPACE}", text)


def _starts_of(tokens: Iterable[str]) -> re.Pattern[str]:
    """Matches the first character of each, wherever they overlap."""
    known = sorted({token for token in tokens if len(token.strip()) > 1})
    if not known:
        return re.compile("(?!)(.)")
    # There can be thousands, so most characters are ruled out first.
    firsts = re.escape("".join({token[0] for token in known}))
    return re.compile(f"(?=[{firsts}])(?={'|'.join(map(re.escape, known))})(.)", re.DOTALL)


def _as_plain_block(tag: re.Match[str]) -> str:
    return f"{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}"


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
