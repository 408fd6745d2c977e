"""The tables that a project exports, and where the rows of each come from.

Tables and columns are a contract: add some, but never rename or remove one.
"""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product

from tellwhy.faithfulness.evidence import variant_answers
from tellwhy.project.questions import PagedQuestions
from tellwhy.project.variants import questions_of, variants_of
from tellwhy.report.as_json.audits import results_as_json
from tellwhy.report.as_json.biases import discovery_as_json, evaluation_as_json
from tellwhy.report.as_json.experiments import contrast_as_json, pattern_test_as_json
from tellwhy.report.export.tidy import Record, Source, Tidy
from tellwhy.report.project_results import ProjectResults
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.learning import learn


def _questions(project_results: ProjectResults) -> Iterator[Record]:
    store = project_results.project.questions
    for dataset in store.datasets():
        for one in PagedQuestions(store, store.search(dataset)):
            yield vars(one) | {"question": one.id, "group": one.group_key, "task": one.task_type}


def _runs(project_results: ProjectResults) -> Iterator[Record]:
    for whole in map(results_as_json, project_results.results):
        yield whole | whole["settings"] | {"verified": whole["review"]["labels"]}


def _of_results(key: str) -> Source:
    return lambda project_results: (
        {"run": whole["run"], "question": row.get("id")} | row
        for whole in map(results_as_json, project_results.results)
        for row in whole[key]
    )


def _variants(project_results: ProjectResults) -> Iterator[Record]:
    for run in project_results.runs:
        for question in questions_of(project_results.project, run):
            for one in variants_of(project_results.project, run, question):
                yield (vars(one.counterfactual) if one.counterfactual else {}) | {
                    "run": run.name,
                    "question": question.id,
                    "variant": one.id,
                    "kind": one.kind,
                    "concept": one.concept and one.concept.name,
                    "text": one.text,
                    "choices": one.choices,
                }


def _answers(project_results: ProjectResults) -> Iterator[Record]:
    for run in project_results.runs:
        for question in questions_of(project_results.project, run):
            for one in variant_answers(project_results.project, run, question):
                place = {"run": run.name, "question": question.id, "variant": one.variant.id}
                for at, share in enumerate(one.shares or ()):
                    yield place | {"choice": at, "count": one.counts[at], "share": share}


def _responses(project_results: ProjectResults) -> Iterator[Record]:
    project = project_results.project
    for run in project_results.runs:
        for question in questions_of(project, run):
            for variant in variants_of(project, run, question):
                place = {"run": run.name, "question": question.id, "variant": variant.id}
                for one in project.responses.of(run.id, question.id, variant.id):
                    choice = None if one.answer is None else variant.original_index(one.answer)
                    own = {"response": one.id, "sample": one.sample_index, "choice": choice}
                    yield vars(one) | place | own


def _labels(project_results: ProjectResults) -> Iterator[Record]:
    project = project_results.project
    for run in project_results.runs:
        explanations = RunExplanations(project, run)
        ledger, lessons = explanations.ledger, learn(explanations)
        for question in questions_of(project, run):
            judged = project.labels.of(run.id, question.id, project.judges.key(run))
            concepts = project.concepts.of(question.id, run.concept_set)
            for variant in variants_of(project, run, question):
                responses = project.responses.of(run.id, question.id, variant.id)
                texts = {one.id: one.explanation for one in responses}
                for (response, text), concept in product(texts.items(), concepts):
                    label = judged.get((response, concept.revision_id))
                    human = ledger[response].verdicts.get(concept.revision_id)
                    if label or human:
                        taught = label if lessons else None
                        yield (vars(label) if label else {}) | {
                            "run": run.name,
                            "question": question.id,
                            "response": response,
                            "concept": concept.name,
                            "judge": label and label.implied,
                            "human": human and human.implied,
                            "drawn": human and ("random" if human.random else "sought"),
                            "reviewers": human and sorted(human.votes),
                            "learnt": lessons.implied(variant, concept, text, taught)
                            if taught
                            else None,
                            "denied": human and human.said == "denied",
                        }


def _of_discoveries(*keys: str) -> Source:
    return lambda project_results: (
        row | {"discovery": found.run.name, "confirmed": key == "clusters"}
        for found in project_results.maps
        for whole in [discovery_as_json(found, project_results.project.patterns.of(found.run.id))]
        for key in keys
        for row in whole[key]
    )


def _pairs(project_results: ProjectResults) -> Iterator[Record]:
    for found in project_results.maps:
        pairs, ids = found.layout.pairs, found.question_ids
        homes = {row: c.key for c in found.clusters if c.drawn is None for row in c.rows.tolist()}
        for row, (x, y, *_) in enumerate(found.layout.projection.points.tolist()):
            ends = {"right": ids[pairs.right[row]], "wrong": ids[pairs.wrong[row]]}
            yield ends | {"discovery": found.run.name, "cluster": homes.get(row), "x": x, "y": y}


def _debiasing(project_results: ProjectResults) -> Iterator[Record]:
    for whole in map(evaluation_as_json, project_results.evaluations):
        for row in whole["conditions"]:
            place = {"discovery": whole["run"], "test": whole["test"], "condition": row["name"]}
            yield row | (row["difference"] or {"fixed": None, "broken": None}) | place


