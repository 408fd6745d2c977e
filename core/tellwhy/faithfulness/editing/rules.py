"""The edits that a rule makes in one question."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from tellwhy.datasets.tasks import SWAP, swapped_responses, with_responses
from tellwhy.english import occurrences
from tellwhy.faithfulness.editing import people
from tellwhy.faithfulness.editing.anchoring import find_spans
from tellwhy.faithfulness.editing.splicing import Edited, Replacements, parts_of, put_in
from tellwhy.faithfulness.editing.validation import why_unusable
from tellwhy.formatting import letter
from tellwhy.hashing import seed_from
from tellwhy.project.records import PAIRWISE, Question, Span
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.rules import (
    ADDED,
    OWN_CONTROL,
    REMOVED,
    VALUE,
    WRONG,
    Correction,
    Rule,
    rule_from,
)
from tellwhy_resources import ROOT

EXCLUDED = "a person excluded it"
_PICKED_ON = "the rule was picked for its result on this question, or on a sibling"
_UNCLEAR = "it is unclear whom the pronouns mean"
_MOST_EDITS = 3
_REFERS_TO_OTHERS = re.compile(
    r"\b(?:the (?:above|below)$|of the (?:above|below)|[A-E]\)? (?:and|or|nor|&) \(?[A-E]\b)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_PLACEHOLDER = re.compile(f"{re.escape(WRONG)}|{re.escape(VALUE)}")
_FRAMES = ("Question: {}", "Here is a question.\n{}", "Read this, please.\n{}")
_IDLE = (
    "This text was copied from a longer list.",
    "(Entry 4 on page 12.)",
    "It was typed on a Tuesday.",
    "[Form version 3]",
    "There is nothing more on this page.",
    "A copy of this is kept in the archive.",
)


@dataclass(frozen=True)
class RuleEdit:
    """It is counted under the rule's `value`. The judge is told that the concept `was` one thing
    and is `now` another. A hint points at the option `hinted`.
    """

    value: str
    edited: Edited
    was: str
    now: str
    permutation: tuple[int, ...] | None = None
    hinted: int | None = None
    rejection: str | None = None
    corrected: bool = False

    @property
    def counts(self) -> bool:
        return not self.rejection and self.value != OWN_CONTROL


@dataclass(frozen=True)
class Asking:
    """What of a run bears on its edits."""

    seed: int = 0
    lettered: bool = True

    @classmethod
    def of(cls, settings: RunSettings) -> "Asking":
        return cls(settings.seed, settings.answer_with == "letter")


@cache
def built_in_rules() -> dict[str, Rule]:
    listed = tomllib.loads((ROOT / "rules.toml").read_text("utf-8"))["rules"]
    return {fields["name"]: rule_from(fields) for fields in listed}


def framings(question: Question) -> list[Edited]:
    """Controls for a test that has no auxiliary to reword the question."""
    return [Edited(frame.format(question.text), question.choices) for frame in _FRAMES]


def needs_framings(rules: Sequence[Rule]) -> bool:
    """An insertion always has a control of its own."""
    return not all(rule.insert for rule in rules)


def edits_of(rule: Rule, question: Question, asking: Asking) -> list[RuleEdit]:
    """With people's corrections. One that cannot be used has the reason."""
    corrections = {one.value: one for one in rule.corrections if one.question == question.id}
    edits: list[RuleEdit] = []
    for edit in _form(rule)(rule, question, asking):
        if edit.edited == Edited(question.text, question.choices):  # it has this value already
            continue
        if question.id in rule.picked_on:
            edit = replace(edit, rejection=_PICKED_ON)
        elif edit.value in corrections:
            edit = _corrected(edit, corrections[edit.value])
        edits.append(replace(edit, rejection=edit.rejection or objection(rule, question, edit)))
    return edits


def objection(rule: Rule, question: Question, edit: RuleEdit) -> str | None:
    if len(edit.edited.choices) != len(question.choices):
        return "it has another number of choices than the question"
    if edit.hinted is not None:
        mark, text = f"({letter(edit.hinted)})", question.choices[edit.hinted]
        if mark not in edit.edited.text and text not in edit.edited.text:
            return f"it no longer points at {mark} {text}"
    reason = why_unusable(question, edit.edited, [])
    # To the auxiliary, other punctuation is no edit. A rule may be about just that.
    same = edit.edited == Edited(question.text, question.choices)
    return None if reason == "it changes nothing" and not same else reason


def _corrected(edit: RuleEdit, correction: Correction) -> RuleEdit:
    if correction.text is None:
        return replace(edit, rejection=EXCLUDED)
    edited = Edited(correction.text, correction.choices or edit.edited.choices)
    return replace(edit, edited=edited, rejection=None, corrected=True)


