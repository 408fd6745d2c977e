"""Rendering a model's chat template ourselves, so that we know every character it reads."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Message

# Some templates print today's date. A response is keyed by its prompt, so the date stands still.
_FIXED_DATE = datetime(2025, 1, 1)
_ZERO_WIDTH_SPACE = "\u200b"
_WITHOUT_TEMPLATE = (
    "{% for message in messages %}{{ message.role | capitalize }}: {{ message.content }}\n\n"
    "{% endfor %}Assistant:{{ '\\n' }}"
)


class ChatTemplate:
    """`stop` is the text that ends a reply, for a base model that has no token for it."""

    def __init__(
        self, source: str | None, named_tokens: Mapping[str, str], special_tokens: Iterable[str]
    ) -> None:
        self.stop = None if source else "\nUser:"
        self._named_tokens = dict(named_tokens)
        specials = sorted({token for token in special_tokens if len(token.strip()) > 1})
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
        turns = [{"role": one.role, "content": self.as_plain_text(one.content)} for one in messages]
        try:
            prompt = self._template.render(
                messages=turns,
                add_generation_prompt=True,
                enable_thinking=thinking,
                **self._named_tokens,
            )
        except TemplateError as error:
            raise TellwhyError(f"The model's chat template failed: {error}.") from error
        # Some templates open a thinking block whatever they are told.
        opened = not thinking and prompt.rstrip().endswith("<think>")
        return f"{prompt}\n</think>\n\n" if opened else prompt

    def as_plain_text(self, text: str) -> str:
        """Break up each special token, so that a dataset cannot end the turn it stands in."""
        return self._special.sub(rf"\1{_ZERO_WIDTH_SPACE}", text)


def _as_plain_block(tag: re.Match[str]) -> str:
    return f"{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}"


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
