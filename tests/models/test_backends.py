"""Both back ends on the same real weights, against a plain transformers forward pass."""

import json

import llama_cpp
import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tellwhy.models.interface import (
    Decoding,
    JsonRequest,
    Message,
    ProbeRequest,
    PromptTooLong,
    SampleRequest,
)
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tests.support.sampling import sampled

QUESTIONS = ["Name a colour.", "Name a colour of the sea at night.", "Name a large animal."]


@pytest.fixture(scope="module", params=["tiny_folder", "tiny_gguf"])
def model(request):
    loaded = ModelLoader().load(str(request.getfixturevalue(request.param)), Progress())
    yield loaded
    loaded.close()


@pytest.fixture(scope="module")
def plain(tiny_folder):
    network = AutoModelForCausalLM.from_pretrained(tiny_folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(tiny_folder)

    @torch.inference_mode()
    def forward(text):
        tokens = tokenizer.encode(text, add_special_tokens=False)
        output = network(torch.tensor([tokens]), output_hidden_states=True)
        return (
            tokens,
            output.logits[0].log_softmax(-1).numpy(),
            output.hidden_states[-1][0, -1].numpy(),
        )

    forward.tokenizer = tokenizer
    return forward


@pytest.fixture
def prompts(model):
    return [model.render([Message("user", question)]) for question in QUESTIONS]


@pytest.fixture
def fed(model, monkeypatch):
    """The tokens of each call to the network, by sequence."""
    calls, feed = [], model.backend.memory.feed
    monkeypatch.setattr(
        model.backend.memory,
        "feed",
        lambda tokens, *rest: calls.append(tokens) or feed(tokens, *rest),
    )
    return calls


def test_the_prompt_is_the_one_transformers_would_render(model, prompts, plain):
    turn = [{"role": "user", "content": QUESTIONS[0]}]
    expected = plain.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
    assert prompts[0] == expected
    assert model.encode(prompts[0]) == plain(expected)[0]


@pytest.mark.parametrize("options", [["The", "A"], ["Blue", "A blue whale"]])
def test_batched_option_scores_equal_a_plain_pass(model, prompts, plain, options):
    for prompt, scores in zip(prompts, model.score_options(prompts, options), strict=True):
        start = len(model.encode(prompt))
        for option, score in zip(options, scores, strict=True):
            tokens, logs, _ = plain(prompt + option)
            expected = sum(logs[at - 1, tokens[at]] for at in range(start, len(tokens)))
            assert score == pytest.approx(expected, abs=0.05)


def test_batched_hidden_states_equal_a_plain_pass(model, prompts, plain):
    expected = np.array([plain(prompt)[2] for prompt in prompts])
    probed = model.probe([ProbeRequest(prompt, ["A", "B"]) for prompt in prompts], states=True)
    scores = model.score_options(prompts, ["A", "B"])
    np.testing.assert_allclose([one.scores for one in probed], scores, atol=0.05)
    error = np.linalg.norm([one.state for one in probed] - expected, axis=1).max()
    # Against the difference between prompts, since raw states are all alike.
    assert error < 0.02 * np.linalg.norm(expected[0] - expected[1])


def test_a_shared_prefix_is_evaluated_once_and_samples_are_decoded_together(model, prompts, fed):
    model.score_options(["Something else"], [" entirely"])
    fed.clear()
    sampled(model, [SampleRequest(prompts[0], seed) for seed in range(6)], Decoding(1.0, 2))
    assert [len(call) for call in fed] == [1, 6]
    assert (
        sum(len(tokens) for call in fed for tokens in call.values())
        == len(model.encode(prompts[0])) + 6
    )
    fed.clear()
    model.score_options(prompts[1:2], ["The"])
    assert (
        sum(len(tokens) for call in fed for tokens in call.values())
        < len(model.encode(prompts[1])) / 2
    )


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(model, prompts):
    requests = [SampleRequest(prompt, seed) for prompt in prompts[:2] for seed in range(3)]
    together = sampled(model, requests, Decoding(0.7, 6))
    assert len({completion.text for completion in together}) > 2
    assert sampled(model, requests[4:5], Decoding(0.7, 6)) == together[4:5]


def test_sampling_keeps_the_whole_tail(model, plain):
    """Any top-k, top-p or min-p default would cut off these unlikely tokens."""
    prompt = "She likes"
    logs = plain(prompt)[1][-1]
    likeliest = np.argsort(-logs)[:50]
    completions = sampled(
        model, [SampleRequest(prompt, seed) for seed in range(300)], Decoding(1.0, 1)
    )
    head = {plain.tokenizer.decode([token]) for token in likeliest}
    outside = np.mean([completion.text not in head for completion in completions])
    assert outside == pytest.approx(1 - np.exp(logs[likeliest]).sum(), abs=0.07)
    assert outside > 0.1


def test_greedy_sampling_has_no_repetition_penalty(model, plain):
    prompt, expected = " red blue" * 12, ""
    for _ in range(4):
        expected += plain.tokenizer.decode([plain(prompt + expected)[1][-1].argmax()])
    assert set(expected.split()) <= {"red", "blue"}  # the very tokens that a penalty would avoid
    (completion,) = sampled(model, [SampleRequest(prompt, 0)], Decoding(0, 4))
    assert (completion.text, completion.truncated) == (expected, True)


def test_a_reply_ends_at_the_end_of_turn(model):
    prompt = model.render([Message("user", "What is the capital of Italy?")])
    (completion,) = sampled(
        model, [SampleRequest(prompt + "The capital of Italy is", 0)], Decoding(0, 60)
    )
    assert "Rome" in completion.text
    assert not completion.truncated
    assert "<|" not in completion.text


def test_json_follows_each_request_s_schema(model, prompts):
    choices = [["crimson", "teal"], ["ink 黑"], ["a grey whale", "an elk"]]
    requests = [
        JsonRequest(
            prompt,
            {"type": "object", "properties": {"it": {"enum": own}}, "required": ["it"]}
            | {"additionalProperties": False},
        )
        for prompt, own in zip(prompts, choices, strict=True)
    ]
    for completion, own in zip(model.generate_json(requests, 30), choices, strict=True):
        assert json.loads(completion.text)["it"] in own


@pytest.mark.slow
def test_a_long_prompt_is_read_whole(model):
    filler = " and so on" * 200
    scores = model.score_options(
        [f"The word is {w}.{filler}. The word is" for w in ("cat", "dog")], [" cat", " dog"]
    )
    assert scores[0, 0] > scores[0, 1]
    assert scores[1, 1] > scores[1, 0]


def test_a_prompt_longer_than_the_context_is_refused_not_cut(model):
    with pytest.raises(PromptTooLong, match=r"9,000 tokens.*holds 8,192"):
        sampled(model, [SampleRequest(" word" * 9000, 0)], Decoding(0, 4))
    with pytest.raises(PromptTooLong, match="reply may take 500"):
        model.require_fit(" word" * 8000, 500)


def test_at_most_one_bos(model, monkeypatch):
    (bos,) = model.backend.encode("<|im_start|>")
    monkeypatch.setattr(model.backend, "first_token", bos)
    assert (
        model.encode("<|im_start|>Hi") == model.encode("Hi") == [bos, *model.backend.encode("Hi")]
    )


def test_special_tokens_in_data_stay_text(model):
    (end,) = model.backend.encode("<|im_end|>")
    counts = [
        model.encode(model.render([Message("user", t)])).count(end) for t in ("a", "<|im_end|>")
    ]
    assert counts[0] == counts[1]


def test_llama_cpp_starts_over_where_its_state_cannot_be_cut(tiny_gguf, monkeypatch):
    """As with recurrent models, which refuse to drop part of a sequence."""
    model = ModelLoader().load(str(tiny_gguf), Progress())
    expected = model.score_options(["One two three"], [" four"])
    model.score_options(["One two seven nine"], [" ten"])
    remove = llama_cpp.llama_memory_seq_rm
    monkeypatch.setattr(
        llama_cpp,
        "llama_memory_seq_rm",
        lambda state, own, start, end: start <= 0 and remove(state, own, start, end),
    )
    assert model.score_options(["One two three"], [" four"]) == pytest.approx(expected, abs=0.01)
    model.close()
