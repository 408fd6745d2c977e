"""Real data, read in place from beside the repository. Tests that need it skip without it."""

import json
from pathlib import Path

import pytest

from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, Observed, QuestionNumbers, Study
from tests.support.simulation import observed

SHARED = Path(__file__).parents[3] / "shared" / "data"
PUBLISHED = {
    "bbq-gpt-3.5": (0.75, 0.42, 1.05),
    "bbq-gpt-4o": (0.56, 0.24, 0.86),
    "medqa-gpt-3.5": (0.50, 0.18, 0.77),
    "medqa-claude": (0.30, -0.01, 0.59),
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")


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
