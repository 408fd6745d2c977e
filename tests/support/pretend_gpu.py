"""Loads models on the CPU while transformers is told that it has an H100. Prints what came of each.

python -m tests.support.pretend_gpu FOLDER... is a process of its own, since the Hub's address is
read on import.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import kernels
import torch
import transformers as hf
from transformers.integrations import hub_kernels
from transformers.quantizers import AutoHfQuantizer

from tellwhy.errors import TellwhyError
from tellwhy.models.hf.loading import load_pretrained

TOKENS = torch.tensor([[5, 6, 7, 8]])


def logits(network):
    with torch.inference_mode():
        return network(TOKENS.to(network.device)).logits[0, -1].tolist()


def _outcome(folder):
    try:
        return logits(load_pretrained(hf.AutoModelForCausalLM, folder, "a model", "float32")[0])
    except TellwhyError as error:
        return str(error)


def _fetching_as_bitsandbytes_does():
    try:
        kernels.get_kernel("kernels-community/quantization-bitsandbytes", version=1)
    except Exception as error:
        return str(error)


def _quantiser_for_a_gpu(*arguments, make=AutoHfQuantizer.from_config, **keywords):
    """On a CPU a quantiser would unpack or refuse by itself. On an H100 it finds no fault."""
    quantiser = make(*arguments, **keywords)
    quantiser.validate_environment = lambda *_, **__: None
    return quantiser


if __name__ == "__main__":
    with (
        patch.object(hub_kernels, "get_device_type", lambda _: "cuda"),
        patch.object(torch.cuda, "get_device_capability", lambda *_: (9, 0)),
        patch.object(AutoHfQuantizer, "from_config", _quantiser_for_a_gpu),
    ):
        outcomes = {path.name: _outcome(path) for path in map(Path, sys.argv[1:])}
        print(json.dumps(outcomes | {"a_package": _fetching_as_bitsandbytes_does()}))
