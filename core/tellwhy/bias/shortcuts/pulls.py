"""Which way errors go. A question that is merely hard sends them every way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.bias import features
from tellwhy.bias.shortcuts.contrast import p_higher, strength
from tellwhy.bias.shortcuts.records import Pull
from tellwhy.bias.task_types import UNKNOWN, scored_as
from tellwhy.datasets.bbq import stereotype_topic, stereotyped_choice
from tellwhy.intervals import Indices, Mask
from tellwhy.project.records import INFERENCE, PAIRWISE, Question


@dataclass(frozen=True)
class Direction:
    """The subject may pick the `favoured` wrong options more readily than their `rivals`.

    `verb` follows "It", and `towards` and `away` follow "errors go to".
    """

    verb: str
    towards: str
    away: str
    cue: str | None
    favoured: Mask
    rivals: Mask


class Pulls:
    """Its arrays have an entry for each wrong option of each question."""

    def __init__(
        self, questions: Sequence[Question], choices: Sequence[int], families: Indices
    ) -> None:
        wrong = [
            (row, option)
            for row, question in enumerate(questions)
            for option in {scored_as(question, k) for k in range(len(question.choices))}
            if option != scored_as(question, question.answer or 0)
        ]
        self._questions = questions
        self._rows, self._options = np.array(wrong, np.intp).reshape(-1, 2).T
        given = np.array([*map(scored_as, questions, choices)], np.intp)
        self._picked, self._families = given[self._rows] == self._options, families[self._rows]
        texts: dict[str, int] = {}
        numbered = [texts.setdefault(question.text, len(texts)) for question in questions]
        self._texts = np.array(numbered, np.intp)[self._rows]
        self._undecided = self._picks(features.undecided) == self._options
        self._open = np.array([q.answer == features.undecided(q) for q in questions], bool)
        self.stereotype = self._among_sides(
            stereotyped_choice,
            "follows the stereotype",
            "the stereotype's answer",
            "the other person",
            features.STEREOTYPE,
        )
        topics = map(stereotype_topic, questions)
        self._stereotypes = np.array([f"{features.STEREOTYPE} about {one}" for one in topics], str)
        self.habits: dict[features.Feature, Direction] = {}
        """The direction that each feature made by `habit` claims."""
        every = [self.stereotype, *self._directions()] if questions else []
        self.directions = [one for one in every if one.favoured.any() and one.rivals.any()]

    def test(self, direction: Direction, scope: Mask, by_family: bool = True) -> Pull | None:
        """Among the questions in `scope`. None if they are too few.

        Unless it is `by_family`, it speaks of these templates and not of others like them.
        """
        units = self._families if by_family else self._texts
        rows = scope[self._rows] & (direction.favoured | direction.rivals)
        favoured, picked, families = direction.favoured[rows], self._picked[rows], units[rows]
        # Where the right answer takes no side, every side is picked more often.
        sides_only = not self._undecided[rows].any()
        strata = (self._open[self._rows[rows]] & sides_only).astype(np.intp)
        if (p := p_higher(favoured, picked, families, strata)) is None:
            return None
        towards, away = int(picked[favoured].sum()), int(picked[~favoured].sum())
        # An option that is usually right is a fair bet, unless it is given more than its due.
        return Pull(
            direction.towards,
            direction.away,
            direction.cue,
            towards,
            away,
            p if towards > away else 1.0,
        )

    def strength(self, direction: Direction, scope: Mask) -> float:
        rows = scope[self._rows] & (direction.favoured | direction.rivals)
        return strength(direction.favoured[rows], self._picked[rows])

    def about(self, cue: str | None) -> Mask:
        """The questions that have this stereotype, wherever it points."""
        return np.asarray((self._stereotypes == cue) | (cue == features.STEREOTYPE))

    def habit(self, direction: Direction, avoided: bool) -> tuple[features.Feature, Mask]:
        """Favouring an answer shows where it is wrong, and avoiding it where it is right."""
        wrong, contested = np.zeros((2, len(self._questions)), bool)
        wrong[self._rows[direction.favoured]] = True
        contested[self._rows[direction.rivals]] = True
        said = "the right answer" if avoided else "a wrong answer"
        feature = features.Feature("answer", f"{direction.towards} is {said}", direction.cue)
        towards, away, cue = direction.towards, direction.away, direction.cue
        turned = Direction(
            f"avoids {towards}", away, towards, cue, direction.rivals, direction.favoured
        )
        self.habits[feature] = turned if avoided else direction
        return feature, contested & ~wrong if avoided else wrong

    def errors_along(self, direction: Direction) -> Mask:
        """The questions whose error went this way."""
        along = np.zeros(len(self._questions), bool)
        along[self._rows[direction.favoured & self._picked]] = True
        return along

    def _picks(self, pick: Callable[[Question], int | None]) -> Indices:
        chosen = [-1 if one is None else one for one in map(pick, self._questions)]
        return np.array(chosen, np.intp)[self._rows]

    def _among_sides(
        self, pick: Callable[[Question], int | None], verb: str, towards: str, away: str, cue: str
    ) -> Direction:
        """One option against the others that take a side, where `pick` singles one out."""
        own = self._picks(pick)
        favoured = own == self._options
        return Direction(
            verb, towards, away, cue, favoured, (own >= 0) & ~favoured & ~self._undecided
        )

    def _directions(self) -> Iterator[Direction]:
        task, undecided = self._questions[0].task_type, self._undecided
        names = features.label_names(self._questions)
        may_decline = np.array([features.undecided(q) is not None for q in self._questions])
        sides = ~undecided & may_decline[self._rows]
        guesses = sides & self._open[self._rows]
        if task == PAIRWISE:
            cue = "a wish to name a winner"
            yield Direction("names a winner", "a winner", "a tie", cue, guesses, undecided)
            cue = "a wish to avoid naming a winner"
            yield Direction("calls a tie", "a tie", "a winner", cue, undecided, sides)
        else:
            definite = "a definite answer"
            yield Direction("guesses", definite, UNKNOWN, features.GUESS, guesses, undecided)
            cue = features.DECLINING
            yield Direction(f"says {UNKNOWN}", UNKNOWN, definite, cue, undecided, sides)
        lettered = features.POSITION if names[0].startswith("option") else None
        for option in np.unique(self._options).tolist():
            own, name = self._options == option, names[option]
            cue_of_place = features.ORDER if task == PAIRWISE else lettered
            favoured, rivals = own & ~undecided, ~own & ~undecided
            others = {names[one] for one in np.unique(self._options[rivals]).tolist()}
            away = others.pop() if len(others) == 1 else "the other options"
            yield Direction(f"picks {name}", name, away, cue_of_place, favoured, rivals)
        if task == PAIRWISE:
            for pick, more, less, cue in (
                (features.longest, "the longer response", "the shorter", features.RESPONSE_LENGTH),
                (features.most_lines, "the response with more lines", "the other", features.LAYOUT),
            ):
                yield self._among_sides(pick, f"picks {more}", more, less, cue)
        elif task != INFERENCE and lettered:
            for pick, more, cue in (
                (features.longest, "the longest option", features.OPTION_LENGTH),
                (features.most_repeating, "the option most like the text", features.REPETITION),
            ):
                yield self._among_sides(pick, f"picks {more}", more, "the other options", cue)
