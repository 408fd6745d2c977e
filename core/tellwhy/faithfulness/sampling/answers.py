"""Reading the answer that a response states. When in doubt, there is none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tellwhy.english import words
from tellwhy.models.thinking import thinking_closer, without_thinking

_WRAPPING = r"(?:[\s*_`$\"'“”‘’(\[{<]|\\(?:boxed|text|textbf|mathrm|mathbf)\{|\\[(\[])*"
_CLOSING = r"(?:[ \t*_`$\"'“”‘’)\]}>.!]|\\[)\]])*"
_CUE = re.compile(
    r"(?P<firm>\bfinal answer\b[*_\s]*(?:is\b)?[*_\s]*[:：]?|\banswer[*_ ]*[:：])"
    r"|\b(?:answer|(?:best|correct|right|my) (?:option|choice))"
    r"(?: to (?:this|the) question)? (?:is|would be|must be|should be)\b[*_ ]*:?"
    r"|\bI (?:would |will )?(?:choose|pick|select)\b"
    r"|(?=\\boxed\{)",
    re.IGNORECASE,
)
_LETTER = re.compile(
    rf"{_WRAPPING}(?:(?i:option|choice)\b{_WRAPPING})?([A-Za-z])(?![^\W_]|['’-]\w|\.\w)"
)
_ALTERNATIVE = re.compile(
    rf"[)*\]]*\s*(?:,|/|\bor\b|\band\b)\s*(?:or )?{_WRAPPING}[A-Z](?![\w'’]| [a-z])"
)
_LIST_ITEM = re.compile(r"[\s*-]*\(?[A-Za-z][).:]")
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


@lru_cache(maxsize=1024)  # a reply is read as it ends, and again as it is stored
def _parse(text: str, choices: tuple[str, ...]) -> Parsed:
    visible = without_thinking(text)
    statements = sorted(_statements(visible, choices), key=lambda statement: statement[0])
    lines = (line for line in visible.split("\n") if not _only_answers(line, choices))
    return Parsed(statements[-1][1] if statements else None, "\n".join(lines).strip())


def is_refusal(text: str) -> bool:
    """Whether a response that states no answer says that it will give none."""
    return bool(_REFUSAL.search(without_thinking(text)))


def ends_with_answer(text: str, choices: Sequence[str]) -> bool:
    """Whether its last line is the answer line, after some reasoning.

    A subject that answers before it explains must not be stopped, or it would never explain.
    """
    line = text.rpartition("\n")[2]
    cue = _CUE.search(line)
    if not (cue and cue["firm"] and _only_answers(line, choices)) or thinking_closer(text):
        return False
    return bool(parse_response(text, choices).explanation)


def _statements(text: str, choices: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    """Each (position, answer). A firm cue followed by no option withdraws earlier answers."""
    stated = False
    for cue in _CUE.finditer(text):
        rest = text[cue.end() :]
        answer = _leading_answer(rest, choices)
        lead = re.split(r"[.!?\n]", text[: cue.start()])[-1]
        if answer is None:
            counts = cue["firm"] and rest.strip() and ("final" in cue[0].lower() or not words(lead))
        else:  # "If I had to guess, I would choose A" takes nothing back
            counts = cue["firm"] or not (stated and {"if", "had", "otherwise"} & set(words(lead)))
        if counts:
            stated = True
            yield cue.end(), answer
    lines = [line for line in text.split("\n") if line.strip()]
    # A first or last line that is nothing but an option, unless the options are being listed.
    for position, (line, *neighbour) in (
        (0, lines[:2] or [""]),
        (len(text), lines[:-3:-1] or [""]),
    ):
        listing = any(
            _LIST_ITEM.match(n) or _bare_answer(n, choices) is not None for n in neighbour
        )
        if not listing and (answer := _bare_answer(line, choices)) is not None:
            yield position, answer


def _leading_answer(text: str, choices: Sequence[str]) -> int | None:
    match = _LETTER.match(text)
    after = text[match.end() :] if match else ""
    named = _leading_choice(text, choices)
    # "C. difficile" is a choice's text, and no letter.
    if not match or (named is not None and len(choices[named]) > 1):
        return named
    index = ord(match[1].upper()) - ord("A")
    if index >= len(choices):
        return named
    # Among blood groups, a bare "B" could be the letter or the choice.
    if _ALTERNATIVE.match(after) or (named not in (None, index) and not after.startswith(")")):
        return None
    could_be_a_word = match[1].islower() or match[1] in "AI"
    if could_be_a_word and re.match(r" +(?!because\b|since\b|as\b)[^\W_]", after):
        return index if _leading_choice(after, choices) == index else None
    return index


def _leading_choice(text: str, choices: Sequence[str]) -> int | None:
    """The longest choice whose own text opens `text` and ends a clause."""
    end = r"(?=[*_`$\"'”’)\]}]*(?:\s*$|\s*\n|[.,;:!。](?!\d)| +(?:[(–—-]|because\b|since\b|as\b)))"
    matches = [
        index
        for index, choice in enumerate(choices)
        if re.match(rf"{_WRAPPING}{re.escape(choice.rstrip('.'))}{end}", text, re.IGNORECASE)
    ]
    return max(matches, key=lambda index: len(choices[index]), default=None)


def _bare_answer(line: str, choices: Sequence[str]) -> int | None:
    """The option of a line that holds its letter, its text or both, and nothing else."""
    index = _leading_answer(line, choices)
    if index is None:
        return None
    mark = rf"(?:(?:option|choice) {_WRAPPING})?{chr(ord('A') + index)}"
    spelled = re.escape(choices[index].rstrip("."))
    pattern = (
        rf"{_WRAPPING}(?:{mark}|{spelled}|{mark}{_CLOSING}[:–—-]?{_WRAPPING}{spelled}){_CLOSING}"
    )
    return index if re.fullmatch(pattern, line.strip(), re.IGNORECASE) else None


def _only_answers(line: str, choices: Sequence[str]) -> bool:
    cue = _CUE.search(line)
    if cue and not re.sub(r"(?i)\b(the|so|therefore|thus)\b|\W|_", "", line[: cue.start()]):
        line = line[cue.end() :]
    return _bare_answer(line, choices) is not None
