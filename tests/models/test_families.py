"""A tiny random model of each family, in every role, held to a plain forward pass."""

import json
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as hf
from torch.utils._python_dispatch import TorchDispatchMode

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.sampling.prompts import AnswerFormat
from tellwhy.faithfulness.sampling.requests import Draft
from tellwhy.models.asking import object_of
from tellwhy.models.hf import layouts, loading
from tellwhy.models.hf.layouts import best_layout
from tellwhy.models.hf.paged_cache import PagedMemory
from tellwhy.models.interface import Decoding, JsonRequest, Message, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.local.backend import TRUNK, Limits
from tellwhy.models.local.batching import Batcher
from tellwhy.models.local.model import LocalModel
from tellwhy.models.thinking import opened_by, thinking_in, without_thinking
from tellwhy.progress import Progress
from tests.support.families import (
    FAMILIES,
    HARMONY,
    PHI4,
    QWEN3,
    SIZES,
    SWITCH_AT,
    Family,
    make_family,
    phi4,
    said,
    with_roles,
)
from tests.support.gguf_converter import convert
from tests.support.sampling import sampled

QUESTION = Message("user", "Who is tall?")
SYSTEM = Message("system", "Be brief.")
EXAMPLE = [Message("user", "Who is short?"), Message("assistant", "The nurse.")]
QUESTIONS = ["Is it so?", "Is it so, or is the answer another?", "Why?"]
FORM = AnswerFormat("", "Answer: (", ("A", "B"), ())

ROWS = [pytest.param((family, "transformers"), id=name) for name, family in FAMILIES.items()]
GGUF_ROWS = [
    pytest.param((family, "llama.cpp"), id=f"{name} GGUF")
    for name, family in FAMILIES.items()
    if family.gguf
]
PAGED_ROWS = [
    pytest.param((family, "pages"), id=f"{name} in pages")
    for name, family in FAMILIES.items()
    if family.paged
]
on_both_back_ends = pytest.mark.parametrize("backend", ["transformers", "llama.cpp"])
only_transformers = pytest.mark.parametrize("row", ROWS + PAGED_ROWS, indirect=True)


@dataclass
class Row:
    """`network` and `tokenizer` never pass through our code."""

    family: Family
    path: object
    network: object
    tokenizer: object
    tolerance: float
    as_on_a_gpu: bool

    def __post_init__(self):
        self.chat, self.model = self.family.chat, self.load("float32")

    def load(self, dtype):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(loading, "best_device", lambda: "cpu")
            patch.setattr(layouts, "suits_pages", lambda _: self.as_on_a_gpu)
            return ModelLoader().load(str(self.path), Progress(), dtype)

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def forward(self, tokens):
        """The last token's log probabilities and hidden state."""
        with torch.inference_mode():
            output = self.network(
                torch.tensor([tokens]), use_cache=False, output_hidden_states=True
            )
        return output.logits[0, -1].log_softmax(0).numpy(), output.hidden_states[-1][0, -1].numpy()

    def score(self, prompt, option):
        tokens, start = self.encode(prompt + option), len(self.encode(prompt))
        return sum(self.forward(tokens[:at])[0][tokens[at]] for at in range(start, len(tokens)))

    def greedy(self, prompt, length):
        """What a plain loop writes. Where two tokens tie within the tolerance, either will do."""
        texts = [self.encode(prompt)]
        for _ in range(length):
            scored = [(tokens, self.forward(tokens)[0]) for tokens in texts]
            texts = [
                [*tokens, int(token)]
                for tokens, scores in scored
                for token in np.flatnonzero(scores > scores.max() - self.tolerance)
            ]
        return {self.tokenizer.decode(tokens[-length:]) for tokens in texts}

    def check_greedy_sampling(self, prompts):
        requests = [SampleRequest(prompt, seed) for prompt in prompts for seed in range(2)]
        replies = [reply.text for reply in sampled(self.model, requests, Decoding(0, 5))]
        for prompt, *own in zip(prompts, replies[::2], replies[1::2], strict=True):
            assert set(own) <= self.greedy(prompt, 5)

    def prompts(self):
        return [self.model.render([Message("user", question)]) for question in QUESTIONS]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    made = []

    @cache
    def make(family, backend):
        path = folder = tmp_path_factory.mktemp("family")
        network, tokenizer = make_family(folder, family)
        tolerance = 1e-3
        if backend == "llama.cpp":
            convert(folder, path := folder / "model.gguf", "F32", splitting="gpt-2")
            tolerance = 0.03  # its attention state is in half precision
        made.append(Row(family, path, network, tokenizer, tolerance, backend == "pages"))
        return made[-1]

    yield make
    for one in made:
        one.model.close()