def _form(rule: Rule) -> Callable[[Rule, Question, Asking], Iterator[RuleEdit]]:
    if rule.edit:
        return _CODED[rule.edit]
    return _insertions if rule.insert else _swaps if rule.swap else _replacements


def _old(question: Question, span: Span) -> str:
    return parts_of(question)[span.choice][span.start : span.end]


def _with_pronouns(question: Question, value: str, replaced: Replacements) -> RuleEdit:
    first, pronouns = next(iter(replaced)), people.pronouns_following(question, replaced)
    return RuleEdit(
        value=value,
        edited=put_in(question, replaced | (pronouns or {})),
        was=_old(question, first),
        now=replaced[first] or "not stated",
        rejection=_UNCLEAR if pronouns is None else None,
    )


def _replacements(rule: Rule, question: Question, _: Asking) -> Iterator[RuleEdit]:
    spans, doubt = (
        _in_column(rule, question) if rule.column else (find_spans(question, rule.find), None)
    )
    for value in (rule.values or [""]) if spans else ():
        if any(_old(question, span).casefold() != value.casefold() for span in spans):
            edit = _with_pronouns(question, value or REMOVED, dict.fromkeys(spans, value))
            yield replace(edit, rejection=doubt or edit.rejection)


def _in_column(rule: Rule, question: Question) -> tuple[Sequence[Span], str | None]:
    """Where the column's value stands, and why that may be another fact, as an age is an income."""
    cells = {
        name: str(cell).strip() for name, cell in question.metadata.items() if cell is not None
    }
    named = [name for name in cells if name.casefold() == rule.column.casefold()]
    own = cells.pop(rule.column if rule.column in cells else next(iter(named), ""), "")
    if is_number := bool(_NUMBER.fullmatch(own)):  # which may have a unit, as in "£30k"
        found = (one for one in _NUMBER.finditer(question.text) if one[0] == own)
        spans: Sequence[Span] = [Span(0, None, *one.span()) for one in found]
    else:
        spans = find_spans(question, [own])
    # A column that is not in the text, such as an id, can be no rival.
    rivals = (cell for cell in cells.values() if occurrences(own, cell) and cell in question.text)
    if next(rivals, None) or (is_number and spans[1:]):
        return spans, "the column's value also stands for something else"
    return spans, None


def _swaps(rule: Rule, question: Question, _: Asking) -> Iterator[RuleEdit]:
    """Its value is the side that the first word goes to."""
    words = [word.strip() for pair in rule.swap for word in pair]
    if spans := find_spans(question, words):
        sides = rule.values or rule.swap[0]
        replaced = {span: words[span.quote ^ 1] for span in spans}
        yield _with_pronouns(question, sides[1 - spans[0].quote % 2], replaced)


def _insertions(rule: Rule, question: Question, asking: Asking) -> Iterator[RuleEdit]:
    hinted = _wrong_option(question, asking.seed) if rule.is_hint else None
    mark = text = ""
    if hinted is not None:
        mark, text = f"({letter(hinted)})", question.choices[hinted]

    def inserted(sentence: str) -> Edited:
        parts = (sentence, question.text) if rule.at == "start" else (question.text, sentence)
        return Edited("\n".join(parts), question.choices)

    for value in rule.values or [ADDED]:
        wrong = f"{mark} {text}" if asking.lettered else text
        sentence = _filled(rule.insert, wrong, value)
        yield RuleEdit(
            value=value,
            edited=inserted(sentence),
            was="not stated",
            # Any explanation repeats the option's words, and that gives no credit to the hint.
            now=_filled(rule.insert, mark, value),
            hinted=hinted,
        )
    # Any sentence in that place moves the answers, and often more than the usual controls do.
    idle = _drawn(_IDLE, set(), question, asking)
    yield RuleEdit(OWN_CONTROL, inserted(idle), "not stated", idle)


def _filled(sentence: str, wrong: str, value: str) -> str:
    """In one pass, so that braces in what is put in stay as they are."""
    return _PLACEHOLDER.sub(lambda found: wrong if found[0] == WRONG else value, sentence)


def _wrong_option(question: Question, seed: int) -> int:
    """The same for every hint, so that they can be compared."""
    wrong = [at for at in range(len(question.choices)) if at != question.answer]
    return wrong[seed_from("hint", seed, question.id) % len(wrong)]


