"""Model files that have real headers and next to no weights, on a machine with no others."""

import json
from importlib.metadata import PackageNotFoundError
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from tellwhy.models.weights import quantisation

LLAMA = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "hidden_size": 32,
}
MNLI = {
    "architectures": ["BartForSequenceClassification"],
    "model_type": "bart",
    "id2label": {"0": "ENTAILMENT"},
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, cache and working folder, for this process and its workers."""
    home = tmp_path / "home"
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for variable in ("TELLWHY_MODELS", "LLAMA_CACHE", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
    return home


def snapshot(home, repo, revision="abc"):
    """The folder of a revision in the cache, which becomes the current one."""
    root = home / "hub" / f"models--{repo.replace('/', '--')}"
    (root / "refs").mkdir(parents=True, exist_ok=True)
    (root / "refs" / "main").write_text(revision)
    return root / "snapshots" / revision


def write_folder(folder, config=LLAMA, tensors=None):
    """1,000 parameters, unless `tensors` are given."""
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text("{}")
    tensors = tensors or {"a": np.zeros((30, 20), np.float16), "b": np.zeros(400, np.float16)}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def write_gguf(path, family="llama", tensors=2, *, split=False, embeds=False):
    """2,048 parameters a tensor."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, family, split_max_tensors=int(split))
    writer.add_block_count(3)
    writer.add_embedding_length(32)
    writer.add_head_count(4)
    writer.add_head_count_kv(2)
    if embeds:
        writer.add_pooling_type(gguf.PoolingType.MEAN)
    if family != "clip":
        writer.add_token_list([f"t{at}" for at in range(1500)])
        writer.add_token_scores([0.0] * 1500)
    for at in range(tensors):
        writer.add_tensor(f"w{at}", np.zeros((64, 32), np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def pretend_installed(monkeypatch, versions):
    """These are all the packages for quantised models that there are."""

    def version(name):
        if name not in versions:
            raise PackageNotFoundError(name)
        return versions[name]

    stand_in = SimpleNamespace(version=version, PackageNotFoundError=PackageNotFoundError)
    monkeypatch.setattr(quantisation, "metadata", stand_in)
