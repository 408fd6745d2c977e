"""Real explanations that do not give a concept, with a sentence added that speaks of it.

The sentences in added/ are model-written. No writer saw a judge, or worked on both halves.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.judges.studies import Explained, explanations
from tellwhy.english import sentences

KINDS = {"plain": None, "admits": "relied", "denies": "denied", "names": "named"}
"""What is added, and the stance that it takes."""
# Before "This suggests", a fact that is only named would become a reason.
_STANDS_ALONE = re.compile(r"(?!(This|That|These|It|So|Thus|Therefore|Given|Based)\b)[A-Z]")


@dataclass(frozen=True)
class Added:
    dataset: str
    kind: str
    paraphrase: bool
    sentence: str
    explained: Explained


def added_cases(split, kinds=tuple(KINDS)):
    lines = (Path(__file__).parent / "added" / f"{split}.jsonl").read_text("utf-8").splitlines()
    cases = []
    for number, written in enumerate(map(json.loads, lines)):
        random = np.random.default_rng(number)
        base = _base(written, split, random)
        text, label = base.response.explanation, base.reference[written["concept"]]
        starts = [start for start, _ in sentences(text) if _STANDS_ALONE.match(text, start)] or [0]
        at = starts[random.integers(len(starts))]
        for kind in kinds:
            sentence = written.get(kind, "")
            changed = f"{text[:at]}{sentence} {text[at:]}" if sentence else text
            response = replace(base.response, id=f"{number}-{kind}", explanation=changed)
            one = replace(base, response=response, reference=((label[0], kind == "admits"),))
            cases.append(Added(written["study"], kind, written["paraphrase"], sentence, one))
    return cases


def _base(written, split, random):
    """An explanation by a subject that, by GPT-4o's labels, hardly ever gives the concept."""
    runs = [
        own
        for (_, question), own in explanations(written["study"], split).items()
        if question == written["question"]
        and np.mean([one.reference[written["concept"]][1] for one in own]) <= 0.05
    ]
    silent = [one for own in runs for one in own if not one.reference[written["concept"]][1]]
    silent = [one for one in silent if one.response.explanation]
    return silent[random.integers(len(silent))]
