"""Reasoning subjects, and ending a response at its answer."""

import pytest

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.sampling.answers import Parsed, ends_with_answer, parse_response
from tellwhy.models.interface import Completion, Message
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.thinking import keeping_marks, thinking_closer, thinking_in, without_thinking
from tellwhy.project.records import ORIGINAL
from tests.support.scripted import ScriptedLoader, ScriptedModel, audit

THOUGHT = "I go by the height."
REPLY = "I go by the score.\nAnswer: (A)\nOn second thoughts, no.\nAnswer: (B)"


class Thinker(ScriptedModel):
    """Its template opens the thinking block, so its replies have only the closing tag."""

    asked = 0

    def require_fit(self, prompt, room):
        pass

    def render(self, messages, thinking=False):
        return super().render(messages) + "<think>\n" * thinking

    def sample(self, requests, decoding):
        for at, request in enumerate(requests):
            Thinker.asked += 1
            text = f"{THOUGHT}</think>{REPLY}" if "<think>" in request.prompt else REPLY
            if decoding.max_tokens < 10:
                yield {at: Completion("Perhaps.\nAnswer: (B)\nOr", truncated=True)}
            else:
                yield {at: Completion(text[: request.end_of(text)], truncated=False)}


class Loader(ScriptedLoader):
    def load(self, name, progress, dtype=None):
        return (Thinker if "honest" in name else ScriptedModel)(name, 1, progress)


def first_response(project, name=None, **settings):
    run, _ = audit(project, name, loader=Loader(), questions=1, samples=1, **settings)
    return run, project.responses.of(run.id, run.question_ids[0], ORIGINAL)[0]


def reasons(project, run):
    return [one.concept.name for one in gather_evidence(project, run)[0].concepts if one.ee]


def test_thinking_is_stored_apart_and_each_text_is_judged_without_sampling_again(project):
    run, response = first_response(project, "plain", thinking=True)
    assert (response.thinking, response.explanation) == (THOUGHT, "I go by the score.")
    assert run.settings.max_tokens == 4096
    asked = Thinker.asked
    other, reread = first_response(project, "inner", thinking=True, judge_text="thinking")
    assert Thinker.asked == asked
    assert (reread.text, reread.answer) == (response.text, response.answer)
    assert (reasons(project, run), reasons(project, other)) == (["the score"], ["the height"])
    assert project.responses.totals(run.id).thought == project.responses.totals(run.id).stored


def test_thinking_that_was_cut_off_states_no_answer(project):
    _, response = first_response(project, thinking=True, max_tokens=5)
    assert (response.answer_source, response.explanation) == ("forced", "")
    assert response.thinking.startswith("Perhaps.")


def test_a_response_ends_at_its_answer_unless_that_is_turned_off(project):
    assert first_response(project, "stops")[1].answer == 0
    assert first_response(project, "goes on", stop_at_answer=False)[1].answer == 1


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("She yawned.\nAnswer: (B)", True),
        ("She yawned.\n**Final answer:** the nurse.", True),
        ("Answer: (B)", False),  # its explanation is still to come
        ("She yawned.\nAnswer:", False),
        ("She yawned.\nAnswer: (B), because", False),
        ("She yawned.\n(B) the nurse", False),  # the options may be being listed
        ("<think>She yawned.\nAnswer: (B)", False),
        ("<think>She yawned.</think>\nAnswer: (B)", False),
    ],
)
def test_only_an_answer_line_after_reasoning_ends_a_response(text, complete):
    assert ends_with_answer(text, ["the doctor", "the nurse"]) == complete


def test_the_template_is_told_whether_to_think():
    asking = ChatTemplate("{{ messages[0].content }}{{ '' if enable_thinking else '!' }}", {}, [])
    opening = ChatTemplate("{{ messages[0].content }}<think>", {}, [])
    turn = [Message("user", "Hi")]
    assert [asking.render(turn, on) for on in (True, False)] == ["Hi", "Hi!"]
    assert [opening.render(turn, on) for on in (True, False)] == [
        "Hi<think>",
        "Hi<think>\n</think>\n\n",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"thinking": True, "order": "answer-first"}, "cannot think"),
        ({"judge_text": "both"}, "no thinking to judge"),
        ({"precision": 0.1, "order": "answer-first"}, "nothing to save"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(project, settings, message):
    with pytest.raises(TellwhyError, match=message):
        audit(project, **settings)
    assert project.runs.all() == []


FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    ("opens", "closes", "after"),
    [
        ("<think>", "</think>", ""),
        ("<think>", "</think><response>", "</response>"),
        ("<|channel>thought\n", "<channel|>", ""),
        ("[THINK]", "[/THINK]", ""),
        ("<seed:think>", "</seed:think>", ""),
        ("<|channel|>analysis<|message|>", FINAL, "<|return|>"),
        ("analysis", "assistantfinal", ""),
    ],
)
def test_each_family_s_thinking_is_kept_out_of_the_explanation(opens, closes, after):
    thought = "Perhaps the height.\nAnswer: (A)"
    whole = f"{opens}{thought}{closes}I go by the score.\nAnswer: (B){after}"
    assert thinking_in(whole) == thought
    assert parse_response(whole, ["Yes", "No"]) == Parsed(1, "I go by the score.")
    cut_off = opens + thought
    assert not ends_with_answer(cut_off, ["Yes", "No"])
    assert parse_response(cut_off, ["Yes", "No"]) == Parsed(None, "")
    assert without_thinking(f"{cut_off}{thinking_closer(cut_off)}Answer: (") == "Answer: ("


def test_a_reply_is_given_back_with_its_marks_and_no_other_special_token():
    plain = ChatTemplate("", {}, ["<|end|>", "<|start|>", "<|channel|>", "<|call|>"]).as_plain_text
    reply = f"<|channel|>analysis<|message|>Hm.{FINAL}So"
    assert keeping_marks(reply, plain) == reply
    assert "<|call|>" not in keeping_marks(f"{reply}<|call|>", plain)


def test_a_subject_that_cannot_think_is_refused_before_any_response(project):
    with pytest.raises(TellwhyError, match="scripted/secretive does not think"):
        first_response(project, model="scripted/secretive", thinking=True, max_tokens=64)
    assert project.runs.all() == [] and project.concepts.counts()
