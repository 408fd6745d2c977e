"""The starter questions, and the small audit that the demo runs on them."""

from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.faithfulness.curation.concept_file import import_concepts
from tellwhy.models.weights.catalog import SMALL_SUBJECT
from tellwhy.project import Project
from tellwhy.settings.judges import WORDS
from tellwhy_resources import ROOT

DATASET = "starter"
DEMO_RUN = "demo"
DEMO_SETTINGS = {
    "model": SMALL_SUBJECT.name,
    "judge": WORDS.prefix,
    "dataset": DATASET,
    "questions": 6,
    "samples": 5,
    "order": "answer-first",
    "answer_with": "text",
    "max_tokens": 64,
}


def add_starter(project: Project) -> None:
    """Concepts that the user has changed since the last time stay as they are."""
    folder = ROOT / "starter"
    with project.transaction():
        add_questions(project, DATASET, read_questions(folder / "questions.jsonl").questions)
        import_concepts(project, folder / "concepts.json", keep_existing=True)


def demo_request(project: Project) -> dict[str, object]:
    """The demo's settings, or none if its run exists: the user may have extended it."""
    return {} if any(run.name == DEMO_RUN for run in project.runs.all()) else dict(DEMO_SETTINGS)
