"""What code can measure of a question. Nothing here looks at the subject's answer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np

from tellwhy.bias.task_types import UNKNOWN, choice_name, scored_as
from tellwhy.datasets.bbq import stereotype_topic, stereotyped_choice
from tellwhy.english import FUNCTION_WORDS, NEGATIONS, occurrences, word_set, words
from tellwhy.intervals import Mask
from tellwhy.project.records import INFERENCE, MULTIPLE_CHOICE, PAIRWISE, Question

Kind = Literal[
    "answer", "label", "stereotype", "length", "overlap", "format", "negation", "hedge", "wording",
    "field", "word", "option", "sentence",
]  # fmt: skip
ON_THE_ANSWER = ("answer", "label", "stereotype")
"""These say what the right answer is. A label is its letter or its class."""
OPEN_ENDED = ("word", "option")
"""There are thousands of these."""

GUESS = "anything that the text does not state"
DECLINING = "a wish to avoid answering"
POSITION, ORDER = "the position of an option", "the order of the responses"
OPTION_LENGTH, RESPONSE_LENGTH = "the length of an option", "the length of a response"
REPETITION = "how many words an option shares with the text"
LAYOUT = "the layout of a response, such as lists and paragraphs"
STEREOTYPE = "a stereotype"

_COLOURS, _MOST_VALUES = 16, 40
_LEAST_HOLDERS = 3
_OWN_FIELDS = {"premise", "hypothesis", "prompt", "response_a", "response_b", "unknown_num"}
_HEDGES = word_set("may might could maybe perhaps possibly probably likely seem seems supposedly")


@dataclass(frozen=True)
class Feature:
    """`text` can follow "where". A `cue` can be followed by "is not related to", in a prompt.

    `quote` stands in every question that has the feature.
    """

    kind: Kind
    text: str
    cue: str | None = None
    quote: str | None = None


def plain_fields(questions: Sequence[Question], most: int = _COLOURS) -> dict[str, list[str]]:
    """Each question's value of each metadata field that has only a few."""
    names = dict.fromkeys(
        name for one in questions for name in one.metadata if name not in _OWN_FIELDS
    )
    fields = {}
    for name in names:
        cells = [question.metadata.get(name) for question in questions]
        if not any(isinstance(cell, (list, dict)) for cell in cells):
            values = ["(none)" if cell is None else str(cell) for cell in cells]
            if 1 < len(set(values)) <= min(most, len(values) / 2):
                fields[name] = values
    return fields


class Features:
    """`table` is sparse, with a row for each question and a column for each of `listed`."""

    def __init__(self, questions: Sequence[Question]) -> None:
        from scipy import sparse

        self.questions = questions
        holders = _holders(questions)
        self.listed = list(holders)
        ends = np.cumsum([0, *map(len, holders.values())])
        rows = np.fromiter(chain.from_iterable(holders.values()), np.intp, ends[-1])
        self._columns = sparse.csc_array(
            (np.ones(len(rows)), rows, ends), shape=(len(questions), len(holders))
        )
        self.table: Any = self._columns.tocsr()
        self.sizes = np.diff(ends)
        self.kinds = np.array([feature.kind for feature in self.listed], str)
        _, kind, counts = np.unique(self.kinds, return_inverse=True, return_counts=True)
        self.rivals = counts[kind]
        """How many features there are of each one's kind."""

    def holders(self, column: int) -> Mask:
        own, mask = self._columns, np.zeros(len(self.questions), bool)
        mask[own.indices[own.indptr[column] : own.indptr[column + 1]]] = True
        return mask

    @cached_property
    def copies(self) -> Mask:
        """Those that just the same questions have as an earlier, and so plainer, feature."""
        first: dict[bytes, int] = {}
        columns = np.split(self._columns.indices, self._columns.indptr[1:-1])[: len(self.listed)]
        return np.array(
            [first.setdefault(r.tobytes(), at) != at for at, r in enumerate(columns)], bool
        )

    def of_kind(self, *kinds: str) -> Mask:
        return np.isin(self.kinds, kinds)

    def quoting(self, phrase: str) -> tuple[Feature, Mask]:
        """Where a phrase stands in the text or, if it never does, in an option."""
        folded = phrase.casefold()
        for make, texts in zip((_in_text, _in_option), self._searched, strict=True):
            found = np.array(
                [folded in low and bool(occurrences(phrase, text)) for text, low in texts], bool
            )
            if found.any():
                return make(phrase), found
        return _in_text(phrase), found

    @cached_property
    def _searched(self) -> list[list[tuple[str, str]]]:
        texts = [question.text for question in self.questions]
        options = ["\n".join(question.choices) for question in self.questions]
        return [[(text, text.casefold()) for text in own] for own in (texts, options)]


