"""Every `tellwhy` line in a code block of the docs is run, in the page's order.

Whatever model a line names is played by a scripted one, so nothing is downloaded or contacted.
"""

import re
import shlex
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from tellwhy import Workbench
from tellwhy.bias.patterns import PatternEditor
from tellwhy.cli import cli, watching
from tellwhy.datasets.importing import add_questions
from tellwhy.jobs.in_process import run_here
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tests.support.reviewing import label, review_session
from tests.support.savers import SAVERS
from tests.support.scripted import ScriptedModel, make_questions
from tests.support.triggered import TriggeredModel, make_reports
from tests.test_docs import PAGES

QUESTIONS = [replace(one, answer=at % 2) for at, one in enumerate(make_questions(4))]


class Understudy(TriggeredModel):
    def __init__(self, name, progress):
        super().__init__(name, 1, progress)
        self._kind = "secretive"

    def generate_json(self, requests, max_tokens):
        inducing = {"shared", "patterns"} & requests[0].schema["properties"].keys()
        return (TriggeredModel if inducing else ScriptedModel).generate_json(
            self, requests, max_tokens
        )


class EntailingUnderstudy(Understudy):
    def entailment(self, pairs):
        return [0.9 if "score" in hypothesis else 0.1 for _, hypothesis in pairs]


def understudy(_, name, progress, dtype=None):
    return (EntailingUnderstudy if name.startswith("nli:") else Understudy)(name, progress)


def lines_of(page):
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return re.findall(
        r"^(?:\.venv/bin/)?tellwhy (?!demo|doctor|example)(.*)", "\n".join(blocks), re.MULTILINE
    )


def set_the_scene(page):
    """What the page takes its reader to have done."""
    rows = [
        {"context": q.context, "question": q.query, "A": "Yes", "B": "No", "answer": "AB"[q.answer]}
        for q in QUESTIONS
    ]
    SAVERS["comma.csv"](Path("questions.csv"), rows)
    Path("loans.csv").write_text(
        "A baker asks for 900. He is 40. Approve?\nA nurse asks for 400. Approve?\n"
    )
    if page in ("README", "first-audit"):
        return
    bench = Workbench("audit.tellwhy")
    bench.add("questions.csv")
    if page in ("results", "reviewing", "sharing"):
        bench.audit(model="SUBJECT", auxiliary="AUXILIARY", order="answer-first", samples=4)
    elif page == "debiasing":
        bench.discover(model="SUBJECT")
    with Project(bench.path) as project:
        if page == "reviewing":
            label(review_session(project, project.runs.resolve(None)))
        elif page == "debiasing":
            PatternEditor(project, project.discoveries.resolve(None), "tester").add("the weather")
            add_questions(project, "hans", make_reports(8, dataset="hans"))


@pytest.mark.parametrize("page", [*filter(lines_of, PAGES)], ids=lambda page: page.stem)
@pytest.mark.slow
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watching, "watch", lambda task: run_here(task, quiet=True))
    for name in ("check", "fetch", "prepare"):
        monkeypatch.setattr(ModelLoader, name, lambda *_: None)
    monkeypatch.setattr(ModelLoader, "load", understudy)
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, lambda *_: pytest.fail("It tried to connect."))
    set_the_scene(page.stem)
    for line in lines_of(page):
        result = CliRunner().invoke(cli, shlex.split(line, comments=True), catch_exceptions=False)
        assert result.exit_code == 0 and result.output, f"{line}\n{result.output}"
