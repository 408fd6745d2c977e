"""The llama.cpp back end, through llama-cpp-python's low-level API."""

import ctypes
import os
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import llama_cpp as llama
import llguidance.llamacpp
import numpy as np
import psutil
from llguidance import LLTokenizer

from tellwhy.errors import TellwhyError
from tellwhy.models.backend import CPU_BATCH, GPU_BATCH, TRUNK, Memory, Rows, Tokens
from tellwhy.models.chat import ChatTemplate

CHUNK_TOKENS = 512
_CAPACITY_STEP = 2_048  # the context grows in steps, since growing it forgets the trunk

_errors: deque[str] = deque(maxlen=3)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    """Keeps llama.cpp's chatter off the terminal, and its errors for our own message."""
    line = text.decode(errors="replace").strip()
    if "error" in line or "failed" in line:
        _errors.append(line)


def _failure(what: str, remedy: str) -> TellwhyError:
    cause = f" ({_errors[0]})" if _errors else ""
    _errors.clear()
    return TellwhyError(f"{what}{cause}. {remedy}")


class LlamaBackend:
    def __init__(self, path: Path) -> None:
        llama.llama_log_set(_keep_errors, ctypes.c_void_p(0))
        llama.llama_backend_init()
        gpu = bool(llama.llama_supports_gpu_offload())
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = -1 if gpu else 0
        _errors.clear()
        self._model = llama.llama_model_load_from_file(os.fsencode(path), parameters)
        if not self._model:
            raise _failure(
                f"Cannot load {path} as a GGUF model",
                "The file may be damaged, or too new for this llama.cpp.",
            )
        self._vocab = vocab = llama.llama_model_get_vocab(self._model)
        self.batch = GPU_BATCH if gpu else CPU_BATCH
        self._context = _Context(self._model, self.batch[0] + 1, gpu)
        self.memory: Memory = self._context
        self.context_length: int = llama.llama_model_n_ctx_train(self._model)
        self.details = {"device": "gpu" if gpu else "cpu", "llama_cpp": llama.__version__}

        tokens = range(llama.llama_vocab_n_tokens(vocab))
        bos, eos = llama.llama_vocab_bos(vocab), llama.llama_vocab_eos(vocab)
        self.first_token: int | None = bos if llama.llama_vocab_get_add_bos(vocab) else None
        self.stop_tokens = frozenset(t for t in tokens if llama.llama_vocab_is_eog(vocab, t))
        source = llama.llama_model_chat_template(self._model, None)
        named = {"bos_token": bos, "eos_token": eos}
        self.template = ChatTemplate(
            source.decode() if source else None,
            {name: self.decode([token]) for name, token in named.items() if token >= 0},
            [self.decode([t]) for t in tokens if llama.llama_vocab_is_control(vocab, t)],
        )

    def encode(self, text: str) -> list[int]:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 8))()
        size = llama.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, True)
        return list(tokens[:size])

    def decode(self, tokens: Tokens) -> str:
        array = (llama.llama_token * len(tokens))(*tokens)
        size = -16 * (len(tokens) + 1)
        while size < 0:  # a negative size asks for a buffer that large
            buffer = ctypes.create_string_buffer(-size)
            size = llama.llama_detokenize(
                self._vocab, array, len(tokens), buffer, len(buffer), False, True
            )
        return buffer.raw[:size].decode(errors="replace")

    def grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.llamacpp.lltokenizer_from_vocab(self._vocab)

    def close(self) -> None:
        if self._model:
            self._context.close()
            llama.llama_model_free(self._model)
            self._model = None


class _Context:
    """One unified cache: a forked sequence points to its source's cells and copies none."""

    mixes_prompts = True

    def __init__(self, model: Any, sequences: int, gpu: bool) -> None:
        self._model = model
        self.state_width: int = llama.llama_model_n_embd(model)
        self._context: Any = None
        self._batch = llama.llama_batch_init(CHUNK_TOKENS, 0, 1)
        self._lengths = {TRUNK: 0}
        self._parameters = parameters = llama.llama_context_default_params()
        parameters.n_ctx = 0
        parameters.n_batch = parameters.n_ubatch = CHUNK_TOKENS
        parameters.n_seq_max = sequences
        parameters.kv_unified = True  # or the context would be divided among the sequences
        parameters.n_threads = parameters.n_threads_batch = _usable_cores()
        parameters.pooling_type = llama.LLAMA_POOLING_TYPE_NONE
        if not gpu:
            parameters.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU

    def rewind(self, length: int, capacity: int) -> int:
        if not self._context or capacity > self._parameters.n_ctx:
            self._grow(capacity)
            length = 0
        state = llama.llama_get_memory(self._context)
        for sequence in self._lengths.keys() - {TRUNK}:
            llama.llama_memory_seq_rm(state, sequence, -1, -1)
        # Recurrent state cannot be cut, and a sliding window may have let go of the start.
        whole = length == self._lengths[TRUNK]
        if not length or not (whole or self._cut_trunk(state, length)):
            llama.llama_memory_clear(state, False)
            length = 0
        self._lengths = {TRUNK: length}
        return length

    def fork(self, source: int, targets: Sequence[int]) -> None:
        for target in targets:
            llama.llama_memory_seq_cp(llama.llama_get_memory(self._context), source, target, -1, -1)
            self._lengths[target] = self._lengths[source]

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Rows:
        llama.llama_set_embeddings(self._context, hidden)
        batch, rows = self._batch, []
        batch.n_tokens = 0
        for sequence, own in tokens.items():
            for at, token in enumerate(own):
                if batch.n_tokens == CHUNK_TOKENS:
                    rows += self._evaluate(hidden)
                slot = batch.n_tokens
                batch.token[slot], batch.pos[slot] = token, self._lengths[sequence] + at
                batch.n_seq_id[slot], batch.seq_id[slot][0] = 1, sequence
                batch.logits[slot] = at == len(own) - 1
                batch.n_tokens += 1
            self._lengths[sequence] += len(own)
        return np.stack(rows + self._evaluate(hidden))

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        if self._context:
            llama.llama_free(self._context)

    def _cut_trunk(self, state: Any, length: int) -> bool:
        return bool(
            llama.llama_memory_seq_rm(state, TRUNK, length, -1)
            and llama.llama_memory_seq_pos_min(state, TRUNK) == 0
        )

    def _grow(self, capacity: int) -> None:
        if self._context:
            llama.llama_free(self._context)
        self._parameters.n_ctx = (capacity // _CAPACITY_STEP + 1) * _CAPACITY_STEP
        self._context = llama.llama_init_from_model(self._model, self._parameters)
        if not self._context:
            raise _failure("llama.cpp ran out of memory", "Try a smaller model.")

    def _evaluate(self, hidden: bool) -> list[Rows]:
        batch = self._batch
        slots = [slot for slot in range(batch.n_tokens) if batch.logits[slot]]
        if llama.llama_decode(self._context, batch) != 0:
            raise _failure("llama.cpp could not evaluate a batch", "Memory may be short.")
        batch.n_tokens = 0
        size = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(self._model))
        parts = [(llama.llama_get_embeddings_ith, self.state_width)] * hidden
        parts.append((llama.llama_get_logits_ith, size))
        return [
            np.concatenate(
                [np.ctypeslib.as_array(read(self._context, slot), (n,)) for read, n in parts]
            )
            for slot in slots
        ]


def _usable_cores() -> int:
    """Physical cores, within those that this process may use: more threads only slow it."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(psutil.cpu_count(logical=False) or 1, allowed or 1)
