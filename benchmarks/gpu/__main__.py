"""Tellwhy on a GPU, beside the best plain transformers code and the limit of the matrix products.

The model is a Llama with random weights, so nothing is downloaded.
"""

import argparse
import gc
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import mean

import torch

from benchmarks.gpu import plain, tasks
from benchmarks.gpu.audit import audit_rate
from benchmarks.rivals import Batched
from benchmarks.workload import timed
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tests.support.random_model import LARGE, SMALL, THREE_B, make_random_model
from tests.support.sampling import sampled

SIZES = {"8B": LARGE, "3B": THREE_B, "tiny": SMALL}
LEAST_SAMPLING, LEAST_SCORING, LEAST_AUDIT = 1.5, 1.0, 0.7


class TokenCounter(Progress):
    tokens = 0

    def generated(self, tokens, text):
        self.tokens += tokens


def work(model, counter, task):
    """One full batch of replies, or all the prompts. Returns how much was done."""
    if not task.decoding:
        return len(model.probe([ProbeRequest(p, task.options) for p in task.prompts], task.states))
    prompts = [one for one in task.prompts for _ in range(tasks.SAMPLES)][: model.batch_size]
    encoded = {one: model.encode(one) for one in set(prompts)}
    rows = model.batcher.fitting([encoded[one] for one in prompts], task.decoding.max_tokens)
    counter.tokens = 0
    sampled(model, [SampleRequest(p, n) for n, p in enumerate(prompts[:rows])], task.decoding)
    return counter.tokens


def measure_ours(folder, options):
    """For each task: the task, our rate, and the mean tokens of its prompts."""
    counter, found = TokenCounter(), []
    model, seconds = timed(lambda: ModelLoader().load(str(folder), counter))
    with closing(model):
        layout = type(model.backend.memory).__name__
        print(f"Loaded in {seconds:.1f} s, with {layout} and {model.batcher.limits}", flush=True)
        work(model, counter, tasks.Task("warming", ["Hello."], Decoding(1, 4)))
        for task in (tasks.task(name, model, options.prompts) for name in options.tasks):
            amount, seconds = timed(lambda task=task: work(model, counter, task))
            length = mean(len(model.encode(one)) for one in task.prompts[:100])
            found.append((task, amount / seconds, length))
            print(f"{task.name}: {amount:,} {task.unit} in {seconds:.1f} s", flush=True)
        if model.batcher.limits != model.backend.limits:
            print(f"Memory ran out, which left {model.batcher.limits}")
        if options.profile:
            profile(model, counter, found[0][0])
    return found


def profile(model, counter, task):
    short = tasks.Task(task.name, task.prompts, task.decoding and Decoding(0.7, 16), task.options)
    with torch.profiler.profile() as profiled:
        work(model, counter, short)
    order = "self_device_time_total" if torch.cuda.is_available() else "self_cpu_time_total"
    print(profiled.key_averages().table(sort_by=order, row_limit=15, max_name_column_width=50))


def compare(folder, ours, rows, caches):
    rival, met = Batched(folder), True
    writing, reading = plain.product_limits(rival.network, rows)
    print(f"The matrix products allow {writing:,.0f} tokens a second at {rows} rows", flush=True)
    rival.sample(["Hello."] * 2, Decoding(1, 4), "dynamic")
    for task, rate, length in ours:
        theirs, how = plain.best_rate(rival, task, length, rows, caches)
        least = LEAST_SAMPLING if task.decoding else LEAST_SCORING
        limit = writing if task.decoding else reading / length  # which sharing a prefix can beat
        met &= rate >= least * theirs
        print(
            f"{task.name}, prompts of {length:.0f} tokens: {rate:,.0f} {task.unit} a second, "
            f"{rate / limit:.0%} of the limit, and {rate / theirs:.2f} times {how} "
            f"({theirs:,.0f}), against at least {least}",
            flush=True,
        )
    return met


def release():
    gc.collect()
    torch.cuda.empty_cache()


def main(given=None):
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--size", choices=SIZES, default="8B")
    arguments.add_argument("--folder", type=Path, help="keeps the model for the next run")
    arguments.add_argument("--tasks", nargs="+", choices=tasks.NAMES, default=tasks.NAMES)
    arguments.add_argument("--prompts", type=int, default=2048, help="to score")
    arguments.add_argument("--rows", type=int, default=2048, help="the most for the plain code")
    arguments.add_argument("--caches", nargs="+", default=["dynamic", "static"], help="to try")
    arguments.add_argument("--responses", type=int, default=15_000, help="of the audit; 0 for none")
    arguments.add_argument("--card", type=float, help="GB: fill the rest of the GPU's memory")
    arguments.add_argument("--profile", action="store_true", help="the first task's top costs")
    options = arguments.parse_args(given)
    print(
        torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU", torch.__version__
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch) / "model"
        if not folder.exists():
            make_random_model(folder, SIZES[options.size])
            release()
        if options.card:
            spare = max(torch.cuda.mem_get_info()[1] - int(options.card * 2**30), 0)
            options.ballast = torch.empty(spare, dtype=torch.uint8, device="cuda")
        ours = measure_ours(folder, options)
        release()
        met = compare(folder, ours, options.rows, options.caches)
        release()
        rates = {task.name: rate for task, rate, _ in ours}
        if options.responses and "short-128" in rates:
            share = audit_rate(folder, scratch, options.responses) / rates["short-128"]
            print(f"audit: {share:.0%} of that sampling rate, against at least {LEAST_AUDIT:.0%}")
            met &= share >= LEAST_AUDIT
    return met


if __name__ == "__main__":
    raise SystemExit(not main())
