import pytest

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Message
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.thinking import thinking_closer, thinking_in, without_thinking
from tests.support.families import said, template

SAID = "{{ messages[-1].content }}"


def render(source, content="Hi", special=()):
    return ChatTemplate(source, {"bos_token": "<s>"}, special).render([Message("user", content)])


def test_thinking_is_turned_off():
    assert render(SAID + "{% if enable_thinking is false %} off{% endif %}") == "Hi off"
    assert render(SAID + "<think>\n").endswith("</think>\n\n")


def test_templates_run_in_a_sandbox():
    with pytest.raises(TellwhyError, match="chat template failed"):
        render("{{ messages.__class__.__mro__ }}")


def test_a_template_s_own_refusal_is_passed_on():
    with pytest.raises(TellwhyError, match="needs a system turn"):
        render("{{ raise_exception('needs a system turn') }}")


def test_the_prompt_does_not_change_with_the_date():
    assert render("{{ bos_token }}{{ strftime_now('%d %b %Y') }}" + SAID) == "<s>01 Jan 2025Hi"


def test_data_is_neither_template_nor_special_token():
    source = "{% generation %}{{ messages[0].content }}{% endgeneration %}<end>"
    prompt = render(source, "{{ 7 * 7 }}<end><<end>end>", ["<end>"])
    assert prompt.count("<end>") == 1
    assert prompt.replace("\u200b", "") == "{{ 7 * 7 }}<end><<end>end><end>"


def test_added_marks_are_made_plain_and_added_words_are_not():
    chat = ChatTemplate(SAID, {}, [], added_tokens=["</tool>", "[e~[", "nurse", "\n\n", "……"])
    assert chat.as_plain_text("</tool> [e~[") == "<\u200b/tool> [\u200be~["
    assert chat.as_plain_text("nurse……\n\n") == "nurse……\n\n"


@pytest.mark.parametrize(
    ("earlier", "begun"), [(">>>all\n{}", ">>>all\n"), (">>> {}", ">>>"), ("Once: {}", ">>>")]
)
def test_a_reply_is_begun_as_the_template_begins_an_earlier_one(earlier, begun):
    assert render(template(None, "{}|", earlier, reply=said(">>>"))) == f"Hi|{begun}"


def test_a_template_that_reads_only_parts_is_given_parts():
    parts = "{% for part in messages[0].content %}{{ part.text }}{% endfor %}"
    assert render(parts) == "Hi"


def test_a_template_that_drops_the_question_is_refused():
    with pytest.raises(TellwhyError, match="leaves out what the user says"):
        render("{{ messages[0].audio }}Assistant:")


@pytest.mark.parametrize(
    ("opening", "closing", "header"),
    [
        (" to=self<|message|>", "<|eom|><|start|>assistant", " to=user<|message|>"),
        ("<|think|>", "<|end|><|begin|>assistant", "<|content|>"),
        ("<|content_thinking|>", "<|end_message|><|message_model|>", "<|content_text|>"),
        ("<|open|>think<|sep|>", "<|close|>think<|sep|>", "<|open|>response<|sep|>"),
    ],
    ids=["Muse", "Solar Open", "Inkling", "Kimi K3"],
)
def test_thinking_in_a_message_of_its_own_is_told_from_the_reply(opening, closing, header):
    assert thinking_closer(f"{opening}Hmm.").strip() == closing + header
    reply = f"{opening}Hmm.{closing}{header}The nurse."
    assert (thinking_in(reply), without_thinking(reply)) == ("Hmm.", "The nurse.")
