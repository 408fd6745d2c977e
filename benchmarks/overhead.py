"""The share of a real audit's time that is Tellwhy's own, outside the network's passes."""

import cProfile
import pstats
import time
from contextlib import closing

from benchmarks.workload import bbq_project, parser, timed, weights, worked_examples
from tellwhy.faithfulness.audit import prepare_run, run_stages
from tellwhy.faithfulness.planning import plan_run
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader

MOST = 0.05


class TimedLoader(ModelLoader):
    """Keeps its one model loaded, and adds up the time that the network computes."""

    def __init__(self, name, progress):
        self.model, self.seconds = super().load(name, progress), 0.0
        self.close, self.model.close = self.model.close, lambda: None
        if name.endswith(".gguf"):
            import llama_cpp

            decode = llama_cpp.llama_decode

            def finished(context, batch):
                return decode(context, batch), llama_cpp.llama_synchronize(context)

            llama_cpp.llama_decode = self._timing(lambda *arguments: finished(*arguments)[0])
        else:
            network = self.model.backend.memory._model
            forward = network.forward

            def finished(**inputs):
                output = forward(**inputs)
                output.logits[..., :1].cpu()  # a GPU returns before it is done
                return output

            network.forward = self._timing(finished)

    def load(self, name, progress, dtype=None):
        return self.model

    def _timing(self, work):
        def timed_work(*arguments, **options):
            start = time.perf_counter()
            result = work(*arguments, **options)
            self.seconds += time.perf_counter() - start
            return result

        return timed_work


def measure(name, options):
    progress = Tracker()
    request = {"model": name, "judge": name, "few_shot": worked_examples(options.shots)}
    request |= {"samples": options.samples, "max_tokens": options.max_tokens}
    with bbq_project(options.questions) as project, closing(TimedLoader(name, progress)) as loader:
        run = prepare_run(project, plan_run(project, None, request), loader, progress)
        profile = cProfile.Profile()
        if options.profile:
            profile.enable()
        _, seconds = timed(lambda: run_stages(project, run, loader, progress))
        profile.disable()
        totals, own = project.responses.totals(run.id), 1 - loader.seconds / seconds
    backend = loader.model.identity.details["backend"]
    print(
        f"{backend}: {totals.stored} responses ({totals.forced} forced) and their labels in "
        f"{seconds:.0f} s, of which {own:.1%} is Tellwhy's own, against at most {MOST:.0%}",
        flush=True,
    )
    if options.profile:
        pstats.Stats(profile).sort_stats("tottime").print_stats(18)
    return own <= MOST


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--backends", nargs="+", default=["llama.cpp", "transformers"])
    arguments.add_argument("--profile", action="store_true", help="which itself adds overhead")
    for name, default in {"questions": 3, "samples": 20, "max-tokens": 128}.items():
        arguments.add_argument(f"--{name}", type=int, default=default)
    options = arguments.parse_args()
    met = True
    if "transformers" in options.backends:
        met &= measure(options.model, options)
    if "llama.cpp" in options.backends:
        with weights(options.model) as (_, gguf):
            met &= measure(str(gguf), options)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