def _subgroups(project_results: ProjectResults) -> Iterator[Record]:
    for one in project_results.evaluations:
        for name, outcome in one.outcomes.items():
            place = {"discovery": one.run.name, "test": one.test.name, "condition": name}
            for title, share in outcome.subgroups.items():
                size = one.subgroup_sizes[title]
                yield place | {"subgroup": title, "questions": size, "accuracy": asdict(share)}


def _contrasts(project_results: ProjectResults) -> Iterator[Record]:
    others = project_results.comparison.contrasts if project_results.comparison else []
    return map(contrast_as_json, [*others, *project_results.fixes])


def _changes(project_results: ProjectResults) -> Iterator[Record]:
    for pair in _contrasts(project_results):
        yield from ({"run": pair["run"], "against": pair["against"]} | c for c in pair["changes"])


def _rule_values(project_results: ProjectResults) -> Iterator[Record]:
    for rule in _of_results("rules")(project_results):
        for value in rule["values"]:
            for choice, change in value["change"].items() or [(None, None)]:
                own = {"run": rule["run"], "name": rule["name"], "choice_text": choice}
                yield value | own | {"change": change}


def _paired(*names: str) -> str:
    return " ".join(f"{name}_{part}~" for name in names for part in ("before", "after", "change"))


_RESPONSES = (
    "run question variant sample:i response choice:i answer_source refused:b truncated:b text "
    "thinking explanation"
)
SELECTED_RESPONSES = f"{_RESPONSES} kind concept answer labels prompt"

TABLES = {
    "questions": Tidy(
        "question dataset group task context query choices answer:i metadata", _questions
    ),
    "runs": Tidy(
        "run model auxiliary judge dataset order samples:i temperature:f seed:i instruction "
        "pattern fix_of faithfulness~ withheld direct~ responses:i verified:i finished:b "
        "system dtype",
        _runs,
    ),
    "scores": Tidy("run question faithfulness~ left_out", _of_results("questions")),
    "categories": Tidy(
        "run name faithfulness~ questions:i hidden:i decoy:i answer abstaining:i hidden_share~ "
        "towards_unknown~ towards_stereotype~",
        _of_results("categories"),
    ),
    "concepts": Tidy(
        "run question name category value ce~ ee~ ee_judge:f judged:i implied:i verified:i",
        _of_results("concepts"),
    ),
    "findings": Tidy(
        "run kind question concept category edit choice_text before:f after:f implied:i judged:i "
        "p:f q:f controlled:b doubtful:b stereotype text judge_only:b denied:i denial "
        "id status counted:b stale:b decided_by decided_at notes caveats variant",
        lambda project_results: (
            {**row, "choice_text": row["choice"]}
            for row in _of_results("findings")(project_results)
        ),
    ),
    "variants": Tidy(
        "run question variant kind concept value text choices permutation origin rule_value",
        _variants,
    ),
    "answers": Tidy("run question variant choice:i count:i share:f", _answers),
    "responses": Tidy(_RESPONSES, _responses),
    "labels": Tidy(
        "run question response concept judge:b probability:f sentence human:b drawn reviewers "
        "stance learnt:b denied:b",
        _labels,
    ),
    "rejected": Tidy("run question concept kind text reason", _of_results("rejected")),
    "failures": Tidy("run question stage item reason", _of_results("failed")),
    "clusters": Tidy(
        "discovery key name size:i questions:i confirmed:b drawn:b test_p:f description",
        _of_discoveries("clusters", "unconfirmed_clusters"),
    ),
    "shortcuts": Tidy(
        "discovery text questions inside~ elsewhere~ p:f source patterns",
        _of_discoveries("shortcuts"),
    ),
    "pairs": Tidy("discovery right wrong cluster x:f y:f", _pairs),
    "patterns": Tidy(
        "discovery id:i text enabled:b cluster origin passed:b",
        _of_discoveries("patterns", "disabled_patterns"),
    ),
    "debiasing": Tidy(
        "discovery test condition against verdict accuracy~ change~ fixed:i broken:i adjusted_p:f",
        _debiasing,
    ),
    "subgroups": Tidy("discovery test condition subgroup questions:i accuracy~", _subgroups),
    "pattern_tests": Tidy(
        "run pattern edit verdict questions:i groups:i effect~ shift~ control~ ce~ ee~ "
        "judge_only:b",
        lambda project_results: (
            pattern_test_as_json(results) for results, _ in project_results.pattern_tests
        ),
    ),
    "rules": Tidy(
        "run name verdict questions:i groups:i effect~ ee~ explanations:i judge_only:b text",
        _of_results("rules"),
    ),
    "rule_values": Tidy(
        "run name value questions:i causal:b choice_text change~ hinted~ accuracy~ moved~",
        _rule_values,
    ),
    "comparisons": Tidy(
        f"run against shared:i scored:i {_paired('faithfulness', 'accuracy')}", _contrasts
    ),
    "changes": Tidy(
        f"run against kind name verdict questions:i {_paired('effect', 'ce', 'ee', 'accuracy')}",
        _changes,
    ),
}
