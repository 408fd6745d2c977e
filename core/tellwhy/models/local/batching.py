"""Evaluating many prompts so that whatever they share is computed once."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tellwhy.models.local.backend import TRUNK, Limits, Memory, Row, Tokens

WORTH_SHARING = 8  # tokens; sharing fewer would not pay for another pass through the model


def shared_length(sequences: Sequence[Tokens]) -> int:
    """Of their common prefix. They must be all lists, or all tuples."""
    first, last = min(sequences), max(sequences)  # type: ignore[type-var]
    return bisect_left(range(len(first)), True, key=lambda n: first[: n + 1] != last[: n + 1])


class Batcher:
    """The trunk outlives a batch, so a few-shot prefix is evaluated once for all of them."""

    def __init__(self, memory: Memory, limits: Limits) -> None:
        self.memory = memory
        self.limits = limits
        self.trunk: Tokens = []
        self._trunk_row: Row = None
        self._size = (0, 0)  # the sequences and tokens last made room for

    def fitting(self, prompts: Sequence[Tokens], room: int) -> int:
        """How many of the first prompts to evaluate together, each with `room` tokens to grow."""
        limits, common = self.limits, len(prompts[0])
        held, room = len(prompts[0]), room + limits.slack
        for count, prompt in enumerate(prompts[1 : limits.sequences], 1):
            if prompt != prompts[count - 1]:
                shared = shared_length([prompts[count - 1], prompt])
                # Ending a batch among prompts that share more than the trunk would repeat that.
                among_kin = shared >= common + WORTH_SHARING
                common = min(common, shared)
                held += len(prompt) - max(shared - WORTH_SHARING, 0)
                if not self.memory.mixes_prompts or (
                    held - common > limits.unshared * (4 if among_kin else 1)
                ):
                    return count
            elif not self.memory.mixes_prompts:  # a row has its own copy
                held += len(prompt)
            if held + room * (count + 1) > limits.tokens:
                return count
        return min(len(prompts), limits.sequences)

    def start(
        self, prompts: Sequence[Tokens], room: int, hidden: bool = False, spare: int = 0
    ) -> list[Row]:
        """Make prompt i sequence i + 1, and return each one's output.

        All other sequences are dropped. `spare` is the least capacity, for those that will `join`.
        """
        trunk = prompts[0][: shared_length(prompts)]
        # A prompt that is all trunk needs the trunk's output, so one token must be left to feed.
        reusable = min(shared_length([self.trunk, trunk]), len(trunk) - (trunk in prompts))
        self.trunk, self._trunk_row = [], None  # in case what follows is interrupted
        sequences = max(len(prompts), 2 if spare else 0)  # spare room is something to halve too
        wanted = cells_of(prompts) + (room + self.limits.slack) * len(prompts)
        self._size = sequences, max(wanted, spare)
        kept = self.memory.rewind(reusable, self._size[1])
        row = self.memory.feed({TRUNK: trunk[kept:]}, hidden)[0] if kept < len(trunk) else None
        self.trunk = trunk
        return self._branch(dict(enumerate(prompts, 1)), row, hidden)

    def join(self, prompts: Mapping[int, Tokens]) -> list[Row]:
        """Start more sequences beside those under way. The trunk becomes the last one's prompt."""
        self._size = max(self._size[0], *prompts), self._size[1]
        own = list(prompts.values())
        common, row = own[0][: shared_length(own)], self._trunk_row
        if common != self.trunk or row is None:
            kept = min(shared_length([self.trunk, common]), len(common) - (common in own))
            self.trunk = []
            self.memory.cut(TRUNK, kept)
            row = self.memory.feed({TRUNK: common[kept:]})[0] if kept < len(common) else None
            self.trunk, self._trunk_row = common, row
        rows = self._branch(prompts, row, hidden=False)
        if own[-1] != common:
            self.trunk = []
            self.memory.cut(TRUNK, 0)
            self.memory.fork(list(prompts)[-1], [TRUNK])
            self.trunk, self._trunk_row = own[-1], rows[-1]
        return rows

    def halve(self) -> None:
        """After running out of memory. Raises `OutOfMemory` where there is nothing to halve."""
        self.trunk, self._trunk_row = [], None
        self.memory.release()
        self.limits = self.limits.halved(*self._size)

    def _branch(self, prompts: Mapping[int, Tokens], trunk_row: Row, hidden: bool) -> list[Row]:
        """Grow a tree from the trunk, a level at a time. A branch's first sequence holds it."""
        outputs: dict[int, Row] = {}
        level = [(TRUNK, list(prompts), len(self.trunk), trunk_row)]
        while level:
            growing: dict[int, tuple[list[int], int, int]] = {}
            for holder, members, length, row in level:
                branches: dict[tuple[int, ...], list[int]] = {}
                for member in members:
                    ahead = tuple(prompts[member][length : length + WORTH_SHARING])
                    branches.setdefault(ahead, []).append(member)
                ended = branches.pop((), [])
                outputs |= dict.fromkeys(ended, row)
                heirs = [*ended, *(branch[0] for branch in branches.values())]
                self.memory.fork(holder, [heir for heir in heirs if heir != holder])
                for branch in branches.values():
                    end = shared_length([prompts[member] for member in branch])
                    growing[branch[0]] = branch, length, end
            fed = {own: prompts[own][start:end] for own, (_, start, end) in growing.items()}
            rows = self.memory.feed(fed, hidden) if fed else []
            level = [
                (own, branch, end, row)
                for (own, (branch, _, end)), row in zip(growing.items(), rows, strict=True)
            ]
        return [outputs[sequence] for sequence in prompts]


def cells_of(prompts: Sequence[Tokens]) -> int:
    """The most tokens that the tree of these prompts holds."""
    return len(prompts[0]) + sum(
        len(prompt) - max(shared_length([before, prompt]) - WORTH_SHARING, 0)
        for before, prompt in pairwise(prompts)
        if prompt != before
    )
