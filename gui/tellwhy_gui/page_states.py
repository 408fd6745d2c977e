"""What the sidebar says under each page's title."""

from typing import TYPE_CHECKING

from tellwhy.formatting import count
from tellwhy_gui.discoveries import Discoveries
from tellwhy_gui.session import Session

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Results


def page_states(session: Session) -> dict[str, str]:
    """A running job reports many times a second, so the project is then not read."""
    states = {"Review": _review(session.results), "Faithfulness": _faithfulness(session.results)}
    discoveries = session.discoveries
    if session.model_job.running:
        page = {"discovery": "Biases", "test": "Debias"}.get(discoveries.working or "", "Run")
        return states | {page: session.model_job.status.title}
    questions, runs, tests = sum(session.datasets().values()), session.runs(), discoveries.tests()
    patterns = {run.settings.pattern.casefold() for run in runs} - {""}
    queued = {one.run for one in session.project.queue.all()} if session.has_project else set()
    rules = {rule.name for run in runs if run.name not in queued for rule in run.settings.rules}
    tested = [
        count(len(own), kind) for own, kind in ((rules, "rule"), (patterns, "pattern")) if own
    ]
    stored = count(len(runs), "run") if runs else "No run yet"
    return states | {
        "Start": session.project.path.stem if session.has_project else "No project",
        "Data": count(questions, "question") if questions else "Empty",
        "Run": f"{len(queued):,} in the queue" if queued else stored,
        "Biases": _biases(discoveries),
        "Debias": count(len(tests), "test") if tests else "No test yet",
        "Experiments": ", ".join(tested) or "None yet",
        "Compare": "Runs and the report" if runs[1:] else "The report" if runs else "Nothing yet",
    }


def _faithfulness(results: "Results | None") -> str:
    if results and results.faithfulness:
        return count(len(results.counted), "finding") if results.counted else "No finding"
    if results and results.rules:
        return "None for rules"
    if results and results.run.settings.pattern:
        return "A test's evidence"
    if results and results.has_estimates:
        return "No F yet" if results.account.unfinished_stage else "F withheld"
    return "No result yet"


def _biases(discoveries: Discoveries) -> str:
    if discoveries.found is None:
        return "A discovery to read" if discoveries.run else "No discovery yet"
    found = len(discoveries.found.shortcuts.found)
    return count(found, "shortcut") if found else "No shortcut"


def _review(results: "Results | None") -> str:
    if results is None or not (results.label_budget.explanations or results.review.labels):
        return "Nothing yet"
    if results.review.disputed:
        return f"{results.review.disputed:,} to settle"
    wanted = results.label_budget.explanations
    return f"{wanted:,} to review" if wanted else f"{results.review.random:,} verified"
