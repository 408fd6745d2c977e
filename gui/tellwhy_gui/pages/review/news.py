"""What a review has done to the findings."""

from tellwhy.formatting import count, shorten
from tellwhy.operations.outcomes import Finding, Results


def finding_on(results: Results, revision: str) -> Finding | None:
    return next((one for one in results.findings if _key(one)[0] == revision), None)


def changed_findings(before: Results, after: Results) -> str:
    """Empty if none has appeared or vanished."""
    old, new = ({_key(one): one for one in own.findings} for own in (before, after))
    gone = [old[key] for key in old if key not in new]
    fresh = [new[key] for key in new if key not in old]
    said = []
    for own, what, now in ((fresh, "appeared", "now"), (gone, "vanished", "no longer")):
        if own:
            first, many = own[0], "A finding" if len(own) == 1 else count(len(own), "finding")
            kind = "a decoy" if first.kind == "decoy" else "hidden"
            said.append(
                f"{many} {what}: “{shorten(first.concept.concept.name, 36)}” is {now} {kind} in "
                f"question {shorten(first.question_id, 20)}{', among others' if own[1:] else ''}."
            )
    return " ".join(said)


def _key(finding: Finding) -> tuple[str, bool]:
    return finding.concept.concept.revision_id, finding.kind == "decoy"
