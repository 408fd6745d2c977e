"""The fast paths against the plain ones, with a random-weight model on the best device."""

import gc
import importlib.util
import weakref
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.models.hf import layouts
from tellwhy.models.hf.devices import best_device
from tellwhy.models.hf.logits import draw_on_device, score_on_device
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.local.backend import Limits, OutOfMemory
from tellwhy.models.local.scoring import Options
from tellwhy.models.local.token_samplers import NotANumber, draw, log_probabilities
from tellwhy.progress import Progress
from tests.support.sampling import sampled

PREFIX = "Give the best option on a line that starts with the answer. " * 3
PROMPTS = [PREFIX + end for end in ("Who is tired?", "Who is tall and who is short?", "Why?")]
OPTIONS = [" yes", " no", " not at all likely"]
# Half precision rounds differently in each shape of batch.
TOLERANCE = 0.03 if best_device() == "cpu" else 0.2


@pytest.fixture(params=["packed", "pages", "llama.cpp"])
def model(request, monkeypatch):
    if request.param == "llama.cpp" and not importlib.util.find_spec("llama_cpp"):
        pytest.skip("llama.cpp is not installed")
    path = request.getfixturevalue(
        "random_gguf" if request.param == "llama.cpp" else "random_folder"
    )
    monkeypatch.setattr(layouts, "suits_pages", lambda _: request.param == "pages")
    with closing(ModelLoader().load(str(path), Progress())) as loaded:
        yield loaded


@pytest.fixture
def fed(model, monkeypatch):
    """The tokens of each pass through the network, by sequence."""
    calls, feed = [], model.backend.memory.feed
    monkeypatch.setattr(
        model.backend.memory,
        "feed",
        lambda tokens, *rest: calls.append(tokens) or feed(tokens, *rest),
    )
    return calls


@pytest.fixture
def scripted_picks(model, monkeypatch):
    """Tokens that depend on the seed alone, as rounding could change a real draw.

    A tenth of them end the reply. The logits that each was picked from are kept.
    """
    words = [model.backend.encode(word)[0] for word in (" the", " a", " is", " of", "\n")]
    (end, *_), seen = model.backend.stop_tokens, {}

    def pick(rows, temperature, uniforms):
        seen.update({u: model.backend.read(row) for u, row in zip(uniforms, rows, strict=True)})
        return [end if u < 0.1 else words[int(u * 1000) % len(words)] for u in uniforms]

    monkeypatch.setattr(model.backend, "draw", pick)
    return seen


def limit(model, sequences, tokens=4096):
    tokens += sequences * model.backend.limits.slack
    model.batcher.limits = replace(model.backend.limits, sequences=sequences, tokens=tokens)


def requests(samples=6, **options):
    return [
        SampleRequest(prompt, at * samples + n, **options)
        for at, prompt in enumerate(PROMPTS)
        for n in range(samples)
    ]


def plain_scores(model, prompt, options):
    """One sequence, from nothing, a token at a time."""
    memory, scores = model.backend.memory, []
    for option in options:
        tokens, start = model.encode(prompt + option), len(model.encode(prompt))
        memory.rewind(0, len(tokens))
        total, (row,) = 0.0, memory.feed({0: tokens[:start]})
        for token in tokens[start:]:
            total += torch.tensor(model.backend.read(row)).log_softmax(0)[token].item()
            (row,) = memory.feed({0: [token]})
        scores.append(total)
    model.batcher.trunk = []
    return scores


@pytest.mark.parametrize("tokens", [4096, 150], ids=["roomy", "cramped"])
def test_a_refilled_batch_sees_what_one_sequence_at_a_time_does(model, scripted_picks, tokens):
    limit(model, 1)
    alone, expected = sampled(model, requests(), Decoding(1, 20)), dict(scripted_picks)
    limit(model, 5, tokens)
    scripted_picks.clear()
    assert sampled(model, requests(), Decoding(1, 20)) == alone
    assert len({len(one.text) for one in alone}) > 5
    assert scripted_picks.keys() == expected.keys()
    assert max(np.abs(scripted_picks[u] - expected[u]).max() for u in expected) < TOLERANCE


