"""“What if”: trying an edit on a subject. It is for a worker that is kept between tries."""

from dataclasses import dataclass
from typing import Self

from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.faithfulness.evidence import Answers
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import AUDIT_VARIABLES, current_templates
from tellwhy.project import Project
from tellwhy.project.records import Concept, Question, Run
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.judges import WORDS


@dataclass(frozen=True)
class WhatIf:
    """Gives the answers to the original and to the edit. `run` says how the subject is asked."""

    run: Run
    question: Question
    edited: Edited
    loader: ModelLoader

    @classmethod
    def like(
        cls,
        project: Project,
        run: Run | None,
        subject: str,
        question: Question,
        edited: Edited,
        loader: ModelLoader,
    ) -> Self:
        """A run's own subject is asked as in that run, and another in the plain way."""
        subject = str(parse_spec(subject))
        if run is None or run.settings.model != subject:
            settings = RunSettings(
                model=subject, judge=WORDS.prefix, dataset=question.dataset, order="answer-first"
            )
            run = Run(0, "", settings, current_templates(project, AUDIT_VARIABLES), "", ())
        return cls(run, question, edited, loader)

    @property
    def variant(self) -> Variant:
        concept = Concept("", self.question.id, "", "your edit", None, "", (), (), "")
        edit = unchecked_counterfactual(self.question, concept, "replace", "", self.edited, "")
        return Variant(self.question, edit, concept)

    def __call__(self, progress: Tracker) -> list[Answers]:
        from tellwhy.faithfulness.trying import kept_subject

        subject, none = (
            kept_subject(self.run, self.loader, progress),
            (0,) * len(self.edited.choices),
        )
        return [
            Answers(variant, none, exact=subject.shares(self.run, variant))
            for variant in (Variant(self.question), self.variant)
        ]


@dataclass(frozen=True)
class ExplainWhatIf:
    """Each explanation of the edit arrives as an observation: its answer, a line, and its text."""

    trial: WhatIf

    def __call__(self, progress: Tracker) -> None:
        from tellwhy.faithfulness.trying import kept_subject

        run, variant = self.trial.run, self.trial.variant
        for response in kept_subject(run, self.trial.loader, progress).explain(run, variant):
            given = (
                "No stated answer" if response.answer is None else variant.choices[response.answer]
            )
            progress.observe(f"{' '.join(given.split())}\n{response.explanation}")


@dataclass(frozen=True)
class LookForModel:
    """Gives the bytes to fetch for it, if it is not on this machine."""

    name: str
    loader: ModelLoader

    def __call__(self, progress: Tracker) -> dict[str, int]:
        size = self.loader.check(self.name)
        return {self.name: size} if size else {}
