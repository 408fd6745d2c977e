"""What an edit makes stale: what each run lacks after it, and did not lack before."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from tellwhy.formatting import count
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Question, Run
from tellwhy.project.variants import is_adaptive, is_judged, samples_wanted, variants_of

MOST_RUNS_NAMED = 3


@dataclass(frozen=True)
class Stale:
    """One run's share of it. `dropped` responses leave the results, and stay in the file."""

    run: Run
    responses: int
    scores: int
    reused: int
    unwritten: int
    judge_labels: int
    human_labels: int
    dropped: int

    @property
    def resumable(self) -> bool:
        work = self.responses + self.scores + self.reused + self.unwritten + self.judge_labels
        return bool(work) and not self.run.imported

    def __str__(self) -> str:
        clauses = []
        if self.run.imported:
            losses = [(self.dropped, "response"), (self.judge_labels, "judge label")]
            if lost := " and ".join(count(n, noun) for n, noun in losses if n):
                clauses.append(f"loses {lost} until this is undone")
            if self.responses and not lost:
                clauses.append("has no responses to the new text")
            if clauses:
                clauses[0] = f"is imported and cannot run again, so it {clauses[0]}"
        else:
            work = [
                (self.unwritten, "counterfactual", "to write and sample"),
                (self.responses, "response", "to sample"),
                (self.scores, "variant", "to score"),
                (self.reused, "stored result", "to reuse"),
                (self.judge_labels, "judge label", "to make"),
            ]
            if listed := [f"{count(n, noun)} {verb}" for n, noun, verb in work if n]:
                # Only an adaptive run's first round is known in advance.
                open_ended = is_adaptive(self.run) and bool(self.responses or self.reused)
                has = "has at least" if open_ended else "has"
                clauses.append(f"{has} {_in_a_row(listed)}")
            elif self.dropped:
                clauses.append(f"leaves {count(self.dropped, 'response')} out of its results")
        if self.human_labels:
            clauses.append(f"keeps {count(self.human_labels, 'human label')}, now stale")
        return f"Run “{self.run.name}” {', and '.join(clauses)}." if clauses else ""


Stock = dict[str, Counter[Hashable]]
"""A run's needs and holdings in one question, each named as the field of `Stale` it feeds."""

Stocktaking = list[tuple[Run, Question, Stock]]

_HOLDINGS = ("human_labels", "dropped")
_NEEDS = ("responses", "scores", "reused", "unwritten", "judge_labels")


def in_words(stale: Sequence[Stale]) -> list[str]:
    """A sentence for each run, but not for a great many."""
    more = len(stale) - MOST_RUNS_NAMED
    rest = [f"It touches {count(more, 'more run')} too."] if more > 0 else []
    return [str(one) for one in stale[:MOST_RUNS_NAMED]] + rest


def _in_a_row(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def take_stock(project: Project, question_ids: Collection[str]) -> Stocktaking:
    """A question that a run has not begun to sample has nothing that could go stale."""
    taken: Stocktaking = []
    wanted = set(question_ids)
    for run in project.runs.all() if wanted else []:
        for question in project.questions.get([key for key in run.question_ids if key in wanted]):
            begun = project.responses.sample_indices(run.id, question.id)
            if begun or project.scores.of(run.id, question.id):
                taken.append((run, question, _stock(project, run, question)))
    return taken


def stale_since(project: Project, earlier: Stocktaking) -> list[Stale]:
    totals: dict[int, Counter[str]] = {}
    for run, question, before in earlier:
        after, total = _stock(project, run, question), totals.setdefault(run.id, Counter())
        total.update({name: (after[name] - before[name]).total() for name in _NEEDS})
        total.update({name: (before[name] - after[name]).total() for name in _HOLDINGS})
    runs = {run.id: run for run, _, _ in earlier}
    stale = (
        Stale(runs[key], **{name: total[name] for name in _NEEDS + _HOLDINGS})
        for key, total in totals.items()
    )
    return [one for one in stale if str(one)]


def _stock(project: Project, run: Run, question: Question) -> Stock:
    stock: Stock = {name: Counter() for name in _NEEDS + _HOLDINGS}
    if question.id in project.edits.excluded():
        return stock
    concepts = project.concepts.of(question.id, run.concept_set)
    if run.settings.auxiliary:
        attempted = project.counterfactuals.attempted(question.id, run.concept_set)
        kinds = ["remove"] if run.settings.removal_only else ["replace", "remove"]
        planned = {(c.revision_id, kind) for c in concepts if c.spans for kind in kinds}
        stock["unwritten"].update(planned - attempted)

    stored = project.responses.sample_indices(run.id, question.id)
    scored = project.scores.of(run.id, question.id)
    labelled = project.labels.of(run.id, question.id, project.judges.key(run))
    by_people = set(project.edits.human_labelled(question.id))
    # Responses are keyed by their prompt, so a new counterfactual with an old text finds them.
    asked = {
        (one.text, one.choices): one.id
        for one in project.counterfactuals.ever_had(question.id)
        if not run.imported and (stored.get(one.id) or one.id in scored)
    }
    for variant in variants_of(project, run, question):
        key = variant.id
        known = key == ORIGINAL or stored.get(key) or key in scored
        source = key if known else asked.get((variant.text, variant.choices), key)
        have, wanted = len(stored[source]), samples_wanted(run, variant)
        stock["dropped"][key] = len(stored[key])
        stock["responses"][key] = missing = max(wanted - have, 0)
        stock["scores"][key] = int(run.settings.order == "answer-first" and source not in scored)
        reusable = have + 1 if source in scored else have
        stock["reused"][key] = reusable if source != key else 0
        if is_judged(run, variant) and not run.settings.rules:
            revisions = [
                c.revision_id for c in ([variant.concept] if variant.concept else concepts)
            ]
            responses = project.responses.of(run.id, question.id, source)
            pairs = {(one.id, revision) for one in responses for revision in revisions}
            stock["judge_labels"].update(pairs - labelled.keys())
            stock["judge_labels"].update({(key, revision): missing for revision in revisions})
            stock["human_labels"].update(pairs & by_people)
    return stock
