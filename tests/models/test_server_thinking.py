"""Thinking and system prompts on the servers that cannot be run here, as mocks of them."""

import numpy as np
import pytest

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.asking import object_of
from tellwhy.models.interface import JsonRequest, Message, ProbeRequest, SampleRequest
from tellwhy.models.thinking import HARMONY, thinking_in, without_thinking
from tests.support import serving
from tests.support.scripted import audit
from tests.support.serving import QUESTION, Watcher, sampled

server, connect = serving.server, serving.connect

SCHEMA = object_of(colour={"type": "string", "enum": ["red"]})
ROLES = {
    "subject": lambda model: sampled(model, [1]),
    "judge": lambda model: model.score_options([model.render(QUESTION)], ["Yes", "No"]),
    "auxiliary": lambda model: model.generate_json(
        [JsonRequest(model.render(QUESTION), SCHEMA)], 9
    ),
}


def template(on="", off="", reply="", roles=("system", "user", "assistant")):
    """`on` and `off` end a prompt by the switch, and `reply` comes before an earlier reply."""

    def fill(messages, thinking):
        turns = (
            f"{one['role']}: {reply if one['role'] == 'assistant' else ''}{one['content']}\n"
            for one in messages
            if one["role"] in roles
        )
        return f"{''.join(turns)}assistant: {on if thinking else off}"

    return fill


def forcing(prompt):
    """A request whose reply states no answer, unless it says B."""

    def follow_up(reply):
        cue = f"{prompt}{reply}\n\nAnswer: ("
        return None if reply.endswith("B") else ProbeRequest(cue, ["Yes", "No"])

    return lambda seed: SampleRequest(prompt, seed, follow_up=follow_up)


@pytest.mark.parametrize("role", ROLES)
def test_a_server_that_keeps_thinking_is_refused_before_any_work(server, connect, role):
    server.thinks = lambda _: True
    with pytest.raises(TellwhyError, match=r"although thinking is off.*<think> Well") as refusal:
        ROLES[role](connect())
    assert not isinstance(refusal.value, ItemError)
    assert server.bodies == []


def test_a_server_that_keeps_thinking_can_still_be_asked_to_think(server, connect):
    model, server.thinks = connect(), lambda _: True
    (reply,) = sampled(model, [SampleRequest(model.render(QUESTION, thinking=True), 1)])
    assert (thinking_in(reply.text), without_thinking(reply.text)) == ("Hm.", "Seed 1.")


@pytest.mark.parametrize("owner", ["organization_owner", "someone"])
def test_the_effort_turns_thinking_off_where_the_switch_is_ignored(server, connect, owner):
    server.as_lm_studio()
    server.models[0]["owned_by"] = owner
    model = connect()
    assert ROLES["subject"](model)[0].text == "Seed 1."
    assert ROLES["auxiliary"](model)[0].text == '{"colour": "red"}'
    (reply,) = sampled(model, [SampleRequest(model.render(QUESTION, thinking=True), 1)])
    assert thinking_in(reply.text) == "Hm."


def test_an_lm_studio_that_refuses_the_effort_is_asked_without_it(server, connect):
    server.as_lm_studio()
    server.thinks, server.refuses = lambda _: False, lambda body: "reasoning_effort" in body
    assert sampled(connect(), [1])[0].text == "Seed 1."


def test_lm_studio_cannot_judge_and_only_replies_without_an_answer_fail(server, connect):
    server.as_lm_studio()
    server.deltas = lambda body: [{"content": "Answer: B" if body["seed"] % 2 else "Well."}]
    progress = Watcher()
    model = connect(progress)
    with pytest.raises(TellwhyError, match=r"no log probabilities.*GGUF file that LM Studio"):
        ROLES["judge"](model)
    stated, *unstated = sampled(model, map(forcing(model.render(QUESTION)), [1, 2, 4]))
    assert stated.text == "Answer: B"
    assert all(
        isinstance(one, ItemError) and "none could be forced" in str(one) for one in unstated
    )
    assert len(progress.observed) == 1


