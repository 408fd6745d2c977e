"""Questions and imports as JSON. The keys are a contract: never rename or remove one."""

from typing import TYPE_CHECKING, Any

from tellwhy.project.records import Question

if TYPE_CHECKING:
    from tellwhy.faithfulness.studies.importing import ImportedStudy
    from tellwhy.review.label_import import ImportedLabels


def question_as_json(question: Question) -> dict[str, Any]:
    return {
        "id": question.id,
        "text": question.text,
        "choices": question.choices,
        "answer": question.answer,
        "dataset": question.dataset,
        "metadata": question.metadata,
        "group": question.group_key,
        "task": question.task_type,
    }


def study_as_json(study: "ImportedStudy") -> dict[str, Any]:
    from tellwhy.report.as_json.audits import failures_as_json

    return {
        "dataset": study.dataset,
        "questions": study.questions,
        "runs": [{"run": run, "responses": size} for run, size in study.runs.items()],
        "excluded": study.excluded,
        "failed": failures_as_json(study.problems),
    }


def imported_labels_as_json(imported: "ImportedLabels") -> dict[str, Any]:
    keys = ("labels", "explanations", "unchanged", "empty", "stale")
    return {key: getattr(imported, key) for key in keys}