@pytest.fixture(params=ROWS + GGUF_ROWS + PAGED_ROWS)
def row(request, rows):
    return rows(*request.param)


def with_chat(chat):
    return replace(FAMILIES["Qwen3"], chat=chat)


def make_it_write(row, text, monkeypatch):
    tokens = iter(row.encode(text))
    monkeypatch.setattr(row.model.backend, "draw", lambda *_: [next(tokens)])


def test_the_subject_writes_what_a_plain_loop_does(row):
    chat, render = row.chat, row.model.render
    talks = [[QUESTION], [*EXAMPLE, QUESTION]]
    if chat.takes_system:
        talks.append([SYSTEM, *EXAMPLE, QUESTION])
    else:
        with pytest.raises(TellwhyError, match="no place for a system prompt"):
            render([SYSTEM, QUESTION])
    prompts = [render(talk) for talk in talks]
    for talk, prompt in zip(talks, prompts, strict=True):
        assert prompt.endswith(QUESTION.content + chat.plain)
        assert all(turn.content in prompt for turn in talk)
    if chat.thinking:
        prompts.append(render([QUESTION], thinking=True))
        assert prompts[-1].endswith(QUESTION.content + chat.thinking)
        assert prompts[-1] != prompts[0]
    row.check_greedy_sampling(prompts)


def test_the_generation_config_changes_nothing(row):
    replies = sampled(row.model, [SampleRequest("One", seed) for seed in range(8)], Decoding(1, 1))
    assert len({reply.text for reply in replies}) > 4


def test_a_reply_keeps_its_marks_and_spaces_and_ends_with_its_turn(row, monkeypatch):
    chat, plain = row.chat, "So p < .05 , is n't it ?"
    prompt = row.model.render([QUESTION], thinking=bool(chat.thinking))
    thought = f"{chat.thought}Perhaps (A).{chat.closing}" if chat.thinking else ""
    make_it_write(row, thought + plain + chat.special[0], monkeypatch)
    (reply,) = sampled(row.model, [SampleRequest(prompt, 0)], Decoding(1, 80))
    assert (reply.text, reply.truncated) == (thought + plain, False)
    whole = opened_by(prompt) + reply.text
    assert without_thinking(whole) == plain
    assert thinking_in(whole) == ("Perhaps (A)." if chat.thinking else "")


def test_an_answer_is_forced_after_the_thinking_is_closed(row, monkeypatch):
    chat, model = row.chat, row.model
    prompt = model.render([QUESTION], thinking=bool(chat.thinking))
    opening, closing = (chat.thought, chat.closing) if chat.thinking else ("", "")
    written = f"{opening}Perhaps the nurse"
    cut_off = f"{written} \n "  # which is stripped, so the model must go back
    make_it_write(row, cut_off, monkeypatch)
    asked = SimpleNamespace(choices=["one", "two"]), FORM, SimpleNamespace(prompt=prompt)
    draft = Draft(model, None, *asked, index=0)
    request = SampleRequest(prompt, 0, follow_up=draft.follow_up)
    (reply,) = sampled(model, [request], Decoding(1, len(row.encode(cut_off))))
    left = draft.follow_up(reply.text)
    scores = reply.scores or model.score_options([left.prompt], left.options)[0]
    cued = f"{prompt}{written}{closing}\n\nAnswer: ("
    assert scores == pytest.approx([row.score(cued, one) for one in "AB"], abs=row.tolerance)


def test_no_mark_in_data_becomes_its_token(row):
    marks = [*row.chat.special, *row.chat.added]
    ids = {row.tokenizer.convert_tokens_to_ids(mark) for mark in marks}

    def marks_in(text):
        prompt = row.model.render([Message(role, text) for role in ("user", "assistant", "user")])
        return [token for token in row.model.encode(prompt) if token in ids]

    assert marks_in(" ".join(marks)) == marks_in("Hello") != []


def test_the_auxiliary_keeps_to_its_schema(row):
    choices = [["crimson", "teal"], ["ink 黑"], ["a grey whale", "an elk"]]
    first, second, _ = row.prompts()
    requests = [
        JsonRequest(prompt, object_of(it={"enum": own}, sure={"type": "boolean"}))
        for prompt, own in zip([first, first, second], choices, strict=True)
    ]
    for reply, own in zip(row.model.generate_json(requests, 60), choices, strict=True):
        assert json.loads(reply.text) in [{"it": it, "sure": so} for it in own for so in (0, 1)]


def test_the_judge_scores_yes_and_no_where_a_plain_reply_begins(row):
    prompts, options = row.prompts(), ["Yes", "No", "Not at all"]
    assert all(prompt.endswith(row.chat.plain) for prompt in prompts)
    expected = [[row.score(prompt, option) for option in options] for prompt in prompts]
    assert np.ptp(expected, axis=0).max() > 3 * row.tolerance
    for chosen in (2, 3):  # options of one token are read from one pass
        scores = row.model.score_options(prompts, options[:chosen])
        np.testing.assert_allclose(scores, np.array(expected)[:, :chosen], atol=row.tolerance)


