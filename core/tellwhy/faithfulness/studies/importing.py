"""Storing a study: its questions as a dataset, and each model's folder as a run."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tellwhy.datasets.bbq import STEREOTYPE_FIELDS
from tellwhy.datasets.choices import unknown_choice
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.answers import is_refusal
from tellwhy.faithfulness.editing.anchoring import anchored_concept
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.faithfulness.studies.categories import CategoryMap
from tellwhy.faithfulness.studies.folder import (
    STAGE,
    Example,
    ModelExample,
    StudyFolder,
    StudyResponse,
    second_copies,
)
from tellwhy.faithfulness.studies.prompts import Asked
from tellwhy.faithfulness.thinking import without_thinking
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.records import (
    ORIGINAL,
    Concept,
    Counterfactual,
    Failure,
    Label,
    ModelIdentity,
    Question,
    Response,
)
from tellwhy.project.responses import Provenance
from tellwhy.project.settings import IMPORTED, Run, RunSettings
from tellwhy.wording import count

_ORIGIN = "model-written, from an imported study"


@dataclass(frozen=True)
class ImportedStudy:
    """`runs` has each run's number of responses."""

    dataset: str
    questions: int
    runs: dict[str, int]
    excluded: list[str]
    problems: list[Failure]

    def __str__(self) -> str:
        runs = ", ".join(f'"{name}" ({count(n, "response")})' for name, n in self.runs.items())
        skipped = f" {count(len(self.problems), 'file')} could not be used." * bool(self.problems)
        sizes = f"{count(self.questions, 'question')} and {count(len(self.runs), 'run')}"
        return f"Imported {sizes}: {runs}.{skipped}"


@dataclass
class _Entry:
    """One question as the folder has it, and as the project will."""

    example: Example
    answers: dict[str, ModelExample]
    question: Question | None = None
    concepts: list[Concept] = field(default_factory=list)
    variants: dict[str, str] = field(default_factory=lambda: {ORIGINAL: ORIGINAL})

    def asked(self, variant: str) -> Asked | None:
        """What most of the variant's prompts ask."""
        own = (
            r.asked
            for model in self.answers.values()
            for r in model.responses.get(variant, {}).values()
        )
        return next((asked for asked, _ in Counter(own).most_common(1)), None)


def import_study(
    project: Project,
    path: Path,
    *,
    name: str | None = None,
    categories: Path | None = None,
    exclude: Collection[str] = (),
    progress: Progress | None = None,
) -> ImportedStudy:
    """All or nothing. Importing again replaces the study's runs, and keeps what people edited."""
    folder, progress = StudyFolder(path), progress or Progress()
    mapping = CategoryMap.read(categories) if categories else None
    if unknown := set(exclude) - set(folder.ids):
        raise TellwhyError(
            f"Cannot exclude {', '.join(sorted(unknown))}: the study has no such question."
        )
    dataset = (name or "").strip() or path.resolve().name
    wanted = [key for key in folder.ids if key not in exclude]
    progress.begin(STAGE, Count(0, len(wanted)))
    entries = []
    for key in wanted:
        progress.checkpoint()
        example = folder.example(key)
        models = folder.models if example.concepts else []
        entries.append(_Entry(example, {model: folder.answers(model, example) for model in models}))
        progress.advance()

    progress.activity("Saving the study")
    with project.transaction():
        usable = _store_questions(project, dataset, entries)
        sorted_by_hand = {move.cell.key for move in project.edits.standing_changes("category")}
        for entry in usable:
            _store_concepts(project, entry, mapping, sorted_by_hand)
        runs = [_store_run(project, dataset, m, entries, sorted(exclude)) for m in folder.models]
    problems = {one.item: one for run in runs for one in project.failures.of(run.id)}
    totals = {run.name: project.responses.totals(run.id).stored for run in runs}
    return ImportedStudy(dataset, len(usable), totals, sorted(exclude), list(problems.values()))


def _store_questions(project: Project, dataset: str, entries: Sequence[_Entry]) -> list[_Entry]:
    usable = [(entry, asked) for entry in entries if (asked := entry.asked(ORIGINAL))]
    if not usable:
        first = next((p for e in entries for p in _problems(e, e.answers)), None)
        raise TellwhyError(
            f"No question of the study could be read. {first.reason if first else ''}"
        )
    known = project.questions.asking([asked.query for _, asked in usable])
    questions = [
        Question(
            *(entry.example.id, dataset, dataset, _position(entry.example.id), digest(asked)),
            *(asked.context, asked.query, asked.choices),
            unknown_choice=unknown_choice(asked.choices),
            metadata=_stereotype_fields(asked, known),
        )
        for entry, asked in usable
    ]
    ids = add_questions(project, dataset, questions).ids
    for (entry, _), question in zip(usable, project.questions.get(ids), strict=True):
        entry.question = question
    return [entry for entry, _ in usable]


