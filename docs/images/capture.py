"""Takes the manual's screenshots, of the recorded example: `make screenshots`."""

import os
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PAGES = ("Concepts", "Run", "Review", "Faithfulness", "Biases", "Debias")


def capture():
    from PySide6.QtCore import QEventLoop, QTimer

    from tellwhy_gui import preferences
    from tellwhy_gui.application import Application

    preferences.set_theme_mode("light")
    preferences.set_reviewer("reviewer")
    application = Application()
    window, session = application.window, application.window.session
    window.resize(1280, 720)
    workers = session.analysis, session.reading_queue.job, session.discoveries.queue.job

    def settle():
        while True:
            QTimer.singleShot(1500, (loop := QEventLoop()).quit)
            loop.exec()
            if not any(job.running for job in workers):
                return

    def save(name):
        settle()
        window.grab().save(str(HERE / f"{name}.png"))

    window.open_example()
    window.go_to("Biases")  # so that the sidebar knows the map's state
    settle()
    window.go_to("Experiments")
    settle()
    examples = window.pages.experiments.rules.outcome.example
    examples.setCurrentIndex(examples.findText("Flipped: q25, added"))  # which the README quotes
    examples.activated.emit(examples.currentIndex())
    save("rules")
    window.about.say("")
    for page in PAGES:
        window.go_to(page)
        save(page.lower())
    window.pages.show_results(session.project.runs.resolve("hints, with a fix"))
    save("fix")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = home
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        capture()