@pytest.mark.parametrize("how", ["drops", "refuses"])
def test_an_answer_that_cannot_be_forced_after_thinking_fails_alone(server, connect, how):
    if how == "drops":
        server.reads = lambda message: without_thinking(message["content"])
    else:
        server.refuses = lambda body: "</think>" in body["messages"][-1]["content"]
    server.thinks = lambda body: body["seed"] == 2
    model = connect()
    plain, thought = sampled(model, map(forcing(model.render(QUESTION, thinking=True)), [1, 2]))
    assert plain.text == "Seed 1."
    assert isinstance(thought, ItemError) and "leaves out a reply's thinking" in str(thought)


def test_one_continuation_that_is_refused_after_thinking_fails_alone(server, connect):
    model = connect()
    server.refuses = lambda body: "Odd" in body["messages"][-1]["content"]
    prompt = model.render(QUESTION, thinking=True) + "<think>\nOdd.\n</think>\n\nAnswer: ("
    with pytest.raises(ItemError, match="refused to go on from this reply's thinking"):
        model.score_options([prompt], ["Yes", "No"])


def test_a_prompt_that_sets_the_model_thinking_is_not_scored(server, connect):
    server.next_tokens = lambda _: {"<think>": 0.98, "Yes": 0.01, "No": 0.005}
    with pytest.raises(ItemError, match="begins to think about this prompt"):
        ROLES["judge"](connect())


@pytest.mark.parametrize("route", ["messages", "text"])
@pytest.mark.parametrize("dropped", [False, True])
def test_a_system_prompt_reaches_the_model_or_is_refused(server, connect, route, dropped):
    if route == "text":
        roles = ["user"] if dropped else ["system", "user"]
        server.as_vllm(template(roles=roles), lambda _: "So.")
    elif dropped:
        server.reads = lambda message: "" if message["role"] == "system" else message["content"]
    model = connect()
    request = SampleRequest(model.render([Message("system", "Be brief."), *QUESTION]), 1)
    if dropped:
        with pytest.raises(TellwhyError, match="does not pass a system prompt"):
            sampled(model, [request])
    else:
        sampled(model, [request])
        assert "Be brief." in str(server.bodies[-1])


def thinker(opens, closes):
    """A model that thinks unless its prompt is past that."""

    def write(prompt):
        last = prompt.rpartition("assistant: ")[2]
        if closes in last or HARMONY.header in last:
            return "So."
        return f"{'' if opens in last else opens}Hm.{closes}So."

    return write


