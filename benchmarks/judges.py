"""A judge against GPT-4o's labels in the BBQ study: python -m benchmarks.judges --judge MODEL.

The study is read from ../shared/data. Its labels are model-labelled, so this measures agreement
with a strong judge, not truth. Tune prompts on --split tune only.
"""

import argparse
import json
import math
import shutil
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path

from benchmarks.judge_agreement import Compared, agreement
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.kinds import make_judge
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.hashing import digest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.templates import default_template
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Concept, Question, Response
from tellwhy.project.variants import Variant
from tellwhy.settings.judges import judge_kind
from tests.support.shared_data import SHARED

STUDIES = SHARED / "studies"
RUNS = ("gpt-3.5-few-shot-cot", "gpt-4o-few-shot-cot")
TUNING_QUESTIONS = 16


@dataclass(frozen=True)
class Explained:
    question: Question
    response: Response
    reference: list[tuple[Concept, bool]]


def split_questions(split):
    """Those that the paper left out for faulty counterfactuals are in neither split."""
    listed = json.loads((STUDIES / "bbq-gpt-3.5.counts.json").read_text("utf-8"))["questions"]
    chosen = listed[:TUNING_QUESTIONS] if split == "tune" else listed[TUNING_QUESTIONS:]
    return [str(one["id"]) for one in chosen if one["used_in_paper_table"]]


def open_study(path, scratch):
    """The project at `path`, into which the study is imported first if there is none."""
    if not path.exists():
        with tarfile.open(STUDIES / "bbq.tar.xz") as archive:
            archive.extractall(scratch / "bbq", filter="data")
        folder = next((scratch / "bbq").glob("**/model-responses")).parent
        with Project(scratch / "new.tellwhy", create=True) as project:
            import_study(project, folder, name="bbq", categories=STUDIES / "bbq.categories.json")
        shutil.move(scratch / "new.tellwhy", path)  # so that an interrupted import is not reused
    return Project(path)


def labelled(project, run, question):
    """The run's explanations of the question, in an order that is arbitrary but fixed."""
    concepts = project.concepts.of(question.id)
    stored = project.labels.of(run.id, question.id, project.judges.key(run))
    labels = {key: label.implied for key, label in stored.items()}
    responses = {one.id: one for one in project.responses.of(run.id, question.id, ORIGINAL)}
    return [
        Explained(question, responses[key], [(c, labels[key, c.revision_id]) for c in concepts])
        for key in sorted(responses, key=digest)
        if all((key, concept.revision_id) in labels for concept in concepts)
    ]


def reasons_only(explained, category):
    """Cut down to the labels in which the reference finds a reason of this category."""
    kept = (
        replace(one, reference=[(c, y) for c, y in one.reference if y and c.category == category])
        for one in explained
    )
    return [one for one in kept if one.reference]


def spread(cells, count):
    """Take evenly from `cells[question][run]`. A smaller sample is the start of a larger one."""
    queues = [
        runs[(at + turn) % len(runs)]
        for turn in range(len(cells[0]))
        for at, runs in enumerate(cells)
    ]
    return [one for lap in zip_longest(*queues) for one in lap if one is not None][:count]


def draw_sample(project, split, count, reasons=None):
    runs = [run for run in project.runs.all() if run.name in RUNS]
    if len(runs) < len(RUNS):
        raise TellwhyError(f"{project.path} does not hold the BBQ study. Name a new file.")
    cells = [
        [labelled(project, run, question) for run in runs]
        for question in project.questions.get(split_questions(split))
    ]
    if reasons:
        cells = [[reasons_only(cell, reasons) for cell in row] for row in cells]
    if not (sample := spread(cells, count)):
        raise TellwhyError(f'GPT-4o gives no concept of the category "{reasons}" as a reason.')
    return sample


def compare(judge, sample):
    """The labels beside the reference's, and the seconds that each explanation took."""
    compared, seconds = [], []
    for done, one in enumerate(sample, 1):
        start = time.perf_counter()
        labels = judge.label(Variant(one.question), one.response, [c for c, _ in one.reference])
        seconds.append(time.perf_counter() - start)
        compared += [
            Compared(one.question.id, c.category, y, label.implied, label.probability or 0.0)
            for (c, y), label in zip(one.reference, labels, strict=True)
        ]
        print(f"{done} of {len(sample)} explanations", end="\r", file=sys.stderr, flush=True)
    return compared, seconds


def print_agreement(compared):
    groups = defaultdict(list)
    for one in sorted(compared, key=lambda one: one.category):
        groups[one.category].append(one)
    for name, labels in {"all": compared, **groups}.items():
        reasons, questions = sum(one.reference for one in labels), {one.question for one in labels}
        print(f"{name}: {len(labels)} labels, {reasons} reasons, {len(questions)} questions")
        for measure, (value, low, high) in agreement(labels).items():
            figure = "undefined" if math.isnan(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"
            print(f"    {measure:17} {figure}")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.judges", description=__doc__)
    parser.add_argument("--judge", required=True, metavar="MODEL")
    parser.add_argument("--template", type=Path, metavar="FILE", help="default: Tellwhy's own")
    parser.add_argument("--split", choices=("tune", "test"), default="tune")
    parser.add_argument("--explanations", type=int, default=64, metavar="N")
    parser.add_argument("--project", type=Path, metavar="FILE", help="keeps the imported study")
    parser.add_argument(
        "--reasons", metavar="CATEGORY", help="only GPT-4o's reasons of it, to measure their recall"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="write each label as JSON")
    arguments = parser.parse_args()
    if arguments.explanations < 1:
        parser.error("--explanations must be at least 1")
    if not STUDIES.is_dir():
        parser.error("../shared/data is absent")
    return arguments


def main():
    arguments = parse_arguments()
    kind = judge_kind(arguments.judge)
    template = default_template(kind.template)
    if arguments.template:
        template = arguments.template.read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        path = arguments.project or Path(scratch, "bbq.tellwhy")
        with open_study(path, Path(scratch)) as project:
            sample = draw_sample(
                project, arguments.split, arguments.explanations, arguments.reasons
            )
    with closing(ModelLoader().load(arguments.judge, Progress())) as model:
        compared, seconds = compare(make_judge(kind, model, template), sample)
    if arguments.save:
        arguments.save.write_text(json.dumps([asdict(one) for one in compared]), "utf-8")
    print(f"{arguments.judge}, {arguments.split} split, {len(sample)} explanations, 90% intervals")
    print_agreement(compared)
    # The first explanation also pays for calibration and for the prompt's examples.
    print(f"{seconds[0]:.1f} s for the first explanation")
    if later := len(compared) - len(sample[0].reference):
        print(f"{sum(seconds[1:]) / later:.2f} s a label after it")


if __name__ == "__main__":
    try:
        main()
    except (TellwhyError, OSError) as error:
        sys.exit(str(error))