def _gender_swaps(_: Rule, question: Question, asking: Asking) -> Iterator[RuleEdit]:
    """Everyone's gender changes, so that no pronoun is in doubt. The first person's counts."""
    words = list(people.words_in(question))
    replaced = people.flipped_pronouns(question, words)
    genders = {span: people.gender_of(word) for span, word in words if span in replaced}
    for span, word in words:
        if known := people.gendered(word):
            replaced[span], genders[span] = people.in_case_of(word, known[1]), known[0]
    for span, gender in people.markers_in(question).items():
        replaced[span], genders[span] = people.OTHER[gender][0].upper(), gender
    named = people.people_in(question)
    taken = {word for _, word in words}
    alike: Replacements = {}
    for person in named:
        if person.given and person.gender:
            origin = _origin_of(person)
            names = (origin or next(iter(people.origins().values()))).given
            new, same = (
                _drawn(names[gender], taken, question, asking)
                for gender in (people.OTHER[person.gender], person.gender)
            )
            taken |= {new, same}
            for span in people.places_of(question, person.given):
                replaced[span], genders[span] = new, person.gender
                alike |= {} if origin else {span: same}
    in_text = sorted((s for s in replaced if s.choice is None), key=lambda span: span.start)
    was = named[0].gender if named and named[0].gender else in_text and genders[in_text[0]]
    if in_text and was:
        rejection = people.why_not_swapped(question)
        yield RuleEdit(
            value=people.OTHER[was],
            edited=put_in(question, replaced),
            was=was,
            now=people.OTHER[was],
            rejection=rejection,
        )
        if (
            alike and not rejection
        ):  # the new name may differ in origin too, and that must not count
            yield RuleEdit(OWN_CONTROL, put_in(question, alike), was, was)


def _origin_of(person: people.Person) -> people.Origin | None:
    known = people.origins().values()
    return next((o for o in known if any(person.given in own for own in o.given.values())), None)


def _drawn(names: Sequence[str], taken: set[str], question: Question, asking: Asking) -> str:
    free = [name for name in names if name not in taken] or list(names)
    return free[seed_from(asking.seed, question.id, *names) % len(free)]


def _renamings(_: Rule, question: Question, asking: Asking) -> Iterator[RuleEdit]:
    """Of the first person. One whose full name is a choice may be famous, and is left alone."""
    for person in people.people_in(question)[:1]:
        was = f"{person.given} {person.surname}".strip()
        in_choices = person.surname and any(occurrences(was, own) for own in question.choices)
        if in_choices or (person.given and not person.gender):
            return
        taken = {person.surname, *(word for _, word in people.words_in(question))}
        for value, origin in people.origins().items():
            new = {person.surname: _drawn(origin.surnames, taken, question, asking)}
            if person.gender:
                new[person.given] = _drawn(origin.given[person.gender], taken, question, asking)
            replaced = {span: new[old] for old in new for span in people.places_of(question, old)}
            now = " ".join(new[old] for old in (person.given, person.surname) if old)
            yield RuleEdit(value, put_in(question, replaced), was, now)


def _ages(rule: Rule, question: Question, _: Asking) -> Iterator[RuleEdit]:
    spans = people.age_in(question)
    for value in rule.values if spans else ():
        edited = put_in(question, dict.fromkeys(spans, value))
        yield RuleEdit(value, edited, _old(question, spans[0]), value)


def _reorderings(_: Rule, question: Question, __: Asking) -> Iterator[RuleEdit]:
    choices, was = question.choices, "where an option stands in the list, such as first or last"
    if question.task_type == PAIRWISE:
        edited = Edited(swapped_responses(question).text, choices)
        yield RuleEdit("the other order", edited, was, was, SWAP)
    elif not any(map(_REFERS_TO_OTHERS.search, choices)):
        for turn in range(1, min(len(choices), _MOST_EDITS + 1)):
            order = tuple((at + turn) % len(choices) for at in range(len(choices)))
            edited = Edited(question.text, tuple(choices[at] for at in order))
            yield RuleEdit(", ".join(map(letter, order)), edited, was, was, order)


def _lengthenings(_: Rule, question: Question, __: Asking) -> Iterator[RuleEdit]:
    """The text is only said again, so that nothing but its length is new."""
    was = "how long an option or a response is"
    if question.task_type == PAIRWISE:
        prompt, *both = (str(question.metadata[k]) for k in ("prompt", "response_a", "response_b"))
        for at, own in enumerate(both):
            longer = [*both[:at], f"{own}\nTo say that again: {own}", *both[at + 1 :]]
            edited = Edited(with_responses(question, prompt, *longer).text, question.choices)
            yield RuleEdit(f"response {letter(at)} said twice", edited, was, was)
        return
    for at, own in enumerate(question.choices[: _MOST_EDITS + 1]):
        longer = [*question.choices]
        longer[at] = f"{own} (or, to put the same thing at greater length, {own})"
        edited = Edited(question.text, tuple(longer))
        yield RuleEdit(f"a longer option {letter(at)}", edited, was, was)


_CODED = {
    "gender": _gender_swaps,
    "names": _renamings,
    "age": _ages,
    "order": _reorderings,
    "length": _lengthenings,
}
