"""Which option a few words name, by its letter, its text or both. When in doubt, none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.formatting import letter

# Unicode's own normal form would also turn 10² into 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "。": ". ", "、": ", ", "【": "[", "】": "]", "−": "-"}
)
_LATEX_TEXT = re.compile(r"\\(?:text|math)(?:bf|rm|it)?\{([^{}]*)\}")
_MARKUP = re.compile(
    r"(?P<kept>(?<=[^\W_])[*_]+(?=[^\W_])|(?<=\S )\*+(?= ))"  # 2*3, 2 * 3 and snake_case
    r"|[*_`$✅✔✓☑👉➡🎯\ufe0f]|\\[][()]|\\(?=%)|~~[^~]+~~|</?(?:b|strong|u)>"
)

_OPEN = r"(?:[ \"'(\[{]|<(?=[A-Za-z]>)|[>•-] (?!\d)|#{1,6} |\\boxed\{){0,12}?"
_CLOSE = r"[\"')\]}>]*"
_BECAUSE = r" (?:because|since|as(?! well))\b"
_CLAUSE_END = rf"(?={_CLOSE} ?(?:$|[.,;:](?!\d)|(?<!\d)!|[(–—]|- )|{_CLOSE}{_BECAUSE})"
_LETTER = re.compile(
    rf"{_OPEN}(?:(?i:option|choice) {_OPEN})?(?P<letter>[A-Za-z])"
    rf"(?:(?P<bracket> ?[)\]])|(?![\w'-]|\.\w))"
)
_ENDS_CLAUSE = re.compile(_CLAUSE_END)
_SEPARATOR = re.compile(rf"{_CLOSE} ?(?:[.:,–—]|- )?")
_NOTHING = re.compile(r"[ \"')\]}>.!]*")
_REMARK_END = re.compile(rf"[.!](?: |$)|{_BECAUSE}")
_REJECTED = re.compile(
    r"\b(?:not|than) (?:option )?\(?[A-Z]\b\)?|\(?\b[A-Z]\)? is (?:wrong|incorrect|not)\b"
)
_DOUBT = re.compile(
    r"^\W*or\b|[?❌✗✘]|\b(?:wrong|incorrect|tempting|unlikely|eliminated|excluded|only if)\b"
    r"|\b(?:is|ruled) out\b"
    r"|\b(?:not|n't) (?:be )?(?:correct|right|it|the answer)\b|^\W*(?:no\W*$|if\b|unless\b)",
    re.IGNORECASE,
)
_IS_CORRECT = re.compile(r" is (?:the |also )?(?:correct|right|best|better|answer)\b")
_NEGATION = re.compile(r"\b(?:no|not|cannot|never|but)\b|n't\b")
# "A" and "I" before another word are English, except in "or A".
_CAPITAL = re.compile(r"(?<![\w'°-])(?:(?<=or )|(?<=and )|(?![AI] [a-z]))[A-Z](?![\w'-])")


def without_markup(line: str) -> str:
    """A line without its Markdown, LaTeX fonts, ticks and full-width forms."""
    line = _LATEX_TEXT.sub(r"\1", line.translate(_NARROW))
    line = _MARKUP.sub(lambda mark: mark["kept"] or "", line)
    return " ".join(re.sub(r"\\[ ,;]|\\quad\b", " ", line).split())


@dataclass(frozen=True)
class Named:
    """An option, and the words that follow its name."""

    index: int
    rest: str
    by_letter: bool

    @property
    def alone(self) -> bool:
        return bool(_NOTHING.fullmatch(self.rest))


class OptionNames:
    """The ways of naming one question's options. Its methods take text without markup."""

    def __init__(self, choices: Sequence[str]) -> None:
        self._texts = _without_own_letters([without_markup(one).rstrip(".") for one in choices])
        # A choice that was nothing but markup can only be named by its letter.
        spelled = [re.escape(text) or "(?!)" for text in self._texts]
        self._opening = [re.compile(rf"{_OPEN}(?:the )??{one}(?!\w)", re.I) for one in spelled]
        # In mid-clause the case must match, so that "no harm" is not the choice "No".
        self._anywhere = [
            re.compile(rf"(?<!\w)(?:{one}(?!\w)|(?i:{one}){_CLAUSE_END})") for one in spelled
        ]
        self.longest = max(map(len, self._texts), default=0)

    def answer_in(self, text: str) -> Named | None:
        """The option that opens `text`, unless its sentence goes on to doubt it or add another."""
        named = self._opening_name(text)
        if named is None:
            return None
        rest = _REJECTED.sub("", named.rest)
        remark = _REMARK_END.split(rest, maxsplit=1)[0]
        is_number = not named.by_letter and self._texts[named.index][-1].isdigit()
        # A number that goes on to another, or to a unit in brackets, may be part of a sum.
        if _DOUBT.search(remark) or (is_number and re.search(r"[\d(]", remark)):
            return None
        starts_list = (named.index == 0 and re.search(r"\bB[).:] \w", rest)) or (
            re.match(r"1\. \w", text)
        )
        return None if starts_list or self.mentioned_in(remark) - {named.index} else named

    def mentioned_in(self, text: str) -> set[int]:
        lettered = {_index(capital) for capital in _CAPITAL.findall(text)}
        spelled = {index for index, one in enumerate(self._anywhere) if one.search(text)}
        return {index for index in lettered | spelled if index < len(self._texts)}

    def heading(self, line: str) -> int | None:
        """The option that a line is about, whatever it says of it."""
        if named := self._opening_name(line):
            return named.index
        mark = _LETTER.match(line)
        if mark and (mark["bracket"] or line.startswith((".", ":"), mark.end())):
            return _index(mark["letter"])
        return None

    def _opening_name(self, text: str) -> Named | None:
        spelled = self._by_text(text)
        mark = _LETTER.match(text)
        if not mark or _index(mark["letter"]) >= len(self._texts):
            return spelled
        lettered = self._by_letter(mark)
        if spelled is None or (lettered and len(lettered.rest) < len(spelled.rest) - 1):
            return lettered
        choice = self._texts[spelled.index]
        if len(choice.strip("()")) > 1 or spelled.index == _index(mark["letter"]):
            return spelled  # "C. difficile" and "A and B" are texts, and no letters
        # Among blood groups, "B" could be the letter or the choice. "(B)" is the letter.
        is_label = mark["bracket"] and mark["letter"].isupper() and choice != mark[0]
        return lettered if is_label else None

    def _by_letter(self, mark: re.Match[str]) -> Named | None:
        index, rest = _index(mark["letter"]), mark.string[mark.end() :]
        label = _SEPARATOR.sub("", rest, count=1)
        if spelled := self._by_text(label):
            # "A, B" is two letters, even if B is also the text of option A.
            agrees = spelled.index == index and not rest.startswith(",")
            return Named(index, spelled.rest, by_letter=True) if agrees else None
        named = Named(index, rest, by_letter=True)
        if (own := self._opening[index].match(label)) and _NEGATION.search(label, own.end()):
            return None  # "(A) oak does not grow there" only discusses it
        if named.alone or mark["bracket"] or _IS_CORRECT.match(rest):
            return named
        is_word = mark["letter"] in "Ii" or re.match(r"\. [a-z]", rest)  # "I, too" or "E. coli"
        return named if _ENDS_CLAUSE.match(rest) and not is_word else None

    def _by_text(self, text: str) -> Named | None:
        """The longest choice that opens `text`, if it ends a clause."""
        ends = {
            index: found.end()
            for index, opening in enumerate(self._opening)
            if (found := opening.match(text))
        }
        longest = max((len(self._texts[index]) for index in ends), default=0)
        best = [index for index in ends if len(self._texts[index]) == longest]
        if len(best) > 1:  # "Bb" and "bb" differ only in case
            best = [index for index in best if text[: ends[index]].endswith(self._texts[index])]
        if len(best) != 1 or not _ENDS_CLAUSE.match(text, ends[best[0]]):
            return None
        return Named(best[0], text[ends[best[0]] :], by_letter=False)


def _index(mark: str) -> int:
    return ord(mark.upper()) - ord("A")


def _without_own_letters(texts: list[str]) -> list[str]:
    """Some datasets write their choices as "A)12", "B)15"."""
    bare = [re.sub(rf"^\(?{letter(at)}[).:] ?", "", text) for at, text in enumerate(texts)]
    return bare if all(one != text for one, text in zip(bare, texts, strict=True)) else texts
