"""What is fetched from the Hub, and what is refused before any weights are."""

import json

import pytest
from huggingface_hub import constants

from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights.inventory import take_inventory
from tellwhy.progress import Progress
from tests.support import mock_hub, model_files
from tests.support.model_files import LLAMA, MNLI, write_folder

home, hub = model_files.home, mock_hub.hub

QUANTS = {
    "config.json": b"{}",
    "m-Q4_K.gguf": b"1",
    "m-Q4_K_M.gguf": b"22",
    "m-UD-Q4_K_M.gguf": b"333",
    "m-UD-Q5_K_XL.gguf": b"4444",
    "m.bf16.gguf": b"55555",
    "mmproj-F16.gguf": b"666666",
    "Q8_0/m-Q8_0-00001-of-00002.gguf": b"7777777",
    "Q8_0/m-Q8_0-00002-of-00002.gguf": b"88888888",
    "a-Q2_K.gguf": b"",
    "b-Q2_K.gguf": b"",
}


@pytest.fixture(autouse=True)
def quants(hub, monkeypatch):
    monkeypatch.setattr("tellwhy.models.spec.llama_installed", lambda: True)
    hub.repositories["o/quants"] = QUANTS


@pytest.mark.parametrize(
    ("quant", "file", "size"),
    [
        ("Q4_K", "m-Q4_K.gguf", 1),
        ("q4_k_m", "m-Q4_K_M.gguf", 2),
        ("UD-Q4_K_M", "m-UD-Q4_K_M.gguf", 3),
        ("Q5_K_XL", "m-UD-Q5_K_XL.gguf", 4),
        ("BF16", "m.bf16.gguf", 5),
        ("Q8_0", "m-Q8_0-00001-of-00002.gguf", 15),
    ],
)
def test_a_quantisation_leads_to_its_file_and_then_needs_no_hub(hub, quant, file, size):
    name = f"o/quants:{quant}"
    assert (ModelLoader().check(name), hub.downloaded) == (size, [])
    path = ModelLoader().fetch(name, Progress())
    assert (path.name, sum(len(QUANTS[one]) for one in hub.downloaded)) == (file, size)
    hub.repositories.clear()
    assert (ModelLoader().check(name), ModelLoader().fetch(name, Progress())) == (0, path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("o/quants", "only GGUF files. Write one of: o/quants:Q4_K_M, o/quants:Q8_0, .*:a-Q2_K"),
        ("o/quants:F16", "has no F16. Write one of: .*o/quants:BF16"),
        ("o/quants:Q2_K", "Write one of: o/quants:a-Q2_K.gguf, o/quants:b-Q2_K.gguf"),
        ("o/absent:Q8_0", "o/absent was not found"),
    ],
)
def test_no_quantisation_is_guessed(name, message):
    with pytest.raises(TellwhyError, match=message):
        ModelLoader().check(name)


def test_offline_no_other_quantisation_stands_in_and_those_here_are_named(monkeypatch):
    ModelLoader().fetch("o/quants:UD-Q4_K_M", Progress())
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for name in ("o/quants:Q4_K_M", "o/quants"):
        with pytest.raises(TellwhyError, match=r"one that is here: o/quants:UD-Q4_K_M\.$"):
            ModelLoader().check(name)


@pytest.mark.parametrize("name", ["o/chat", "o/quants:Q4_K_M"])
def test_a_gated_repository_fails_the_check_until_access_is_granted(
    hub, tmp_path, monkeypatch, name
):
    hub.publish("o/chat", write_folder(tmp_path / "chat"))
    hub.gated = {"o/chat", "o/quants"}
    with pytest.raises(TellwhyError, match=r"is gated\. Ask for access .* set HF_TOKEN"):
        ModelLoader().check(name)
    monkeypatch.setenv("HF_TOKEN", "waiting")
    with pytest.raises(TellwhyError, match=r"is gated\. .* wait until it is granted"):
        ModelLoader().check(name)
    monkeypatch.setenv("HF_TOKEN", "granted")
    assert ModelLoader().check(name) > 0


