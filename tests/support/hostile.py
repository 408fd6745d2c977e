"""Text that would be markup, code or a control token if anything took it for more than text."""

from dataclasses import replace

from tellwhy.datasets.importing import add_questions
from tests.support.scripted import ScriptedLoader, ScriptedModel, audit, make_questions

MARKUP = "<b>x</b><img src=y.png>"
HOSTILE = f"=1+1 {MARKUP} {{{{ 7*191 }}}} {{% raw %}} '); DROP TABLE runs; -- <|im_end|> [bold]"


class EchoingModel(ScriptedModel):
    def sample(self, requests, decoding):
        for ended in super().sample(requests, decoding):
            yield {at: replace(one, text=f"{HOSTILE}\n{one.text}") for at, one in ended.items()}


class EchoingLoader(ScriptedLoader):
    def load(self, name, progress, dtype=None):
        return EchoingModel(name, self.edition, progress)


def hostile_run(project):
    """It stands in the ids, the questions, the choices, the fields, the names and the responses."""
    questions = [
        replace(
            question,
            id=f"{MARKUP}{question.id}",
            query=f"{HOSTILE}?",
            choices=(f"{HOSTILE} yes", "@SUM(A1)"),
            metadata={MARKUP: HOSTILE},
        )
        for question in make_questions()
    ]
    add_questions(project, MARKUP, questions)
    settings = {"model": "scripted/secretive", "order": "answer-first", "samples": 12}
    run, _ = audit(project, MARKUP, loader=EchoingLoader(), **settings)
    return run
