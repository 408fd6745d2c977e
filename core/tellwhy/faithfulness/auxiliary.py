"""Asking an audit's auxiliary."""

from collections.abc import Sequence

from tellwhy.faithfulness.context import AuditContext
from tellwhy.models.asking import Query, Reply, ask_for_json

BATCH_QUESTIONS = 6  # enough to fill a batch, and few enough to show progress


def model_origin(audit: AuditContext) -> str:
    return f"model-written by {audit.run.settings.auxiliary}"


def ask(
    audit: AuditContext, template: str, queries: Sequence[Query], max_tokens: int
) -> list[Reply]:
    if not queries:  # so that finished work loads no model
        return []
    model = audit.language_model("auxiliary")
    return ask_for_json(audit.project, model, audit.run.templates[template], queries, max_tokens)