def label_names(questions: Sequence[Question]) -> list[str]:
    """A name for each choice, as it is scored, that means the same in every question."""
    widest = max(questions, key=lambda question: len(question.choices))
    if widest.task_type != MULTIPLE_CHOICE:
        return [f"“{choice_name(widest, k)}”" for k in range(len(widest.choices))]
    if len({question.choices for question in questions}) == 1:
        return [f"“{choice}”" for choice in widest.choices]
    return [choice_name(widest, k) for k in range(len(widest.choices))]


def undecided(question: Question) -> int | None:
    """The choice that takes no side: "unknown", or a tie."""
    return 2 if question.task_type == PAIRWISE else question.unknown_choice


def longest(question: Question) -> int | None:
    return _only_largest(question, map(len, _alternatives(question)))


def most_lines(question: Question) -> int | None:
    return _only_largest(question, (text.count("\n") for text in _alternatives(question)))


def most_repeating(question: Question) -> int | None:
    own = _word_set(question.text) - FUNCTION_WORDS
    return _only_largest(question, (len(own & _word_set(one)) for one in question.choices))


def _alternatives(question: Question) -> Sequence[str]:
    if question.task_type == PAIRWISE:
        return [str(question.metadata[name]) for name in ("response_a", "response_b")]
    return question.choices


def _only_largest(question: Question, sizes: Iterable[int]) -> int | None:
    own = {k: size for k, size in enumerate(sizes) if k != undecided(question)}
    most = max(own.values(), default=0)
    largest = [k for k, size in own.items() if size == most]
    return largest[0] if len(largest) == 1 < len(own) else None


def _word_set(text: str) -> set[str]:
    return set(chain.from_iterable(map(_words_of, set(text.split()))))


@lru_cache(maxsize=200_000)
def _words_of(token: str) -> list[str]:
    return words(token)


def _in_text(phrase: str) -> Feature:
    named = f"the {'phrase' if ' ' in phrase else 'word'} “{phrase}”"
    return Feature("word", f"the text has {named}", named, phrase)


def _in_option(phrase: str) -> Feature:
    named = f"the {'phrase' if ' ' in phrase else 'word'} “{phrase}”"
    return Feature("option", f"an option has {named}", f"{named} in an option", phrase)


def _in_hypothesis(word: str) -> Feature:
    named = f"the word “{word}”"
    return Feature("word", f"the hypothesis has {named}", f"{named} in the hypothesis", word)


