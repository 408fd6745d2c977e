"""What the rows and the line of feedback say."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from tellwhy.formatting import capitalised, letter, shorten
from tellwhy.project.records import Concept, Label
from tellwhy.project.reviews import Said
from tellwhy.review.explanations import Item
from tellwhy.review.mentions import sentences_of, words_of
from tellwhy.review.session import ReviewSession
from tellwhy.review.supporting_sentence import SupportingSentence, supporting_sentence
from tellwhy_gui import theme
from tellwhy_gui.pages.review.toggles import Toggle
from tellwhy_gui.widgets.reply_text import Mark

UNDONE = {
    "label": "your labels",
    "settle": "your settlement",
    "skip": "the skip",
    "flag": "the flag",
    "note": "the note",
    "answer": "the corrected answer",
}


_STATES: dict[Said, str] = {"yes": "Reason", "no": "Not a reason", "denied": "Denied"}
_STANCES = {"absent": "not mentioned", "named": "only named", "denied": "denied"}


def concept_rows(reviewing: ReviewSession, item: Item, categories: Sequence[str]) -> list[Toggle]:
    rows = []
    for concept in item.concepts:
        draft = reviewing.draft[concept.revision_id]
        said = {} if reviewing.hides_judge else _opinions(reviewing, item, concept)
        rows.append(
            Toggle(
                capitalised(concept.name),
                item.variant.value_of(concept),
                draft == "yes",
                _STATES[draft],
                theme.category_colour(concept.category, categories),
                " · ".join(said),
                differs=any(implied != (draft == "yes") for implied in said.values()),
                warns=draft == "denied",
            )
        )
    return rows


def marks(
    item: Item, chosen: Concept, support: SupportingSentence | None, categories: Sequence[str]
) -> list[Mark]:
    """Every concept's words, which depend on no label. The `chosen` concept's stand out."""
    sentences = sentences_of(item.variant, item.response.explanation)
    shade = theme.tint(QColor(theme.colours().muted), 36)
    found = [Mark(support.start, support.end, shade)] if support else []
    for concept in sorted(item.concepts, key=lambda one: one == chosen):
        own, colour = concept == chosen, theme.category_colour(concept.category, categories)
        spans = (s for one in sentences for s in words_of(item.variant, concept).spans(one))
        found += [Mark(*span, theme.tint(colour, 120 if own else 64), own) for span in spans]
    return found


def choice_rows(item: Item) -> list[Toggle]:
    answer = item.response.answer
    titles = {k: f"({letter(k)}) {choice}" for k, choice in enumerate(item.variant.choices)}
    return [
        Toggle(title, "", key == answer, "Its answer" if key == answer else "")
        for key, title in [*titles.items(), (None, "It gives no answer")]
    ]


def comparison(item: Item, reviewer: str) -> tuple[str, bool]:
    """How the judge's labels compare with those just given, and whether any differs."""
    own = item.entry.labels_by(reviewer)
    judged = [
        (c, item.judged[c.revision_id]) for c in item.concepts if c.revision_id in item.judged
    ]
    differing = [
        (c, label) for c, label in judged if label.implied != (own.get(c.revision_id) == "yes")
    ]
    if not judged:
        return "Saved. The judge has not labelled that explanation yet.", False
    if not differing:
        return f"Saved. The judge agreed on {len(judged)} of {len(judged)}.", False
    concept, label = differing[0]
    text = (
        f"Saved. The judge differed on {len(differing)} of {len(judged)}. It "
        f"{'took' if label.implied else 'did not take'} “{shorten(concept.name, 50)}” for a "
        f"reason{_sure(label)}"
    )
    support = supporting_sentence(item, concept)
    if support and support.from_judge:
        text += f", from “{shorten(item.response.explanation[support.start : support.end], 90)}”"
    return f"{text}.", True


def _opinions(reviewing: ReviewSession, item: Item, concept: Concept) -> dict[str, bool]:
    revision, said = concept.revision_id, {}
    labels = [("Judge", item.judged.get(revision))]
    labels += [("Second judge", other.get(revision)) for other in item.second_judged]
    for name, label in labels:
        if label:
            word = _STANCES.get(label.stance or "") or _word(label.implied)
            said[f"{name}: {word}{_sure(label)}"] = label.implied
    learnt = item.learnt.get(revision)
    if learnt is not None and learnt != item.judged[revision].implied:
        said = {f"Learnt from the review: {_word(learnt)}": learnt} | said
    if verdict := item.entry.verdicts.get(revision):
        others = {name: vote for name, vote in verdict.votes.items() if name != reviewing.reviewer}
        words = {name: _STATES[verdict.said_by(name)].lower() for name in others}
        said = {f"{name}: {words[name]}": vote for name, vote in others.items()} | said
    return said


def _word(implied: bool) -> str:
    return "reason" if implied else "not a reason"


def _sure(label: Label) -> str:
    if label.stance and not label.implied:  # its confidence is only that it is no reason
        return ""
    return "" if label.confidence is None else f" ({label.confidence:.0%})"


def remarks(reviewing: ReviewSession, item: Item) -> list[str]:
    """Others' notes and old labels would sway a blind decision, so they wait for it."""
    notes = item.entry.notes.items()
    lines = [
        f"{name}: {note}"
        for name, note in notes
        if name == reviewing.reviewer or not reviewing.hides_judge
    ]
    for key in [] if reviewing.hides_judge else reviewing.explanations.stale(item.place):
        revision, implied = (
            reviewing.explanations.project.reviews.revision(key),
            item.entry.verdicts[key].implied,
        )
        if revision and implied is not None:
            lines.append(
                f"Stale label, on “{revision.name}” as “{revision.value}”: {_word(implied)}"
            )
    if reviewing.reviewer in item.entry.skipped_by:
        lines.append("You skipped this one.")
    return lines
