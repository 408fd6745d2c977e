"""Searching and filtering a project's responses, which are read once and kept in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from tellwhy.errors import TellwhyError
from tellwhy.formatting import letter
from tellwhy.intervals import Mask
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import UNCATEGORISED, Concept, Run
from tellwhy.project.variants import Variant, questions_of, variants_of
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.labelled import LabelledResponse, Labeller
from tellwhy.review.learning import learn
from tellwhy.review.lessons import Lessons
from tellwhy.review.text_scan import TextScan
from tellwhy.settings.responses import ANSWERS, VARIANTS, ResponseFilters, folded

_REFUSED, _NO_ANSWER = -2, -1

_LISTED = "`tellwhy results` lists them."


class _Group:
    """One run's responses to one variant, whose texts are in a scan from `first` on.

    `labels` has the rows of each concept id and kind of label.
    """

    def __init__(
        self,
        variant: Variant,
        concepts: Sequence[Concept],
        responses: Sequence[LabelledResponse],
        first: int,
    ) -> None:
        self.variant, self.first = variant, first
        self.concepts = [variant.concept] if variant.concept else concepts
        self.ids = [one.response.id for one in responses]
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

    def rows(self, wanted: ResponseFilters, holding: Mask) -> Sequence[int]:
        concepts = self.concepts
        if narrowed := wanted.concept or wanted.category:
            concepts = [c for c in concepts if wanted.keeps(c.name, c.category or UNCATEGORISED)]
        if not self._is_of(wanted) or (narrowed and not concepts):
            return ()
        rows: list[int] = holding[self.first : self.first + len(self.answers)].nonzero()[0].tolist()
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
        return rows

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
    """The first of the `total` that match, `among` all of them. `lessons` are by run."""

    responses: list[LabelledResponse]
    total: int
    among: int
    lessons: dict[int, Lessons]


class RunResponses:
    """A run's responses, as they were when it was read. One that is stored twice is here once."""

    def __init__(self, project: Project, run: Run, progress: Progress) -> None:
        progress.activity("Reading the responses")
        self.run, self.groups, self.texts = run, list[_Group](), TextScan()
        with project.snapshot():
            self._state = self._state_of(project, run)
            self.lessons = learn(RunExplanations(project, run))
            labeller = Labeller(project, run, self.lessons)
            for question in questions_of(project, run):
                progress.checkpoint()
                concepts = project.concepts.of(question.id, run.concept_set)
                for variant in variants_of(project, run, question):
                    responses = labeller.responses_to(variant)
                    self.groups.append(_Group(variant, concepts, responses, len(self.texts)))
                    for one in responses:
                        self.texts.add(f"{one.response.thinking}\n{one.response.text}")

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
        self._project, self._runs, self._wanted = project, runs, wanted
        self._found = [
            (run, group, rows)
            for run in runs
            for holding in [run.texts.holding(wanted.search)]
            for group in run.groups
            if (rows := group.rows(wanted, holding))
        ]

    def __iter__(self) -> Iterator[LabelledResponse]:
        for run, found in groupby(self._found, lambda one: one[0]):
            labeller = Labeller(self._project, run.run, run.lessons)
            for _, group, rows in found:
                stored = [self._project.responses.get(group.ids[row]) for row in rows]
                yield from labeller.labelled(group.variant, stored)

    def first(self, most: int | None) -> Matches:
        total = sum(len(rows) for _, _, rows in self._found)
        among = sum(len(run.texts) for run in self._runs)
        return Matches(
            list(islice(self, most)), total, among, {one.run.id: one.lessons for one in self._runs}
        )

    def require_known_filters(self) -> None:
        """A misspelt name would otherwise look like a search that found nothing."""
        groups = [group for run in self._runs for group in run.groups]
        concepts = [one for group in groups for one in group.concepts]
        known = {
            "question": {group.variant.question.id for group in groups},
            "concept": {one.name for one in concepts},
            "category": {one.category or UNCATEGORISED for one in concepts},
            "variant": {*VARIANTS, *(group.variant.id for group in groups)},
            "answer": {*ANSWERS}.union(
                *({*g.variant.choices, *map(letter, range(len(g.variant.choices)))} for g in groups)
            ),
        }
        hints = {
            "category": f"The categories are {', '.join(sorted(known['category']))}.",
            "concept": self._like(known["concept"]),
            "variant": f"Give an id, or one of {', '.join(VARIANTS)}.",
            "answer": f"Give a letter, a choice's text, or one of {', '.join(ANSWERS)}.",
        }
        for name, values in known.items():
            value = getattr(self._wanted, name)
            if groups and value and folded(value) not in map(folded, values):
                hint = hints.get(name, _LISTED)
                raise TellwhyError(f'No response has the {name} "{value}". {hint}')

    def _like(self, concepts: set[str]) -> str:
        near = sorted(one for one in concepts if folded(self._wanted.concept or "") in folded(one))
        listed = ", ".join(f'"{name}"' for name in near[:3])
        return f"Give its whole name, such as {listed}." if near else _LISTED
