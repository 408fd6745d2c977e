"""Attention state in llama.cpp."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import llama_cpp as llama
import numpy as np
import psutil

from tellwhy.models.local.backend import TRUNK, OutOfMemory, Row, Tokens

CHUNK_TOKENS = 512
_CAPACITY_STEP = 1_024  # the context grows in steps, since growing it forgets the trunk


class LlamaContext:
    """One unified cache: a forked sequence points to its source's cells and copies none.

    With LongRoPE, llama.cpp rotates by the size of the context and not by a sequence's length. So
    the context is beyond `longest_short` only while that much is asked for.
    """

    mixes_prompts = True

    def __init__(self, model: Any, sequences: int, longest_short: int | None = None) -> None:
        self._model, self._longest_short = model, longest_short
        self.cuts = not (
            llama.llama_model_is_recurrent(model) or llama.llama_model_is_hybrid(model)
        )
        self.state_width: int = llama.llama_model_n_embd(model)
        self._vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))
        self._context: Any = None
        self._batch = llama.llama_batch_init(CHUNK_TOKENS, 0, 1)
        self._lengths = {TRUNK: 0}
        self._parameters = parameters = llama.llama_context_default_params()
        parameters.n_ctx = 0
        parameters.n_batch = parameters.n_ubatch = CHUNK_TOKENS
        parameters.n_seq_max = sequences + 1
        parameters.kv_unified = True  # or the context would be divided among the sequences
        parameters.swa_full = True  # or a sliding window would let go of the trunk's start
        parameters.n_threads = parameters.n_threads_batch = usable_cores()
        parameters.pooling_type = llama.LLAMA_POOLING_TYPE_NONE

    def rewind(self, length: int, capacity: int) -> int:
        size, most = (capacity // _CAPACITY_STEP + 1) * _CAPACITY_STEP, math.inf
        if self._longest_short and capacity <= self._longest_short:
            size, most = min(size, self._longest_short), self._longest_short
        if not self._context or not capacity <= self._parameters.n_ctx <= most:
            self._resize(size)
            length = 0
        state = llama.llama_get_memory(self._context)
        for sequence in self._lengths.keys() - {TRUNK}:
            llama.llama_memory_seq_rm(state, sequence, -1, -1)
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

    def cut(self, sequence: int, length: int) -> None:
        llama.llama_memory_seq_rm(llama.llama_get_memory(self._context), sequence, length, -1)
        self._lengths[sequence] = length

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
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
        return rows + self._evaluate(hidden)

    def release(self) -> None:
        if self._context:
            llama.llama_free(self._context)
        self._context, self._lengths = None, {TRUNK: 0}

    def close(self) -> None:
        self.release()
        llama.llama_batch_free(self._batch)

    def _cut_trunk(self, state: Any, length: int) -> bool:
        return bool(
            llama.llama_memory_seq_rm(state, TRUNK, length, -1)
            and llama.llama_memory_seq_pos_min(state, TRUNK) == 0
        )

    def _resize(self, size: int) -> None:
        self.release()
        self._parameters.n_ctx = size
        self._context = llama.llama_init_from_model(self._model, self._parameters)
        if not self._context:
            raise OutOfMemory

    def _evaluate(self, hidden: bool) -> list[Row]:
        batch = self._batch
        slots = [slot for slot in range(batch.n_tokens) if batch.logits[slot]]
        if llama.llama_decode(self._context, batch) != 0:
            raise OutOfMemory
        batch.n_tokens = 0
        parts = [(llama.llama_get_embeddings_ith, self.state_width)] if hidden else []
        parts.append((llama.llama_get_logits_ith, self._vocabulary))
        return [
            np.concatenate(
                [np.ctypeslib.as_array(read(self._context, slot), (n,)) for read, n in parts]
            )
            for slot in slots
        ]


def usable_cores() -> int:
    """Physical cores, within those that this process may use: more threads only slow it."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")  # as torch reads it
    return (asked.isdigit() and int(asked)) or min(
        psutil.cpu_count(logical=False) or 1, allowed or 1
    )
