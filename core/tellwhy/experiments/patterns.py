"""Every pattern of a project, and where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tellwhy.bias.patterns import PatternEditor, checked_text, pattern_number
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.settings.declaring import BaseSettings
from tellwhy.settings.rules import LONGEST_NAME, Rule, rule_from


@dataclass(frozen=True)
class KnownPattern:
    """It came from a `discovery`, from a finding of a `run`, or from neither: it was typed.

    Its `wordings` are all that it has had, without letter case.
    """

    text: str
    discovery: str | None = None
    run: str | None = None
    wordings: frozenset[str] = field(default=frozenset(), compare=False)

    def was_worded(self, text: str) -> bool:
        return text.casefold() in {self.text.casefold(), *self.wordings}

    @property
    def origin(self) -> str:
        if self.run:
            return f'a finding of run "{self.run}"'
        return f'discovery "{self.discovery}"' if self.discovery else "typed"


def known_patterns(project: Project) -> list[KnownPattern]:
    """One that was reworded is listed once, under its present words."""
    store, present = project.patterns, []
    for name in project.discoveries.names():
        own = store.of(project.discoveries.resolve(name).id)
        present += [KnownPattern(one.text, name) for one in own if not one.retired]
    present = [replace(one, wordings=frozenset(store.wordings(one.text))) for one in present]
    found = [KnownPattern(text, run=run) for text, run, _ in store.adopted()]
    found += [*present, *(KnownPattern(run.settings.pattern) for run in project.runs.all())]
    distinct: dict[str, KnownPattern] = {}
    for one in (one for one in found if one.text):
        same = [own for own in present if own.was_worded(one.text)]
        if now := max(
            same, key=lambda own: own.text.casefold() == one.text.casefold(), default=None
        ):
            one = replace(one, text=now.text, wordings=now.wordings)
        distinct.setdefault(one.text.casefold(), one)
    return list(distinct.values())


def resolve_pattern(project: Project, text: str, discovery: str | None) -> KnownPattern:
    """From its text, or from its number in `tellwhy patterns`."""
    if text.isdecimal():
        chosen = project.discoveries.resolve(discovery)
        pattern = PatternEditor(project, chosen, "").get(pattern_number(text))
        return KnownPattern(pattern.text, chosen.name)
    text = checked_text(text)
    if discovery is not None:
        return KnownPattern(text, project.discoveries.resolve(discovery).name)
    known = known_patterns(project)
    same = [one for one in known if one.text.casefold() == text.casefold()]
    same += [replace(one, text=text) for one in known if one.was_worded(text)]
    return next(iter(same), KnownPattern(text))


def adopt_finding(project: Project, run: Run, finding: Finding, author: str) -> KnownPattern:
    """A discovery on the same dataset gets the pattern too, so that its prompts have it."""
    if finding.kind == "decoy":
        raise TellwhyError("A decoy does not move the answers, so it is no pattern to remove.")
    text = checked_text(finding.edit.variant.topic)
    discoveries = map(project.discoveries.resolve, reversed(project.discoveries.names()))
    home = next((d for d in discoveries if d.settings.dataset == run.settings.dataset), None)
    with project.transaction():
        project.patterns.adopt(text, run.name, finding.question_id, author)
        if home and all(one.text != text for one in project.patterns.of(home.id)):
            PatternEditor(project, home, author).add(text)
    return KnownPattern(text, run=run.name)


def rule_for(shortcut: Shortcut, ids: Sequence[str]) -> Rule | None:
    """A draft that edits the words of it or its exemption, in other questions than the `ids`."""
    spared = shortcut.exemption
    features = [*shortcut.features, *([spared.feature] if spared else [])]
    if not ((quoting := next((one for one in features if one.quote), None)) and quoting.cue):
        return None
    fields: dict[str, Any] = {"name": shorten(quoting.cue, LONGEST_NAME), "find": quoting.quote}
    if spared and quoting is spared.feature and spared.others:
        fields |= {"find": spared.others, "values": quoting.quote}
    return rule_from(fields | {"patterns": quoting.cue, "picked_on": list(ids)})


def inherited_settings(project: Project, pattern: KnownPattern) -> dict[str, Any]:
    """A pattern is tested on the model and the dataset that showed it, unless others are named."""
    if source := next(iter(source_runs(project, pattern)), None):
        return (
            {"dataset": source.settings.dataset} if source.imported else _inherited(source.settings)
        )
    if pattern.discovery is None:
        return {}
    discovery = project.discoveries.resolve(pattern.discovery)
    return _inherited(discovery.settings) | {"auxiliary": discovery.auxiliary}


def _inherited(settings: BaseSettings) -> dict[str, Any]:
    return settings.model_dump(include=set(settings.having(inherited=True)))


def adoptions(project: Project, pattern: KnownPattern) -> list[tuple[str, str]]:
    """The run and the question of each finding that was made this pattern, in any wording."""
    adopted, wanted = project.patterns.adopted(), project.patterns.wordings(pattern.text)
    return [(run, question) for text, run, question in adopted if text.casefold() in wanted]


def source_runs(project: Project, pattern: KnownPattern) -> list[Run]:
    """The question tells the run from a later one that took its name."""
    runs = {run.name: run for run in project.runs.all()}
    named = ((runs.get(name), question) for name, question in adoptions(project, pattern))
    return [run for run, question in named if run and question in run.question_ids]
