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
_REASONING = re.compile("think|reasoning", re.IGNORECASE)
_WITHOUT_TEMPLATE = (
    "{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}\n\n"
    "{% endfor %}Assistant:{{ '\\n' }}"
)


class ChatTemplate:
    """`stop` is the text that ends a reply, for a base model that has no token for it.

    `prefill` begins each reply that is not to think, where the template does not see to that.
    """

    def __init__(
        self, source: str | None, named_tokens: Mapping[str, str], special_tokens: Iterable[str]
    ) -> None:
        self.stop = None if source else "\nUser:"
        self._named_tokens = dict(named_tokens)
        self.style = style_of(source or "")
        self.may_think = bool(self.style or _REASONING.search(source or ""))
        self.prefill = self.style.header if self.style else ""
        for sign, family in UNREADABLE.items():
            if sign in (source or ""):
                raise TellwhyError(
                    f"{family} models think in ordinary words, which Tellwhy cannot tell from an "
                    "explanation. Choose another model."
                )
        marks = (self.style.opens, self.style.closes) if self.style else ()
        specials = sorted({token for token in (*special_tokens, *marks) if len(token.strip()) > 1})
        self._special = re.compile(f"(?=(?:{'|'.join(map(re.escape, specials)) or '(?!)'}))(.)")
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

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        if any(one.role == "system" for one in messages) and not self._takes_system:
            raise TellwhyError(
                "This model's chat template has no place for a system prompt. Give the text as "
                "an instruction, which goes before each question."
            )
        prompt = self._render(messages, thinking)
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
        try:
            return _SENTINEL in self._render([Message("system", _SENTINEL), Message("user", "")])
        except TellwhyError:
            return False

    def _render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        turns = [{"role": one.role, "content": self.as_plain_text(one.content)} for one in messages]
        variables = dict.fromkeys(SWITCHES, thinking) | self._named_tokens
        try:
            return self._template.render(messages=turns, add_generation_prompt=True, **variables)
        except TemplateError as error:
            with suppress(TemplateError):  # some want to be told that an example did not think
                turns = [turn | {"reasoning_content": ""} for turn in turns]
                return self._template.render(
                    messages=turns, add_generation_prompt=True, **variables
                )
            raise TellwhyError(f"The model's chat template failed: {error}.") from error

    def as_plain_text(self, text: str) -> str:
        """Break up each special token, so that a dataset cannot end the turn it stands in."""
        return self._special.sub(rf"\1{_ZERO_WIDTH_SPACE}", text)


def _as_plain_block(tag: re.Match[str]) -> str:
    return f"{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}"


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
