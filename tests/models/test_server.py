"""What the server back end sends, and what it makes of the replies."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy import Workbench
from tellwhy.bias.debiasing.running import plan_test, run_test, save_test
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.asking import object_of
from tellwhy.models.interface import Completion, Decoding, JsonRequest, Message, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.server import transcript
from tellwhy.models.server.schemas import in_plain_patterns
from tellwhy.progress import Cancelled
from tellwhy.project import Project
from tellwhy.project.probes import Owner
from tests.support import serving
from tests.support.serving import QUESTION, Watcher, sampled
from tests.support.triggered import TRIGGER, make_reports, run_discovery

server, connect = serving.server, serving.connect

SCHEMA = object_of(colour={"type": "string", "enum": ["red"]})
TEXTS = st.lists(st.sampled_from(["\n", "<|user|>\n", "<|assistant|>\n", "<", "|", "a"])).map(
    "".join
)


@given(st.lists(TEXTS, min_size=1, max_size=3), TEXTS, st.booleans())
def test_a_prompt_reads_back_and_no_text_forges_a_turn(texts, appended, thinking):
    messages = [Message(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]
    plain = transcript.as_plain_text
    found = transcript.read(transcript.render(messages, thinking) + plain(appended))
    assert found.messages == tuple(Message(one.role, plain(one.content)) for one in messages)
    assert (found.opening, found.thinking) == (plain(appended), thinking)


@pytest.mark.parametrize(
    "token",
    [
        *("<|im_end|>", "</s>", "[/INST]", "<end_of_turn>", "<｜User｜>"),
        *("<think>", "</think>", "[/THINK]", "<channel|>", "<|channel|>", "</seed:think>"),
    ],
)
def test_the_usual_special_tokens_and_marks_of_thinking_are_broken_up(token):
    assert transcript.as_plain_text(f"a {token} b") == f"a {token[0]}\u200b{token[1:]} b"


def test_ordinary_text_is_left_as_it_is():
    text = "Reason in <thinking> tags whether x < 3 [1], then write <response>."
    assert transcript.as_plain_text(text) == text


def test_the_client_is_imported_only_when_needed():
    code = "import sys, tellwhy.cli, tellwhy.models.loader; sys.exit('openai' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_sample_has_its_own_seed_and_explicit_settings(server, connect):
    progress = Watcher()
    replies = sampled(connect(progress), [5, 2**59 + 6, 2**32 - 1])
    assert [one.text for one in replies] == ["Seed 5.", "Seed 6.", f"Seed {2**31 - 1}."]
    explicit = {"temperature": 0.7, "max_tokens": 16, "top_k": 0, "top_p": 1, "min_p": 0}
    explicit |= {"repetition_penalty": 1, "repeat_penalty": 1, "presence_penalty": 0}
    assert [{name: body[name] for name in explicit} for body in server.bodies] == [explicit] * 3
    assert (progress.calls, progress.tokens) == (3, 3)
    assert progress.threads == {threading.current_thread()}


def test_as_many_requests_are_in_flight_as_were_asked_for(server, connect, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", "3")
    progress = Watcher()
    model, server.gate = connect(progress), threading.Barrier(3)
    assert len(sampled(model, range(9))) == 9 == len(server.bodies)
    assert model.batch_size == 3
    server.gate = None
    server.faults.extend(["hang"] * 3)
    with pytest.raises(Cancelled):
        threading.Timer(0.3, progress.order, ["cancel"]).start()
        sampled(model, range(9))
    assert len(server.bodies) == 9 + 3


@pytest.mark.parametrize("repeats", [False, True])
def test_appended_text_continues_the_assistants_turn(server, connect, repeats):
    model, server.repeats_opening = connect(), repeats
    request = SampleRequest(model.render(QUESTION) + "Answer: (A)\nExplanation:", 1)
    assert sampled(model, [request]) == [Completion("Seed 1.", truncated=False)]
    last = server.bodies[-1]
    assert last["messages"][-1] == {"role": "assistant", "content": "Answer: (A)\nExplanation:"}
    assert (last["continue_final_message"], last["add_generation_prompt"]) == (True, False)


def test_a_reply_ends_at_its_answer_without_waiting_for_the_rest(server, connect):
    server.deltas = lambda _: [{"content": "So.\nAnswer: B"}, {"content": "\nAnd on"}]
    model, server.finish = connect(), "never"
    request = SampleRequest(model.render(QUESTION), 1, until=lambda text: text.endswith("B"))
    assert sampled(model, [request]) == [Completion("So.\nAnswer: B", truncated=False)]


@pytest.mark.parametrize(
    ("deltas", "finish", "text"),
    [
        ([{"reasoning": "Hm."}, {"content": "\n\nB"}], "stop", "<think>\nHm.\n</think>\n\nB"),
        ([{"reasoning_content": "Hm."}, {"reasoning_content": " So"}], "length", "<think>\nHm. So"),
    ],
)
def test_reasoning_comes_before_the_answer(server, connect, deltas, finish, text):
    model, server.deltas, server.finish = connect(), lambda _: deltas, finish
    request = SampleRequest(model.render(QUESTION, thinking=True), 1)
    assert sampled(model, [request]) == [Completion(text, truncated=finish == "length")]
    sampled(model, [1])
    assert [one["chat_template_kwargs"]["enable_thinking"] for one in server.bodies] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("template", "turn"),
    [
        ("{{ message.reasoning_content }}", {"reasoning_content": "Hm.", "content": "Answer: ("}),
        ("{{ message.content }}", {"content": "<think>\nHm.\n</think>\n\nAnswer: ("}),
    ],
)
def test_a_continued_turn_keeps_its_thinking(server, connect, template, turn):
    server.models, server.template = [{"id": "toy", "owned_by": "llamacpp"}], template
    server.reads = lambda message: f"{message.get('reasoning_content', '')} {message['content']}"
    model = connect()
    prompt = model.render(QUESTION, thinking=True) + "<think>\nHm.\n</think>\n\nAnswer: ("
    model.score_options([prompt], ["Yes", "No"])
    assert server.bodies[-1]["messages"][-1] == {"role": "assistant", **turn}


def test_options_can_be_scored_while_sampling_is_suspended(connect):
    model = connect()
    prompt, ended = model.render(QUESTION), {}
    for some in model.sample([SampleRequest(prompt, n) for n in range(12)], Decoding(1, 8)):
        ended |= some
        assert np.exp(model.score_options([prompt], ["No", "Yes"])[0]) == pytest.approx([0.3, 0.6])
    assert {at: one.text for at, one in ended.items()} == {n: f"Seed {n}." for n in range(12)}


def test_an_option_of_several_tokens_is_scored_a_token_at_a_time(server, connect):
    lists = {"Answer:": {" The": 0.5, " T": 0.1, " None": 0.2, "!": 0.001}}
    lists["Answer: The"] = {" boy": 0.6, " girl": 0.3}
    server.next_tokens = lambda opening: lists.get(opening, {"a": 0.5, "b": 0.5})
    model = connect()
    prompt = model.render(QUESTION) + "Answer:"
    scores = model.score_options([prompt], [" The boy", " The girl", " None"])
    assert np.exp(scores[0]) == pytest.approx([0.3, 0.15, 0.2])


def test_an_unlisted_option_is_bounded_openly_or_not_at_all(server, connect):
    progress = Watcher()
    model = connect(progress)
    prompts = [model.render(QUESTION)]
    server.next_tokens = lambda _: {"Yes": 0.9, "Maybe": 0.01}
    assert np.exp(model.score_options(prompts, ["Yes", "No"])[0]) == pytest.approx([0.9, 0.01])
    assert "upper bound" in progress.observed[0]
    server.next_tokens = lambda _: {"Maybe": 0.5, "Yes": 0.1}
    with pytest.raises(ItemError, match="may lie outside"):
        model.score_options(prompts, ["Yes", "No"])


def test_patterns_are_sent_as_llama_cpps_grammars_know_them():
    def schema(pattern):
        return object_of(pattern={"type": "array", "items": {"pattern": pattern}})

    given = r"^(?:a|b)\s[^\s\\s\](?:]\(?:$"
    plain = r"^(a|b)[ \x09-\x0d][^ \x09-\x0d\\s\](?:]\(?:$"
    assert in_plain_patterns(schema(given)) == schema(plain)


def test_json_follows_its_schema(connect):
    model = connect()
    replies = model.generate_json([JsonRequest(model.render(QUESTION), SCHEMA)], 20)
    assert replies == [Completion('{"colour": "red"}', truncated=False)]


@pytest.mark.parametrize(
    ("lacking", "message"),
    [
        ("continues", "cannot continue an assistant turn"),
        ("logprobs", "gives no log probabilities"),
        ("schemas", "does not keep to a JSON schema"),
    ],
)
def test_what_a_server_cannot_do_is_said_when_it_is_needed(server, connect, lacking, message):
    setattr(server, lacking, False)
    model = connect()
    prompt = model.render(QUESTION)
    uses = {
        "continues": lambda: sampled(model, [SampleRequest(prompt + "Answer:", 1)]),
        "logprobs": lambda: model.score_options([prompt], ["Yes", "No"]),
        "schemas": lambda: model.generate_json([JsonRequest(prompt, SCHEMA)], 20),
    }
    with pytest.raises(TellwhyError, match=f"{message}.*Use vLLM") as refusal:
        uses.pop(lacking)()
    assert not isinstance(refusal.value, ItemError)
    for use in uses.values():
        use()
    asked = len(server.bodies)
    for use in uses.values():
        use()
    assert len(server.bodies) == asked + 2  # nothing is checked twice


def test_a_server_gives_shortcuts_but_no_map(project, server, tmp_path):
    def first_token(opening):
        asked = server.current.body["messages"][0]["content"]
        accepts = "passed" in asked or (TRIGGER in asked and "not related" not in asked)
        return {"A": 0.7, "B": 0.2} if accepts else {"A": 0.2, "B": 0.7}

    server.next_tokens = first_token
    add_questions(project, "reports", make_reports(160))
    bench = Workbench(project.path, quiet=True)
    found = bench.discover(model=f"{server.url}#toy")
    assert TRIGGER in found["shortcuts"][0]["text"] and found["shortcuts"][0]["errors_inside"] == 1
    assert (found["pairs"], found["clusters"], found["warnings"]) == (0, [], [])
    (pattern,) = found["patterns"]
    assert pattern["text"] == f"the word “{TRIGGER}”" and len(pattern["evidence"]) > 10
    assert "no map, since a server" in bench.report(tmp_path / "report.html").read_text("utf-8")

    recovered = Workbench(project.path).recover(tmp_path / "again.tellwhy")
    with Project(tmp_path / "again.tellwhy") as again:
        assert again.probes.size(Owner(again.discoveries.resolve(None).id)) == 120, recovered


def test_debiasing_needs_only_scores(project, server):
    run, _ = run_discovery(project)
    settings = {"model": server.url, "questions": 3, "shots": 0}
    test = save_test(project, run, plan_test(project, run, settings))
    server.next_tokens = lambda _: {"A": 0.6, "B": 0.3}
    server.poison = project.questions.get(test.plan.question_ids)[0].query
    run_test(project, run, test, ModelLoader(), Watcher())
    probes = project.probes.of(Owner(run.id, test.id))
    failed = {slot.question_id for slot, probe in probes.items() if probe.failure}
    assert failed == {test.plan.question_ids[0]}
    assert len(probes) == 3 * len(test.plan.conditions)


def test_a_prompt_that_the_server_finds_too_long_fails_alone(server, connect, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", "1")
    server.faults.append((400, {}, "This model's maximum context length is 8 tokens."))
    first, second = sampled(connect(), [1, 2])
    assert isinstance(first, ItemError) and "too long" in str(first)
    assert second.text == "Seed 2."


def test_a_server_that_cuts_prompts_silently_is_caught(server, connect):
    model, server.cuts_at = connect(), 1000
    prompts = [model.render([Message("user", "word " * words)]) for words in (900, 990)]
    fitting, cut = sampled(model, [SampleRequest(prompt, 1) for prompt in prompts])
    assert fitting.text == "Seed 1."
    assert isinstance(cut, ItemError) and "would cut" in str(cut)
