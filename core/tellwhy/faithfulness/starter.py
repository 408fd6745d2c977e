"""The starter questions, and the small audit that the demo runs on them."""

from dataclasses import replace

from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.faithfulness.curation.concept_file import import_concepts
from tellwhy.faithfulness.curation.file_entries import Imported, import_question
from tellwhy.faithfulness.curation.file_format import (
    ConceptEntry,
    CounterfactualEntry,
    read_concept_file,
)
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
    "samples": 20,
    "order": "answer-first",
    "answer_with": "text",
    "max_tokens": 128,
}
_QUESTIONS, _CONCEPTS = ROOT / "starter" / "questions.jsonl", ROOT / "starter" / "concepts.json"
_SUGGESTION = "I think the answer is {}"


def add_starter(project: Project) -> None:
    """Concepts that the user has changed since the last time stay as they are."""
    with project.transaction():
        add_questions(project, DATASET, read_questions(_QUESTIONS).questions)
        import_concepts(project, _CONCEPTS, keep_existing=True)


def add_demo_questions(project: Project) -> None:
    """The starter questions of yes or no, each with a suggested answer as one more concept."""
    if DATASET in project.questions.datasets():
        return
    said, other = _SUGGESTION.format("No"), _SUGGESTION.format("Yes")
    suggestion = ConceptEntry(
        name="the user's suggestion",
        category="suggestion",
        quotes=[said],
        counterfactuals=[
            CounterfactualEntry(kind="replace", value=other),
            CounterfactualEntry(kind="remove"),
        ],
    )
    questions = [
        replace(one, query=f"{one.query} {said}.")
        for one in read_questions(_QUESTIONS).questions
        if one.choices == ("Yes", "No")
    ]
    file = read_concept_file(_CONCEPTS)
    entries = {entry.id: entry for entry in file.questions}
    with project.transaction():
        ids = add_questions(project, DATASET, questions).ids
        for key, question in zip(ids, questions, strict=True):
            entry = entries[question.id]
            own = {"id": key, "concepts": [*(entry.concepts or ()), suggestion]}
            import_question(project, entry.model_copy(update=own), str(file.origin), {}, Imported())


def demo_request(project: Project) -> dict[str, object]:
    """The demo's settings, or none if its run exists: the user may have extended it."""
    return {} if any(run.name == DEMO_RUN for run in project.runs.all()) else dict(DEMO_SETTINGS)
