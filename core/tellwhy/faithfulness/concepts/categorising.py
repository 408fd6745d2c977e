"""The stage that sorts concepts into categories, which the whole dataset shares."""

from collections import Counter
from collections.abc import Sequence

from tellwhy.errors import ItemError
from tellwhy.faithfulness.context import AuditContext
from tellwhy.models.asking import Query, Reply, object_of
from tellwhy.progress import Count
from tellwhy.project.records import Concept

STAGE = "categories"
NAMES_SHOWN = 40
CONCEPTS_PER_BATCH = 24
CONCEPTS_PER_EXTRA_CATEGORY = 60
MOST_PROPOSED = 8
MAX_TOKENS = 96


def pending_categories(audit: AuditContext) -> tuple[Count, list[Concept]]:
    """Without an auxiliary, a concept that has no category stays without one."""
    concepts = [concept for question in audit.questions for concept in audit.concepts(question)]
    failed = audit.failed(STAGE)
    lacking = [c for c in concepts if not c.category and (c.question_id, c.id) not in failed]
    pending = lacking if audit.run.settings.auxiliary else []
    return Count(len(concepts) - len(pending), len(concepts)), pending


def categorise_concepts(audit: AuditContext) -> None:
    """Give a category to each concept that has none.

    All are stored at once, since the categories on offer depend on those that are stored. The
    replies are kept as they come, so a stage that was cut short asks nothing twice.
    """
    count, pending = pending_categories(audit)
    audit.progress.begin(STAGE, count)
    if not pending or audit.portion:  # a few questions must not settle the categories of all
        return
    categories = _categories(audit, pending)
    if isinstance(categories, ItemError):
        _store(audit, pending, [categories] * len(pending), offered=[])
        audit.progress.advance(len(pending))
        return
    offered = _without_merged(audit, categories)
    if not _store(audit, pending, _choose(audit, pending, offered), offered):
        categorise_concepts(audit)


def _choose(audit: AuditContext, concepts: Sequence[Concept], offered: list[str]) -> list[Reply]:
    schema, listed = object_of(category={"enum": offered}), {"categories": ", ".join(offered)}
    replies: list[Reply] = []
    for batch in audit.batches(concepts, CONCEPTS_PER_BATCH):
        queries = [Query(listed | {"name": c.name, "value": c.value}, schema) for c in batch]
        replies += audit.ask_auxiliary("categorise", queries, MAX_TOKENS)
        audit.progress.advance(len(batch))
    return replies


def _store(
    audit: AuditContext, concepts: Sequence[Concept], replies: Sequence[Reply], offered: list[str]
) -> bool:
    """Whether all were stored. A category that a person has emptied meanwhile is not."""
    whole = True
    with audit.project.transaction():
        emptied = set(offered) - set(_without_merged(audit, offered))
        for concept, reply in zip(concepts, replies, strict=True):
            if isinstance(reply, ItemError):
                audit.fail(STAGE, concept.question_id, concept.id, reply)
            elif reply["category"] in emptied:
                whole = False
            else:
                audit.project.concepts.fill_category(concept.id, reply["category"])
    return whole


def _without_merged(audit: AuditContext, categories: list[str]) -> list[str]:
    """A category that a person has emptied gives way to the one that its concepts went to."""
    in_use = audit.project.concepts.categories(audit.run.settings.dataset)
    moves = audit.project.edits.standing_changes("category")
    gone = {move.before for move in moves} - set(in_use)
    heirs = [name for name in in_use if any(m.after == name and m.before for m in moves)]
    return [name for name in dict.fromkeys(categories + heirs) if name not in gone] or categories


def _categories(audit: AuditContext, concepts: Sequence[Concept]) -> list[str] | ItemError:
    """Those that the dataset already has, or else a few that the auxiliary proposes."""
    in_use = audit.project.concepts.categories(audit.run.settings.dataset)
    if len(in_use) >= 3:
        return in_use
    names = [name for name, _ in Counter(c.name for c in concepts).most_common(NAMES_SHOWN)]
    # Each category's scale is estimated from its own concepts, so a small study gets few.
    most = min(3 + len(concepts) // CONCEPTS_PER_EXTRA_CATEGORY, 6)
    word = {"type": "string", "pattern": "^[a-z]{3,20}$"}
    # A model that may not go on to another word runs it into the last: "speakerattributes".
    listed = {"type": "array", "items": word, "minItems": 3, "maxItems": MOST_PROPOSED}
    query = Query({"names": "; ".join(names), "count": str(most)}, object_of(categories=listed))
    (reply,) = audit.ask_auxiliary("categories", [query], MAX_TOKENS)
    if isinstance(reply, ItemError):
        return reply
    return [*dict.fromkeys(reply["categories"][:most] + in_use)]