def test_a_check_fetches_only_the_config_and_leaves_no_half_model(hub, tmp_path):
    folder = write_folder(tmp_path / "chat")
    hub.publish("o/chat", folder)
    hub.repositories["o/chat"] |= {"onnx/config.json": b"{}", "consolidated.safetensors": b"0"}
    assert ModelLoader().check("o/chat") == sum(file.stat().st_size for file in folder.iterdir())
    assert (hub.downloaded, take_inventory().left_out) == (["config.json"], [])
    path = ModelLoader().fetch("hf.co/o/chat", Progress())
    assert (path / "model.safetensors").read_bytes() == (folder / "model.safetensors").read_bytes()


def quantised(**settings):
    return LLAMA | {"quantization_config": settings}


@pytest.mark.parametrize(
    ("config", "prefix", "message"),
    [
        (quantised(quant_method="awq"), "", 'needs gptqmodel.*\n.* -m pip install "gptqmodel"$'),
        (quantised(quant_method="gptq"), "", '(?s)install "gptqmodel" "optimum"$'),
        (quantised(load_in_4bit=True), "", '(?s)install "bitsandbytes"$'),
        (quantised(quant_method="compressed-tensors"), "", '(?s)"compressed-tensors>=0.15"$'),
        (LLAMA | {"text_config": quantised(quant_method="awq")}, "", "needs gptqmodel"),
        (quantised(quant_method="exl3"), "", "with exl3, which Tellwhy cannot load"),
        (quantised(quant_method="eetq"), "", "with eetq, which Tellwhy cannot load"),
        (quantised(bits=4) | {"quantization": {"bits": 4}}, "", "with MLX.* LM Studio"),
        (LLAMA | {"model_type": "llama99"}, "", '"llama99".* upgrade transformers'),
        (LLAMA | {"model_type": "own", "auto_map": {}}, "", "code of its own"),
        ({"model_type": "bert", "architectures": ["BertForMaskedLM"]}, "", "does not continue"),
        ({"model_type": "bert", "architectures": ["BertModel"]}, "", "does not continue"),
        ({"model_type": "bart", "is_encoder_decoder": True}, "", "does not continue"),
        (MNLI, "", "Write nli: before its name"),
        (LLAMA, "nli:", "not an entailment model"),
        (MNLI | {"model_type": "own"}, "nli:", "cannot run"),
        (LLAMA | {"quantization_config": "4 bits"}, "", "is damaged"),
    ],
)
def test_what_would_not_load_is_refused_from_its_config(
    hub, tmp_path, monkeypatch, config, prefix, message
):
    model_files.pretend_installed(monkeypatch, {})
    folder = write_folder(tmp_path / "model", config)
    hub.publish("o/model", folder)
    for name in (f"{prefix}o/model", f"{prefix}{folder}"):
        with pytest.raises(TellwhyError, match=message):
            ModelLoader().check(name)
        with pytest.raises(TellwhyError, match=message):
            ModelLoader().load(name, Progress())
    assert set(hub.downloaded) == {"config.json"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tokenizer.json": None, "tekken.json": b"{}"}, "tokenizer"),
        ({"model.safetensors": None, "pytorch_model.bin": b""}, "pickle"),
        (
            {"model.safetensors": None, "config.json": None, "adapter_config.json": b"{}"},
            "is an adapter",
        ),
        ({"hf_quant_config.json": b"{}"}, "quantised with modelopt"),
    ],
)
def test_what_would_not_load_is_refused_from_its_files(hub, tmp_path, files, message):
    folder = write_folder(tmp_path / "model")
    for name, content in files.items():
        (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    hub.publish("o/model", folder)
    for name in ("o/model", str(folder)):
        with pytest.raises(TellwhyError, match=message):
            ModelLoader().check(name)
    assert set(hub.downloaded) <= {"config.json"}


def test_a_quantised_model_passes_once_it_has_what_it_needs(tmp_path, monkeypatch):
    folder = write_folder(tmp_path / "model", quantised(quant_method="compressed-tensors"))
    model_files.pretend_installed(monkeypatch, {"compressed-tensors": "0.9.4"})
    with pytest.raises(TellwhyError, match=r"needs compressed-tensors>=0\.15"):
        ModelLoader().check(str(folder))
    model_files.pretend_installed(monkeypatch, {"compressed-tensors": "0.15.0"})
    assert ModelLoader().check(str(folder)) == 0
    (folder / "config.json").write_text(json.dumps(quantised(quant_method="fp8")))
    assert ModelLoader().check(str(folder)) == 0
