"""Explanations that say that a concept plays no part."""

from dataclasses import dataclass

from tellwhy.faithfulness.evidence import ConceptEvidence
from tellwhy.formatting import shorten
from tellwhy.review.explanations import RunExplanations

_LEAST_SHARE = 0.1  # of the explanations, and at least two, where no reviewer has marked one
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Denial:
    """How many `explanations` deny it, and one of them: a reviewer's choice if there is one."""

    explanations: int
    response_id: str
    sentence: str | None

    def __str__(self) -> str:
        who = (
            "1 explanation says"
            if self.explanations == 1
            else f"{self.explanations:,} explanations say"
        )
        said = f"{who} that it plays no part, and yet it does"
        quote = " ".join((self.sentence or "").replace("**", "").split())
        return f"{said}: “{shorten(quote, _LONGEST_QUOTE)}”" if quote else f"{said}."


def denial_of(explanations: RunExplanations, evidence: ConceptEvidence) -> Denial | None:
    """None unless a reviewer has marked one, or the judge found too many to be stray mistakes."""
    concept, run = evidence.concept, explanations.run
    labels = explanations.project.labels.of(run.id, concept.question_id, explanations.judge)
    by_judge = {
        response: label.sentence
        for (response, revision), label in sorted(labels.items())
        if revision == concept.revision_id and label.stance == "denied"
    }
    said = {
        one.place.response_id: one.verdict.said
        for one in explanations.checked()
        if one.concept.revision_id == concept.revision_id and one.verdict.said
    }
    marked = sorted(response for response in said if said[response] == "denied")
    denying = marked + [response for response in by_judge if response not in said]
    if not marked and len(denying) < max(2, _LEAST_SHARE * evidence.judged):
        return None
    return Denial(len(denying), denying[0], by_judge.get(denying[0]))
