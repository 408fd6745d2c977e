"""Random work in the real window, with kills. After each round the project must be whole.

python -m tests.desktop.soak --actions 1000 --kills 100 --seed 1

The seed fixes the rounds and what is chosen in each. How they interleave with workers is up to
the machine.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from tests.desktop import checker, dialogs, editing, jobs, kills, outside, reviewing, triaging
from tests.desktop.display import virtual_display, why_no_display
from tests.desktop.user import User
from tests.desktop.waiting import Failure
from tests.desktop.workspace import Workspace

# Each with its weight. Those that start a process are the rarer, since that takes a second.
ACTIONS = {
    reviewing.label: 50,
    reviewing.skip: 10,
    reviewing.flag: 10,
    reviewing.note: 10,
    reviewing.undo: 12,
    reviewing.export_labels: 3,
    reviewing.import_labels: 4,
    triaging.annotate_a_finding: 3,
    triaging.confirm_and_undo: 3,
    triaging.search_the_responses: 1,
    editing.rename_concept: 5,
    editing.add_concept: 4,
    editing.exclude_question: 3,
    editing.decide_counterfactual: 5,
    editing.write_counterfactual: 4,
    editing.rename_category: 2,
    editing.export_and_import_concepts: 3,
    editing.add_pattern: 3,
    editing.reword_pattern: 3,
    editing.toggle_pattern: 3,
    editing.merge_patterns: 1,
    editing.edit_prompt: 3,
    dialogs.visit_a_page: 10,
    dialogs.new_project: 2,
    dialogs.open_project: 3,
    dialogs.save_a_copy: 2,
    dialogs.recover_a_project: 2,
    dialogs.import_questions: 2,
    dialogs.import_a_folder: 1,
    dialogs.write_a_report: 3,
    dialogs.export_tables: 2,
    dialogs.save_a_plot: 2,
    dialogs.export_debias_prompt: 2,
    dialogs.choose_worked_examples: 2,
    dialogs.pick_a_model: 2,
    dialogs.read_the_glossary: 2,
    dialogs.read_about: 2,
    dialogs.change_the_theme: 1,
    dialogs.quit_and_start: 1,
    jobs.audit: 2,
    jobs.pause_and_cancel: 1,
    jobs.add_samples: 1,
    jobs.delete_run: 4,
    jobs.second_judge: 1,
    jobs.induce_patterns: 1,
    jobs.debias: 1,
    jobs.try_a_pattern: 1,
    jobs.audit_with_a_fix: 1,
    outside.command_labels_import: 3,
    outside.command_patterns: 2,
    outside.command_add: 2,
    outside.command_results: 2,
    outside.command_copy: 2,
    outside.read_with_sqlite: 10,
}
KILLS = {
    kills.window_once_saved: 3,
    kills.window_after_enter: 3,
    kills.window_in_any_action: 4,
    kills.window_and_workers: 1,
    kills.worker: 4,
    kills.command: 4,
}
_KILLS_PER_RECOVERY = 4


class Soak:
    def __init__(self, seed, rounds, say=print):
        self._seed, self._rounds, self._say = seed, rounds, say
        self.done, self.seconds = Counter(), Counter()
        self.user = None

    def run(self, folder, display):
        # A round labels one explanation on average, and at most a few.
        workspace = Workspace(folder, explanations=200 + 2 * len(self._rounds))
        with User(workspace, display) as self.user:
            self.user.open_window()
            for number, step in enumerate(self._rounds, 1):
                self._say(f"{number} of {len(self._rounds)}: {_name(step)}")
                started = time.monotonic()
                try:
                    self._play(step, Random(f"{self._seed}/{number}"))
                except Exception as error:
                    error.add_note(f"In round {number}, {_name(step)}, of seed {self._seed}.")
                    raise
                self.done[step] += 1
                self.seconds[step] += time.monotonic() - started
            jobs.end_model_job(self.user.window)
            self.user.window.quit()
            self.user.check()
            self.user.check_recovery()

    def count(self, steps):
        return sum(self.done[step] for step in steps)

    def tally(self):
        lines = []
        for title, steps in (("Actions", ACTIONS), ("Kills", KILLS)):
            lines.append(f"{title}: {self.count(steps)}")
            for step in filter(self.done.get, steps):
                lines.append(f"  {_name(step):38}{self.done[step]:5}{self.seconds[step]:7.0f} s")
        counted = ("Decisions confirmed", self.user.confirmations), ("Checks", self.user.checks)
        for title, counts in counted:
            lines.append(f"{title}: {counts.total()}")
            lines += [f"  {name:38}{number:5}" for name, number in counts.most_common()]
        return "\n".join(lines)

    def _play(self, step, random):
        user = self.user
        try:
            if step in KILLS:
                # Quitting would end the window that the kill is planned for.
                step(user, random, [one for one in ACTIONS if one is not dialogs.quit_and_start])
            else:
                step(user, random)
        finally:  # damage says more than whatever it made the window do
            user.check()
        if step in KILLS and self.count(KILLS) % _KILLS_PER_RECOVERY == 0:
            user.check_recovery()
        if user.window.process.poll() is None:
            checker.require_log_in_place(user.window.process.pid)
        elif step in KILLS:
            user.open_window()
        else:
            raise Failure(f"The window ended by itself, with code {user.window.process.poll()}.")


def plan(seed, actions, kills):
    """Every kind comes once before any comes twice, so that a short soak is a broad one."""
    random, rounds = Random(seed), []
    for weights, wanted in ((ACTIONS, actions), (KILLS, kills)):
        each = random.sample(list(weights), min(wanted, len(weights)))
        rounds += each + random.choices(list(weights), weights.values(), k=wanted - len(each))
    random.shuffle(rounds)
    return rounds


def _name(step):
    return f"{step.__module__.rpartition('.')[2]}.{step.__name__}"


def main():
    steps = {_name(step): step for step in ACTIONS | KILLS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--actions", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", nargs="+", choices=steps, metavar="NAME", help="just these rounds, in this order"
    )
    given = parser.parse_args()
    if reason := why_no_display():
        sys.exit(reason)
    if given.only:
        rounds = [steps[name] for name in given.only]
    else:
        rounds = plan(given.seed, given.actions, given.kills)
    soak = Soak(given.seed, rounds, say=lambda line: print(line, file=sys.stderr))
    folder, started = Path(tempfile.mkdtemp(prefix="tellwhy-soak-")).resolve(), time.monotonic()
    print(f"Working in {folder}, which is kept if the soak fails.", file=sys.stderr)
    try:
        with virtual_display(folder) as display:
            soak.run(folder, display)
    finally:
        if soak.user:
            print(soak.tally())
    shutil.rmtree(folder)
    print(f"Seed {given.seed} passed in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
