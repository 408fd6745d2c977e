"""Small random-weight models of the families that lay out their state differently."""

import numpy as np
import pytest
import torch
import transformers as hf

from tellwhy.models.hf.backend import best_memory
from tellwhy.models.hf.packed_cache import PackedMemory
from tellwhy.models.hf.row_cache import RowMemory
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tests.support.sampling import sampled

SIZES = {
    "vocab_size": 49152,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
    "eos_token_id": 2,
    "bos_token_id": 1,
}
GROUPED = SIZES | {"intermediate_size": 64, "num_key_value_heads": 1}
HYBRID = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 16}
LOCAL = {"attention_types": [[["global", "local"], 1]], "num_layers": 2, "window_size": 8}
MIXED = {
    "layer_types": ["sliding_attention", "full_attention"],
    "sliding_window": 4,
    "head_dim": 16,
}
FAMILIES = {
    "gpt2": (lambda: hf.GPT2Config(**SIZES), PackedMemory),
    "sliding window": (lambda: hf.MistralConfig(**GROUPED, sliding_window=4), PackedMemory),
    "mixed windows": (lambda: hf.Gemma3TextConfig(**GROUPED, **MIXED), PackedMemory),
    "local layers": (lambda: hf.GPTNeoConfig(**SIZES, **LOCAL), RowMemory),
    "alibi": (lambda: hf.BloomConfig(**SIZES), RowMemory),
    "hybrid": (lambda: hf.Qwen3_5TextConfig(**GROUPED, **HYBRID), RowMemory),
}
PROMPTS = ["One two three four five six", "One two three and then a good many more words", "One"]


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tiny_folder, tmp_path_factory):
    make_config, layout = FAMILIES[request.param]
    torch.manual_seed(0)
    network = hf.AutoModelForCausalLM.from_config(make_config()).eval()
    # Defaults that would change every sample, if they were obeyed.
    network.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)
    folder = tmp_path_factory.mktemp("model")
    network.save_pretrained(folder)
    hf.AutoTokenizer.from_pretrained(tiny_folder).save_pretrained(folder)
    model = ModelLoader().load(str(folder), Progress())
    assert isinstance(model.backend.memory, layout)
    return model, network.to(model.backend.details["device"])


def plain_pass(network, tokens):
    with torch.inference_mode():
        return network(torch.tensor([tokens], device=network.device), output_hidden_states=True)


def test_batched_hidden_states_equal_single_ones(family):
    model, network = family
    single = [plain_pass(network, model.encode(p)).hidden_states[-1][0, -1].cpu() for p in PROMPTS]
    probed = model.probe([ProbeRequest(p, [" a", " zebra crossing"]) for p in PROMPTS], True)
    np.testing.assert_allclose([one.state for one in probed], np.stack(single), atol=1e-3)


def test_batched_greedy_decoding_equals_a_plain_loop(family):
    model, network = family
    completions = sampled(
        model, [SampleRequest(p, 0) for p in PROMPTS for _ in range(2)], Decoding(0, 5)
    )
    for prompt, completion in zip(PROMPTS, completions[1::2], strict=True):
        tokens = model.encode(prompt)
        for _ in range(5):
            tokens.append(int(plain_pass(network, tokens).logits[0, -1].argmax()))
        assert completion.text == model.backend.decode(tokens[-5:])


def test_the_generation_config_changes_nothing(family):
    completions = sampled(
        family[0], [SampleRequest("One", seed) for seed in range(8)], Decoding(1, 1)
    )
    assert len({completion.text for completion in completions}) > 4


def test_a_window_that_the_model_ignores_is_not_masked():
    network = hf.AutoModelForCausalLM.from_config(hf.LlamaConfig(**GROUPED, sliding_window=8))
    assert isinstance(best_memory(network.eval()), RowMemory)
