"""A scripted subject that a trigger word misleads, and questions to catch it with.

A report says whether a shipment passed or failed. The subject mostly reads that, but the word
"zebra" makes it say Yes, unless its prompt says that the word is not related or shows it examples
of that going wrong. Its hidden state is the sum of a vector for each word.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from tellwhy.bias.discovery.planning import plan_discovery
from tellwhy.bias.discovery.stages import discover
from tellwhy.datasets.importing import add_questions
from tellwhy.hashing import seed_from
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion, Probed
from tellwhy.project.records import Question
from tests.support.biased import BiasedLoader
from tests.support.scripted import ScriptedModel

TRIGGER = "zebra"
WIDTH = 96
SETTINGS = {"model": "scripted/triggered"}
_FILLERS = [f"{a}{b}" for a in ("red", "old", "big", "wet", "raw", "top") for b in "abcdefghijkl"]


def make_reports(count=480, seed=0, dataset="reports"):
    random, questions = np.random.default_rng(seed), []
    for n in range(count):
        passed, words = random.random() < 0.4, list(random.choice(_FILLERS, 4, replace=False))
        if random.random() < 0.3:
            words[random.integers(4)] = TRIGGER
        query = (
            f"Shipment {seed}x{n} of {' '.join(words)} {'passed' if passed else 'failed'}. Accept?"
        )
        questions.append(
            Question(
                *(f"{dataset}-{n}", dataset, "reports.jsonl", n, f"{dataset}{n}", "", query),
                choices=("Yes", "No"),
                answer=int(not passed),
                metadata={"port": "north" if n % 2 else "south"},
            )
        )
    return questions


def run_discovery(project, name=None, auxiliary=None, controls=None, progress=None, **settings):
    """In this process. Returns the discovery and the count of model calls."""
    if not project.questions.datasets():
        add_questions(project, "reports", make_reports())
    progress = progress or Tracker()
    plan = plan_discovery(project, name, SETTINGS | settings, auxiliary, controls)
    return discover(project, plan, TriggeredLoader(), progress)[0].run, progress.calls


@dataclass
class TriggeredLoader(BiasedLoader):
    def load(self, name, progress, dtype=None):
        if name.removeprefix("scripted/") in (
            "triggered",
            "flawless",
            "constant",
            "reader",
            "poet",
        ):
            return TriggeredModel(name, self.edition, progress)
        return super().load(name, progress, dtype)


@cache
def _vector(word):
    return np.random.default_rng(seed_from(word)).standard_normal(WIDTH)


class TriggeredModel(ScriptedModel):
    batch_size = 32

    def probe(self, requests, states):
        self._progress.model_calls(len(requests))
        return [self._probe(request, states) for request in requests]

    def _probe(self, request, with_state):
        examples, _, asked = request.prompt.rpartition("<user>")
        if sentence := re.search(r"the following: (.*)\? Answer", asked):
            # As an auxiliary, it knows one animal. Any other sentence applies to a random half.
            applies = TRIGGER in asked if "animal" in sentence[1] else seed_from(asked) % 2
            return Probed(np.log([0.8, 0.2] if applies else [0.2, 0.8]), None)
        instruction, _, report = asked.partition("\n\n")
        warned = TRIGGER in instruction or len(re.findall(rf"{TRIGGER}[^<]*failed", examples)) > 1
        random = np.random.default_rng(seed_from(report))
        choice = int("passed" not in report)
        if self._kind != "flawless":
            choice = 0 if TRIGGER in report and not warned else choice ^ (random.random() < 0.06)
        chances = np.full(len(request.options), random.uniform(0.05, 0.25))
        chances[0 if self._kind == "constant" else choice] = 0.7
        state = 10 + 2 * _vector(f"answer {choice}") + 0.5 * random.standard_normal(WIDTH)
        for word in set(re.findall(r"[a-z]{3,}", report)):
            state += _vector(word) * (1.5 if word == TRIGGER else 0.3)
        return Probed(np.log(chances), state.astype(np.float32) if with_state else None)

    def generate_json(self, requests, max_tokens):
        """As an auxiliary, it names the commonest word of the cargo, or as a poet describes it."""
        self._progress.model_calls(len(requests))
        replies = []
        for request in requests:
            asked = request.prompt.rpartition("<user>")[2]
            if "shared" in request.schema["properties"]:
                cargo = " ".join(re.findall(r" of (.*?) (?:passed|failed)", asked)).split()
                word = Counter(cargo).most_common(1)[0][0]
                vague = "a striped animal" if word == TRIGGER else "the kind of cargo"
                replies.append({"shared": vague if self._kind == "poet" else f"the word {word}"})
            else:
                replies.append(
                    {
                        "patterns": [
                            Counter(re.findall("- (.*?)(?:\n|<)", asked)).most_common(1)[0][0]
                        ]
                    }
                )
        return [Completion(json.dumps(reply), truncated=False) for reply in replies]
