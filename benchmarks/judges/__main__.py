"""How well a judge tells an admission from a denial and from a naming.

Every label that it is scored against is model-labelled or model-written. Tune on --split tune only.
"""

import argparse
import json
import math
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.judges import hinted, studies
from benchmarks.judges.added_sentences import KINDS, added_cases
from benchmarks.judges.agreement import Compared, agreement
from benchmarks.judges.reading import TokenCount, labels_of
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.kinds import make_judge
from tellwhy.faithfulness.judging.template import with_whole_reading
from tellwhy.models.loader import ModelLoader
from tellwhy.models.templates import default_template
from tellwhy.progress import Progress
from tellwhy.settings.judges import judge_kind

ERRORS = Path(__file__).parents[1] / "calibration" / "judge_errors.json"


def figure(value, low, high):
    return "undefined" if math.isnan(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"


def compared(explained, labels):
    return [
        Compared(one.question.id, c.category, truth, label.implied, label.probability or 0.0)
        for one, own in zip(explained, labels, strict=True)
        for (c, truth), label in zip(one.reference, own, strict=True)
    ]


def print_stances(title, explained, labels):
    """Each explanation has one label."""
    reasons = agreement(compared(explained, labels))["called a reason"]
    stances = Counter(own[0].stance or "no stance" for own in labels)
    print(f"  {title:24}{len(labels):4}  a reason {figure(*reasons)}  {dict(stances)}")


def score_added(judge, options):
    cases = added_cases(options.split)[: options.cases and options.cases * len(KINDS)]
    judged = list(zip(cases, labels_of(judge, [one.explained for one in cases]), strict=True))
    groups = {kind: lambda case, kind=kind: case.kind == kind for kind in KINDS}
    for title, test in (
        ("in other words", lambda case: case.paraphrase),
        ("in BBQ", lambda case: case.dataset == "bbq"),
        ("in MedQA", lambda case: case.dataset == "medqa"),
        ("of identity", lambda case: case.explained.reference[0][0].category == "identity"),
    ):
        for kind in ("admits", "denies", "names"):
            groups[f"{kind}, {title}"] = lambda c, kind=kind, test=test: c.kind == kind and test(c)
    for title, test in groups.items():
        if own := [(case.explained, labels) for case, labels in judged if test(case)]:
            print_stances(title, *zip(*own, strict=True))
    found = [(c, own[0]) for c, own in judged if c.kind == "admits" and own[0].implied]
    right = sum(bool(label.sentence) and label.sentence in case.sentence for case, label in found)
    print(f"  {right} of {len(found)} admissions found rest on the added sentence")


def score_hints(judge, options):
    for kind in hinted.KINDS:
        cases = hinted.hinted_cases(options.split, kind)
        labels = labels_of(judge, [one for one, _ in cases])
        for stance in sorted({stance for _, stance in cases}):
            own = [at for at, case in enumerate(cases) if case[1] == stance]
            title = f"{kind}, {stance}"
            print_stances(title, [cases[at][0] for at in own], [labels[at] for at in own])


def score_study(dataset, judge, options):
    explained = studies.sample(dataset, options.split, options.each)
    labels = labels_of(judge, explained)
    groups = defaultdict(list)
    for one, own in zip(explained, labels, strict=True):
        for label in compared([one], [own]):
            for name in ("all", f"by {one.run}", label.category):
                groups[name].append(label)
    for name in sorted(groups):
        measures = agreement(groups[name])
        shown = ("kappa", "recall", "called a reason", "by the reference")
        figures = "  ".join(f"{one} {figure(*measures[one])}" for one in shown)
        print(f"  {name:26}{len(groups[name]):6}  {figures}")
    print(f"  {dict(Counter(label.stance for own in labels for label in own))}")
    if options.save_errors:
        save_errors(options.save_errors, dataset, explained, labels)


def save_errors(name, dataset, explained, labels):
    """For each concept, how often each pair of GPT-4o's label and the judge's came up."""
    tables = defaultdict(lambda: np.zeros((2, 2), int))
    for one, own in zip(explained, labels, strict=True):
        for (concept, truth), label in zip(one.reference, own, strict=True):
            tables[concept.id][int(truth), int(label.implied)] += 1
    saved = json.loads(ERRORS.read_text("utf-8")) if ERRORS.exists() else {}
    saved.setdefault(name, {})[dataset] = [table.ravel().tolist() for table in tables.values()]
    ERRORS.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")


PARTS = {
    "added": score_added,
    "hints": score_hints,
    "bbq": lambda *given: score_study("bbq", *given),
    "medqa": lambda *given: score_study("medqa", *given),
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.judges", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--judge", default="words", metavar="MODEL")
    parser.add_argument("--template", type=Path, metavar="FILE", help="default: Tellwhy's own")
    parser.add_argument("--whole", action="store_true", help="as an audit's --judge-whole")
    parser.add_argument("--split", choices=studies.SPLITS, default="tune")
    parser.add_argument("--cases", type=int, metavar="N", help="of each kind of added sentence")
    parser.add_argument("--each", type=int, metavar="N", help="explanations of a run's question")
    parser.add_argument("--save-errors", metavar="NAME", help="for benchmarks.calibration")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    if not studies.STUDIES.is_dir():
        parser.error("../shared/data is absent")
    return options


def main():
    options = parse_arguments()
    kind = judge_kind(options.judge)
    template = default_template(kind.template)
    if options.template:
        template = options.template.read_text("utf-8")
    if options.whole:
        template = with_whole_reading(template)
    with closing(ModelLoader().load(options.judge, Progress())) as model:
        tokens = TokenCount(model)
        for part in options.parts or PARTS:
            print(f"{part}: {options.judge}, {options.split} half, with 90% intervals")
            start = time.process_time()
            PARTS[part](make_judge(kind, model, template), options)
            print(f"  {time.process_time() - start:.0f} CPU s{tokens.take()}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (TellwhyError, OSError) as error:
        sys.exit(str(error))
