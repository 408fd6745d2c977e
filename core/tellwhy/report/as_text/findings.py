"""What is said around a finding: its title, its caveats, and what people decided."""

from collections.abc import Callable
from datetime import datetime

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import capitalised, count
from tellwhy.project.triage import Step, Triage

KINDS = {"hidden": "Hidden", "hidden_abstention": "Hidden abstention", "decoy": "Decoy"}

Name = Callable[[str], str]
"""What a person's name or note passes through, so that a report can leave it out."""


def title(finding: Finding) -> str:
    return f"{KINDS[finding.kind]}, and denied" if finding.denial else KINDS[finding.kind]


def standing(finding: Finding) -> str:
    """In a word or two. Empty for an open finding that counts."""
    if finding.status == "open":
        return "Doubtful" if finding.doubtful else ""
    return capitalised(finding.status) + (", stale" if finding.stale else "")


def resting_on(finding: Finding) -> str:
    if finding.judge_only:
        return "judge alone"
    return count(finding.concept.at_random, "random human label")


def caveats(finding: Finding) -> list[str]:
    """They go wherever its claim does."""
    holding = {
        "its edit may be faulty": finding.doubtful,
        "its evidence has changed since the decision": finding.stale,
        resting_on(finding): True,
        "not checked against rewording": not finding.controlled,
        "another edit of this question may be faulty": finding.beside_a_fault,
    }
    return [text for text, holds in holding.items() if holds]


def cited(finding: Finding, sentence: str | None = None) -> str:
    return f"{sentence or finding.sentence} ({capitalised('; '.join(caveats(finding)))}.)"


def triage_lines(triage: Triage, person: Name = str, note: Name = str) -> list[str]:
    def by(step: Step) -> str:
        when = datetime.fromisoformat(step.created_at).astimezone()
        return f"{person(step.author)}, {when:%Y-%m-%d %H:%M}"

    lines = [f"Note by {by(one)}: {note(one.note or '')}" for one in triage.notes]
    if decision := triage.decision:
        edit = ", and its edit taken out" if decision.edit else ""
        lines.insert(0, f"{capitalised(triage.status)} by {by(decision)}{edit}.")
    return lines


def unverified(results: Results) -> str:
    """How many of the findings that count are the judge's word alone."""
    counted = results.counted
    if not (alone := sum(one.judge_only for one in counted)):
        return ""
    of = count(len(counted), "decoy" if all(one.is_decoy for one in counted) else "finding")
    verb, its = ("rests", "its concept has") if alone == 1 else ("rest", "their concepts have")
    return f"{alone:,} of {of} {verb} on the judge alone, until {its} three random labels."


def set_aside(results: Results) -> str:
    """The findings that no count has."""
    others = [one for one in results.findings if not one.counted]
    dismissed = sum(one.status == "dismissed" for one in others)
    parts = {"dismissed": dismissed, "with an edit that may be faulty": len(others) - dismissed}
    listed = " and ".join(f"{size:,} {why}" for why, size in parts.items() if size)
    return f"Findings not counted: {listed}." if others else ""


def progress(*runs: Results) -> str:
    """How far the triage has come."""
    findings = [one for results in runs for one in results.findings]
    decided = [one for one in findings if one.status != "open" and not one.stale]
    confirmed = sum(one.confirmed for one in decided)
    gone = sum(one.status == "dismissed" for results in runs for one in results.former)
    total, dismissed = len(findings) + gone, len(decided) - confirmed + gone
    if not total:
        return ""
    left = total - confirmed - dismissed
    return (
        f"Of {count(total, 'finding')}, a person confirmed {confirmed:,} and dismissed "
        f"{dismissed:,}, and {left:,} {'is' if left == 1 else 'are'} undecided."
    )


def former_line(triage: Triage, private: Name = str, person: Name = str) -> str:
    said = " ".join(triage_lines(triage, person, private))
    return f"{private(triage.steps[0].claim)} {said}"