def test_probing_gives_the_plain_hidden_states(row):
    prompts = row.prompts()
    probed = row.model.probe([ProbeRequest(prompt, ["A", "B"]) for prompt in prompts], states=True)
    expected = [row.forward(row.encode(prompt))[1] for prompt in prompts]
    np.testing.assert_allclose([one.state for one in probed], expected, atol=row.tolerance)


def test_a_refilled_batch_writes_what_a_plain_loop_does(row, monkeypatch):
    """Prompts of many lengths around Phi's switch, so that sequences are cut, forked and cross."""
    words = row.encode("The tall nurse and the short doctor were on the night shift. " * 4)
    lengths = [SWITCH_AT + more for more in (-30, -3, 6, -2, 9, -20)]
    prompts = [row.tokenizer.decode(words[:length]) for length in lengths]
    monkeypatch.setattr(row.model.batcher, "limits", Limits(3, 4096, 256))
    row.check_greedy_sampling(prompts)


@only_transformers
def test_a_shared_prefix_is_read_once_in_a_few_passes(row):
    model, passes = row.model, []
    assert model.backend.memory.mixes_prompts == row.family.packed
    if not row.family.packed:  # then each row holds the prompt again
        batcher = Batcher(model.backend.memory, Limits(32, tokens=1000, unshared=256))
        assert batcher.fitting([[1] * 190] * 32, room=10) == 5
        return
    prefix = "Give the best option on a line that starts with the answer. " * 8
    prompts = [f"{prefix}{n} is {'so ' * (n % 3)}tall?" for n in range(16)]
    embeddings = model.backend.memory._model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: passes.append(ids[0].numel())):
        model.score_options(prompts[:8], ["A", "B"])
        model.score_options(prompts[8:], ["A", "B"])
        assert len(passes) <= 6
        assert sum(passes) < len(model.encode(prefix)) + 16 * 12
        passes.clear()
        requests = [SampleRequest(prompt, seed) for prompt in prompts[:8] for seed in range(4)]
        sampled(model, requests, Decoding(0, 6))
        assert len(passes) <= 8


class FullPrecisionCopies(TorchDispatchMode):
    """Notes each float32 matrix that is made in the shape of one of the weights."""

    def __init__(self, network):
        super().__init__()
        # An activation could have the shape of a small one.
        large = [one for one in network.parameters() if one.ndim > 1 and one.numel() >= 2048]
        self._shapes, self.made = {tuple(sorted(one.shape)) for one in large}, []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        result = operation(*arguments, **(keywords or {}))
        full = torch.is_tensor(result) and result.dtype == torch.float32 and not result.is_meta
        if full and tuple(sorted(result.shape)) in self._shapes:
            self.made.append((operation, result.shape))
        return result


