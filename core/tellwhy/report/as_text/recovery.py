"""What a recovery got back and what it did not, in words."""

from tellwhy.errors import recover_command
from tellwhy.formatting import count
from tellwhy.project.backups.tables import OUTPUT
from tellwhy.project.recovery.recovering import Recovery

# What a row of each table is to a user. Tables that only a contributor knows share a name.
_NOUNS = {
    "human_labels": "human label",
    "review_log": "review decision",
    "edit_log": "edit",
    "triage_log": "triage decision",
    "report_covers": "report conclusion",
    "patterns": "pattern",
    "pattern_revisions": "pattern wording",
    "adopted_patterns": "adopted finding",
    "rules": "rule version",
    "drawn_clusters": "drawn cluster",
    "prompt_overrides": "prompt template",
    "excluded_questions": "exclusion",
    "questions": "question",
    "concepts": "concept",
    "concept_revisions": "concept value",
    "counterfactuals": "counterfactual",
    "runs": "run",
    "bias_runs": "discovery run",
    "debias_tests": "debiasing test",
    "second_judges": "second judge",
    "queued_runs": "queued run",
    "inductions": "cluster description",
    "models": "model description",
    "responses": "response",
    "run_responses": "sample",
    "judge_labels": "judge label",
    "generations": "auxiliary output",
    "option_scores": "option score",
    "run_scores": "scored variant",
    "hidden_states": "hidden state",
    "probes": "probe",
    "prompts": "prompt text",
}
# Rows that only tie another table's to a run. Naming both would count one loss twice.
_TIES = {"run_responses": "responses", "run_scores": "option_scores"}
# By JSON key. The keys are promised to programs, and the tables' names are not.
HEADLINE = {
    "labels": "human_labels",
    "edits": "edit_log",
    "patterns": "patterns",
    "questions": "questions",
    "runs": "runs",
    "responses": "responses",
}
_UNCHECKED = (
    "No record is missing. Some have no intact backup, so damage inside those may go unnoticed."
)


def recovery_sentences(recovery: Recovery) -> list[str]:
    held = ", ".join(count(recovery.recovered[one], _NOUNS[one]) for one in HEADLINE.values())
    lines = [f"{recovery.path.name} is sound, and holds {held}."]
    lost = lost_records(recovery)
    if lost and recovery.has_every_decision:
        lines.append("Every label, edit, pattern and triage decision is there.")
    elif is_complete(recovery):
        lines.append("Nothing was lost." if recovery.checked else _UNCHECKED)
    if counted := [count(rows, noun) for noun, rows in lost.items() if rows]:
        lines.append(f"Lost: {', '.join(counted)}.")
    if uncounted := [f"{noun}s" for noun, rows in lost.items() if rows is None]:
        lines.append(f"Possibly lost, with nothing to tell how many: {', '.join(uncounted)}.")
    if recovery.lost.keys() & {*OUTPUT}:
        lines.append("Add a dataset again, or resume a run, to make up what it lacks.")
    return lines + recovery_notes(recovery)


def lost_records(recovery: Recovery) -> dict[str, int | None]:
    lost = recovery.lost
    named = [table for table in _NOUNS if table in lost and _TIES.get(table) not in lost]
    return {_NOUNS[table]: lost[table] for table in named}


def is_complete(recovery: Recovery) -> bool:
    return not (recovery.lost or recovery.left_out)


def recovery_notes(recovery: Recovery) -> list[str]:
    notes = []
    for folder, lacking in recovery.left_out.items():
        held = ", ".join(count(lacking[one], noun) for one, noun in _NOUNS.items() if lacking[one])
        notes.append(
            f"It lacks {held} from another file that had this name. To get those back, run "
            f"{recover_command(folder)}, or recover that folder's log in the window."
        )
    return notes + recovery.notes
