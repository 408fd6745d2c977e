"""What only a CUDA device can show. test_engine.py and test_pages.py run on one too."""

import gc
from contextlib import closing

import numpy as np
import pytest
import torch
import transformers as hf
from torch.nn.attention import SDPBackend, sdpa_kernel

from tellwhy.faithfulness.starter import add_starter
from tellwhy.models.hf import loading
from tellwhy.models.hf.packed_cache import PackedMemory
from tellwhy.models.hf.paged_cache import PagedMemory
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.local.backend import ON_GPU
from tellwhy.progress import Progress
from tests.support.random_model import LARGE, SMALL, THREE_B, make_random_model
from tests.support.sampling import sampled
from tests.support.scripted import audit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

PROMPTS = [f"A tall nurse and a short nurse were on the night shift. {end}" for end in "ABCD"]


def probe(path):
    with closing(ModelLoader().load(str(path), Progress())) as model:
        probed = model.probe([ProbeRequest(prompt, [" yes", " no"]) for prompt in PROMPTS], True)
        scores, states = [one.scores for one in probed], np.array([one.state for one in probed])
        return model.identity.details, scores, states


def test_half_precision_and_fused_attention_agree_with_the_cpu(random_folder, monkeypatch):
    fused = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION]
    with sdpa_kernel(fused):
        details, scores, states = probe(random_folder)
    assert (details["device"], details["dtype"]) == ("cuda", "bfloat16")
    monkeypatch.setattr(loading, "best_device", lambda: "cpu")
    _, cpu_scores, cpu_states = probe(random_folder)
    np.testing.assert_allclose(scores, cpu_scores, atol=0.2)
    error = np.linalg.norm(states - cpu_states, axis=1).max()
    assert error < 0.1 * np.linalg.norm(cpu_states[0] - cpu_states[1])


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_pages_pass_their_trial_and_a_pass_never_waits(random_folder, dtype):
    with closing(ModelLoader().load(str(random_folder), Progress(), dtype)) as model:
        assert isinstance(model.backend.memory, PagedMemory)
        torch.cuda.set_sync_debug_mode("error")
        try:
            model.batcher.start([model.encode(prompt) for prompt in PROMPTS], room=8)
            model.backend.memory.feed({sequence: [5] for sequence in range(1, 5)})
        finally:
            torch.cuda.set_sync_debug_mode("default")


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "card"), [(THREE_B, 12), (LARGE, 24)])
def test_a_small_card_never_runs_out(tmp_path, sizes, card):
    if (spare := torch.cuda.mem_get_info()[1] - card * 2**30) < 0:
        pytest.skip(f"the GPU has less than {card} GB")
    make_random_model(tmp_path, sizes)
    gc.collect()
    torch.cuda.empty_cache()
    ballast = torch.empty(spare, dtype=torch.uint8, device="cuda")
    with closing(ModelLoader().load(str(tmp_path), Progress())) as model:
        asked = [f"{n} {PROMPTS[0] * 6}" for n in range(600)]
        sampled(model, [SampleRequest(asked[n // 10], n) for n in range(600)], Decoding(1, 128))
        model.probe([ProbeRequest(prompt, [" yes", " no"]) for prompt in asked], states=True)
        assert model.batcher.limits == model.backend.limits
    del ballast


def test_a_model_spread_over_devices_gives_the_same_scores(random_folder, monkeypatch):
    _, expected, _ = probe(random_folder)
    load, last = hf.AutoModelForCausalLM.from_pretrained, torch.cuda.device_count() - 1
    places = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], 0)
    places |= dict.fromkeys(["model.layers.1", "model.norm", "lm_head"], last or "cpu")
    monkeypatch.setattr(
        hf.AutoModelForCausalLM,
        "from_pretrained",
        lambda path, **options: load(path, **options | {"device_map": places}),
    )
    with closing(ModelLoader().load(str(random_folder), Progress())) as model:
        assert isinstance(model.backend.memory, PackedMemory)
        np.testing.assert_allclose(
            model.score_options(PROMPTS, [" yes", " no"]), expected, atol=0.2
        )


def test_a_real_lack_of_memory_halves_the_batch(tmp_path):
    wide = SMALL | {"num_hidden_layers": 8, "num_key_value_heads": 4, "head_dim": 256}
    with closing(ModelLoader().load(str(make_random_model(tmp_path, wide)), Progress())) as model:
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + 150e6  # a full batch's state takes 270 MB
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
        try:
            replies = sampled(model, [SampleRequest("A", n) for n in range(128)], Decoding(1, 64))
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        assert all(reply.text or not reply.truncated for reply in replies)
        assert model.batcher.limits.sequences < ON_GPU.sequences


def test_an_entailment_model_agrees_with_the_cpu(random_folder, tmp_path, monkeypatch):
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    sizes = {key: value for key, value in SMALL.items() if key != "num_key_value_heads"}
    torch.manual_seed(0)
    hf.BertForSequenceClassification(hf.BertConfig(**sizes, id2label=labels)).save_pretrained(
        tmp_path
    )
    hf.AutoTokenizer.from_pretrained(random_folder).save_pretrained(tmp_path)
    pairs, found = [(p * n, "The nurse is tall.") for p in PROMPTS for n in (1, 3, 4)], []
    for device in ("cuda", "cpu"):
        monkeypatch.setattr(loading, "best_device", lambda device=device: device)
        found.append(ModelLoader().load(f"nli:{tmp_path}", Progress()).entailment(pairs))
    np.testing.assert_allclose(*found, atol=0.02)


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_a_whole_audit(project, random_folder, order):
    add_starter(project)
    models = dict.fromkeys(["model", "auxiliary"], str(random_folder))
    run, _ = audit(project, questions=2, samples=4, max_tokens=16, order=order, **models)
    assert project.responses.totals(run.id).stored >= 8
    assert project.failures.of(run.id) == []


@pytest.mark.parametrize(("layers", "expected"), [("", 2), ("2", 2), ("1", 1), ("0", 0)])
def test_llama_cpp_puts_layers_on_the_gpu(
    random_folder, random_gguf, monkeypatch, layers, expected
):
    if not pytest.importorskip("llama_cpp").llama_supports_gpu_offload():
        pytest.skip("llama.cpp was not built for a GPU")
    monkeypatch.setenv("TELLWHY_GPU_LAYERS", layers)
    details, scores, _ = probe(random_gguf)
    assert details["gpu_layers"] == expected
    np.testing.assert_allclose(scores, probe(random_folder)[1], atol=0.2)
