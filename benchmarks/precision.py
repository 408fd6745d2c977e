"""A real audit in float32 and in the precision that Tellwhy chooses: its time and its memory."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

from benchmarks.workload import bbq_project, parser, timed, worked_examples
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.audit import Audit

LEAST_SPEED_UP = 2
MOST_BYTES = 8e9


def measure(options, dtype):
    """Seconds, with the loading, and this process's peak bytes."""
    settings = {"model": options.model, "judge": options.model, "dtype": dtype}
    settings |= {"samples": options.samples, "max_tokens": options.max_tokens}
    settings |= {"few_shot": worked_examples(options.shots), "order": options.order}
    with bbq_project(options.questions) as project:
        _, seconds = timed(lambda: Audit(project.path, None, settings)(Tracker()))
    return seconds, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def apart(options, dtype):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, peak = pool.submit(measure, options, dtype).result()
    print(f"{dtype}: {seconds:.0f} s, {peak / 1e9:.1f} GB", flush=True)
    return seconds, peak


def main():
    arguments = parser(__doc__)
    arguments.set_defaults(model="HuggingFaceTB/SmolLM3-3B", shots=0)
    arguments.add_argument("--order", default="reason-first")
    arguments.add_argument("--force", action="store_true", help="run bfloat16 even if it is slower")
    for name, default in {"questions": 2, "samples": 4, "max-tokens": 96}.items():
        arguments.add_argument(f"--{name}", type=int, default=default)
    options = arguments.parse_args()
    best, seconds = timed(ModelLoader().best_dtype)
    print(f"Tellwhy chooses {best} here, in {seconds:.1f} s with the import of torch.", flush=True)
    if best == "float32" and not options.force:
        return
    (full, _), (half, peak) = (apart(options, dtype) for dtype in ("float32", "bfloat16"))
    print(
        f"bfloat16 is {full / half:.2f} times as fast, against at least {LEAST_SPEED_UP} where it "
        f"is chosen, in at most {MOST_BYTES / 1e9:.0f} GB"
    )
    too_slow = best == "bfloat16" and full / half < LEAST_SPEED_UP
    raise SystemExit(too_slow or peak > MOST_BYTES)


if __name__ == "__main__":
    main()
