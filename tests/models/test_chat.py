import pytest

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Message
from tellwhy.models.local.chat_template import ChatTemplate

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
