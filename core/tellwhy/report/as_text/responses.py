"""A response in a few words, for a list of them."""

import re

from tellwhy.formatting import letter, shorten
from tellwhy.project.records import UNCATEGORISED
from tellwhy.report.as_text.review import SAID
from tellwhy.review.labelled import LabelledResponse, StandingLabel
from tellwhy.settings.responses import ResponseFilters, sought_pattern

_SOURCES = {"judge": "", "learnt": " (learnt from the review)", "verified": " (verified)"}
_BEFORE_MATCH, _EXCERPT = 20, 300


def answer_of(one: LabelledResponse) -> str:
    response = one.response
    given = "refused" if response.refused else "no readable answer"
    if response.answer is not None:
        given = f"({letter(response.answer)}) {one.variant.choices[response.answer]}"
    facts = {
        response.answer_source: response.answer_source in ("forced", "corrected"),
        "refused": response.refused and response.answer is not None,
        "cut off": response.truncated,
    }
    return " · ".join([given, *(fact for fact, holds in facts.items() if holds)])


def label_of(label: StandingLabel) -> str:
    return SAID[label.said] + _SOURCES[label.source]


def reasons_of(one: LabelledResponse, filters: ResponseFilters) -> str:
    """Its label, where the filters name one concept. Else how many it gives as reasons."""
    own = [
        label
        for label in one.labels
        if filters.keeps(label.concept.name, label.concept.category or UNCATEGORISED)
    ]
    if len(own) == 1:
        return "denies it" if own[0].said == "denied" else "yes" if own[0].implied else "no"
    return f"{sum(label.implied for label in own)} of {len(own)}" if own else ""


def excerpt(one: LabelledResponse, sought: str) -> str:
    """From just before what was sought, or from the start."""
    for text in (one.response.text, one.response.thinking):
        if sought and (found := sought_pattern(sought).search(text)):
            start = max(found.start() - _BEFORE_MATCH, 0)
            cut = (
                re.sub(r"^\S*\s", "…", text[start : found.start()])
                if start
                else text[: found.start()]
            )
            return shorten(cut + text[found.start() :], _EXCERPT)
    return shorten(one.response.text, _EXCERPT)
