"""The packed layout for a hybrid model, some of whose layers are recurrent."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from transformers.cache_utils import Cache, LinearAttentionLayer

from tellwhy.models.hf.packed_cache import PackedMemory
from tellwhy.models.local.backend import TRUNK, Row, Tokens

RECURRENT_KINDS = ("linear_attention", "conv")
_KINDS = ("conv_states", "recurrent_states")
_KEPT_BY_TRUNK, _KEPT_BY_OTHERS = 4, 2
STATES_PER_SEQUENCE = 1 + _KEPT_BY_OTHERS

State = dict[tuple[int, str, int], torch.Tensor]
"""A sequence's tensors, by layer, kind and number. None is ever changed, so forks share them."""


class RecurrentMemory(PackedMemory):
    """Attention reads the packed row as it is. A recurrent layer is given each sequence apart.

    A recurrent state cannot be cut. So a sequence keeps a few earlier ones, and is cut by going
    back to one of those and reading on from there.
    """

    def __init__(self, model: Any, windows: Mapping[str, int | None], layers: list[Any]) -> None:
        self._layers = layers
        super().__init__(model, windows)
        for module in model.get_decoder().modules():
            # In every family, the module that holds the state begins with a convolution.
            if any(isinstance(child, torch.nn.Conv1d) for child in module.children()):
                module.forward = partial(self._mix, module.forward, module.layer_idx)

    def release(self) -> None:
        super().release()
        self._states: dict[int, State] = {}
        self._earlier: dict[int, dict[int, State]] = defaultdict(dict)  # by sequence and length

    def rewind(self, length: int, capacity: int) -> int:
        for sequence in self._states.keys() - {TRUNK}:
            del self._states[sequence]
            self._earlier.pop(sequence, None)
        self.cut(TRUNK, length)
        return super().rewind(length, capacity)

    def fork(self, source: int, targets: Sequence[int]) -> None:
        super().fork(source, targets)
        for target in targets:
            self._states[target] = state = self._states.get(source, {})
            self._earlier[target] = {len(self._cells[source]): state}

    def cut(self, sequence: int, length: int) -> None:
        if length < len(self._cells[sequence]):
            tokens = self._tokens(sequence)[:length]
            if again := tokens[self._go_back(sequence, length) :]:
                self.feed({sequence: again})

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        rows = super().feed(tokens, hidden)
        for sequence, own in tokens.items():
            if len(own) > 1:  # a prompt or a cue, which others may go on from, and not a step
                self._keep(sequence)
        return rows

    def _go_back(self, sequence: int, length: int) -> int:
        """To the last state kept within `length`. Returns that state's length."""
        earlier = {n: state for n, state in self._earlier[sequence].items() if n <= length}
        reached = max(earlier, default=0)
        self._earlier[sequence], self._states[sequence] = earlier, earlier.get(reached, {})
        super().cut(sequence, reached)
        return reached

    def _keep(self, sequence: int) -> None:
        earlier = self._earlier[sequence]
        earlier[len(self._cells[sequence])] = self._states[sequence]
        if len(earlier) > (_KEPT_BY_TRUNK if sequence == TRUNK else _KEPT_BY_OTHERS):
            # Of the older ones, drop that which saves the least reading.
            gaps = {n: n - before for before, n in pairwise([0, *sorted(earlier)[:-1]])}
            del earlier[min(gaps, key=gaps.__getitem__)]

    def _forward(self, chunk: Mapping[int, Tokens], whole: int, hidden: bool) -> Sequence[Row]:
        # Sequences of one length go through a layer together: in a step of sampling, all do.
        groups: dict[tuple[int, bool], dict[int, range]] = defaultdict(dict)
        start = 0
        for sequence, own in chunk.items():
            length, begun = len(own), bool(self._cells[sequence])
            groups[length, begun][sequence] = range(start, start + length)
            self._states[sequence] = dict(self._states.get(sequence, {}))
            start += length
        self._groups = [
            (list(group), torch.tensor([*map(list, group.values())], device=self._model.device))
            for group in groups.values()
        ]
        return super()._forward(chunk, whole, hidden)

    def _masks(self, sequences: Any, positions: Any) -> dict[str, Any]:
        return super()._masks(sequences, positions) | dict.fromkeys(RECURRENT_KINDS)

    def _mix(self, forward: Callable[..., Any], index: int, *inputs: Any, **options: Any) -> Any:
        if options.get("cache") is not self._cache:  # a plain pass
            return forward(*inputs, **options)
        (hidden_states,) = inputs or [options.pop("hidden_states")]
        output = torch.empty_like(hidden_states)
        for sequences, columns in self._groups:
            states, columns = [self._states[one] for one in sequences], columns.to(output.device)
            cache = Cache(layers=copy(self._layers))
            cache.layers[index] = layer = self._gathered(index, states)
            mixed = forward(hidden_states[0, columns], **options | {"cache": cache})
            output[0, columns] = mixed.to(output)
            for kind in _KINDS:
                for number, tensor in getattr(layer, kind).items():
                    if tensor is not None:
                        for state, own in zip(states, tensor.split(1), strict=True):
                            state[index, kind, number] = own
        return output

    def _gathered(self, index: int, states: Sequence[State]) -> Any:
        """A layer's cache with a row for each state. The model changes it, so it is a copy."""
        layer = LinearAttentionLayer(self._layers[index].number_of_states)
        for kind in _KINDS:
            for number in range(layer.number_of_states):
                if (index, kind, number) in states[0]:
                    rows = torch.cat([state[index, kind, number] for state in states])
                    layer.lazy_initialization(**{kind: rows}, state_idx=number)  # type: ignore[arg-type]
                    getattr(layer, kind)[number] = rows
                    layer.has_previous_state[number] = True
        return layer
