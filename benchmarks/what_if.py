"""How soon a later “What if” shows its bars in the window, against the model's own pass.

The model's own pass scores the same edits in this process, in the same order. Some tries come when
the last one's explanations are done, and some interrupt them. It exits 1 if a median is over twice.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tellwhy import Workbench
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.trying import KeptSubject
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights.catalog import SMALL_SUBJECT
from tellwhy.operations.what_if import WhatIf
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy_resources import ROOT

MOST = 2
TRIES = 5


def typed(question, number):
    """At the start, so that little of the last prompt can be reused."""
    return f"Note {number}. {question.text}"


def own_passes(path, question, model):
    with Project(path) as project:
        trials = [
            WhatIf.like(
                project, None, model, question, Edited(typed(question, n), question.choices), None
            )
            for n in range(1 + TRIES)
        ]
    subject, times = KeptSubject(model, None, ModelLoader(), Progress()), []
    with closing(subject.model):
        for trial in trials:
            start = time.perf_counter()
            subject.shares(trial.run, trial.variant)
            times.append(time.perf_counter() - start)
    return times[1:]


def in_the_window(path, question, model):
    from PySide6.QtCore import QEventLoop, QTimer

    from tellwhy_gui.application import Application
    from tellwhy_gui.pages.experiments.what_if import WhatIfDialog

    application = Application()
    window, job = application.window, application.window.session.trial_job
    window.open_project(path)
    window.session.what_if(question)
    dialog = window.findChild(WhatIfDialog)
    dialog.subject.entry.setText(model)

    def until(condition):
        while not condition():
            assert dialog.error.isHidden(), dialog.error.message.text()
            QTimer.singleShot(1, (loop := QEventLoop()).quit)
            loop.exec()

    def attempt(number, interrupting):
        until(lambda: not job.running or (interrupting and job.status.latest_text))
        dialog.editor.text.selectAll()
        dialog.editor.text.insertPlainText(text := typed(question, number))
        start = time.perf_counter()
        dialog.try_it.click()
        until(lambda: dialog.bars.answers and dialog.bars.answers[1].variant.text == text)
        return time.perf_counter() - start

    attempt(0, interrupting=False)
    times = {
        "after the explanations": [attempt(1 + n, False) for n in range(TRIES)],
        "during the explanations": [attempt(11 + n, True) for n in range(TRIES)],
    }
    window.session.close()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMALL_SUBJECT.name)
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        bench = Workbench(Path(folder) / "a.tellwhy", quiet=True)
        bench.add(ROOT / "starter" / "decisions.csv", choices=["Yes", "No"])
        with Project(bench.path) as project:
            question = project.questions.of_dataset("decisions")[0]
        own = statistics.median(own_passes(bench.path, question, model))
        times = in_the_window(bench.path, question, model)
    print(f"The model's own pass: {own:.2f} s")
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"A try {name}: {median / own:.2f} times that, and at worst {max(taken) / own:.2f}")
    raise SystemExit(any(statistics.median(taken) > MOST * own for taken in times.values()))


if __name__ == "__main__":
    main()