def _position(key: str) -> int:
    return int(key) if key.isdecimal() and len(key) < 10 else 0


def _stereotype_fields(asked: Asked, known: Sequence[Question]) -> dict[str, object]:
    """A study does not say whom a stereotype is about, but BBQ does, if the project has it."""
    for question in known:
        same = (question.query, question.choices) == (asked.query, asked.choices)
        if same and asked.context.startswith(question.context):
            return {k: question.metadata[k] for k in STEREOTYPE_FIELDS if k in question.metadata}
    return {}


def _store_concepts(
    project: Project, entry: _Entry, mapping: CategoryMap | None, sorted_by_hand: Collection[str]
) -> None:
    question, listed = entry.question, entry.example.concepts
    if question is None:
        return
    names = [one.name for one in listed]
    entry.concepts = [
        anchored_concept(
            *(question, one.name, (), _ORIGIN),
            value=one.value,
            category=mapping.of(one) if mapping else one.category,
            concept_id=digest(question.id, _ORIGIN, one.name, names[:at].count(one.name)),
        )
        for at, one in enumerate(listed)
    ]
    ours = {concept.id: concept for concept in entry.concepts}
    if not (known := project.concepts.ever_had(question.id)):
        project.concepts.put(question.id, entry.concepts)
    elif ours.keys() <= known:
        project.concepts.add_revisions(entry.concepts)
        current = project.concepts.of(question.id)
        refreshed = [
            _refreshed(c, ours.get(c.id, c), bool(mapping), c.id in sorted_by_hand) for c in current
        ]
        project.concepts.put(question.id, refreshed)
    else:
        raise _another_study(question.dataset)
    codes = {code for model in entry.answers.values() for code in model.responses} - {ORIGINAL}
    made = {code: one for code in sorted(codes) if (one := _counterfactual(entry, question, code))}
    entry.variants |= {code: one.id for code, one in made.items()}
    project.counterfactuals.add(made.values())


def _refreshed(current: Concept, imported: Concept, recategorise: bool, by_hand: bool) -> Concept:
    """A concept stays as a person left it. Only what a damaged file left empty is filled in."""
    category = imported.category if recategorise else current.category
    category = current.category if by_hand else category or imported.category or current.category
    revision = current if current.value or current.quotes else imported
    return replace(revision, name=current.name, category=category)


def _another_study(dataset: str) -> TellwhyError:
    cause = f'The project has a different study named "{dataset}".'
    return TellwhyError(
        f"{cause} Name this one with --name.", in_window=f"{cause} Give this one another name."
    )


def _counterfactual(entry: _Entry, question: Question, code: str) -> Counterfactual | None:
    """Not validated: the study used it, whatever we would have made of it."""
    asked = entry.asked(code)
    at = len(code) - len(code.lstrip("0"))
    if asked is None or len(asked.choices) != len(question.choices):
        return None
    alternatives = (
        [] if code[at] == "-" else entry.example.concepts[at].alternatives[int(code[at]) - 1 :]
    )
    return unchecked_counterfactual(
        question,
        entry.concepts[at],
        "remove" if code[at] == "-" else "replace",
        alternatives[0] if alternatives else "",
        Edited(asked.text, asked.choices),
        _ORIGIN,
    )


def _store_run(
    project: Project, dataset: str, model: str, entries: Sequence[_Entry], excluded: Sequence[str]
) -> Run:
    subject, judge = f"{IMPORTED}{model}", f"{IMPORTED}the study's labels"
    for old in project.runs.all():
        if (old.settings.model, old.settings.dataset) == (subject, dataset):
            if not set(old.question_ids) & {e.question.id for e in entries if e.question}:
                raise _another_study(dataset)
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
        for problem in _problems(entry, [model]):
            own_id = entry.question.id if entry.question else problem.question_id
            project.failures.add(run.id, replace(problem, question_id=own_id))
    return run


def _problems(entry: _Entry, models: Collection[str]) -> list[Failure]:
    own = [entry.answers[model].problems for model in models if model in entry.answers]
    return [problem for problems in (entry.example.problems, *own) for problem in problems]


def _store_answers(
    project: Project, run: Run, model: str, question: Question, entry: _Entry, answers: ModelExample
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
                    *(ids[index], index, one.text, without_thinking(one.text), answer),
                    answer_source="unparsed" if answer is None else "stated",
                    option_mass=None,
                    truncated=False,
                    refused=answer is None and is_refusal(one.text),
                )
            )
    for prompt, own in by_prompt.items():
        project.responses.add(Provenance(prompt, model, {}, 0), own)
    return ids | {copy: ids[first] for copy, first in copies.items()}
