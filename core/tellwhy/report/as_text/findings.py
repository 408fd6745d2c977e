"""What is said around a finding: its title, its caveats, and what people decided."""

from collections.abc import Callable
from datetime import datetime

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import capitalised, count
from tellwhy.project.edits import Entry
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
    lines = [f"Note by {_by(one, person)}: {note(one.note or '')}" for one in triage.notes]
    if decision := triage.decision:
        edit = ", and its edit taken out" if decision.edit else ""
        lines.insert(0, f"{capitalised(triage.status)} by {_by(decision, person)}{edit}.")
    return lines


def remap_lines(results: Results, question: Name = str, person: Name = str) -> list[str]:
    return [
        f"Question {question(key)}: an edit's options were remapped by {_by(entry, person)}."
        for key, entry in results.account.remapped
    ]


def _by(act: Step | Entry, person: Name) -> str:
    when = datetime.fromisoformat(act.created_at).astimezone()
    return f"{person(act.author)}, {when:%Y-%m-%d %H:%M}"


def unverified(results: Results) -> str:
    """How many of the findings that count are the judge's word alone."""
    counted = results.counted
    if not (alone := sum(one.judge_only for one in counted)):
        return ""
    of = count(len(counted), "decoy" if all(one.is_decoy for one in counted) else "finding")
    verb, its = ("rests", "its concept has") if alone == 1 else ("rest", "their concepts have")
    return f"{alone:,} of {of} {verb} on the judge alone, until {its} three random labels."


def decoys(results: Results) -> str:
    size = sum(one.is_decoy for one in results.counted)
    return f"Given as a reason, yet moving nothing: {count(size, 'decoy')}." if size else ""


def set_aside(*runs: Results) -> str:
    """The findings that no count has."""
    others = [one for results in runs for one in results.findings if not one.counted]
    doubtful = sum(one.status != "dismissed" for one in others)
    gone = sum(one.status == "dismissed" for results in runs for one in results.former)
    parts = {"dismissed": len(others) - doubtful + gone, "whose edit may be faulty": doubtful}
    listed = " and ".join(f"{size:,} {why}" for why, size in parts.items() if size)
    return f"Findings not counted: {listed}." if listed else ""


def progress(*runs: Results) -> str:
    """How far the triage has come."""
    counted = [one for results in runs for one in results.counted]
    confirmed = sum(one.confirmed and not one.stale for one in counted)
    if not counted:
        return ""
    verb = "counts" if len(counted) == 1 else "count"
    return f"A person confirmed {confirmed:,} of the {count(len(counted), 'finding')} that {verb}."


def former_line(
    triage: Triage, private: Name = str, person: Name = str, question: Name = str
) -> str:
    said, step = " ".join(triage_lines(triage, person, private)), triage.steps[0]
    return f"Question {question(step.question_id)}: {private(step.claim)} {said}"
