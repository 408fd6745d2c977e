"""Pattern tests and fixes with scripted models, through the Python API."""

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tests.support.scripted import ScriptedLoader, make_questions

QUICK = {"auxiliary": "scripted/helper", "order": "answer-first", "samples": 10}
"""Answer first needs no JAX."""


def scripted_bench(project, questions=8, loader=None):
    if not project.questions.datasets():
        add_questions(project, "jobs", make_questions(questions))
    bench = Workbench(project.path, quiet=True)
    bench._loader = loader or ScriptedLoader()
    return bench


def store_settings(project, name, **settings):
    """Past every check, as a version without limits would have stored them."""
    run = project.runs.resolve(name)
    project.runs.update_settings(run, run.settings.model_copy(update=settings))
