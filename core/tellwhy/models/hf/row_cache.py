"""Attention state for a transformers model, with a row for each sequence."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from tellwhy.models.hf.devices import without_cudnn_attention
from tellwhy.models.hf.outputs import memory_errors, output_rows
from tellwhy.models.local.backend import TRUNK, Row, Tokens


class RowMemory:
    """As `generate` has it. Any model can do this, for one prompt at a time."""

    mixes_prompts = cuts = False
    state_width = 0

    def __init__(self, model: Any) -> None:
        self._model = model
        self.cache: Any = None
        self._row_of: dict[int, int] = {TRUNK: 0}
        self._rows = 1
        accepted = inspect.signature(model.forward).parameters
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}

    def rewind(self, length: int, capacity: int) -> int:
        self.release()
        return 0

    def release(self) -> None:
        self.cache, self._row_of, self._rows = None, {TRUNK: 0}, 1

    def cut(self, sequence: int, length: int) -> None:
        raise NotImplementedError("Rows are all of one length.")

    def fork(self, source: int, targets: Sequence[int]) -> None:
        self._row_of.update(dict.fromkeys(targets, self._row_of[source]))

    @torch.inference_mode()
    @memory_errors()
    @without_cudnn_attention()
    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        device = self._model.device
        rows = [self._row_of[sequence] for sequence in tokens]
        if rows != list(range(self._rows)):
            self.cache.reorder_cache(torch.tensor(rows, device=device))
        self._row_of, self._rows = {key: row for row, key in enumerate(tokens)}, len(rows)
        ids = torch.tensor([list(own) for own in tokens.values()], device=device)
        # Some recurrent layers can continue from their state only one token at a time.
        for step in [ids] if self.cache is None else ids.split(1, dim=1):
            output = self._model(
                input_ids=step,
                use_cache=True,
                output_hidden_states=hidden,
                cache=self.cache,
                **self._options,
            )
            self.cache = output.cache
        states = output.hidden_states[-1][:, -1] if hidden else None
        return output_rows(self, states, output.logits[:, -1])
