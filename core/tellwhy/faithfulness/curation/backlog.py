"""How many doubtful counterfactuals each question has, worked out a little at a time."""

import time

from tellwhy.faithfulness.curation.doubts import assess
from tellwhy.project import Project


class Backlog:
    """A question is assessed again only once its counterfactuals have changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._assessed: dict[str, str] = {}
        self._doubtful: dict[str, int] = {}
        self.pending: dict[str, str] = {}
        self.exclusions: dict[str, str] = {}

    def look_for_changes(self) -> None:
        states = self._project.counterfactuals.states()
        self.exclusions = self._project.edits.exclusions()
        self._doubtful = {key: n for key, n in self._doubtful.items() if key in states}
        self._assessed = {key: state for key, state in self._assessed.items() if key in states}
        self.pending = {key: now for key, now in states.items() if self._assessed.get(key) != now}

    def work(self, seconds: float = float("inf")) -> None:
        deadline = time.monotonic() + seconds
        while self.pending and time.monotonic() < deadline:
            key, self._assessed[key] = self.pending.popitem()
            (question,) = self._project.questions.get([key])
            states = [one.state for one in assess(self._project, question)]
            self._doubtful[key] = states.count("doubtful")

    def of(self, question_id: str) -> int:
        return 0 if question_id in self.exclusions else self._doubtful.get(question_id, 0)

    @property
    def total(self) -> int:
        return sum(map(self.of, self._doubtful))
