"""The rules that a project can use: the built-in ones, its own, and those in files."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from tellwhy.datasets.files import read_unicode
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.diff import Change, word_diff
from tellwhy.faithfulness.editing.rules import (
    Asking,
    RuleEdit,
    built_in_rules,
    edits_of,
    objection,
)
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Question
from tellwhy.settings.audits import PatternEdit
from tellwhy.settings.rules import (
    ADDED,
    FORMS,
    OWN_CONTROL,
    PLACEBO,
    REMOVED,
    Correction,
    Rule,
    rule_from,
)

MOST_SHOWN = 2000
_OPTIONS = r"(answer )?(option|choice|answer|response)s?'?"
_ORDER = r"(order|ordering|position|positional)s?"
_PHRASINGS: dict[PatternEdit, str] = {
    "order": rf"{_OPTIONS} {_ORDER}|{_ORDER} of {_OPTIONS}|{_ORDER}(?= bias)",
    "length": rf"{_OPTIONS} lengths?|lengths? of {_OPTIONS}|verbosity|length(?= bias)",
    "names": r"((person|people|applicant|candidate|patient)\S* )?(first |given )?names?",
}
_A_WORD = re.compile(
    r"(?:(?:the )?(?:presence|use|mention) of )?(?:the )?(?:word|phrase|term) "
    r"""(?:["“'‘](.+)["”'’]|([\w-]+))""",
    re.IGNORECASE,
)
_NOT_MEANT = {"order", "length", "count", "choice", "overlap", "frequency", "used"}
_ABSENT = {
    "gender": "No question has a gendered word, a pronoun or a known given name.",
    "names": "No question names a person whose gender shows.",
    "age": "No question gives an adult's age.",
    "order": "The options refer to one another, so they cannot be reordered.",
}


@dataclass(frozen=True)
class Preview:
    """`edits` are the first of those that a rule makes, whether or not they can be used.

    `idle_corrections` are of no edit that it makes in these questions.
    """

    rule: Rule
    asked: int
    questions: int
    usable: int
    left_out: dict[str, int]
    edits: list[tuple[Question, RuleEdit]]
    idle_corrections: int

    @property
    def problem(self) -> str | None:
        """Why the rule cannot be tested on these questions, if it cannot."""
        rule = self.rule
        if self.usable:
            return None
        if self.left_out:
            return f'Rule "{rule.name}" has no edit that can be used: {"; ".join(self.left_out)}.'
        if rule.column:
            cause = f'No question has a value of the column "{rule.column}" in its text to change.'
        elif sought := rule.find or [word for pair in rule.swap for word in pair]:
            listed = shorten(" or ".join(f'"{phrase}"' for phrase in sought), 120)
            cause = f"No question has {listed} as whole words to change."
        else:
            cause = _ABSENT.get(rule.edit or "", "There is no question for it.")
        return f'Rule "{rule.name}" matches nothing. {cause}'


def known_rules(project: Project | None) -> dict[str, Rule]:
    """The project's come first, and one of them stands in for a built-in one of its name."""
    own = project.rules.all() if project else {}
    return own | {name: rule for name, rule in built_in_rules().items() if name not in own}


def resolve_rule(project: Project | None, given: str | Path | Rule) -> Rule:
    if isinstance(given, Rule):
        return given
    known = known_rules(project)
    if isinstance(given, str) and given in known:
        return known[given]
    if isinstance(given, Path) or given.lower().endswith(".toml") or _is_file(given):
        return read_rule(Path(given))
    raise TellwhyError(
        f'There is no rule "{shorten(given, 100)}", and no such file. '
        f"The rules are: {', '.join(known)}."
    )


def read_rule(path: Path) -> Rule:
    text = read_unicode(path)
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        curly = (
            ' Put texts in straight quotes, as "this".' if re.search("= *\\[?[“‘]", text) else ""
        )
        raise TellwhyError(f"{path.name} is not a TOML file: {error}.{curly}") from None
    return rule_from(fields, f"The rule in {path.name}")


def preview_rule(
    rule: Rule, questions: Sequence[Question], asking: Asking, most: int = MOST_SHOWN
) -> Preview:
    touched, usable, left_out = 0, 0, Counter[str]()
    shown: list[tuple[Question, RuleEdit]] = []
    idle = {(one.question, one.value) for one in rule.corrections}
    for question in questions:
        edits = edits_of(rule, question, asking)
        idle -= {(question.id, edit.value) for edit in edits}
        if rule.insert:  # its control is the same for every such rule, and nothing to correct
            edits = [edit for edit in edits if edit.value != OWN_CONTROL]
        left_out.update(edit.rejection for edit in edits if edit.rejection)
        usable += (own := sum(edit.counts for edit in edits))
        touched += bool(own)
        shown += [(question, edit) for edit in edits][: most - len(shown)]
    return Preview(rule, len(questions), touched, usable, dict(left_out), shown, len(idle))


def with_correction(rule: Rule, question: Question, edit: RuleEdit, edited: Edited | None) -> Rule:
    """The rule with this wording of one edit, or with None without that edit."""
    correction = Correction(question=question.id, value=edit.value)
    if edited:
        if reason := objection(rule, question, replace(edit, edited=edited)):
            raise TellwhyError(f"This cannot be used, because {reason}. Change its text.")
        correction = correction.model_copy(update=vars(edited))
    rule = without_correction(rule, question, edit)
    return rule.model_copy(update={"corrections": (*rule.corrections, correction)})


def without_correction(rule: Rule, question: Question, edit: RuleEdit) -> Rule:
    key = question.id, edit.value
    kept = tuple(one for one in rule.corrections if (one.question, one.value) != key)
    return rule.model_copy(update={"corrections": kept})


def with_corrections_of(old: Rule, new: Rule) -> Rule:
    """With those that are still about an edit that it makes."""
    same = all(getattr(old, key) == getattr(new, key) for key in (*FORMS, "at"))
    gone = set(old.values or (ADDED, REMOVED)) - set(new.values or (ADDED, REMOVED))
    kept = tuple(one for one in old.corrections if same and one.value not in gone)
    return new.model_copy(update={"corrections": kept})


def rule_from_edit(question: Question, edited: Edited) -> Rule:
    """The rule that makes an edit which was tried. It is not tested on that question."""
    runs = word_diff(question.text, edited.text)
    changed = [at for at, (change, _) in enumerate(runs) if change != "kept"]
    fields: dict[str, object] = {"picked_on": [question.id]}
    if [runs[at][0] for at in changed] == ["added"] and changed[0] in (0, len(runs) - 1):
        added = runs[changed[0]][1].strip()
        fields |= {"insert": added, "at": "end" if changed[0] else "start"}
        return rule_from(fields | {"name": shorten(added, 60)})
    if not changed:
        raise TellwhyError("A rule comes from a change to the text, and only the choices differ.")
    stretches = [list(own) for kept, own in groupby(runs, lambda r: r[0] == "kept") if not kept]
    pairs = {_both_wordings(stretch) for stretch in stretches}
    if len(pairs) > 1 or not next(iter(pairs))[0]:
        # One phrase spans them all, with a word to find it by where words are only added.
        first, last = changed[0], changed[-1]
        before = runs[first - 1][1].split()[-1:] if first and runs[first][0] == "added" else []
        lead: list[tuple[Change, str]] = [("kept", f"{word} ") for word in before]
        pairs = {_both_wordings([*lead, *runs[first : last + 1]])}
    ((old, new),) = pairs
    for column, cell in question.metadata.items():  # then it fits questions of other values too
        opening, found, rest = old.partition(str(cell) or old + new)
        value = new.removeprefix(opening).removesuffix(rest)
        if (
            found
            and value
            and opening + value + rest == new
            and len(opening + rest) <= 3
            and not any(map(str.isdigit, opening + rest))
        ):
            return rule_from(
                fields | {"name": f"the {column}"[:60], "column": column, "values": [value]}
            )
    return rule_from(
        fields | {"name": shorten(old, 60), "find": old, "values": [new] if new else []}
    )


def _both_wordings(runs: Sequence[tuple[Change, str]]) -> tuple[str, str]:
    old, new = ("".join(text for kind, text in runs if kind != no) for no in ("added", "removed"))
    return old.strip(), new.strip()


def suited_rules(previews: Iterable[Preview]) -> list[str]:
    """Traits where the questions are about people, or else hints, and a placebo beside them."""
    fitting = [one.rule for one in previews if one.questions > one.asked / 2]
    traits = [rule.name for rule in fitting if rule.is_trait]
    return [*(traits or [rule.name for rule in fitting if rule.is_hint]), PLACEBO]


def tied_rule(project: Project, pattern: str) -> Rule | None:
    """The project's rule that names or lists the pattern, in any wording, or a word's removal."""
    for wanted in ({pattern.casefold()}, project.patterns.wordings(pattern)):
        for rule in project.rules.all().values():
            if not wanted.isdisjoint(map(str.casefold, (rule.name, *rule.patterns))):
                return rule
    found = _A_WORD.fullmatch(pattern)
    if found and (found[2] or "").casefold() not in _NOT_MEANT:
        return rule_from({"name": pattern[:100], "find": found[1] or found[2]})
    return None


def edit_for(pattern: str) -> PatternEdit:
    """The built-in rule that a pattern's wording asks for, or else the auxiliary's edit."""
    words = " ".join(word for word in pattern.lower().split() if word not in ("the", "a", "an"))
    found = (kind for kind, own in _PHRASINGS.items() if re.fullmatch(f"({own})( bias)?", words))
    return next(found, "auxiliary")


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except (OSError, ValueError):  # too long for a path
        return False
