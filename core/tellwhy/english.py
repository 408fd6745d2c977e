"""Words and sentences, as far as editing and judging need them. The word lists are English."""

import re
import unicodedata
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer

# Scripts written without spaces count one character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_HANGUL = "\uac00-\ud7a3"
# Accents and vowel signs, which \w leaves out.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2100)) if unicodedata.category(c)[0] == "M")
_JOINED = rf"[^\W{_UNSPACED}]"
_LETTERS = rf"(?:{_JOINED}+[{_MARKS}]*)++"
WORD = re.compile(
    rf"[{_UNSPACED}][{_MARKS}]*|[$€£]?{_LETTERS}(?:(?:[-'’/]|(?<=\d)[.,:](?=\d)){_LETTERS})*%?"
)
SIGN = re.compile(
    rf"[\U0001f1e6-\U0001f1ff]{{2}}"
    rf"|\S(?:[{_MARKS}\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d\S)*"
)
"""What shows as one sign: a flag, or a character with its skin tone and those joined to it."""
_STARTS_WORD = re.compile(_JOINED)
_ENDS_WORD = re.compile(f"(?![{_HANGUL}]){_JOINED}")  # Korean writes its particles onto the word
_CLEAR_BEFORE = re.compile(rf"(?<!{_JOINED})(?<!\d[.,])")
_CLEAR_AFTER = re.compile(rf"(?!{_JOINED}|(?<=\d)[.,]\d)")
_ANYWHERE = re.compile("")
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
_SURELY_ENGLISH = FUNCTION_WORDS - word_set("a an in so was also am me i do on will he has as or")
_ENOUGH_WORDS, _LEAST_ENGLISH = 12, 0.04
NEGATIONS = re.compile(r"\b(?:no|not|never|none|nobody|neither|without|cannot)\b|n['’]t\b", re.I)


def words(text: str) -> list[str]:
    return [word.casefold() for word in WORD.findall(text)]


def content_words(text: str) -> set[str]:
    return set(words(text)) - FUNCTION_WORDS


def is_foreign(text: str) -> bool:
    """Whether it is long enough to tell, and lacks the small words that English is full of."""
    own = [word for word in words(text) if word.isalpha()]
    small = sum(word in _SURELY_ENGLISH for word in own)
    return len(set(own)) >= _ENOUGH_WORDS and small < _LEAST_ENGLISH * len(own)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """What "swerved" and "swerving" have in common."""
    return str(EnglishStemmer().stemWord(word.casefold().replace("’", "'")))


def occurrences(phrase: str, text: str) -> list[tuple[int, int]]:
    """Where the phrase stands as whole words, in any letter case: "old" is not in "bold"."""
    starts = _CLEAR_BEFORE if _STARTS_WORD.match(phrase[:1]) else _ANYWHERE
    ends = _CLEAR_AFTER if _ENDS_WORD.match(phrase[-1:]) else _ANYWHERE
    # The bounds are checked apart, since their large classes are slow to compile for each phrase.
    pattern, found, at = re.compile(re.escape(phrase), re.IGNORECASE), [], 0
    while phrase and (match := pattern.search(text, at)):
        if whole := starts.match(text, match.start()) and ends.match(text, match.end()):
            found.append(match.span())
        at = match.end() if whole else match.start() + 1
    return found


def sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    bounds = zip([0, *ends], [*ends, len(text)], strict=True)
    return [(a, a + len(text[a:b].rstrip())) for a, b in bounds if text[a:b].strip()]


def starts_sentence(before: str) -> bool:
    """Whether what follows `before` opens a sentence."""
    ends = [match.end() for match in _SENTENCE_END.finditer(before)]
    return not before[ends[-1] if ends else 0 :].strip(" \"'“‘(")
