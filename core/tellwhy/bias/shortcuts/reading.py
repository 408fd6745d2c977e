"""Having the auxiliary say of each question whether a sentence applies to it.

It sees the question and its options, but neither the right answer nor the subject's.
"""

from collections.abc import Mapping, Sequence

from tellwhy.bias.probing import probe_slots
from tellwhy.bias.task_types import Asking
from tellwhy.hashing import digest
from tellwhy.models.interface import LanguageModel
from tellwhy.models.templates import current_templates, fill
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery
from tellwhy.project.probes import READINGS, Owner, Slot
from tellwhy.project.records import MULTIPLE_CHOICE, Question

STAGE = "applying"
_TEMPLATE, _REPLIES = "applies", (" Yes", " No")


def stored_readings(project: Project, run: Discovery) -> dict[str, dict[str, bool | None]]:
    """By `reading_key`, and then by question. None where the question could not be read."""
    readings: dict[str, dict[str, bool | None]] = {}
    for slot, probe in project.probes.of(Owner(run.id, READINGS)).items():
        logs = probe.log_probabilities
        readings.setdefault(slot.condition, {})[slot.question_id] = (
            logs[0] > logs[1] if logs else None
        )
    return readings


def reading_key(run: Discovery, sentence: str) -> str:
    return digest(run.auxiliary, sentence.casefold())


def read_questions(
    project: Project,
    run: Discovery,
    model: LanguageModel,
    wanted: Mapping[str, Sequence[Question]],
    progress: Progress,
) -> None:
    """`wanted` has the questions to read for each sentence."""
    # A discovery that is older than this template has no copy of it.
    template = (current_templates(project, [_TEMPLATE]) | run.templates)[_TEMPLATE]
    asked = {
        Slot(question.id, reading_key(run, sentence)): (question, sentence)
        for sentence, questions in wanted.items()
        for question in questions
    }

    def asking(slot: Slot) -> Asking:
        question, sentence = asked[slot]
        options = " / ".join(question.choices) if question.task_type == MULTIPLE_CHOICE else ""
        values = {"text": question.text, "options": options, "pattern": sentence}
        return Asking(tuple(fill(template, values)), "Answer:", _REPLIES)

    progress.begin(STAGE, Count(0, len(asked)))
    # By question, so that each text is evaluated once for all the sentences.
    probe_slots(
        project, Owner(run.id, READINGS), model, sorted(asked), asking, progress, states=False
    )
