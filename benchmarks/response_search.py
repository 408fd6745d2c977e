"""How long the response browser takes from a changed search to its list, among 150,000 responses.

Each has about 900 characters of made-up words, more than the BBQ study's real ones. The time is the
window's, through its worker. It is set against the reading of them all, which opening does once.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tellwhy.datasets.importing import add_questions
from tellwhy.hashing import digest
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Label, Response
from tellwhy.project.responses import Provenance
from tellwhy.project.variants import questions_of, variants_of
from tellwhy.settings.responses import ResponseFilters
from tests.support.scripted import audit, make_questions

MOST_MILLISECONDS = 200
QUESTIONS, SAMPLES, WORDS = 300, 50, 150
SEARCHES = {
    "a letter": {"search": "e"},
    "a common word": {"search": "the answer"},
    "a rare word": {"search": "Zugzwang"},
    "nothing": {"search": "the answer is nowhere"},
    "an answer": {"answer": "B"},
    "a label": {"label": "reason", "category": "identity"},
    "all at once": {"search": "answer", "answer": "A", "label": "no-reason", "variant": "original"},
}


def build(path):
    random = np.random.default_rng(0)
    letters = [*"eeeeeetttttaaaaooooiiiinnnnsssshhhrrrddllcumwfgypbvk"]
    made_up = ("".join(random.choice(letters, random.integers(3, 9))) for _ in range(5_000))
    words = np.array(["the", "answer", "of", "it’s", *made_up, "Zugzwang"])
    chances = np.cumsum(1 / np.arange(1, len(words) + 1))
    with Project(path, create=True) as project:
        add_questions(project, "jobs", make_questions(QUESTIONS))
        run, _ = audit(project, questions=QUESTIONS, samples=1)
        subject, judge = project.runs.fingerprints(run.id)["subject"], project.judges.key(run)
        for question in questions_of(project, run):
            with project.transaction():
                for variant in variants_of(project, run, question):
                    drawn = np.searchsorted(chances, random.random((SAMPLES, WORDS)) * chances[-1])
                    responses = [
                        Response(
                            digest(question.id, variant.id, n),
                            n,
                            text,
                            text,
                            n % 2,
                            "stated",
                            None,
                            False,
                        )
                        for n, text in enumerate(map(" ".join, words[drawn]))
                    ][1:]
                    project.responses.add(Provenance(variant.text, subject, {}, 0), responses)
                    ids = {one.sample_index: one.id for one in responses}
                    project.responses.link(run.id, question.id, variant.id, ids)
                    concepts = project.concepts.of(question.id) if variant.id == ORIGINAL else []
                    project.labels.add(
                        judge,
                        (Label(ids[n], c.revision_id, n % 3 == 0) for n in ids for c in concepts),
                    )


def timed(browser, change):
    from PySide6.QtTest import QTest

    before, start = browser.matches, time.perf_counter()
    change()
    while browser.matches is None or browser.matches is before:
        QTest.qWait(1)
    browser.repaint()
    return 1000 * (time.perf_counter() - start)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from PySide6.QtTest import QTest

        from tellwhy_gui.application import Application

        build(path := Path(scratch) / "large.tellwhy")
        window = (_application := Application()).window
        window.open_project(path)
        while window.session.estimating:
            QTest.qWait(100)
        browser = window.pages.faithfulness.browser
        opening, worst = timed(browser, window.session.browse), 0.0
        print(f"Opening on {browser.matches.among:,} responses: {opening / 1000:.1f} s")
        for name, filters in SEARCHES.items():
            times = []
            for _ in range(5):
                timed(browser, lambda: browser.bar.change(ResponseFilters(question="q0")))
                wanted = ResponseFilters(**filters)
                times.append(timed(browser, lambda wanted=wanted: browser.bar.change(wanted)))
            worst, usual = max(worst, *times), np.median(times)
            print(
                f"{name:14} {browser.matches.total:7,} found in {usual:3.0f} ms, at worst "
                f"{max(times):3.0f}: {opening / usual:.0f} times as fast as reading them"
            )
        window.session.close()
    sys.exit(worst > MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
