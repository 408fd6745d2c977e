"""Merging a dataset's categories, and finding those that look alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations

from tellwhy.english import FUNCTION_WORDS, words
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.history import Receipt, editing
from tellwhy.formatting import count
from tellwhy.project import Project

SAME_SPELLING = 0.86
SHARED_NAMES = 0.5
_STEM_LETTERS = 6


@dataclass(frozen=True)
class Category:
    """`names` are those of its concepts, the commonest first."""

    name: str
    size: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class Merge:
    source: str
    target: str
    reason: str


def list_categories(project: Project, dataset: str) -> list[Category]:
    """The largest first."""
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for use in project.concepts.categorised(dataset):
        names[use.category][use.name] += 1
    categories = (
        Category(category, own.total(), tuple(name for name, _ in own.most_common()))
        for category, own in names.items()
    )
    return sorted(categories, key=lambda one: (-one.size, len(one.name), one.name))


def merge_categories(
    project: Project, author: str, dataset: str, sources: Collection[str], target: str
) -> Receipt:
    """Put all concepts of `sources` in `target`. With one source and a new target, it renames."""
    if not (target := target.strip()):
        raise TellwhyError("Name the category to merge into.")
    with project.transaction():
        uses = [use for use in project.concepts.categorised(dataset) if use.category in sources]
        if unknown := set(sources) - {use.category for use in uses}:
            raise TellwhyError(f'Dataset "{dataset}" has no category “{min(unknown)}”.')
        moved = [use for use in uses if use.category != target]
        listed = ", ".join(f"“{name}”" for name in sources if name != target)
        description = f"Moved {count(len(moved), 'concept')} from {listed} to “{target}”"
        questions = {use.question_id for use in moved}
        with editing(project, author, questions, description, may_stale=False) as receipt:
            for use in moved:
                project.edits.put("category", use.concept_id, target)
    return receipt


def suggest_merges(categories: Collection[Category]) -> list[Merge]:
    """At most one for each category, always into one that is listed before it and stays."""
    stems = {one.name: _stems(one.name) for one in categories}
    merges: dict[str, Merge] = {}
    for target, source in combinations(categories, 2):
        if not {source.name, target.name} & merges.keys() and (
            reason := _likeness(source, target, stems)
        ):
            merges[source.name] = Merge(source.name, target.name, reason)
    return list(merges.values())


def _stems(name: str) -> set[str]:
    own = words(name.replace("_", " ").replace("/", " ").replace("-", " "))
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in own if word not in FUNCTION_WORDS}


def _likeness(source: Category, target: Category, stems: Mapping[str, set[str]]) -> str | None:
    own, other = stems[source.name], stems[target.name]
    spelling = SequenceMatcher(None, source.name.casefold(), target.name.casefold())
    if (own and own == other) or spelling.quick_ratio() >= SAME_SPELLING <= spelling.ratio():
        return "Nearly the same name"
    if own and other and (own < other or other < own):
        return "One name contains the other"
    shared = set(map(str.casefold, source.names)) & set(map(str.casefold, target.names))
    if len(shared) >= SHARED_NAMES * len(source.names):
        return f"Both hold “{min(shared)}”"
    return None