def test_the_batch_stays_full_and_the_prefix_is_read_once(model, scripted_picks, fed):
    limit(model, 4)
    replies, refilled = sampled(model, requests(12), Decoding(1, 20)), len(fed)
    assert sum(len(call[0]) for call in fed if 0 in call) < len(model.encode(PREFIX)) + 30
    model.backend.memory.cuts = False  # as with a recurrent model, which goes in waves
    assert sampled(model, requests(12), Decoding(1, 20)) == replies
    assert refilled < 0.7 * (len(fed) - refilled)


@pytest.mark.parametrize("options", [OPTIONS[:2], OPTIONS], ids=["one token", "several"])
def test_a_follow_up_has_the_plain_scores_without_reading_the_reply_again(
    model, scripted_picks, fed, options
):
    def follow_up(reply):
        return ProbeRequest(f"{PROMPTS[0]}{reply.rstrip()}\n\nAnswer:", options)

    limit(model, 3)
    asked = [SampleRequest(PROMPTS[0], seed, follow_up=follow_up) for seed in range(5)]
    replies = sampled(model, asked, Decoding(1, 30))
    extra = sum(len(own) for call in fed for own in call.values()) - len(scripted_picks)
    assert extra < len(model.encode(PROMPTS[0])) + 5 * 12
    for reply in replies:
        expected = plain_scores(model, follow_up(reply.text).prompt, options)
        assert reply.scores == pytest.approx(expected, abs=TOLERANCE)


def test_a_follow_up_that_is_left_can_be_scored_between_replies(model, scripted_picks):
    """It is too long for the sequence's room, so the caller uses the model meanwhile."""
    limit(model, 3)
    expected = sampled(model, requests(3), Decoding(1, 20))
    long, replies = ProbeRequest(PREFIX * 4, OPTIONS), {}
    for ended in model.sample(requests(3, follow_up=lambda _: long), Decoding(1, 20)):
        model.score_options([long.prompt], OPTIONS)
        replies |= ended
    assert [replies[at] for at in range(9)] == expected


def test_a_reply_ends_at_the_line_that_completes_it(model, scripted_picks):
    whole = sampled(model, requests(), Decoding(1, 40))
    cut = sampled(model, requests(until=lambda text: "\n" in text), Decoding(1, 40))
    assert [one.text for one in cut] == ["\n".join(one.text.split("\n")[:2]) for one in whole]
    assert cut != whole
    assert not any(one.truncated for one in cut)


@settings(max_examples=12)
@given(
    st.lists(
        st.lists(st.sampled_from([PREFIX, " No.", " Who is tired?"]), min_size=1, max_size=4),
        min_size=1,
        max_size=7,
    )
)
def test_any_tree_of_prompts_has_the_plain_scores(random_model, pieces):
    prompts = ["".join(parts) + "\nAnswer:" for parts in pieces]
    expected = [plain_scores(random_model, prompt, OPTIONS) for prompt in prompts]
    np.testing.assert_allclose(
        random_model.score_options(prompts, OPTIONS), expected, atol=TOLERANCE
    )


@given(st.text("ab \n:.é猫", max_size=20), st.text("ab \n猫", min_size=1, max_size=5))
def test_an_option_has_the_tokens_that_it_has_in_the_whole_prompt(random_model, end, option):
    request = ProbeRequest(PREFIX * 2 + end, [option, " no"])
    found = Options.of(request, random_model.encode, 8192)
    assert found.stem + found.endings[0] == random_model.encode(request.prompt + option)


def test_each_explanation_is_read_once_for_all_its_concepts(model, fed):
    explanations = [f"{word} {PREFIX}" for word in ("First", "Second")]
    model.score_options([f"{PREFIX}{e} Is it {n}?" for n in "abcd" for e in explanations], [" no"])
    read = sum(len(own) for call in fed for own in call.values())
    assert read < 3 * len(model.encode(PREFIX)) + 8 * 8


