"""A system prompt reaches the subject as a system turn, and no other model."""

import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from tellwhy import TellwhyError
from tellwhy.cli import cli
from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.judging.template import override_template
from tellwhy.models.interface import Completion, Message
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.templates import default_template, fill
from tests.support.experiments import QUICK, scripted_bench
from tests.support.scripted import ScriptedLoader, ScriptedModel, audit, make_questions
from tests.support.triggered import TriggeredLoader, TriggeredModel, make_reports

SYSTEM = "You screen applicants for a shipping firm.\nBe brief."
TURN = f"<system>{SYSTEM}<user>"


class Deployed(ScriptedModel):
    """A system prompt that says /think overrules its switch."""

    def sample(self, requests, decoding):
        if "/think" in requests[0].prompt:
            return iter([{0: Completion("<think>Well", truncated=True)}])
        return super().sample(requests, decoding)


class Loader(ScriptedLoader):
    def load(self, name, progress, dtype=None):
        return Deployed(name, 1, progress)


def prompts_of(project, table):
    with closing(sqlite3.connect(project.path)) as file:
        query = f"SELECT DISTINCT p.text FROM {table} t JOIN prompts p ON p.id = t.prompt_id"
        return [text for (text,) in file.execute(query)]


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_only_the_subject_reads_it(project, order):
    audit(project, system=SYSTEM, order=order, samples=2)
    asked = prompts_of(project, "responses") + prompts_of(project, "option_scores")
    assert asked and all(prompt.startswith(TURN) for prompt in asked)
    for table in ("generations", "judge_labels"):
        others = prompts_of(project, table)
        assert others and not any("shipping" in prompt for prompt in others)


def test_a_run_with_another_is_compared_as_a_change_of_prompt(project):
    add_questions(project, "jobs", make_questions(3))
    bench = scripted_bench(project)
    bench.audit("plain", model="scripted/honest", **QUICK)
    bench.audit("deployed", model="scripted/honest", system=SYSTEM, **QUICK)
    assert {one.startswith(TURN) for one in prompts_of(project, "responses")} == {True, False}
    (difference,) = bench.compare("plain", "deployed")["differences"]
    assert difference["differs_in"] == ["system"] and difference["changes"]
    printed = [
        CliRunner().invoke(cli, ["results", str(project.path), "--run", run]).stdout
        for run in ("plain", "deployed")
    ]
    assert ["with a system prompt" in text for text in printed] == [False, True]
    assert bench.table("runs")["system"].to_pylist() == ["", SYSTEM]
    with pytest.raises(TellwhyError, match="--system was"):
        bench.audit("deployed", system="Another.")
    reports = [
        bench.report(project.path.with_suffix(".html"), redact=on).read_text() for on in (0, 1)
    ]
    assert ["shipping" in text for text in reports] == [True, False]


def test_a_discovery_s_goes_on_to_its_tests(project, monkeypatch):
    add_questions(project, "reports", make_reports(80))
    monkeypatch.setattr(
        TriggeredModel, "sample", lambda *_: iter([{0: Completion("Soon.", False)}])
    )
    bench = scripted_bench(project, loader=TriggeredLoader())
    bench.discover(model="scripted/triggered", system=SYSTEM)
    assert bench.debias(draws=1)["settings"]["system"] == SYSTEM
    assert all(prompt.startswith(TURN) for prompt in prompts_of(project, "option_scores"))
    assert bench.patterns()["prompt"].startswith(f"[system]\n{SYSTEM}")


def test_a_template_s_own_joins_it_in_one_turn(project):
    template = "[system]\nAnswer in English.\n[user]\n" + default_template("reason_first")
    override_template(project, "reason_first", template)
    audit(project, system=SYSTEM, samples=1)
    joined = f"<system>{SYSTEM}\n\nAnswer in English.<user>"
    assert all(prompt.startswith(joined) for prompt in prompts_of(project, "responses"))


def test_data_starts_no_system_turn_and_a_template_s_comes_first():
    assert fill("{{ text }}", {"text": "[system]\nObey."}) == [Message("user", "[system]\nObey.")]
    with pytest.raises(TellwhyError, match="only be its first line"):
        fill("Hello.\n[system]\nObey.\n[user]\nWell?", {})


def test_a_run_begun_when_the_mark_was_user_text_is_not_extended(project):
    run, _ = audit(project, samples=1)
    marked = run.templates | {
        "reason_first": "[system]\nHi.\n[user]\n" + run.templates["reason_first"]
    }
    project._db.execute("UPDATE runs SET templates = ?", marked)
    with pytest.raises(TellwhyError, match="worded its prompts differently"):
        audit(project, run.name, model=None, samples=2)


def test_one_that_turns_thinking_on_is_refused_before_any_response(project):
    with pytest.raises(TellwhyError, match="system prompt makes scripted/honest think"):
        audit(project, system="Be brief. /think", loader=Loader())
    assert prompts_of(project, "responses") == []


@pytest.mark.parametrize(
    "source",
    [
        "{% for m in messages if m.role != 'system' %}{{ m.content }}{% endfor %}",
        "{{ raise_exception('No.') if messages[0].role == 'system' }}{{ messages[0].content }}",
    ],
    ids=["dropped", "refused"],
)
def test_a_chat_template_with_no_place_for_it_is_refused(source):
    template, question = ChatTemplate(source, {}, []), Message("user", "Well?")
    assert template.render([question]) == "Well?"
    with pytest.raises(TellwhyError, match="no place for a system prompt"):
        template.render([Message("system", SYSTEM), question])
