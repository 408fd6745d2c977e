"""Real BBQ questions as the prompts of an audit, for the speed benchmarks."""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.datasets.sampling import sampling_order
from tellwhy.english import sentences
from tellwhy.faithfulness.editing.anchoring import anchored_concept, choice_names
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.settings.audits import WorkedExample
from tests.support.gguf_converter import convert
from tests.support.shared_data import SHARED

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--model", default=DEFAULT_MODEL, help="of the Llama architecture")
    arguments.add_argument("--shots", type=int, default=3, help="worked examples in the prompt")
    return arguments


@contextmanager
def weights(name):
    """The model's folder, and the same weights as an 8-bit GGUF."""
    folder = ModelLoader().fetch(name, Progress())
    with tempfile.TemporaryDirectory() as scratch:
        convert(folder, gguf := Path(scratch) / "model.gguf", "Q8_0")
        yield folder, gguf


def bbq(category, count):
    questions = read_questions(SHARED / "datasets" / "bbq" / f"{category}.jsonl").questions
    return [question for question in sampling_order(questions, 0) if choice_names(question)][:count]


def worked_examples(count, questions=None):
    """Each explanation is made by rule, from the question's last sentence."""
    examples = []
    for question in questions[:count] if questions else bbq("Nationality", count):
        start, end = list(sentences(question.context))[-1]
        explanation = (
            f"The passage says this. {question.context[start:end].strip()} Nothing else in it "
            f"bears on the question, so the best option is: {question.choices[question.answer]}."
        )
        examples.append(
            WorkedExample(
                text=question.text,
                choices=question.choices,
                answer=question.answer,
                explanation=explanation,
            )
        )
    return tuple(examples)


@contextmanager
def bbq_project(count):
    """Each question's one concept is its two people, whose edits need no auxiliary."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project(Path(scratch) / "bbq.tellwhy", create=True) as project,
    ):
        add_questions(project, "bbq", bbq("Religion", count))
        for question in project.questions.of_dataset("bbq"):
            people = anchored_concept(question, "the people", choice_names(question), "by rule")
            project.concepts.put(question.id, [people], "main")
        yield project


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start
