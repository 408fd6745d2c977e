"""The llama.cpp back end, through llama-cpp-python's low-level API."""

import ctypes
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import llama_cpp as llama
import llguidance.llamacpp
import numpy as np
import psutil
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import TellwhyError
from tellwhy.models.llamacpp.kv_cache import LlamaContext
from tellwhy.models.llamacpp.vocabulary import Vocabulary
from tellwhy.models.local.backend import ON_CPU, ON_GPU, Limits, Memory, OutOfMemory, Row, Tokens
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.local.token_samplers import draw, log_probabilities

LAYERS_VARIABLE = "TELLWHY_GPU_LAYERS"
_ALL_LAYERS = 999
_WORKING_TOKENS = 4_000
_WITH_LONGROPE = ("phi3", "phimoe", "minicpm", "minicpm3")
_SPECIAL = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN

_errors: deque[str] = deque(maxlen=3)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    """Keeps llama.cpp's chatter off the terminal, and its errors for our own message."""
    line = text.decode(errors="replace").strip()
    if "error" in line or "failed" in line:
        _errors.append(line)


class LlamaBackend:
    def __init__(self, path: Path) -> None:
        llama.llama_log_set(_keep_errors, ctypes.c_void_p(0))
        llama.llama_backend_init()
        self._model, self._context, layers = _load(path)
        self._vocabulary = vocabulary = Vocabulary(self._model)
        self.memory: Memory = self._context
        self.limits = limits = _limits(self._model, layers)
        if longest := _longest_short(self._model):  # or a batch would rotate as a long prompt does
            self.limits = replace(limits, tokens=min(limits.tokens, longest))
        self.context_length: int = llama.llama_model_n_ctx_train(self._model)
        self.details = {
            "device": "gpu" if layers else "cpu",
            "gpu_layers": min(layers, llama.llama_model_n_layer(self._model)),
            "llama_cpp": llama.__version__,
        }

        vocab, tokens = vocabulary.handle, vocabulary.tokens
        bos, eos = llama.llama_vocab_bos(vocab), llama.llama_vocab_eos(vocab)
        self.first_token: int | None = bos if llama.llama_vocab_get_add_bos(vocab) else None
        self.stop_tokens = frozenset(t for t in tokens if llama.llama_vocab_is_eog(vocab, t))
        source = llama.llama_model_chat_template(self._model, None)
        named = {"bos_token": bos, "eos_token": eos}
        self.template = ChatTemplate(
            source.decode() if source else None,
            {name: self.decode([token]) for name, token in named.items() if token >= 0},
            special_tokens=vocabulary.having(_SPECIAL),
            added_tokens=vocabulary.having(llama.LLAMA_TOKEN_ATTR_USER_DEFINED),
        )

    def encode(self, text: str) -> list[int]:
        return self._vocabulary.encode(text)

    def decode(self, tokens: Tokens) -> str:
        return self._vocabulary.decode(tokens)

    def read(self, row: Row) -> NDArray[np.float32]:
        return np.asarray(row)

    def draw(self, rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
        return [draw(row, temperature, u) for row, u in zip(rows, uniforms, strict=True)]

    def score(self, rows: Sequence[Row], tokens: Sequence[Tokens]) -> list[NDArray[np.float64]]:
        return [log_probabilities(row, own) for row, own in zip(rows, tokens, strict=True)]

    def grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.llamacpp.lltokenizer_from_vocab(self._vocabulary.handle)

    def close(self) -> None:
        if self._model:
            self._context.close()
            llama.llama_model_free(self._model)
            self._model = None


def _load(path: Path) -> tuple[Any, LlamaContext, int]:
    """The model, its state and its layers on the GPU: as many as leave room to work in."""
    parameters = llama.llama_model_default_params()
    # Its AMX kernels for quantised weights can end the process with an illegal instruction
    # (llama.cpp's pull request 26954), and are used only for weights in the extra buffers.
    parameters.use_extra_bufts = b"AMX_INT8 = 1" not in llama.llama_print_system_info()
    for layers in _layers_to_try(path):
        parameters.n_gpu_layers = layers
        _errors.clear()
        if not (model := llama.llama_model_load_from_file(os.fsencode(path), parameters)):
            continue
        context = LlamaContext(model, _limits(model, layers).sequences, _longest_short(model))
        try:
            context.rewind(0, _WORKING_TOKENS if layers else 0)
            return model, context, layers
        except OutOfMemory:
            context.close()
            llama.llama_model_free(model)
    cause = f" ({_errors[0]})" if _errors else ""
    raise TellwhyError(
        f"Cannot load {path} as a GGUF model{cause}. The file may be damaged, too new for this "
        "llama.cpp, or too large for the memory."
    )


def _layers_to_try(path: Path) -> Iterator[int]:
    if not llama.llama_supports_gpu_offload():
        yield 0
    elif asked := os.environ.get(LAYERS_VARIABLE):
        if not asked.isdigit():
            raise TellwhyError(f'{LAYERS_VARIABLE} is "{asked}", which is not a number of layers.')
        yield int(asked)
    else:
        yield _ALL_LAYERS
        layers = _layer_count(path)
        yield from dict.fromkeys(layers * eighths // 8 for eighths in range(7, -1, -1))


def _layer_count(path: Path) -> int:
    parameters = llama.llama_model_default_params()
    parameters.vocab_only = True
    if not (model := llama.llama_model_load_from_file(os.fsencode(path), parameters)):
        return 0
    count = int(_stated(model, f"{_stated(model, 'general.architecture')}.block_count") or 0)
    llama.llama_model_free(model)
    return count


def _longest_short(model: Any) -> int | None:
    """For a model with LongRoPE, the most tokens that it rotates as a short text."""
    architecture = _stated(model, "general.architecture")
    first = int(_stated(model, f"{architecture}.rope.scaling.original_context_length") or 0)
    extended = 0 < first < llama.llama_model_n_ctx_train(model)
    return first if extended and architecture in _WITH_LONGROPE else None


def _stated(model: Any, key: str) -> str:
    buffer = ctypes.create_string_buffer(128)
    llama.llama_model_meta_val_str(model, key.encode(), buffer, len(buffer))
    return buffer.value.decode()


def _limits(model: Any, gpu_layers: int) -> Limits:
    """A GPU's free memory is not known here, so there a batch too large is halved instead."""
    if llama.llama_model_is_recurrent(model) or llama.llama_model_is_hybrid(model):
        # Each sequence has a large state of its own, set aside whether or not it is used.
        return replace(ON_GPU if gpu_layers else ON_CPU, sequences=ON_CPU.sequences)
    if gpu_layers:
        return ON_GPU
    heads = llama.llama_model_n_head_kv(model) / max(llama.llama_model_n_head(model), 1)
    per_token = 4 * heads * llama.llama_model_n_embd(model) * llama.llama_model_n_layer(model)
    # The weights are mapped from the file, so they still count as available.
    free = psutil.virtual_memory().available - llama.llama_model_size(model)
    return ON_CPU.within(free, int(per_token))
