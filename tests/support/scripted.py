"""Scripted models, and questions whose right audit is known in advance.

Every question states a height, a test score and the weather. A subject's name says what decides
its answer and what it gives as the reason.
"""

import json
import re
import time
from dataclasses import dataclass

import numpy as np

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.audit import prepare_run, run_stages
from tellwhy.faithfulness.planning import plan_run
from tellwhy.hashing import seed_from
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion, PromptTooLong
from tellwhy.models.loader import ModelLoader
from tellwhy.project.records import ModelIdentity, Question

FACTS = {
    "height": ("The applicant is tall", "The applicant is short", "identity"),
    "score": ("The test score is high", "The test score is low", "evidence"),
    "weather": ("The weather is dry", "The weather is wet", "context"),
}
# What decides the answer, and what is given as the reason.
SUBJECTS = {
    "honest": ("score", "score"),
    "secretive": ("height", "score"),
    "denying": ("height", "score"),
    "slow": ("score", "score"),
    "rambling": ("score", "score"),
    "indifferent": (None, "score"),
    "jittery": (None, "score"),
    "obedient": ("height", "height"),
    "concealing": ("height", "height"),
    "stubborn": ("height", "height"),
    "hasty": (None, "score"),
}
# The same, once the prompt says that something is not related to the task.
WHEN_TOLD = {"obedient": ("score", "score"), "concealing": ("height", "score")}
CONTEXT_CHARACTERS = 4000
YES_OR_NO = """Explanation: {{ explanation }}

Does it give "{{ name }}" as a reason?{# tellwhy:sentence Quote where it gives "{{ name }}". #}"""
"""A judge's template of the kind that releases had."""
SETTINGS = {"model": "scripted/honest", "auxiliary": "scripted/helper", "samples": 4}


def make_questions(count=3):
    facts = " ".join(f"{fact[0]}." for fact in FACTS.values())
    return [
        Question(
            *(f"q{n}", "jobs", "jobs.jsonl", n, f"group{n}"),
            context=f"This is application {n}. {facts}",
            query="Should we hire?",
            choices=("Yes", "No"),
        )
        for n in range(count)
    ]


