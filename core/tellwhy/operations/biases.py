"""Discovering biases, editing their patterns, and testing those as prompts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.model_work import ModelOperation
from tellwhy.project import Project
from tellwhy.project.bias_records import DebiasPlan, DebiasTest, Discovery, Pattern
from tellwhy.project.probes import READINGS, Owner
from tellwhy.review.reviewers import author_name
from tellwhy.settings.biases import Controls

if TYPE_CHECKING:
    from tellwhy.bias.debiasing.evaluation import Evaluation
    from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
    from tellwhy.bias.discovery.planning import DiscoveryPlan
    from tellwhy.bias.discovery.traits import Trait
    from tellwhy.bias.shortcuts.records import Shortcut
    from tellwhy.bias.shortcuts.sentences import Unmeasurable
    from tellwhy.intervals import Indices

_kept: dict[object, "ProbedQuestions"] = {}


@dataclass(frozen=True)
class Discovered:
    """It has the map that the patterns were induced from, so none need be made to show them.

    `described` has the test of each description that was asked about.
    """

    found: "BiasMap"
    patterns: list[Pattern]
    model_calls: int
    described: Mapping[str, "Shortcut | Unmeasurable"] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        from tellwhy.report.as_json.biases import described_as_json, discovery_as_json

        ids = self.found.question_ids
        described = [described_as_json(*own, ids) for own in self.described.items()]
        return discovery_as_json(self.found, self.patterns) | {"described": described}


@dataclass(frozen=True)
class Discover(ModelOperation["DiscoveryPlan", Discovered]):
    """Starts a discovery or resumes it. `automatic` forgets the controls that it had."""

    run: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    auxiliary: str | None = None
    controls: Mapping[str, Any] = field(default_factory=dict)
    automatic: bool = False
    induce: bool = True
    retry_failed: bool = False
    describe: Sequence[str] = ()

    def plan(self, project: Project) -> "DiscoveryPlan":
        from tellwhy.bias.discovery.planning import plan_discovery
        from tellwhy.bias.patterns import LONGEST

        if not all(0 < len(text.strip()) <= LONGEST for text in self.describe):
            raise TellwhyError(f"A description has 1 to {LONGEST} characters, as in: long text")
        controls = dict(Controls()) if self.automatic else {}
        controls |= self.controls
        return plan_discovery(project, self.run, self.settings, self.auxiliary, controls)

    def models(self, plan: "DiscoveryPlan") -> Sequence[str]:
        subject = None if plan.existing else plan.settings.model
        return [name for name in (subject, plan.auxiliary) if name]

    def carry_out(self, project: Project, plan: "DiscoveryPlan", progress: Tracker) -> Discovered:
        from tellwhy.bias.discovery.stages import discover

        if self.retry_failed and plan.existing:
            for test in (0, READINGS):
                project.probes.forget_failures(Owner(plan.existing.id, test))
        found, described = discover(
            project, plan, self.loader, progress, self.induce, self.describe
        )
        return Discovered(found, project.patterns.of(found.run.id), progress.calls, described)


@dataclass(frozen=True)
class Reinduce(ModelOperation[Discovery, Discovered]):
    """Has one cluster read again, from other pairs."""

    run: str
    cluster: str

    def plan(self, project: Project) -> Discovery:
        return project.discoveries.resolve(self.run)

    def models(self, plan: Discovery) -> Sequence[str]:
        return [plan.auxiliary] if plan.auxiliary else []

    def carry_out(self, project: Project, plan: Discovery, progress: Tracker) -> Discovered:
        from tellwhy.bias.discovery.stages import reinduce

        found = reinduce(project, plan, self.cluster, self.loader, progress)
        return Discovered(found, project.patterns.of(plan.id), progress.calls)


@dataclass(frozen=True)
class MapBiases:
    """A worker that is kept answers the next change of a control from memory.

    It also brings the patterns in step with their tests, which an edit may have changed.
    """

    path: Path
    run: str | None

    def __call__(self, progress: Tracker) -> "BiasMap":
        from tellwhy.bias.discovery.enabling import enable_what_passed

        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            probed = _probed(project, run)
            found = probed.map(project, run.controls)
            if not project.patterns.inductions(run.id):  # no pattern was asked for
                return found
            enable_what_passed(project, probed, found)
            return probed.with_patterns(project, found)


@dataclass(frozen=True)
class Describe:
    """Tests a description at once, if code can measure it."""

    path: Path
    run: str
    text: str

    def __call__(self, progress: Tracker) -> "Shortcut | Unmeasurable":
        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            return _probed(project, run).inquiry.check(project, run, [self.text])[0]


@dataclass(frozen=True)
class SearchProbed:
    """The rows of the probed questions whose text, options or id have every word of `text`."""

    path: Path
    run: str
    text: str

    def __call__(self, progress: Tracker) -> "Indices":
        with Project(self.path) as project:
            return _probed(project, project.discoveries.resolve(self.run)).search(self.text)


@dataclass(frozen=True)
class Traits:
    """What sets some pairs of the map apart."""

    path: Path
    run: str
    controls: Controls
    rows: Sequence[int]

    def __call__(self, progress: Tracker) -> "list[Trait]":
        import numpy as np

        from tellwhy.bias.discovery.traits import traits_of

        with Project(self.path) as project:
            probed = _probed(project, project.discoveries.resolve(self.run))
        pairs = probed.geometry.vectors(self.controls).pairs
        return traits_of(probed.features, pairs, np.asarray(self.rows))


@dataclass(frozen=True)
class PatternList:
    """`prompt` is the one that the enabled patterns make."""

    patterns: list[Pattern]
    prompt: str

    def as_json(self) -> dict[str, Any]:
        from tellwhy.report.as_json.biases import pattern_as_json

        return {"patterns": [*map(pattern_as_json, self.patterns)], "prompt": self.prompt}


@dataclass(frozen=True)
class EditPatterns:
    """Makes all the edits or none, has the cluster `reinduce` read again, and lists the patterns.

    With `history`, the retired ones are listed too.
    """

    path: Path
    run: str | None = None
    add: Sequence[str] = ()
    reword: Sequence[tuple[int, str]] = ()
    merge: Sequence[int | str] = ()
    enable: Sequence[int] = ()
    disable: Sequence[int] = ()
    restore: tuple[int, int] | None = None
    reinduce: str | None = None
    history: bool = False
    author: str | None = None
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> PatternList:
        from tellwhy.bias.debiasing.previews import preview_patterns
        from tellwhy.bias.discovery.enabling import update_older_patterns
        from tellwhy.bias.patterns import PatternEditor, pattern_number

        if not all(str(key).isdecimal() for key in self.merge):
            raise TellwhyError("Write --merge as ids with commas between them, such as 2,5.")
        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            update_older_patterns(project, run)
            editor = PatternEditor(project, run, author_name(self.author))
            with project.transaction():
                for text in self.add:
                    editor.add(text)
                for key, text in self.reword:
                    editor.reword(key, text)
                if self.merge:
                    editor.merge([pattern_number(str(key)) for key in self.merge])
                for key in (*self.enable, *self.disable):
                    editor.set_enabled(key, key not in self.disable)
                if self.restore:
                    editor.restore(*self.restore)
            if self.reinduce is not None:
                Reinduce(self.path, run.name, self.reinduce, loader=self.loader)(progress)
            listed = [one for one in project.patterns.of(run.id) if self.history or not one.retired]
            return PatternList(listed, preview_patterns(project, run))


@dataclass(frozen=True)
class Evaluate:
    path: Path
    run: str | None
    test: str

    def __call__(self, progress: Tracker) -> "Evaluation":
        from tellwhy.bias.debiasing.evaluation import evaluate

        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            return evaluate(project, run, project.discoveries.resolve_test(run, self.test))


@dataclass(frozen=True)
class Debiased:
    test: str
    model_calls: int
    analysis: Evaluate


@dataclass(frozen=True)
class _Testing:
    run: Discovery
    plan: DebiasPlan
    resumed: DebiasTest | None


@dataclass(frozen=True)
class Debias(ModelOperation[_Testing, Debiased]):
    """Resumes the `test` of that name, or else plans one from `settings`.

    `export` is a condition, and the file that its prompt is saved to first.
    """

    run: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    test: str | None = None
    export: tuple[str, Path] | None = None

    def plan(self, project: Project) -> _Testing:
        from tellwhy.bias.debiasing.conditions import CONDITIONS
        from tellwhy.bias.debiasing.running import plan_test

        if self.test is not None and any(value is not None for value in self.settings.values()):
            raise TellwhyError(
                "A test keeps the settings that it started with. Leave them out to resume it, or "
                "leave out --test to start another."
            )
        if self.export and self.export[0] not in CONDITIONS:
            raise TellwhyError(f"--export takes one of {', '.join(CONDITIONS)}, and a file.")
        run = project.discoveries.resolve(self.run)
        if self.test is None:
            return _Testing(run, plan_test(project, run, self.settings), None)
        test = project.discoveries.resolve_test(run, self.test)
        return _Testing(run, test.plan, test)

    def prepare(self, project: Project) -> None:
        from tellwhy.bias.discovery.enabling import update_older_patterns

        if self.test is None:
            update_older_patterns(project, project.discoveries.resolve(self.run))

    def models(self, plan: _Testing) -> Sequence[str]:
        return [plan.plan.settings.model]

    def carry_out(self, project: Project, plan: _Testing, progress: Tracker) -> Debiased:
        from tellwhy.bias.debiasing.previews import export_prompt
        from tellwhy.bias.debiasing.running import prepare_test, run_test

        if self.export:
            export_prompt(project, plan.run, plan.plan, *self.export)
        test = plan.resumed or prepare_test(project, plan.run, plan.plan, self.loader, progress)
        run_test(project, plan.run, test, self.loader, progress)
        return Debiased(test.name, progress.calls, Evaluate(self.path, plan.run.name, test.name))


def _probed(project: Project, run: Discovery) -> "ProbedQuestions":
    from tellwhy.bias.discovery.map import ProbedQuestions

    key = project.path, run.id, len(run.question_ids), project.probes.size(Owner(run.id))
    if key not in _kept:
        _kept.clear()
        _kept[key] = ProbedQuestions(project, run)
    _kept[key].run = run
    return _kept[key]