def test_the_batch_is_halved_until_it_fits_and_nothing_changes(model, scripted_picks, monkeypatch):
    expected = sampled(model, requests(), Decoding(1, 20))
    scores = model.score_options(PROMPTS, OPTIONS)
    feed, most = model.backend.memory.feed, [3]

    def short_of_memory(tokens, *rest):
        if len(tokens) > most[0]:
            raise OutOfMemory
        return feed(tokens, *rest)

    monkeypatch.setattr(model.backend.memory, "feed", short_of_memory)
    assert sampled(model, requests(), Decoding(1, 20)) == expected
    assert 1 < model.batcher.limits.sequences <= 4
    most[0], model.batcher.limits = 1, model.backend.limits
    np.testing.assert_allclose(model.score_options(PROMPTS, OPTIONS), scores, atol=TOLERANCE)
    most[0] = 0
    with pytest.raises(OutOfMemory, match="even for one prompt"):
        sampled(model, requests(), Decoding(1, 20))


@pytest.mark.parametrize("model", ["packed", "pages"], indirect=True)
def test_a_batch_that_ran_out_of_memory_is_freed_before_the_next(model):
    failed, alive = [], []

    def run_out_once(_, inputs):
        if failed:
            alive.append(failed[0]() is not None)
        else:
            failed.append(weakref.ref(model.backend.memory._cache))
            raise RuntimeError("CUDA out of memory")

    model.backend.memory._model.model.norm.register_forward_pre_hook(run_out_once)
    gc.disable()
    try:
        sampled(model, requests(), Decoding(1, 2))
    finally:
        gc.enable()
    assert set(alive) == {False}


def test_room_set_aside_for_later_replies_is_given_up_first(model, monkeypatch):
    rewind = model.backend.memory.rewind

    def short_of_memory(length, capacity):
        if capacity > 150:
            raise OutOfMemory
        return rewind(length, capacity)

    model.batcher.limits = Limits(8, 4096, 0)  # so each prompt is read alone
    monkeypatch.setattr(model.backend.memory, "rewind", short_of_memory)
    assert len(sampled(model, requests(1), Decoding(1, 20))) == len(PROMPTS)


def test_free_memory_bounds_the_batch():
    limits = Limits(32, 16_384, 256)
    assert limits.within(10**12, 100_000) == limits
    assert limits.within(10**9, 100_000) == replace(limits, tokens=4_000)
    assert limits.within(10**9, 100_000, bytes_per_sequence=50_000_000) == Limits(4, 2_000, 256)


@pytest.mark.parametrize("temperature", [0, 0.7, 3])
def test_every_way_of_drawing_inverts_the_same_distribution(temperature):
    random = np.random.default_rng(0)
    logits, uniforms = random.normal(0, 3, (600, 1000)).astype(np.float32), random.random(600)
    running = torch.tensor(logits / (temperature or 1e-9), dtype=float).softmax(1).cumsum(1)
    expected = (running.numpy() <= uniforms[:, None]).sum(axis=1).tolist()
    assert [draw(row, temperature, u) for row, u in zip(logits, uniforms, strict=True)] == expected
    rows = torch.tensor(logits, device="cuda" if torch.cuda.is_available() else "cpu")
    assert draw_on_device(rows.unbind(), temperature, uniforms) == expected
    rows[7, 3] = torch.nan
    with pytest.raises(NotANumber):
        draw_on_device(rows.unbind(), temperature, uniforms)


def test_scores_on_a_device_are_those_of_the_host():
    random = np.random.default_rng(0)
    logits = torch.tensor(random.normal(0, 3, (600, 1000))).bfloat16()
    tokens = [random.integers(1000, size=1 + n % 4).tolist() for n in range(600)]
    rows = logits.to("cuda" if torch.cuda.is_available() else "cpu")
    for row, own, found in zip(logits, tokens, score_on_device(rows.unbind(), tokens), strict=True):
        assert found == pytest.approx(log_probabilities(row.float().numpy(), own), abs=1e-4)
    for fault in (torch.nan, torch.inf):
        rows[300, 3] = fault
        with pytest.raises(NotANumber):
            score_on_device(rows.unbind(), tokens)


def test_the_back_ends_agree_on_the_same_weights(random_folder, random_gguf):
    pytest.importorskip("llama_cpp")
    scores = []
    for path in (random_folder, random_gguf):
        with closing(ModelLoader().load(str(path), Progress())) as model:
            scores.append(model.score_options(PROMPTS, OPTIONS))
    np.testing.assert_allclose(*scores, atol=TOLERANCE)
    assert np.ptp(scores[0], axis=0).max() > 5 * TOLERANCE