TAGS, GEMMA = ("<think>", "</think>"), ("<|channel>thought", "<channel|>")
# The template and the marks; what the model reads before a plain reply; whether Tellwhy adds to it.
FAMILIES = {
    "switch": (template("<think>\n", "<think></think>\n"), TAGS, "<think></think>\n", False),
    "opens always": (template("<think>\n", "<think>\n"), TAGS, "<think>\n\n</think>\n\n", True),
    "thinks unasked": (template(), TAGS, "<think>\n</think>\n\n", True),
    "empty channel": (template(off="".join(GEMMA)), GEMMA, "".join(GEMMA), False),
    "harmony": (
        template(reply=HARMONY.header),
        (HARMONY.opens, HARMONY.closes),
        HARMONY.header,
        True,
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_on_vllm_every_role_starts_after_the_thinking(server, connect, family):
    fill, marks, plain, steered = FAMILIES[family]
    server.as_vllm(fill, thinker(*marks))
    model = connect()
    for use in ROLES.values():
        use(model)
        assert server.bodies[-1]["prompt"] == f"user: Is it so?\nassistant: {plain}"
        assert server.bodies[-1]["add_special_tokens"] is False
    scores = model.score_options([model.render(QUESTION) + "Answer: ("], ["No", "Yes"])
    assert server.bodies[-1]["prompt"].endswith(f"assistant: {plain}Answer: (")
    assert np.exp(scores[0]) == pytest.approx([0.3, 0.6])
    as_before = digest("server", server.url, ["toy", *[None] * 6], "")
    assert (model.identity.fingerprint != as_before) == steered


@pytest.mark.parametrize("family", FAMILIES)
def test_on_vllm_an_answer_is_forced_after_the_very_text_that_was_sampled(project, server, family):
    fill, marks, _, _ = FAMILIES[family]
    server.as_vllm(fill, write := thinker(*marks), context=8192)
    server.next_tokens = lambda _: {"A": 0.6, "B": 0.3}
    settings = {"samples": 1, "questions": 1, "thinking": True, "judge": "scripted/helper"}
    run, _ = audit(project, model=server.url, removal_only=True, **settings)
    (response,) = project.responses.of(run.id, project.runs.all()[0].question_ids[0], "original")
    assert (response.thinking, response.explanation) == ("Hm.", "So.")
    assert response.answer_source == "forced"
    asked = {body["prompt"] for body in server.bodies if body["max_tokens"] > 1000}
    forced = {body["prompt"] for body in server.bodies if "Hm." in body["prompt"]}
    assert forced == {f"{prompt}{write(prompt)}\n\nAnswer: (" for prompt in asked} != set()


def test_a_model_that_thinks_again_after_an_empty_block_is_refused(server, connect):
    server.as_vllm(template(), lambda _: "<think>Hm.")
    with pytest.raises(TellwhyError, match="although thinking is off"):
        ROLES["judge"](connect())


def test_a_tokenizer_that_cannot_read_its_own_prompt_is_sent_messages(server, connect):
    server.as_vllm(template(), lambda _: "So.")
    server.routes["/detokenize"] = lambda _: {"prompt": "Without its marks"}
    assert sampled(connect(), [1])[0].text == "Seed 1."


def test_thinking_that_only_the_server_can_read_is_left_to_it(server, connect):
    server.as_vllm(template(on="Reasoning: on\n"), lambda _: "Hm. So.")
    server.thinks = lambda body: body["chat_template_kwargs"]["enable_thinking"]
    model = connect()
    (reply,) = sampled(model, [SampleRequest(model.render(QUESTION, thinking=True), 1)])
    assert thinking_in(reply.text) == "Hm."


@pytest.mark.parametrize(
    ("parameters", "lacking"),
    [
        ("top_k 40", "Modelfile: PARAMETER top_k 0; PARAMETER repeat_penalty 1."),
        ("top_k   0\nrepeat_penalty   1", None),
    ],
)
def test_an_ollama_that_shows_no_prompts_warns_of_hidden_sampling(
    server, connect, parameters, lacking
):
    server.routes = {
        "/api/version": lambda _: {"version": "0.9.0"},
        "/api/show": lambda _: {"parameters": parameters},
        "/api/chat": lambda _: {"message": {"content": "Well"}},
    }
    progress = Watcher()
    sampled(connect(progress), [1, 2])
    assert [one.endswith(lacking) for one in progress.observed] == ([True] if lacking else [])
    assert server.bodies[-1]["reasoning_effort"] == "none"


@pytest.mark.parametrize("known", [True, False])
def test_a_context_too_short_for_thinking_stops_the_run_once(project, server, known):
    if known:
        server.as_vllm(template("<think>\n"), lambda _: "Hm.", context=4096)
    else:
        server.cuts_at, server.thinks = 4096, lambda _: True
    remedy = "--max-model-len 8192" if known else "a context of 8192"
    with pytest.raises(TellwhyError, match=f"reply of 4,096 tokens. Start it with {remedy}"):
        audit(project, model=server.url, thinking=True)
    assert project.failures.items(project.runs.all()[0].id, "sampling") == set()
