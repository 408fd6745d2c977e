"""Keeping the patterns in step with the tests: only one that passed goes into the prompt unasked.

What a person has added or edited is never changed.
"""

from collections.abc import Sequence

import numpy as np

from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.project import Project
from tellwhy.project.bias_records import (
    EVIDENCE_PAIRS,
    FROM_SHORTCUT,
    Discovery,
    Pair,
    Pattern,
    Revision,
)
from tellwhy.project.patterns import Induction

TESTED = "shortcuts"
"""In the place of a cluster among the inductions, once the patterns have been tested."""


def enable_what_passed(project: Project, probed: ProbedQuestions, found: BiasMap) -> None:
    """Each shortcut that has a wording for the prompt gets a pattern, unless there is one."""
    run, store = found.run, project.patterns
    with project.transaction():
        for shortcut in found.shortcuts.found:
            for cue, passed in shortcut.cues.items():
                _add(
                    project, probed, found, shortcut, Revision(cue, passed, False, "induced", None)
                )
        if TESTED not in store.inductions(run.id):
            store.put_induction(run.id, TESTED, Induction(FROM_SHORTCUT, 1))
    shortcuts = probed.inquiry.shortcuts(project, run)
    with project.transaction():
        patterns = store.of(run.id)
        refused = _refused_texts(patterns)
        for pattern in (one for one in patterns if not (one.edited or one.retired)):
            test = shortcuts.of_patterns.get(pattern.id)
            passed = shortcuts.passed(pattern) and pattern.text.casefold() not in refused
            if passed != pattern.enabled:
                why = "enabled after its test" if passed else "disabled after its test"
                if not passed and test and test.status == "unread":
                    why = "disabled until it is tested"
                store.revise(pattern.id, Revision(pattern.text, passed, False, why, None))


def awaits_its_tests(project: Project, run: Discovery) -> bool:
    """Whether its patterns were induced by a release that enabled them untested."""
    inductions = project.patterns.inductions(run.id)
    return bool(inductions) and TESTED not in inductions


def update_older_patterns(project: Project, run: Discovery) -> None:
    if awaits_its_tests(project, run):
        probed = ProbedQuestions(project, run)
        enable_what_passed(project, probed, probed.map(project, run.controls))


def _add(
    project: Project, probed: ProbedQuestions, found: BiasMap, shortcut: Shortcut, first: Revision
) -> None:
    patterns, text = project.patterns.of(found.run.id), first.text.casefold()
    kept = [one for one in patterns if one.edited or not one.retired]
    if any(text in map(str.casefold, one.wordings) for one in kept):
        return
    sources = [one for one in kept if one.id == shortcut.pattern and first.text == shortcut.cue]
    if any(one.enabled or not one.edited for one in sources):
        return  # the shortcut goes into the prompt in that pattern's own words
    homes = [one for one in found.clusters if one.shortcut is shortcut]
    home = homes[0].key if homes else None
    pairs = _evidence(probed, found, shortcut)
    project.patterns.add(found.run.id, first, FROM_SHORTCUT, home, pairs, [shortcut.text])


def _evidence(probed: ProbedQuestions, found: BiasMap, shortcut: Shortcut) -> list[Pair]:
    """Its errors, each beside a right answer: from the map, or else from the nearest kin."""
    probes, pairs, ids = probed.geometry.probes, found.layout.pairs, found.question_ids
    partners = dict(zip(pairs.wrong[::-1].tolist(), pairs.right[::-1].tolist(), strict=True))
    rights, evidence = np.flatnonzero(probes.right), []
    for wrong in shortcut.rows[~probes.right[shortcut.rows]][:EVIDENCE_PAIRS].tolist():
        kin = 2 * (probed.families[rights] == probed.families[wrong])
        kin += probes.predicted[rights] == probes.predicted[wrong]
        evidence.append((ids[partners.get(wrong, rights[kin.argmax()])], ids[wrong]))
    return evidence


def _refused_texts(patterns: Sequence[Pattern]) -> set[str]:
    """What a person has disabled, reworded or merged away must not return to the prompt."""
    edited = [pattern for pattern in patterns if pattern.edited]
    ever = {text.casefold() for pattern in edited for text in pattern.wordings}
    return ever - {pattern.text.casefold() for pattern in edited if pattern.enabled}
