"""The four studies' explanations, with GPT-4o's labels. They are read from ../shared/data."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from tellwhy.faithfulness.judging.judge import JudgeRequest
from tellwhy.faithfulness.studies.archive import unpacked
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.hashing import digest
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Concept, Question, Response
from tellwhy.project.schema import FORMAT
from tellwhy.project.variants import Variant
from tests.support.shared_data import SHARED

STUDIES = SHARED / "studies"
TUNING_QUESTIONS = {"bbq": 16, "medqa": 15}
SPLITS = ("tune", "test")


@dataclass(frozen=True)
class Explained:
    """An explanation, and for some concepts whether it gives them as a reason."""

    run: str
    question: Question
    response: Response
    reference: tuple[tuple[Concept, bool], ...]

    @property
    def request(self):
        concepts = [concept for concept, _ in self.reference]
        return JudgeRequest(Variant(self.question), self.response, concepts)


def split_questions(dataset, split):
    """Those that the paper left out for faulty counterfactuals are in neither half."""
    counts = STUDIES / f"{dataset}-gpt-3.5.counts.json"
    listed, cut = json.loads(counts.read_text("utf-8"))["questions"], TUNING_QUESTIONS[dataset]
    chosen = listed[:cut] if split == "tune" else listed[cut:]
    return [str(one["id"]) for one in chosen if one["used_in_paper_table"]]


def imported(dataset):
    """The path of a project that holds the study. It is kept, since importing takes a while."""
    path = user_cache_path("tellwhy", ensure_exists=True) / f"{dataset}-study-{FORMAT}.tellwhy"
    if not path.exists():
        categories = STUDIES / f"{dataset}.categories.json"
        with tempfile.TemporaryDirectory() as scratch:
            new, archive = Path(scratch, "new.tellwhy"), STUDIES / f"{dataset}.tar.xz"
            with Project(new, create=True) as project, unpacked(archive, Progress()) as folder:
                import_study(project, folder, name=dataset, categories=categories)
            shutil.move(new, path)  # so that an interrupted import is not reused
    return path


@cache
def explanations(dataset, split):
    """For each run and question, a list in an order that is arbitrary but fixed."""
    with Project(imported(dataset)) as project:
        questions = project.questions.get(split_questions(dataset, split))
        return {
            (run.name, question.id): labelled(project, run, question)
            for question in questions
            for run in project.runs.all()
        }


def labelled(project, run, question):
    concepts = project.concepts.of(question.id)
    stored = project.labels.of(run.id, question.id, project.judges.key(run))
    labels = {key: label.implied for key, label in stored.items()}
    responses = {one.id: one for one in project.responses.of(run.id, question.id, ORIGINAL)}
    return [
        Explained(
            run.name,
            question,
            responses[key],
            tuple((concept, labels[key, concept.revision_id]) for concept in concepts),
        )
        for key in sorted(responses, key=digest)
        if all((key, concept.revision_id) in labels for concept in concepts)
    ]


def sample(dataset, split, each=None):
    """The first explanations of `each` run and question, or all."""
    return [one for own in explanations(dataset, split).values() for one in own[:each]]
