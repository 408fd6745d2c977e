"""What every stage works with: the project, the run, its models and the progress."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tellwhy.errors import TellwhyError
from tellwhy.models.asking import Query, Reply, ask_for_json
from tellwhy.models.interface import LanguageModel, Model, as_language_model, chunk_scale
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import load_in_precision
from tellwhy.progress import Item, Progress
from tellwhy.project import Project
from tellwhy.project.records import Concept, Failure, Question, Run
from tellwhy.project.variants import questions_of
from tellwhy.settings.audits import Role

BATCH_QUESTIONS = 6  # enough to fill a batch, and few enough to show progress


@dataclass(frozen=True)
class Portion:
    """A small part of a run, taken through every stage before the rest.

    Each question gets `samples` of its original, and of its `edits` if those are wanted.
    `explanations` are judged in all. Without `edits` it is there to be timed, so those numbers
    come on top of what is stored.
    """

    questions: frozenset[str]
    samples: int
    edits: bool
    explanations: int


class AuditContext:
    def __init__(self, project: Project, run: Run, loader: ModelLoader, progress: Progress) -> None:
        self.project = project
        self.run = run
        self.progress = progress
        self.portion: Portion | None = None
        self._loader = loader
        self._loaded: tuple[str, Model] | None = None
        self._bound: set[Role] = set()

    @cached_property
    def questions(self) -> list[Question]:
        return questions_of(self.project, self.run)

    def covers(self, question: Question) -> bool:
        return self.portion is None or question.id in self.portion.questions

    def batches(self, items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
        """Of `size` items, or more once a model is loaded that takes more at a time."""
        start = 0
        while start < len(items):
            stop = start + size * (chunk_scale(self._loaded[1]) if self._loaded else 1)
            yield items[start:stop]
            start = stop

    def record_paces(self) -> None:
        self.project.paces.add(self.run.id, self.progress.take_paces())

    def concepts(self, question: Question) -> list[Concept]:
        return self.project.concepts.of(question.id, self.run.concept_set)

    def model(self, role: Role) -> Model:
        """Loaded on first use, so finished work loads nothing. One model is in memory at a time."""
        name = self.run.settings.model_for(role)
        if name is None:
            raise TellwhyError(f"This run has no {role} model. Start another with --{role}.")
        if self._loaded is None or self._loaded[0] != name:
            self.unload()
            used = self.project.runs.fingerprints(self.run.id).get(role)
            dtype = self.run.settings.dtype
            self._loaded = (
                name,
                load_in_precision(self.project, self._loader, name, dtype, self.progress, used),
            )
        if role not in self._bound:
            self.project.runs.bind_model(self.run, role, self._loaded[1].identity)
            self._bound.add(role)
        return self._loaded[1]

    def language_model(self, role: Role) -> LanguageModel:
        return as_language_model(self.model(role), role)

    @property
    def auxiliary_origin(self) -> str:
        return f"model-written by {self.run.settings.auxiliary}"

    def ask_auxiliary(
        self, template: str, queries: Sequence[Query], max_tokens: int
    ) -> list[Reply]:
        if not queries:  # so that finished work loads no model
            return []
        model = self.language_model("auxiliary")
        return ask_for_json(self.project, model, self.run.templates[template], queries, max_tokens)

    def unload(self) -> None:
        if self._loaded:
            self._loaded[1].close()
            in_torch = "torch" in self._loaded[1].identity.details
            self._loaded = None
            self._bound.clear()
            if in_torch:  # whose weights linger in reference cycles
                gc.collect()

    def failed(self, stage: str) -> set[tuple[str, str]]:
        return self.project.failures.items(self.run.id, stage)

    def fail(self, stage: str, question_id: str, item: str, reason: object) -> None:
        self.project.failures.add(self.run.id, Failure(stage, question_id, item, str(reason)))
