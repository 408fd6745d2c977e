"""The pilot and the time left, on a clock that only the scripted models' calls move."""

from dataclasses import replace

import numpy as np
import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.audit import completion
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.judging.template import override_template
from tellwhy.faithfulness.pilot import summarise_pilot
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.local.decoding import ReplyLengths
from tellwhy.progress import Cancelled
from tellwhy.project import Project
from tellwhy.report.as_json.audits import pilot_as_json
from tellwhy.report.as_text.pilot import pilot_lines
from tests.support.scripted import YES_OR_NO, audit, make_questions

SECONDS = {"concepts": 9, "counterfactuals": 0, "sampling": 1, "judging": 6}
EDIT_SECONDS = 8  # for each edit stored, since all scripted questions ask for the same ones


class Clocked(Tracker):
    """A call costs what its stage's model would, and every estimate shown is kept."""

    def __init__(self):
        self.now, self.shown, self.stage = 0.0, [], ""
        super().__init__(clock=lambda: self.now)

    def begin(self, stage, count):
        self.stage = stage
        super().begin(stage, count)

    def model_calls(self, count):
        super().model_calls(count)
        self.now += count * SECONDS.get(self.stage, 1)

    def advance(self, items=1, kind=None):
        self.now += items * EDIT_SECONDS * (self.stage == "counterfactuals")
        super().advance(items, kind)
        self.shown.append((self.now, self.take().seconds_left))


class Untimed(Tracker):
    def take_paces(self):
        return {}


@pytest.fixture
def project(project):
    add_questions(project, "jobs", make_questions(6))
    return project


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_the_time_left_covers_every_stage_from_early_on(project, order):
    clock = Clocked()
    override_template(project, "judge", YES_OR_NO)  # the other reads a repeated sentence only once
    audit(project, progress=clock, samples=10, order=order)
    estimates = [(at, left) for at, left in clock.shown if left and at < 0.9 * clock.now]
    assert estimates[0][0] < 200  # a question, a dozen responses and six of their labels
    assert [left for _, left in estimates] == pytest.approx(
        [clock.now - at for at, _ in estimates], rel=0.1
    )


def test_a_run_that_was_never_timed_is_timed_when_it_is_extended(project):
    audit(project, progress=Untimed(), samples=12)
    audit(project, progress=(clock := Clocked()), samples=30)
    at, left = next(one for one in clock.shown if one[1])
    assert at < 150
    assert left == pytest.approx(clock.now - at, rel=0.1)


def test_variants_with_the_same_prompt_share_their_responses(project):
    first = make_questions(1)[0]
    add_questions(project, "twins", [replace(first, id=key, dataset="twins") for key in "ab"])
    audit(project, dataset="twins", stop_after="counterfactuals")
    run, calls = audit(project, dataset="twins", stop_after="sampling")
    assert (project.responses.totals(run.id).stored, calls) == (80, 40)


def test_a_pilot_foretells_the_time_and_none_of_its_work_is_done_again(project, tmp_path):
    run, piloted = audit(project, progress=Clocked(), samples=10, pilot=True)
    pilot, rest = summarise_pilot(project, run), Clocked()
    assert (pilot.questions, pilot.parse_rate, pilot.moves) == (3, 1, True)
    assert (pilot.totals.stored, pilot.usable_edits) == (3 * 10 * 5, 3 * 9)
    assert list(pilot.advice()) == []
    assert audit(project, samples=10, pilot=True)[1] == 0
    assert summarise_pilot(project, run).seconds_left == pytest.approx(pilot.seconds_left, rel=0.01)

    audit(project, progress=rest, samples=10)
    assert pilot.seconds_left == pytest.approx(rest.now, rel=0.1)
    with Project(tmp_path / "direct.tellwhy", create=True) as direct:
        add_questions(direct, "jobs", make_questions(6))
        assert audit(direct, samples=10)[1] == piloted + rest.calls
        assert gather_evidence(direct, run) == gather_evidence(project, run)


@pytest.mark.parametrize(
    ("subject", "key", "value", "advice"),
    [("rambling", "parse_rate", 0, "state no answer"), ("indifferent", "moves", False, "withheld")],
)
def test_a_pilot_warns_of_a_run_that_would_be_wasted(project, subject, key, value, advice):
    run, _ = audit(project, model=f"scripted/{subject}", samples=10, pilot=True)
    pilot = summarise_pilot(project, run)
    assert pilot_as_json(pilot)[key] == value
    assert advice in " ".join(pilot.advice())
    assert [caption for caption, _ in pilot_lines(pilot)] == ["Answers", "Edits", "Effects", "Time"]


def test_a_judge_that_cannot_load_shows_before_the_sampling_is_spent(project):
    with pytest.raises(TellwhyError, match="Cannot load"):
        audit(project, judge="scripted/broken", samples=10)
    assert 0 < project.responses.totals(1).stored <= 12


def test_a_time_budget_counts_every_sitting_and_can_be_raised(project):
    class Interrupted(Clocked):
        def checkpoint(self):
            if self.stage == "sampling" and self.now > 700:
                raise Cancelled

    with pytest.raises(Cancelled):
        audit(project, progress=Interrupted(), samples=50, time_budget=12)
    run, _ = audit(project, progress=Clocked(), samples=50, time_budget=12)
    assert project.responses.totals(run.id).stored == pytest.approx(12 * 60, abs=5)
    assert all(count.done == count.total for count in completion(project, run).values())
    audit(project, progress=Clocked(), samples=50, time_budget=15)
    assert project.responses.totals(run.id).stored == pytest.approx(15 * 60, abs=5)


def test_unfinished_replies_count_although_the_short_ones_end_first():
    lengths, known = np.random.default_rng(0).gamma(4, 20, 400).astype(int), ReplyLengths(256)
    for length in lengths[lengths < 110]:
        known.add(length)
    ended, unfinished = np.sum(lengths < 110), [110] * np.sum(lengths >= 110)
    worth = np.minimum(lengths, 110).sum() / lengths.mean()
    assert ended + known.written(unfinished) == pytest.approx(worth, rel=0.15)
    assert known.written([]) == 0
