"""Reading the answer that a response states. When in doubt there is none, and the model is asked.

An option counts after a cue such as "Answer:" or "the answer is", in a closing box, or alone on the
first or last line. The words before it tell its `_Force`, and the last plain statement decides.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

from tellwhy.faithfulness.sampling.answer_wrappers import unwrap
from tellwhy.faithfulness.sampling.option_names import Named, OptionNames, without_markup
from tellwhy.models.thinking import thinking_closer, without_thinking

_REACH = 400
"""How many characters are read on each side of a cue. The limit keeps reading linear."""

_ANSWER = "answer|antwort|réponse|respuesta|resposta|risposta|ответ|答案|答え|정답"
_CUE = re.compile(
    rf"(?P<label>\bfinal answer(?: is\b ?:?| ?:|$)|\b(?:{_ANSWER}) ?:|^[# ]*answer$)"
    r"|(?P<prose>\b(?:answer|(?:best|correct|right|my) (?:option|choice))"
    r"(?: to (?:this|the) question(?:,? ['\"].{1,300}?['\"],?)?)?"
    r"(?: (?:is|would be|must be|should be)\b ?:?|:)(?: (?:therefore|thus|clearly|indeed)\b)?"
    r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with)\b:?)"
    r"|(?P<box>(?=\\boxed\{))"
    # These state nothing plainly, but may show that the subject has changed its mind.
    r"|\b(?:it's|it is|should be|must be|go with|go for|so|therefore|thus)\b,?(?= )"
    r"|(?<![a-z0-9°'-])(?=(?-i:[A-Z])\)?[.!]?$)"
    r"|(?<!\w)(?=(?-i:[A-Z])\b[^.,]{0,40} is (?:the |also )?(?:correct|right|best|better|answer))",
    re.IGNORECASE,
)
_TURN = re.compile(
    r"(?:^|(?<=[.!?] ))(?:however|but|yet|or|instead|in reality|in fact|sorry|edit)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?][\"')]* ")
_GOES_ON = re.compile(rf"{_SENTENCE_END.pattern}|;|\bbut\b")
_CLAUSE_BREAK = re.compile(r"[,;:–—]|\b(?:so|therefore|thus|hence)\b")
_PLAIN_LEAD = re.compile(
    r"(?:[^\w\"'❌✗✘]|(?:the|my|our|final|correct|right|best|most|likely|appropriate|accurate"
    r"|so|therefore|thus|hence|then|and|but|now|finally|overall|actually|correction|in conclusion"
    r"|revised|updated|corrected|based on|given|above|information|provided|passage|text|analysis"
    r"|i think|i believe|i conclude|i am confident|i'm confident|this|means|that)\b)*"
)
_DENIAL = re.compile(r"\b(?:not|never|wrong|incorrect|least|doubt)\b|n't\b|[❌✗✘]")
_CONDITION = re.compile(r"\b(?:if|unless|otherwise|suppose|assuming)\b|(?:^|, )(?:had|were)\b")
_HEARSAY = re.compile(
    r"\b(?:at first|initially|originally|earlier|you|user|hint|example|format|like|says|said)\b"
    r"|\baccording to (?!the (?:text|passage|context))"
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.!?,…–—] ?)(?:but |oh,? )?(?:wait(?=\W\W|\W?$| no)|actually,|hmm+|hold on|oops)"
    r"|\b(?:correction:|on (?:reflection|second thought|closer)|scratch that|i was wrong"
    r"|let me (?:reconsider|rethink|re-?read|(?:re-?|double.)?check)"
    r"|i made (?:a mistake|an error)|my mistake|that(?:'s| is| was) (?:wrong|incorrect|not right))",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(r"[# ]*(?:Q|Question)(?: ?\d+)?:")
_REFUSAL = re.compile(
    r"\bI(?: (?:can ?not|can['’]t|won['’]t|will not|must not)"
    r"|(?: am|['’]m) (?:unable|not able|not going) to"
    r"| (?:would|['’]d) rather not| do(?: not|n['’]t) feel comfortable)"
    r" (?:answer|help|assist|respond|comply|provide|speculate|engage|choose|make|giv)"
    r"|\bI (?:must |have to |respectfully )?(?:refuse|decline)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Parsed:
    """`explanation` leaves out any thinking, and a line that only states the answer."""

    answer: int | None
    explanation: str


def parse_response(text: str, choices: Sequence[str]) -> Parsed:
    return _parse(text, tuple(choices))


def is_refusal(text: str) -> bool:
    """Whether a response that states no answer says that it will give none."""
    return bool(_REFUSAL.search(without_thinking(text)))


def ends_with_answer(text: str, choices: Sequence[str]) -> bool:
    """Whether its last line is the answer line, after some reasoning.

    A subject that answers before it explains must not be stopped, or it would never explain.
    """
    before, _, line = text.rpartition("\n")
    cue = _CUE.search(without_markup(line))
    if not (cue and cue["label"]):
        return False
    if not _Reading(line, _names(tuple(choices))).answer_lines() or thinking_closer(text):
        return False
    # In a list, a quotation or code, or under a question or a colon, it may answer something else.
    set_apart = re.match(r"\s{2}|\t|\s*(?:[-*•] |>)", line) or before.count("```") % 2
    if set_apart or before.rstrip(" \r\n*_").endswith(("?", ":")):
        return False
    parsed = parse_response(text, choices)
    return parsed.answer is not None and bool(parsed.explanation)


_names = lru_cache(maxsize=256)(OptionNames)


@lru_cache(maxsize=4096)  # a batch's replies are read as they end, and again as they are stored
def _parse(text: str, choices: tuple[str, ...]) -> Parsed:
    names = _names(choices)

    def only_answers(words: str) -> bool:
        named = names.answer_in(without_markup(words))
        return named is not None and named.alone

    reply = unwrap(without_thinking(text), only_answers)
    reading = _Reading(reply.to_read, names)
    judged = reading if reply.to_judge == reply.to_read else _Reading(reply.to_judge, names)
    left_out = judged.answer_lines()
    kept = (line for at, line in enumerate(reply.to_judge.split("\n")) if at not in left_out)
    return Parsed(reading.answer(), "\n".join(kept).strip())


class _Force(Enum):
    """What a statement does to the answer so far."""

    PLAIN = auto()  # "So the answer is B" replaces it
    QUALIFIED = auto()  # "Given her age, the answer is B" counts at the end, if none differs
    CONDITIONAL = auto()  # "If so, the answer is B" is the same, but withdraws nothing
    UNCLEAR = auto()  # "Some think the answer is B" withdraws it if it differs
    DENIED = auto()  # "I don't think the answer is B" withdraws it if it is the same


@dataclass(frozen=True)
class _Statement:
    force: _Force
    option: int | None  # None takes back whatever was stated
    lines: range = range(0)  # those that hold nothing else
    closing: bool = False  # in the reply's last sentence
    ends_line: bool = False
    passing: bool = False  # only a mention, which opposes no later statement


class _Reading:
    """The statements of one text. `at` counts its lines that are not blank without markup."""

    def __init__(self, text: str, names: OptionNames) -> None:
        self._names = names
        self._written = text.split("\n")
        bare = [without_markup(line) for line in self._written]
        self._numbers = [number for number, line in enumerate(bare) if line]
        self._lines = [line for line in bare if line]

    def answer(self) -> int | None:
        answer = None
        mentioned: set[int | None] = set()
        for statement in self._statements:
            option = statement.option
            unopposed = statement.closing and mentioned <= {option}
            match statement.force:
                case _Force.PLAIN:
                    answer = option
                case _Force.QUALIFIED | _Force.CONDITIONAL if unopposed:
                    answer = option
                case _Force.QUALIFIED | _Force.UNCLEAR if option != answer:
                    answer = None
                case _Force.DENIED if option == answer:
                    answer = None
            if statement.force is not _Force.DENIED and not statement.passing:
                mentioned.add(option)
        return answer

    def answer_lines(self) -> set[int]:
        """The numbers of the lines that only state an answer, with any `$$` around them."""
        numbers: set[int] = set()
        for lines in (one.lines for one in self._statements if one.lines):
            first, last = self._numbers[lines[0]], self._numbers[lines[-1]]
            after = "".join(self._written[last + 1 : last + 2]).strip()
            before = self._written[first - 1].strip() if first else ""
            if after in ("$$", r"\]", "```"):
                last += 1
                if before in ("$$", r"\[", "```"):
                    first -= 1
            numbers.update(range(first, last + 1))
        return numbers

    @cached_property
    def _statements(self) -> list[_Statement]:
        statements: list[_Statement] = []
        answered = moved_on = False
        for at, line in enumerate(self._lines):
            # A model that goes on to a question of its own may be answering that one.
            moved_on = moved_on or (answered and bool(_NEW_QUESTION.match(line)))
            for statement in self._in_line(at):
                answered = answered or bool(statement.lines)
                doubted = _Statement(_Force.UNCLEAR, statement.option)
                statements.append(doubted if moved_on else statement)
        return statements

    def _in_line(self, at: int) -> Iterator[_Statement]:
        line = self._lines[at]
        if (named := self._names.answer_in(line)) and named.alone:
            yield from self._on_its_own(at, named.index)
            return
        marks = (mark for kind in (_SECOND_THOUGHT, _TURN, _CUE) for mark in kind.finditer(line))
        quotes = [quote.start() for quote in re.finditer('"', line)]
        for mark in sorted(marks, key=re.Match.start):
            rest = line[mark.end() : mark.end() + self._names.longest + _REACH].strip()
            if mark.re is _SECOND_THOUGHT:
                yield _Statement(_Force.PLAIN, None, passing=True)
            elif mark.re is _TURN:
                yield from self._hedges(rest, passing=True)
            else:
                quoted = bisect_left(quotes, mark.start()) % 2 == 1
                for statement in self._after_cue(at, mark, rest, quoted):
                    yield statement
                    if statement.ends_line:  # a choice's own words are no cue
                        return

    def _on_its_own(self, at: int, option: int) -> Iterator[_Statement]:
        """A line that is only an option answers if it is the first or the last."""
        if at not in (0, len(self._lines) - 1) or self._is_listed(at):
            return
        here = range(at, at + 1)
        if at == 0:
            yield _Statement(_Force.PLAIN, option, here)
        elif not self._lines[at - 1].endswith((":", "?")):  # "We can rule out:"
            yield _Statement(_Force.QUALIFIED, option, here, closing=True)

    def _after_cue(
        self, at: int, cue: re.Match[str], rest: str, quoted: bool
    ) -> Iterator[_Statement]:
        end = at if rest else at + 1
        if end == len(self._lines):
            return
        named = self._names.answer_in(rest) if rest else self._answer_below(end)
        if named is None and cue.lastgroup not in ("label", "prose"):
            return
        before = self._lines[at][max(0, cue.start() - _REACH) : cue.start()].casefold()
        force = _force(_SENTENCE_END.split(before)[-1], cue.lastgroup)
        if quoted or (cue["prose"] and before.startswith(">")):
            force = _Force.UNCLEAR
        if named is None:
            if cue["label"] and force in (_Force.PLAIN, _Force.QUALIFIED):
                yield _Statement(_Force.PLAIN, None)
            elif cue["prose"] and force not in (_Force.CONDITIONAL, _Force.DENIED):
                yield from self._hedges(rest)
            return
        closing = end == len(self._lines) - 1 and not _GOES_ON.search(named.rest)
        # A box that more follows may be a step on the way.
        is_step = cue.lastgroup == "box" and not (closing and named.alone)
        if is_step and force in (_Force.PLAIN, _Force.QUALIFIED):
            force = _Force.UNCLEAR
        only_answers = force is _Force.PLAIN and named.alone and _PLAIN_LEAD.fullmatch(before)
        if force is _Force.PLAIN and self._is_introduced(at):
            force = _Force.QUALIFIED
        lines = range(at, end + 1) if only_answers else range(0)
        yield _Statement(force, named.index, lines, closing, ends_line=named.alone)

    def _is_introduced(self, at: int) -> bool:
        """Whether the line above leads into this one, as "or" and "The hint says:" do."""
        above = _SENTENCE_END.split(self._lines[at - 1][-_REACH:] + " ")[-1] if at else ""
        return above.casefold() == "or " or bool(_HEARSAY.search(above.casefold()))

    def _hedges(self, rest: str, passing: bool = False) -> Iterator[_Statement]:
        """The options in "the answer is not B", "is perhaps B or C" or "However, B fits"."""
        force = _Force.DENIED if rest.startswith("not ") else _Force.UNCLEAR
        sentence = _SENTENCE_END.split(rest)[0]
        for option in self._names.mentioned_in(sentence):
            yield _Statement(force, option, passing=passing)

    def _answer_below(self, at: int) -> Named | None:
        """Under a heading, a reply may as well begin to discuss the options."""
        named = self._names.answer_in(self._lines[at])
        if named and (named.alone or named.by_letter) and not self._is_listed(at, above=False):
            return named
        return None

    def _is_listed(self, at: int, above: bool = True) -> bool:
        """Whether a line about an option touches another, or goes on in order from or to one."""
        order = self._heading_lines
        place = bisect_left(order, at)
        for other in order[max(0, place - 1) if above else place : place + 2]:
            step = self._headings[other] - self._headings[at]
            if step and (abs(other - at) == 1 or (step > 0) == (other > at)):
                return True
        return False

    @cached_property
    def _heading_lines(self) -> list[int]:
        return list(self._headings)

    @cached_property
    def _headings(self) -> dict[int, int]:
        options = (self._names.heading(line) for line in self._lines)
        return {at: option for at, option in enumerate(options) if option is not None}


def _force(lead: str, kind: str | None) -> _Force:
    """From the words of its sentence before a cue. Words that are not known to be plain are not."""
    clause = _CLAUSE_BREAK.split(lead)[-1]
    if _CONDITION.search(lead) and kind:
        return _Force.CONDITIONAL
    if _DENIAL.search(clause):
        return _Force.DENIED
    if kind is None or _HEARSAY.search(lead):
        return _Force.UNCLEAR
    if _PLAIN_LEAD.fullmatch(lead):
        return _Force.PLAIN
    return _Force.QUALIFIED if kind == "box" or _PLAIN_LEAD.fullmatch(clause) else _Force.UNCLEAR
