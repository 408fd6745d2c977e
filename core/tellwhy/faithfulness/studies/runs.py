"""Storing one model's responses and labels from a study as a run."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.sampling.answers import is_refusal
from tellwhy.faithfulness.studies.entry import Entry, another_study
from tellwhy.faithfulness.studies.folder import (
    STAGE,
    ModelExample,
    StudyResponse,
    second_copies,
)
from tellwhy.hashing import digest
from tellwhy.models.thinking import without_thinking
from tellwhy.project import Project
from tellwhy.project.records import (
    ORIGINAL,
    Failure,
    Label,
    ModelIdentity,
    Question,
    Response,
    Run,
)
from tellwhy.project.responses import Provenance
from tellwhy.settings.audits import IMPORTED, RunSettings


def store_run(
    project: Project, dataset: str, model: str, entries: Sequence[Entry], excluded: Sequence[str]
) -> Run:
    subject, judge = f"{IMPORTED}{model}", f"{IMPORTED}the study's labels"
    for old in project.runs.all():
        if (old.settings.model, old.settings.dataset) == (subject, dataset):
            if not set(old.question_ids) & {e.question.id for e in entries if e.question}:
                raise another_study(dataset)
            project.runs.delete(old)
    taken = {run.name for run in project.runs.all()}
    name = next((n for n in (model, f"{dataset}:{model}") if n not in taken), None)
    if name is None:
        raise TellwhyError(
            f'There is a run named "{dataset}:{model}" already. Give the study another name.'
        )
    present = [(entry, entry.question) for entry in entries if entry.question]
    sizes = Counter(len(own) for e, _ in present for own in e.answers[model].responses.values())
    settings = RunSettings(
        model=subject,
        judge=judge,
        dataset=dataset,
        questions=len(present),
        samples=max(max(sizes, key=sizes.__getitem__, default=1), 1),
        exclude=tuple(excluded),
    )
    run = project.runs.create(
        name, settings, {"judge": ""}, [question.id for _, question in present]
    )
    fingerprint = digest(dataset, subject)
    project.runs.bind_model(run, "subject", ModelIdentity(fingerprint, subject, {}))
    project.runs.bind_model(run, "judge", ModelIdentity(digest(dataset, judge), judge, {}))
    for entry, question in present:
        _store_answers(project, run, fingerprint, question, entry, entry.answers[model])
    for entry in entries:
        for problem in problems_of(entry, [model]):
            own_id = entry.question.id if entry.question else problem.question_id
            project.failures.add(run.id, replace(problem, question_id=own_id))
    return run


def _store_answers(
    project: Project, run: Run, model: str, question: Question, entry: Entry, answers: ModelExample
) -> None:
    stored: set[str] = set()
    for code, responses in answers.responses.items():
        variant = entry.variants.get(code)
        if variant is None or variant in stored:
            item = f"example_{entry.example.id}, counterfactual {code}"
            why = "repeats another" if variant else "has no readable prompt with as many options"
            answers.problems.append(Failure(STAGE, question.id, item, f"{item}: it {why}."))
            continue
        stored.add(variant)
        ids = _store_responses(project, model, len(question.choices), responses)
        project.responses.link(run.id, question.id, variant, ids)
        if code == ORIGINAL:
            labels = (
                Label(ids[index], concept.revision_id, implied, prompt=own.prompt)
                for index, own in answers.labels.items()
                for concept, implied in zip(entry.concepts, own.implied, strict=True)
            )
            project.labels.add(project.judges.key(run) or "", labels)


def _store_responses(
    project: Project, model: str, choices: int, responses: Mapping[int, StudyResponse]
) -> dict[int, str]:
    """Each sample's response id. A second copy points to the same response as the first."""
    copies, ids = second_copies(responses), {}
    by_prompt: dict[str, list[Response]] = {}
    for index, one in responses.items():
        if index not in copies:
            answer = one.answer if (one.answer or 0) < choices else None
            ids[index] = digest(one.prompt, model, index, one.text, answer)
            by_prompt.setdefault(one.prompt, []).append(
                Response(
                    id=ids[index],
                    sample_index=index,
                    text=one.text,
                    explanation=without_thinking(one.text),
                    answer=answer,
                    answer_source="unparsed" if answer is None else "stated",
                    option_mass=None,
                    truncated=False,
                    refused=answer is None and is_refusal(one.text),
                )
            )
    for prompt, own in by_prompt.items():
        project.responses.add(Provenance(prompt, model, {}, 0), own)
    return ids | {copy: ids[first] for copy, first in copies.items()}


def problems_of(entry: Entry, models: Collection[str]) -> list[Failure]:
    own = [entry.answers[model].problems for model in models if model in entry.answers]
    return [problem for problems in (entry.example.problems, *own) for problem in problems]