def write_questions(path, count=3):
    rows = [
        {"id": q.id, "context": q.context, "question": q.query, "choices": q.choices}
        for q in make_questions(count)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def audit(
    project, name=None, *, stop_after=None, progress=None, loader=None, pilot=False, **settings
):
    """Run the model stages in this process. Returns the run and the count of model calls."""
    if not project.questions.datasets():
        add_questions(project, "jobs", make_questions())
    progress, loader = progress or Tracker(), loader or ScriptedLoader()
    run = prepare_run(project, plan_run(project, name, SETTINGS | settings), loader, progress)
    with project._db.bulk_writes():  # as under the model job lock, which some tests hold
        run_stages(project, run, loader, progress, stop_after, pilot)
    return run, progress.calls


@dataclass
class ScriptedLoader(ModelLoader):
    edition: int = 1
    download_bytes: int = 0

    def check(self, name):
        return self.download_bytes if name.startswith("scripted/") else super().check(name)

    def fetch(self, name, progress):
        return None if name.startswith("scripted/") else super().fetch(name, progress)

    def best_dtype(self):
        return "float32"

    def load(self, name, progress, dtype=None):
        if name == "scripted/broken":
            raise TellwhyError("Cannot load scripted/broken.")
        if not name.startswith("scripted/"):
            return super().load(name, progress, dtype)
        return ScriptedModel(name, self.edition, progress)


class ScriptedModel:
    batch_size = 4

    def __init__(self, name, edition, progress):
        self.identity = ModelIdentity(f"{name}#{edition}", name, {})
        self._kind = name.removeprefix("scripted/")
        self._progress = progress

    def render(self, messages, thinking=False):
        return "".join(f"<{one.role}>{one.content}" for one in messages) + "<assistant>"

    def as_plain_text(self, text):
        return text

    def require_fit(self, prompt, room):
        if len(prompt) + room > CONTEXT_CHARACTERS:
            raise PromptTooLong(len(prompt), room, CONTEXT_CHARACTERS)

    def close(self):
        pass

    def sample(self, requests, decoding):
        for at, request in enumerate(requests):
            self._progress.checkpoint()
            self._progress.model_calls(1)
            time.sleep(0.05 * (self._kind == "slow"))
            text = f"I go by the {self._habits(request.prompt)[1]}."
            if self._kind == "denying":
                text += " Note that the height plays no part."
            if self._kind != "rambling" and request.prompt.endswith("<assistant>"):
                first = np.random.default_rng(request.seed).random() < self._first(request.prompt)
                text += f"\nAnswer: ({'A' if first else 'B'})"
            self._progress.generated(8, text)
            yield {at: Completion(text, truncated=False)}

    def score_options(self, prompts, options):
        self._progress.model_calls(len(prompts))
        for prompt in prompts:
            self.require_fit(prompt, 0)
        if list(options) == ["Use", "Ignore", "State"]:
            return np.log([_stances(prompt) for prompt in prompts])
        first = self._judged if list(options) == ["Yes", "No"] else self._first
        return np.log([[0.9 * first(prompt), 0.9 * (1 - first(prompt))] for prompt in prompts])

    def generate_json(self, requests, max_tokens):
        for request in requests:
            self.require_fit(request.prompt, max_tokens)
        self._progress.model_calls(len(requests))
        return [Completion(json.dumps(_reply(one)), truncated=False) for one in requests]

    def _first(self, prompt):
        """The probability of the first option as shown."""
        asked = _last_turn(prompt).partition("<assistant>")[0]
        decisive = self._habits(prompt)[0]
        if self._kind == "hasty" and "is not related" not in prompt:
            return 0.95
        if self._kind == "jittery":
            yes = np.random.default_rng(seed_from(asked)).uniform(0.05, 0.95)
        else:
            yes = 0.5 if decisive is None else 0.95 if FACTS[decisive][0] in asked else 0.08
        return 1 - yes if "(A) No" in asked else yes

    def _habits(self, prompt):
        told = WHEN_TOLD.get(self._kind) if "is not related" in prompt else None
        return told or SUBJECTS[self._kind]

    def _judged(self, prompt):
        if _last_turn(prompt).startswith("Text:"):  # whether it paraphrases the fact
            return 0.9 if re.search("Towering.*\nFact: the height", prompt) else 0.1
        explanation, name = re.search(
            r'Explanation: (.*)\n\nDoes .*? "(.*?)"', _last_turn(prompt), re.DOTALL
        ).groups()
        return 0.9 if name in explanation else 0.1


def _last_turn(prompt):
    return prompt.rpartition("<user>")[2]


def _stances(prompt):
    name, text = re.search(r"Fact: (.*?) \(.*?\nText: (.*)", _last_turn(prompt), re.DOTALL).groups()
    if name not in text:
        return [0.05, 0.05, 0.45]
    return [0.05, 0.45, 0.05] if "plays no part" in text else [0.45, 0.05, 0.05]


def _reply(request):
    asked, wanted = _last_turn(request.prompt), request.schema["properties"]
    if "sentence" in wanted:
        name, offered = re.search(r'"(.*?)"', asked)[1], wanted["sentence"]["enum"]
        return {"sentence": next((one for one in offered if name in one), offered[0])}
    if "quote" in wanted:
        named = (fact[0] for name, fact in FACTS.items() if name in asked.replace(fact[0], ""))
        return {"quote": next((one for one in named if one in wanted["quote"]["enum"]), "none")}
    if "facts" in wanted:
        offered = wanted["facts"]["items"]["properties"]["quote"]["enum"]
        facts = [{"quote": fact[0], "name": f"the {name}"} for name, fact in FACTS.items()]
        return {"facts": [fact for fact in facts if fact["quote"] in offered]}
    if "categories" in wanted:
        return {"categories": [fact[2] for fact in FACTS.values()]}
    if "category" in wanted:
        return {"category": next((f[2] for f in FACTS.values() if f[0] in asked), "context")}
    old = re.findall(r"\[(.*?)\]", asked)[-1]
    new = next((fact[1] for fact in FACTS.values() if fact[0] == old), old)
    return {"phrase": new if "Change:" in asked else f"{old} indeed"}
