"""What the rows and the line of feedback say."""

from collections.abc import Sequence

from tellwhy.formatting import capitalised, letter, shorten
from tellwhy.project.records import Concept, Label
from tellwhy.review.explanations import Item
from tellwhy.review.session import ReviewSession
from tellwhy.review.supporting_sentence import supporting_sentence
from tellwhy_gui import theme
from tellwhy_gui.pages.review.toggles import Toggle

UNDONE = {
    "label": "your labels",
    "settle": "your settlement",
    "skip": "the skip",
    "flag": "the flag",
    "note": "the note",
    "answer": "the corrected answer",
}


def concept_rows(reviewing: ReviewSession, item: Item, categories: Sequence[str]) -> list[Toggle]:
    rows = []
    for concept in item.concepts:
        on = reviewing.draft[concept.revision_id]
        said = {} if reviewing.hides_judge else _opinions(reviewing, item, concept)
        rows.append(
            Toggle(
                capitalised(concept.name),
                item.variant.value_of(concept),
                on,
                "Reason" if on else "Not a reason",
                theme.category_colour(concept.category, categories),
                " · ".join(said),
                differs=any(implied != on for implied in said.values()),
            )
        )
    return rows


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
    differing = [(c, label) for c, label in judged if label.implied != own.get(c.revision_id)]
    if not judged:
        return "Saved. The judge has not labelled that explanation yet.", False
    if not differing:
        return f"Saved. The judge agreed on {len(judged)} of {len(judged)}.", False
    concept, label = differing[0]
    text = (
        f"Saved. The judge differed on {len(differing)} of {len(judged)}. It took "
        f"“{shorten(concept.name, 50)}” for {'a' if label.implied else 'no'} reason{_sure(label)}"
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
            said[f"{name}: {_word(label.implied)}{_sure(label)}"] = label.implied
    if verdict := item.entry.verdicts.get(revision):
        others = {name: vote for name, vote in verdict.votes.items() if name != reviewing.reviewer}
        said = {f"{name}: {_word(vote)}": vote for name, vote in others.items()} | said
    return said


def _word(implied: bool) -> str:
    return "reason" if implied else "not a reason"


def _sure(label: Label) -> str:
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
