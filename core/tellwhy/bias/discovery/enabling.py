"""Keeping the patterns in step with the tests: only one that passed goes into the prompt unasked.

What a person has added or edited is never changed.
"""

from collections.abc import Sequence

import numpy as np

from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
from tellwhy.bias.shortcuts.inquiry import Shortcuts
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
from tellwhy.project.patterns import TESTED, Induction


def enable_what_passed(project: Project, probed: ProbedQuestions, found: BiasMap) -> None:
    """Each shortcut that has a wording for the prompt gets a pattern, unless there is one."""
    run, store = found.run, project.patterns
    if project.read_only:
        return
    # Every change of the map comes by here, so it looks before it asks for a transaction.
    if _lacking(store.of(run.id), found) or TESTED not in store.inductions(run.id):
        with project.transaction():
            for cue, shortcut in _lacking(store.of(run.id), found).items():
                first = Revision(cue, shortcut.cues[cue], False, "induced", None)
                home = next((one.key for one in found.clusters if one.shortcut is shortcut), None)
                pairs = _evidence(probed, found, shortcut)
                store.add(run.id, first, FROM_SHORTCUT, home, pairs, [shortcut.text])
            store.put_induction(run.id, TESTED, Induction(FROM_SHORTCUT, 1))
    shortcuts = probed.inquiry.shortcuts(project, run)
    if _switches(store.of(run.id), shortcuts):
        with project.transaction():
            for key, revision in _switches(store.of(run.id), shortcuts).items():
                store.revise(key, revision)


def update_older_patterns(project: Project, run: Discovery) -> None:
    if project.patterns.await_their_tests(run.id):
        probed = ProbedQuestions(project, run)
        enable_what_passed(project, probed, probed.map(project, run.controls))


def _lacking(patterns: Sequence[Pattern], found: BiasMap) -> dict[str, Shortcut]:
    """Each cue that no pattern has had, with the strongest shortcut that gives it."""
    kept = [one for one in patterns if one.edited or not one.retired]
    known = {text.casefold() for one in kept for text in one.wordings}
    speaking = {one.id for one in kept if one.enabled or not one.edited}
    lacking: dict[str, Shortcut] = {}
    for shortcut in found.shortcuts.found:
        for cue in shortcut.cues:
            # A shortcut that is a pattern's sentence goes into the prompt in that one's words.
            is_spoken = cue == shortcut.cue and shortcut.pattern in speaking
            if not (is_spoken or cue.casefold() in known):
                lacking.setdefault(cue, shortcut)
    return lacking


def _switches(patterns: Sequence[Pattern], shortcuts: Shortcuts) -> dict[int, Revision]:
    refused, switches = _refused_texts(patterns), {}
    for pattern in (one for one in patterns if not (one.edited or one.retired)):
        passed = shortcuts.passed(pattern) and pattern.text.casefold() not in refused
        why = "enabled after its test" if passed else "disabled after its test"
        if (test := shortcuts.of_patterns.get(pattern.id)) and test.status == "unread":
            why = "disabled until it is tested"
        if passed != pattern.enabled:
            switches[pattern.id] = Revision(pattern.text, passed, False, why, None)
    return switches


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
