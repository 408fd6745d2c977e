"""A scripted run with a judge that can be made wrong, and a reviewer who is always right."""

from dataclasses import replace

from tellwhy.project.records import ModelIdentity
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.session import ReviewSession
from tests.support.scripted import audit


def judged_run(project, **settings):
    """The height decides, and the score is given as the reason. Answer first needs no JAX."""
    defaults = {"model": "scripted/secretive", "order": "answer-first", "samples": 12}
    return audit(project, **defaults | settings)[0]


def with_judge_wrong_on(project, run, category):
    labels = []
    for question in run.question_ids:
        wrong = {c.revision_id for c in project.concepts.of(question) if c.category == category}
        labels += [
            replace(one, implied=not one.implied, probability=None, stance=None)
            if key[1] in wrong
            else one
            for key, one in project.labels.of(run.id, question, project.judges.key(run)).items()
        ]
    judge = project.judges.add_second(
        run, "scripted/wrong", "", ModelIdentity("wrong", "wrong", {})
    )
    project.labels.add(judge.key, labels)
    return project.judges.promote(run, judge)


def review_session(project, run, reviewer="first", **options):
    return ReviewSession(RunExplanations(project, run), reviewer, **options)


def label(reviewing, explanations=1, reasons=("the score",)):
    for _ in range(explanations):
        for at, concept in enumerate(reviewing.item.concepts):
            if (reviewing.draft[concept.revision_id] == "yes") != (concept.name in reasons):
                reviewing.toggle(at)
        reviewing.confirm()