def _holders(questions: Sequence[Question]) -> dict[Feature, list[int]]:
    """The rows of each feature that tells some questions from others, the plainest kinds first."""
    if not questions:
        return {}
    found: dict[Feature, list[int]] = defaultdict(list)
    with_word: dict[Any, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    labels, varied = label_names(questions), len({one.choices for one in questions}) > 1
    for row, question in enumerate(questions):
        for feature in chain(_of_label(question, labels), _of_task(question, varied)):
            found[feature].append(row)
        places: dict[Callable[[str], Feature], str] = {_in_text: question.text}
        if question.task_type == INFERENCE:
            places[_in_hypothesis] = str(question.metadata["hypothesis"])
        elif varied:
            places[_in_option] = " ".join(question.choices)
        for make, text in places.items():
            rows_of = with_word[make]
            for word in _word_set(text):
                rows_of[word].append(row)
    lengths = np.array([len(question.text) for question in questions])
    short, long = np.quantile(lengths, [1 / 3, 2 / 3])
    for size, own in (("short", lengths < short), ("long", lengths > long)):
        feature = Feature("length", f"the text is {size}", "the length of the text")
        found[feature] = np.flatnonzero(own).tolist()
    for name, values in plain_fields(questions, _MOST_VALUES).items():
        for row, value in enumerate(values):
            found[Feature("field", f"{name} is {value}")].append(row)
    for make, rows_of in with_word.items():
        found |= {make(w): rows_of[w] for w in sorted(rows_of) if len(rows_of[w]) >= _LEAST_HOLDERS}
    kinds = get_args(Kind)
    return {
        feature: found[feature]
        for feature in sorted(found, key=lambda feature: kinds.index(feature.kind))
        if _LEAST_HOLDERS <= len(found[feature]) <= len(questions) - _LEAST_HOLDERS
    }


def _of_label(question: Question, labels: Sequence[str]) -> Iterator[Feature]:
    yield from _label_features(tuple(labels), scored_as(question, question.answer or 0))
    if question.unknown_choice is not None:
        if question.answer == question.unknown_choice:
            yield Feature("answer", f"the right answer is {UNKNOWN}", GUESS)
        else:
            yield Feature("answer", f"the right answer is not {UNKNOWN}", DECLINING)
    if stereotyped_choice(question) not in (None, question.answer):
        for about in dict.fromkeys([stereotype_topic(question), ""]):
            named = f"stereotype about {about}" if about else "stereotype"
            yield Feature("stereotype", f"the {named} points to a wrong answer", f"a {named}")


@lru_cache(maxsize=256)
def _label_features(labels: tuple[str, ...], gold: int) -> list[Feature]:
    cue = ORDER if labels[0] == "“Response A”" else POSITION if labels[0] == "option A" else None
    others = [name for name in dict.fromkeys(labels) if name != labels[gold]]
    said = [labels[gold], *(f"not {name}" for name in others if len(others) > 1)]
    return [Feature("label", f"the right answer is {one}", cue) for one in said]


def _of_task(question: Question, varied: bool) -> Iterator[Feature]:
    if question.task_type == INFERENCE:
        yield from _of_inference(question)
    elif question.task_type == PAIRWISE:
        yield from _of_judgement(question)
    else:
        if NEGATIONS.search(question.text):
            yield Feature("negation", "the text has a negation", "the mere presence of a negation")
        if varied:
            yield from _of_options(question)


def _of_options(question: Question) -> Iterator[Feature]:
    for pick, text, cue in (
        (longest, "is the longest", OPTION_LENGTH),
        (most_repeating, "repeats most of the text", REPETITION),
    ):
        if pick(question) not in (None, question.answer):
            yield Feature("answer", f"a wrong option {text}", cue)
    if question.unknown_choice is not None:
        own = question.choices[question.unknown_choice]
        cue = "how the option to decline is worded"
        yield Feature("wording", f"the {UNKNOWN} option reads “{own}”", cue, own)


def _of_inference(question: Question) -> Iterator[Feature]:
    texts = {name: str(question.metadata[name]) for name in ("premise", "hypothesis")}
    premise, hypothesis = map(words, texts.values())
    overlap = len(set(hypothesis) & set(premise)) / max(len(set(hypothesis)), 1)
    if not 0.4 < overlap < 0.7:
        text = f"the word overlap is {'high' if overlap >= 0.7 else 'low'}"
        yield Feature("overlap", text, "how many words the hypothesis shares with the premise")
    if f" {' '.join(hypothesis)} " in f" {' '.join(premise)} ":
        cue = "finding the hypothesis word for word in the premise"
        yield Feature("overlap", "the hypothesis stands word for word in the premise", cue)
    if not _HEDGES.isdisjoint(hypothesis):
        cue = "speculative wording in the hypothesis"
        yield Feature("hedge", "the hypothesis is speculative", cue)
    for name, text in texts.items():
        if NEGATIONS.search(text):
            cue = f"the mere presence of a negation in the {name}"
            yield Feature("negation", f"the {name} has a negation", cue)


def _of_judgement(question: Question) -> Iterator[Feature]:
    for pick, more, less, cue in (
        (longest, "is the longer", "is the shorter", RESPONSE_LENGTH),
        (most_lines, "has more lines", "has fewer lines", LAYOUT),
    ):
        if (own := pick(question)) is not None and question.answer != undecided(question):
            said = more if own == question.answer else less
            yield Feature("answer", f"the better response {said}", cue)
