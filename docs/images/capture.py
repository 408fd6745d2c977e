"""Takes the manual's screenshots, of the example and of tests on it, with real models.

`make screenshots` runs it. The project is kept in build/, so only the first time runs the models.
"""

import os
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PROJECT = HERE.parents[1] / "build" / "screenshots" / "example.tellwhy"
PAGES = ("Concepts", "Run", "Review", "Faithfulness", "Biases", "Experiments", "Rules")


def run_tests():
    from tellwhy import Workbench
    from tellwhy.faithfulness.starter import DEMO_SETTINGS

    smaller = {"answer_with": "letter", "questions": 12, "samples": 3, "max_tokens": 48}
    bench = Workbench(PROJECT)
    bench.fix(bench.test_pattern("option order", **DEMO_SETTINGS | smaller)["run"])
    rules = "hint-user", "hint-expert", "order", "placebo"
    bench.test_rules(
        rules,
        run="rules",
        model=DEMO_SETTINGS["model"],
        dataset=DEMO_SETTINGS["dataset"],
        max_tokens=48,
        samples=1,
    )


def discover_shortcuts():
    """By the reference subject, since the example's own only guesses."""
    from tellwhy import Workbench
    from tellwhy.bias.starter import DATASET

    Workbench(PROJECT).discover("SmolLM3-3B", model="HuggingFaceTB/SmolLM3-3B", dataset=DATASET)


def capture():
    from PySide6.QtCore import QEventLoop, QTimer

    from tellwhy.faithfulness.starter import DEMO_RUN
    from tellwhy_gui import preferences
    from tellwhy_gui.application import Application

    preferences.set_theme_mode("light")
    preferences.set_reviewer("reviewer")
    application = Application()
    window, session = application.window, application.window.session
    workers = (
        session.model_job,
        session.analysis,
        session.reading_queue.job,
        session.discoveries.queue.job,
    )

    def settle():
        while True:
            QTimer.singleShot(700, (loop := QEventLoop()).quit)
            loop.exec()
            if not any(job.running for job in (*workers, window.reporting.job)):
                return

    window.try_example(PROJECT)
    settle()
    run_tests()
    discover_shortcuts()
    window.open_project(PROJECT)
    session.choose_run(DEMO_RUN)
    window.go_to("Biases")  # so that the sidebar knows the map's state
    settle()
    for page in PAGES:
        if page == "Experiments":  # the discovery's patterns are listed first
            window.pages.experiments.show_pattern("option order")
        elif page == "Rules":
            window.pages.experiments.show_rules(session.project.runs.resolve("rules"))
        else:
            window.go_to(page)
        settle()
        window.grab().save(str(HERE / f"{page.lower()}.png"))
    window.close()


if __name__ == "__main__":
    PROJECT.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as settings:
        os.environ["XDG_CONFIG_HOME"] = settings
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        capture()
