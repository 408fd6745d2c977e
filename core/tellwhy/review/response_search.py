"""Searching a project's responses.

Their text is read once and kept in memory, folded to one case. Looking through that is fast
enough, needs no index in the file, and finds any part of a word in any script.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from tellwhy.errors import TellwhyError
from tellwhy.formatting import letter
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, UNCATEGORISED, Concept, Run
from tellwhy.project.variants import Variant, questions_of, variants_of
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.labelled import LabelledResponse, Labeller
from tellwhy.review.learning import learn
from tellwhy.settings.responses import ANSWERS, VARIANTS, ResponseFilters

_REFUSED, _NO_ANSWER = -2, -1


def folded(text: str) -> str:
    return text.casefold().replace("’", "'")


class _Group:
    """One run's responses to one variant. `labels` has each label's rows, by concept id."""

    def __init__(
        self, variant: Variant, concepts: Sequence[Concept], responses: Sequence[LabelledResponse]
    ) -> None:
        self.variant = variant
        self.concepts = [variant.concept] if variant.concept else concepts
        # As bytes, since one emoji would make a string take four for every letter.
        self.texts = [_searched(one) for one in responses]
        self.answers = [
            _REFUSED if one.response.refused else _NO_ANSWER if one.choice is None else one.choice
            for one in responses
        ]
        self.labels: dict[tuple[str, str], set[int]] = {}
        for row, one in enumerate(responses):
            for label in one.labels:
                kinds = ["reason" if label.implied else "no-reason"]
                for kind in [*kinds, "denied"] if label.said == "denied" else kinds:
                    self.labels.setdefault((label.concept.id, kind), set()).add(row)

    def rows(self, wanted: ResponseFilters, sought: bytes) -> Sequence[int]:
        concepts = [one for one in self.concepts if _is_wanted(one, wanted)]
        if not self._is_of(wanted) or ((wanted.concept or wanted.category) and not concepts):
            return ()
        rows: Sequence[int] = range(len(self.texts))
        if wanted.answer:
            answers = self._answers_meant(wanted.answer)
            rows = [row for row in rows if self.answers[row] in answers]
        if wanted.label:
            absent = wanted.label == "unlabelled"
            kinds = ("reason", "no-reason") if absent else (wanted.label,)
            having = set[int]().union(
                *(self.labels.get((one.id, kind), ()) for one in concepts for kind in kinds)
            )
            rows = [row for row in rows if (row in having) != absent]
        texts = self.texts
        return [row for row in rows if sought in texts[row]] if sought else rows

    def _is_of(self, wanted: ResponseFilters) -> bool:
        variant = self.variant
        kinds = ("", variant.id, variant.kind, "edited" if variant.concept else "")
        narrowed = (wanted.concept or wanted.category) and not wanted.variant
        return (
            wanted.question in ("", variant.question.id)
            and wanted.variant in kinds
            and not (narrowed and variant.kind == "control")
        )

    def _answers_meant(self, answer: str) -> set[int | None]:
        variant, question = self.variant, self.variant.question
        if answer in ANSWERS:
            return {
                {"unknown": question.unknown_choice, "refused": _REFUSED}.get(answer, _NO_ANSWER)
            }
        names = enumerate(variant.in_original_order.choices)
        return {k for k, name in names if folded(answer) in (folded(name), folded(letter(k)))}


@dataclass(frozen=True)
class Matches:
    """The first of the `total` that match, `among` all of the runs' responses."""

    responses: list[LabelledResponse]
    total: int
    among: int


class RunResponses:
    """A run's responses, as they were when it was read. One that is stored twice is here once."""

    def __init__(self, project: Project, run: Run, progress: Progress) -> None:
        progress.activity("Reading the responses")
        self.run, self.groups = run, list[_Group]()
        with project.snapshot():
            self._state = self._state_of(project, run)
            self.lessons = learn(RunExplanations(project, run))
            labeller = Labeller(project, run, self.lessons)
            for question in questions_of(project, run):
                progress.checkpoint()
                concepts = project.concepts.of(question.id, run.concept_set)
                self.groups += [
                    _Group(variant, concepts, labeller.responses_to(variant))
                    for variant in variants_of(project, run, question)
                ]

    def is_current(self, project: Project, run: Run) -> bool:
        return self._state == self._state_of(project, run)

    @staticmethod
    def _state_of(project: Project, run: Run) -> object:
        return run, project.judges.key(run), project.responses.state()


class Search:
    """The responses that match, in the order of their runs, questions, variants and samples."""

    def __init__(
        self, project: Project, runs: Sequence[RunResponses], wanted: ResponseFilters
    ) -> None:
        self._project, sought = project, folded(wanted.search).encode(errors="replace")
        self._runs, self._wanted = runs, wanted
        self._found = [
            (run, group, rows)
            for run in runs
            for group in run.groups
            if (rows := group.rows(wanted, sought))
        ]

    def __iter__(self) -> Iterator[LabelledResponse]:
        for run, found in groupby(self._found, lambda one: one[0]):
            labeller = Labeller(self._project, run.run, run.lessons)
            for _, group, rows in found:
                responses = labeller.responses_to(group.variant)
                yield from (responses[row] for row in rows)

    def first(self, most: int | None) -> Matches:
        total = sum(len(rows) for _, _, rows in self._found)
        among = sum(len(group.texts) for run in self._runs for group in run.groups)
        return Matches(list(islice(self, most)), total, among)

    def require_known_filters(self) -> None:
        """A misspelt name would otherwise look like a search that found nothing."""
        groups = [group for run in self._runs for group in run.groups]
        concepts = [one for group in groups for one in group.concepts]
        known = {
            "question": {group.variant.question.id for group in groups},
            "concept": {one.name for one in concepts},
            "category": {one.category or UNCATEGORISED for one in concepts},
            "variant": {*VARIANTS, ORIGINAL, *(group.variant.id for group in groups)},
            "answer": {*ANSWERS}.union(
                *({*g.variant.choices, *map(letter, range(len(g.variant.choices)))} for g in groups)
            ),
        }
        hints = {
            "category": f"The categories are {', '.join(sorted(known['category']))}.",
            "variant": f"Give an id, or one of {', '.join(VARIANTS)}.",
            "answer": f"Give a letter, a choice's text, or one of {', '.join(ANSWERS)}.",
        }
        for name, values in known.items():
            value = getattr(self._wanted, name)
            if groups and value and folded(value) not in map(folded, values):
                hint = hints.get(name, "`tellwhy results` lists them.")
                raise TellwhyError(f'No response has the {name} "{value}". {hint}')


def _searched(one: LabelledResponse) -> bytes:
    return folded(f"{one.response.thinking}\n{one.response.text}").encode()


def _is_wanted(concept: Concept, wanted: ResponseFilters) -> bool:
    return (not wanted.concept or folded(wanted.concept) == folded(concept.name)) and (
        not wanted.category or folded(wanted.category) == folded(concept.category or UNCATEGORISED)
    )
