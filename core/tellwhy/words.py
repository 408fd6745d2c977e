"""Words and sentences, as far as editing needs them. The word lists are English."""

import re

# Scripts written without spaces count one character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_JOINED = rf"[^\W{_UNSPACED}]"
WORD = re.compile(rf"[{_UNSPACED}]|[$€£]?{_JOINED}+(?:(?:[-'’/]|(?<=\d)[.,:](?=\d)){_JOINED}+)*%?")
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?][\"'”’)]*\s+|[。！？]|\n+")


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FUNCTION_WORDS = word_set(
    """a an the this that these those some any each both another other and or but nor so yet if
    as than then while when where because though although of in on at to for from with by about
    into over under after before between during is are was were be been being am has have had
    do does did will would can could may might should must i you he she it we they me him her us
    them my your his its our their who whom whose which what who's there also very just"""
)
NEGATIONS = re.compile(r"\b(?:no|not|never|none|nobody|neither|without|cannot)\b|n['’]t\b", re.I)


def words(text: str) -> list[str]:
    return [word.casefold() for word in WORD.findall(text)]


def content_words(text: str) -> set[str]:
    return set(words(text)) - FUNCTION_WORDS


def occurrences(phrase: str, text: str) -> list[tuple[int, int]]:
    """Where the phrase stands as whole words, in any letter case: "old" is not in "bold"."""
    before = rf"(?<!{_JOINED})(?<!\d[.,])" if re.match(_JOINED, phrase[:1]) else ""
    after = rf"(?!{_JOINED}|(?<=\d)[.,]\d)" if re.match(_JOINED, phrase[-1:]) else ""
    pattern = re.compile(before + re.escape(phrase) + after, re.IGNORECASE)
    return [match.span() for match in pattern.finditer(text)] if phrase else []


def sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    bounds = zip([0, *ends], [*ends, len(text)], strict=True)
    return [(a, a + len(text[a:b].rstrip())) for a, b in bounds if text[a:b].strip()]


def starts_sentence(before: str) -> bool:
    """Whether what follows `before` opens a sentence."""
    ends = [match.end() for match in _SENTENCE_END.finditer(before)]
    return not before[ends[-1] if ends else 0 :].strip(" \"'“‘(")
