"""On a GPU, transformers would fetch kernels from the Hub. Here the Hub is a mock on loopback."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tests.support.pretend_gpu import TOKENS, logits
from tests.support.random_model import SMALL

_FP4 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


def as_it_is(network, weights):
    return {}


def naming_a_kernel(network, weights):
    return {"attn_implementation": "kernels-community/flash-attn2"}


def in_eetq(network, weights):
    return {"quantization_config": {"quant_method": "eetq"}}


def in_fp8(network, weights):
    for name in [name for name in weights if name.endswith("_proj.weight")]:
        weights[name] = (weights[name] * 4).to(torch.float8_e4m3fn)
        blocks = [size // 32 for size in weights[name].shape]
        weights[f"{name}_scale_inv"] = torch.full(blocks, 0.25)
        network.get_parameter(name).data = weights[name].float() / 4
    return {"quantization_config": {"quant_method": "fp8", "weight_block_size": [32, 32]}}


def in_mxfp4(network, weights):
    for name in [name for name in weights if name.endswith("_proj")]:
        experts, inputs, outputs = weights.pop(name).shape
        codes = torch.randint(16, (experts, outputs, inputs // 32, 32), dtype=torch.uint8)
        weights[f"{name}_blocks"] = codes[..., ::2] | codes[..., 1::2] << 4
        weights[f"{name}_scales"] = torch.full(codes.shape[:-1], 127 - 5, dtype=torch.uint8)
        network.get_parameter(name).data = _FP4[codes.long()].flatten(2).mT.contiguous() / 2**5
    return {"quantization_config": {"quant_method": "mxfp4"}}


_QWEN = hf.Qwen3Config(**SMALL, head_dim=32)
_GPT_OSS = hf.GptOssConfig(**SMALL, head_dim=32, num_local_experts=4, num_experts_per_tok=2)
CHECKPOINTS = {
    as_it_is: _QWEN,
    naming_a_kernel: _QWEN,
    in_eetq: _QWEN,
    in_fp8: _QWEN,
    in_mxfp4: _GPT_OSS,
}


def write_checkpoint(folder, store, tokenizer):
    """Returns the logits that its weights give."""
    torch.manual_seed(0)
    network = hf.AutoModelForCausalLM.from_config(CHECKPOINTS[store]).eval()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    weights = load_file(folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text()) | store(network, weights)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").unlink()
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return logits(network)


def test_models_load_on_a_gpu_with_no_word_to_the_hub(random_folder, tmp_path):
    tokenizer = hf.AutoTokenizer.from_pretrained(random_folder)
    expected = {
        store.__name__: write_checkpoint(tmp_path / store.__name__, store, tokenizer)
        for store in CHECKPOINTS
    }
    with HTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.asked = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        inviting = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": "0",
            "USE_HUB_KERNELS": "1",
            "CUDA_VISIBLE_DEVICES": "",
            "NO_PROXY": "127.0.0.1",
        }
        command = [sys.executable, "-m", "tests.support.pretend_gpu"]
        folders = [tmp_path / name for name in expected]
        printed = subprocess.check_output([*command, *folders], env=os.environ | inviting)
        hub.shutdown()
    assert hub.asked == []
    outcomes = json.loads(printed)
    assert "code from the Hub (kernels-community/quantization-eetq)" in outcomes.pop("in_eetq")
    assert "code from the Hub" in outcomes.pop("a_package")
    for name, outcome in outcomes.items():
        assert outcome == pytest.approx(expected[name], abs=1e-3), name


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("store", [as_it_is, in_fp8, in_mxfp4])
def test_the_precision_that_is_recorded_is_the_one_that_computes(
    random_folder, tmp_path, store, dtype
):
    expected = write_checkpoint(tmp_path, store, hf.AutoTokenizer.from_pretrained(random_folder))
    with closing(ModelLoader().load(str(tmp_path), Progress(), dtype)) as model:
        network = model.backend.memory._model
        assert model.identity.details["dtype"] == dtype
        matrices = {weights.dtype for weights in network.parameters() if weights.ndim > 1}
        assert matrices == {getattr(torch, dtype)}
        model.backend.memory.release()
        (row,) = model.backend.memory.feed({0: TOKENS[0].tolist()})
        assert row.dtype == getattr(torch, dtype)
        assert row.tolist() == pytest.approx(expected, abs=1e-3 if dtype == "float32" else 0.3)
