"""How far a GPU's two layouts are from a plain forward pass, on a trained model. A CPU will do."""

import argparse
from contextlib import closing
from unittest.mock import patch

import numpy as np
from scipy.special import softmax

from benchmarks.engines import audit_prompts
from benchmarks.gpu.tasks import questions
from benchmarks.rivals import Generate
from benchmarks.workload import worked_examples
from tellwhy.models.hf import layouts
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    arguments.add_argument("--prompts", type=int, default=24)
    options = arguments.parse_args()
    folder, (example, *asked) = (
        ModelLoader().fetch(options.model, Progress()),
        questions(options.prompts + 1),
    )
    found = {}
    for paged in (True, False):
        with (
            patch.object(layouts, "suits_pages", lambda _, paged=paged: paged),
            closing(ModelLoader().load(str(folder), Progress())) as model,
        ):
            prompts = audit_prompts(model, asked, worked_examples(1, [example]), "answer-first")
            tokens = [model.backend.encode(letter)[0] for letter in "AB"]
            # The last token goes by itself, as in a step of sampling.
            encoded = [model.encode(prompt) for prompt in prompts]
            model.batcher.start([one[:-1] for one in encoded], room=1)
            rows = model.backend.memory.feed({n: one[-1:] for n, one in enumerate(encoded, 1)})
            scores = model.backend.score(rows, [tokens] * len(rows))
            found[type(model.backend.memory).__name__] = softmax(scores, axis=1)
            dtype = model.identity.details["dtype"]
    plain = softmax(Generate(folder).score(prompts)[:, tokens], axis=1)
    for name, chances in found.items():
        errors = np.abs(chances - plain)[:, 0]
        print(
            f"{name}, {dtype}: off by {errors.mean():.4f} on average and {errors.max():.4f} at most"
        )


if __name__ == "__main__":
    main()