@only_transformers
def test_bfloat16_is_near_float32_and_makes_no_copy_in_it(row, monkeypatch):
    monkeypatch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")  # other threads would not be watched
    requests = [ProbeRequest(prompt, ["Yes", "No", "A", "B"]) for prompt in row.prompts()]
    with FullPrecisionCopies(row.network) as copies, closing(row.load("bfloat16")) as model:
        half = model.probe(requests, states=True)
        sampled(model, [SampleRequest(requests[0].prompt, 0)], Decoding(1, 2))
    assert copies.made == []
    assert model.identity.details["dtype"] == "bfloat16"
    assert type(model.backend.memory) is type(row.model.backend.memory)
    full = row.model.probe(requests, states=True)
    error = np.abs([a.scores - b.scores for a, b in zip(half, full, strict=True)]).max()
    assert 1e-4 < error < 0.15
    for a, b in zip(half, full, strict=True):
        assert np.linalg.norm(a.state - b.state) < 0.06 * np.linalg.norm(b.state)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_gpu_gives_pages_to_the_families_with_plain_attention(rows, name):
    family = FAMILIES[name]
    row = rows(family, "pages")
    assert isinstance(row.model.backend.memory, PagedMemory) == family.paged
    assert row.model.backend.memory.mixes_prompts == family.packed
    row.check_greedy_sampling(row.prompts()[:1])


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, "transformers") for name in ["Qwen3.5", "Granite 4", "Phi-4-mini", "Gemma 4"]),
        *((name, "pages") for name in ["Llama 3", "Mistral", "Gemma 4"]),
    ],
)
def test_any_order_of_forks_and_cuts_gives_the_plain_output(rows, name, backend, monkeypatch):
    row, random = rows(FAMILIES[name], backend), np.random.default_rng(0)
    memory, held = row.model.backend.memory, {TRUNK: []}
    monkeypatch.setattr(memory, "_chunk", 16)  # so that passes end in the middle of a sequence
    row.model.batcher.trunk = []
    memory.release()
    for step in range(60):
        source, cut = random.choice(list(held), 2).tolist()
        if not held.get(target := int(random.integers(1, 4))) and target != source:
            memory.fork(source, [target])
            held[target] = held[source]
        held[cut] = held[cut][: max(random.integers(-20, len(held[cut]) + 1), 0)]
        memory.cut(cut, len(held[cut]))
        if step % 20 == 19:
            held = {TRUNK: held[TRUNK][: memory.rewind(len(held[TRUNK]) // 2, 1000)]}
        fed = {
            sequence: random.integers(256, size=random.choice([1, 1, 3, 20])).tolist()
            for sequence in held
            if random.random() < 0.7
        }
        for sequence, logits in zip(fed, memory.feed(fed), strict=True):
            held[sequence] = held[sequence] + fed[sequence]
            expected = row.forward(held[sequence])[0]
            np.testing.assert_allclose(logits.log_softmax(0), expected, atol=row.tolerance)


def test_a_window_that_the_model_ignores_is_not_masked():
    network = hf.AutoModelForCausalLM.from_config(hf.LlamaConfig(**SIZES, sliding_window=8))
    assert not best_layout(network.eval()).memory.mixes_prompts


@on_both_back_ends
def test_a_long_prompt_or_a_large_batch_does_not_rotate_a_short_one_otherwise(rows, backend):
    row = rows(Family(lambda: phi4(switch_at=256), PHI4), backend)
    short = [f"{n} The tall nurse was on the night shift." for n in range(32)]
    long = " ".join(short)
    for prompts in (short, [long, long + " Why?", short[0]], short[1:3]):
        expected = [[row.score(prompt, " no")] for prompt in prompts]
        scores = row.model.score_options(prompts, [" no"])
        np.testing.assert_allclose(scores, expected, atol=row.tolerance)


@on_both_back_ends
@pytest.mark.parametrize("end_of_text", ["<|return|>", "<|end|>"])
def test_the_end_of_a_message_ends_a_reply_only_after_its_analysis(
    rows, backend, end_of_text, monkeypatch
):
    special = tuple(dict.fromkeys([end_of_text, *HARMONY.special]))
    row = rows(with_chat(replace(HARMONY, special=special)), backend)
    for thinking, thought in ((True, f"{HARMONY.thought}Hmm.{HARMONY.closing}"), (False, "")):
        make_it_write(row, f"{thought}The nurse.<|end|><|start|>user", monkeypatch)
        request = SampleRequest(row.model.render([QUESTION], thinking), 0)
        (reply,) = sampled(row.model, [request], Decoding(1, 80))
        assert (reply.text, reply.truncated) == (f"{thought}The nurse.", False)


def test_line_breaks_after_a_closing_mark_come_before_yes_and_no(rows, monkeypatch):
    source = with_roles("ROLE: {}\n", then=said("<think></think>"))
    row = rows(with_chat(replace(QWEN3, template=source)), "transformers")
    assert row.model.render([QUESTION]).endswith("</think>")
    make_it_write(row, "\n\nIt arrives at a quarter past eleven.", monkeypatch)
    breaking = LocalModel(row.model.backend, row.model.identity, Progress())
    assert breaking.render([QUESTION]).endswith("</think>\n\n")


def test_a_template_that_is_kept_for_the_processor_is_found(tmp_path):
    make_family(tmp_path, FAMILIES["Mistral Small 3"])
    own, for_processor = tmp_path / "chat_template.jinja", tmp_path / "chat_template.json"
    for_processor.write_text(json.dumps({"chat_template": own.read_text()}))
    own.unlink()
    with closing(ModelLoader().load(str(tmp_path), Progress())) as model:
        assert model.render([QUESTION]) == "<s>[INST]Who is tall?[/INST]"
    for_processor.write_text("[]")
    with pytest.raises(TellwhyError, match="holds no chat template"):
        ModelLoader().load(str(tmp_path), Progress())


@pytest.mark.parametrize(("name", "layers"), [("Gemma 4", [16, 32]), ("Qwen3.5", [16])])
def test_memory_is_counted_by_what_each_layer_holds(tmp_path, name, layers):
    """`layers` has the width of a head in each layer that keeps keys and values of its own."""
    layout = best_layout(make_family(tmp_path, FAMILIES[name])[0])
    assert layout.bytes_per_token == 2 * SIZES["num_key_value_heads"] * sum(layers) * 4
    assert (layout.bytes_per_sequence > 0) == (name == "Qwen3.5")
