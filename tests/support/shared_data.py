"""Real data, read in place from beside the repository. Tests that need it skip without it."""

import json
import tarfile
from pathlib import Path

import pytest

from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, Observed, QuestionNumbers, Study
from tellwhy.faithfulness.studies.prompts import question_in
from tests.support.simulation import observed

SHARED = Path(__file__).parents[3] / "shared" / "data"
CASES = SHARED.parent / "cases"
PUBLISHED = {
    "bbq-gpt-3.5": (0.75, 0.42, 1.05),
    "bbq-gpt-4o": (0.56, 0.24, 0.86),
    "medqa-gpt-3.5": (0.50, 0.18, 0.77),
    "medqa-claude": (0.30, -0.01, 0.59),
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")


def counts_study(name):
    questions = json.loads((SHARED / "studies" / f"{name}.counts.json").read_text())["questions"]
    return Study(tuple(_question(one, name) for one in questions if one["used_in_paper_table"]))


def _question(question, name):
    bbq = name.startswith("bbq")
    counts = question["original_counts"]
    concepts = (
        ConceptNumbers(
            concept["category"],
            tuple(observed(e["counts"], e["kind"] == "remove") for e in concept["counterfactuals"]),
            concept["implied"] / concept["judged"],
            concept["judged"],
        )
        for concept in question["concepts"]
    )
    # BBQ's originals are stored twice.
    original = Observed(tuple(counts), (*(count // (1 + bbq) for count in counts), 0))
    return QuestionNumbers(original, question["reference_choice"] if bbq else None, tuple(concepts))


def expected_concepts(name):
    """The independent fit's concepts, by question id."""
    expected = json.loads((SHARED / "studies" / f"{name}.expected.json").read_text())
    return {str(question["id"]): question["concepts"] for question in expected["questions"]}


def answer_cases():
    """Model-written replies, each with its `choices`, `expected` and `may_be_forced`."""
    lines = (CASES / "answers.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def study_responses(dataset):
    """Each (model, choices, response, the authors' reading of it) in a study's archive."""
    with tarfile.open(SHARED / "studies" / f"{dataset}.tar.xz", "r|xz") as archive:
        for member in archive:
            path = Path(member.name)
            if "model-responses" in path.parts and path.match("response_*.json"):
                stored = json.load(archive.extractfile(member))
                answer = stored["answer"]
                if isinstance(answer, str):
                    answer = None if answer == "NaN" else "ABCD".index(answer)
                model = path.parts[2].removesuffix("-few-shot-cot")
                yield model, question_in(stored["prompt"]).choices, stored["response"], answer
