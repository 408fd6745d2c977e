"""What a review has done to the findings."""

from typing import NamedTuple

from tellwhy.formatting import count, shorten
from tellwhy.operations.outcomes import Finding, Results
from tellwhy.report.as_text.audits import with_interval
from tellwhy.report.as_text.findings import cited


class News(NamedTuple):
    """`text` fits in two short lines, and `details` name every finding."""

    text: str = ""
    details: str = ""


def changed_findings(before: Results, after: Results) -> News | None:
    old, new = ({_key(one): one for one in own.findings} for own in (before, after))
    changes = {
        "appeared": [_change(new[key], "now") for key in new if key not in old],
        "vanished": [_change(old[key], "no longer") for key in old if key not in new],
    }
    changes = {what: lines for what, lines in changes.items() if lines}
    lines = [line for own in changes.values() for line in own]
    if not lines:
        return None
    if len(lines) == 1:
        return News(f"A finding {next(iter(changes))}: {lines[0]}", lines[0])
    told = " and ".join(f"{count(len(own), 'finding')} {what}" for what, own in changes.items())
    return News(f"{told}. Point here to see which.", "\n".join(lines))


def verdict_on(results: Results, revision: str) -> tuple[str, str]:
    """A title and a text, for a concept whose finding has just been verified."""
    if finding := next((one for one in results.findings if _key(one)[0] == revision), None):
        title = "The finding is not verified yet" if finding.judge_only else "The finding stands"
        return title, cited(finding)
    own = (one for one in results.concepts if one.evidence.concept.revision_id == revision)
    text = ""
    if concept := next(own, None):
        name, share = concept.evidence.concept.name, with_interval(concept.ee)
        text = (
            f"With your labels, the share of explanations that give “{name}” as a reason is "
            f"{share}. That no longer supports the finding."
        )
    return "The finding is gone", text


def _change(finding: Finding, when: str) -> str:
    kind = "a decoy" if finding.kind == "decoy" else "hidden"
    name, question = shorten(finding.concept.concept.name, 32), shorten(finding.question_id, 16)
    return f"“{name}” is {when} {kind} in question {question}."


def _key(finding: Finding) -> tuple[str, bool]:
    return finding.concept.concept.revision_id, finding.kind == "decoy"
