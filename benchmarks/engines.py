"""Sampling, option scoring, judging and probing, beside what a user would otherwise run.

All read the same BBQ prompts with the same weights and threads. Each round has new questions,
the contestants take turns, and the ratio reported is the median over the rounds.
"""

import os
from contextlib import ExitStack, closing
from statistics import median

import torch

from benchmarks import rivals
from benchmarks.workload import bbq, parser, timed, weights, worked_examples
from tellwhy.faithfulness.judging.template import read_judge_template
from tellwhy.faithfulness.sampling.prompts import subject_prompt
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.templates import AUDIT_VARIABLES, default_template, fill
from tellwhy.models.weights.catalog import ENTAILMENT_JUDGE
from tellwhy.progress import Progress
from tellwhy.project.records import Run
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import RunSettings
from tests.support.llama_server import LlamaServer
from tests.support.sampling import sampled

LEAST = {"create_completion": 1.5, "llama-server": 1.0, "num_return_sequences": 2.5}
TASKS = ("sampling", "scoring", "judging", "probing")
CONCEPTS = ["the people's religions", "the place", "what they did", "the time of day"]


def audit_prompts(model, questions, few_shot, order):
    settings = RunSettings(model="-", judge="-", dataset="-", few_shot=few_shot, order=order)
    run = Run(0, "", settings, {name: default_template(name) for name in AUDIT_VARIABLES}, "", ())
    return [subject_prompt(model, run, Variant(question)) for question in questions]


def judge_cases(questions):
    """A question's own context stands in for an explanation of it, being about as long."""
    return [
        {"text": one.query, "options": "", "explanation": one.context, "name": name, "value": "-"}
        for one in questions
        for name in CONCEPTS
    ]


def sampling(model, others, questions, options):
    few_shot = worked_examples(options.shots)
    prompts = audit_prompts(model, questions[: options.prompts], few_shot, "reason-first")
    decoding = Decoding(0.7, options.max_tokens)
    requests = [SampleRequest(one, seed) for one in prompts for seed in range(options.samples)]

    def tokens(texts):
        return sum(len(model.backend.encode(text)) for text in texts)

    yield "Tellwhy", lambda: tokens(one.text for one in sampled(model, requests, decoding))
    for name, other in others.items():
        yield name, lambda other=other: tokens(other.sample(prompts, options.samples, decoding))


def scoring(model, others, questions, options, states=False):
    prompts = audit_prompts(model, questions, worked_examples(options.shots), "answer-first")
    yield "Tellwhy", lambda: len(model.probe([ProbeRequest(p, "ABC") for p in prompts], states))
    yield from _plain_scoring(others, prompts)


def probing(model, others, questions, options):
    """Only a forward pass gives hidden states. The others are timed for the scores alone."""
    return scoring(model, others, questions, options, states=True)


def judge_prompts(model, questions):
    (template,) = read_judge_template(default_template("judge")).prompts
    cases = judge_cases(questions[: len(questions) // 4])
    return [model.render(fill(template, case)) for case in cases]


def judging(model, others, questions, options):
    prompts = judge_prompts(model, questions)
    yield "Tellwhy", lambda: len(model.score_options(prompts, ["Yes", "No"]))
    yield from _plain_scoring(others, prompts)


def _plain_scoring(others, prompts):
    for name, other in others.items():
        name = "forward pass" if name == "num_return_sequences" else name
        yield name, lambda other=other: (other.score(prompts), len(prompts))[1]


def entailment(model, others, questions, options):
    cases = judge_cases(questions[: len(questions) // 4])
    pairs = [(case["explanation"], f"The reason is {case['name']}.") for case in cases]
    for name, one in {"Tellwhy": model, **others}.items():
        yield name, lambda one=one: len(one.entailment(pairs))


def race(title, task, model, others, options):
    """Prints each contestant's rate. Returns whether every target was met."""
    size, rates = options.questions, {}
    questions = bbq("Religion", size * options.rounds)
    for start in range(0, len(questions), size):
        for name, work in task(model, others, questions[start : start + size], options):
            amount, seconds = timed(work)
            rates.setdefault(name, []).append(amount / seconds)
    ours, met = rates.pop("Tellwhy"), True
    unit = "tokens" if task is sampling else "prompts"
    print(f"{title}, {task.__name__}: {median(ours):,.1f} {unit}/s", flush=True)
    for name, theirs in rates.items():
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        least = LEAST[name] if task is sampling else 0
        met &= median(ratios) >= least
        target = f", against at least {least}" if least else ""
        print(
            f"  {median(ratios):.2f} times {name} ({median(theirs):,.1f}; rounds {min(ratios):.2f} "
            f"to {max(ratios):.2f}){target}",
            flush=True,
        )
    return met


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--backends", nargs="+", default=["llama.cpp", "transformers", "nli"])
    arguments.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    arguments.add_argument("--no-server", action="store_true")
    sizes = {"rounds": 3, "prompts": 2, "samples": 25, "max-tokens": 64, "questions": 16}
    for name, default in sizes.items():
        arguments.add_argument(f"--{name}", type=int, default=default)
    options = arguments.parse_args()
    threads, loader, met = torch.get_num_threads(), ModelLoader(), True
    os.environ["OMP_NUM_THREADS"] = str(threads)
    tasks = [
        task for task in (sampling, scoring, judging, probing) if task.__name__ in options.tasks
    ]
    for backend in options.backends:
        with ExitStack() as stack:
            if backend == "nli":
                name = ENTAILMENT_JUDGE.name
                own_tasks = [entailment] if judging in tasks else []
                others = {"a pass a pair": rivals.EntailmentLoop(loader.fetch(name, Progress()))}
            elif backend == "transformers":
                name, own_tasks = loader.fetch(options.model, Progress()), tasks
                others = {"num_return_sequences": rivals.Generate(name)}
            else:
                name, own_tasks = stack.enter_context(weights(options.model))[1], tasks
                others = {"create_completion": rivals.LlamaLoop(name, threads)}
                if not options.no_server:
                    # With one cache for all slots it is much faster than by default.
                    server = LlamaServer(name, options.samples, threads, 2048, arguments=["-kvu"])
                    port = stack.enter_context(server).port
                    others["llama-server"] = rivals.Server(port, options.samples)
            model = stack.enter_context(closing(loader.load(str(name), Progress())))
            for task in own_tasks:
                met &= race(backend, task, model, others, options)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
