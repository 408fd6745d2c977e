"""A GGUF file's tokens."""

import ctypes
from functools import cache
from typing import Any

import llama_cpp as llama

from tellwhy.models.local.backend import Tokens


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self.handle = llama.llama_model_get_vocab(model)
        self.tokens = range(llama.llama_vocab_n_tokens(self.handle))
        self._piece = cache(self._read_piece)
        # SentencePiece puts a space before a text, which is no part of it.
        self._prefix = b" " if self._joined(self.encode("a")) == b" a" else b""

    def encode(self, text: str) -> list[int]:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 8))()
        size = llama.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), False, True)
        return list(tokens[:size])

    def decode(self, tokens: Tokens) -> str:
        """Not by `llama_detokenize`, which drops spaces before punctuation in Llama 3's text."""
        return self._joined(tokens).removeprefix(self._prefix).decode(errors="replace")

    def having(self, attribute: int) -> list[str]:
        return [
            self._piece(token).decode(errors="replace")
            for token in self.tokens
            if llama.llama_vocab_get_attr(self.handle, token) & attribute
        ]

    def _joined(self, tokens: Tokens) -> bytes:
        return b"".join(map(self._piece, tokens))

    def _read_piece(self, token: int) -> bytes:
        size = -64
        while size < 0:  # a negative size asks for a buffer that large
            buffer = ctypes.create_string_buffer(-size)
            size = llama.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, True)
        return buffer.raw[:size]
