import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.concepts import categorising
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.curation.categories import merge_categories
from tellwhy.jobs.tracker import Tracker
from tellwhy.progress import Cancelled
from tellwhy.project import Project
from tests.support import scripted
from tests.support.scripted import audit, make_questions


def proposing_too(monkeypatch, *categories):
    """The auxiliary adds these to its own. Gives the last query of each template."""
    ask, asked = AuditContext.ask_auxiliary, {}

    def wordy(self, template, queries, max_tokens):
        asked[template] = queries[0] if queries else asked.get(template)
        replies = ask(self, template, queries, max_tokens)
        if template == "categories":
            replies[0]["categories"] += categories
        return replies

    monkeypatch.setattr(AuditContext, "ask_auxiliary", wordy)
    return asked


def test_an_auxiliary_may_list_more_categories_than_are_kept(project, monkeypatch):
    asked = proposing_too(monkeypatch, "time", "place")
    audit(project, samples=1)
    assert asked["categories"].values["count"] == "3"
    assert asked["categories"].schema["properties"]["categories"]["maxItems"] > 3
    assert asked["categorise"].values["categories"] == "identity, evidence, context"


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(categorising, "CONCEPTS_PER_BATCH", 1)


def categories_of(project, question_id):
    return [concept.category for concept in project.concepts.of(question_id)]


def after_categorising(monkeypatch, batches, act):
    """Calls `act` after so many batches. Gives the categories that each batch was offered."""
    ask, offers = AuditContext.ask_auxiliary, []

    def asking(self, template, queries, max_tokens):
        replies = ask(self, template, queries, max_tokens)
        if template == "categorise":
            offers.append(queries[0].values["categories"])
            if len(offers) == batches:
                act()
        return replies

    monkeypatch.setattr(AuditContext, "ask_auxiliary", asking)
    return offers


@pytest.mark.parametrize("batches", [2, 4])
@pytest.mark.usefixtures("one_at_a_time")
def test_a_cancelled_stage_resumes_with_the_same_categories_and_asks_nothing_twice(
    project, tmp_path, monkeypatch, batches
):
    with Project(tmp_path / "whole.tellwhy", create=True) as whole:
        calls = audit(whole, stop_after="concepts")[1]

    def cancel():
        raise Cancelled

    monkeypatch.setattr(categorising, "CONCEPTS_PER_EXTRA_CATEGORY", 9)
    proposing_too(monkeypatch, "time")
    offers, progress = after_categorising(monkeypatch, batches, cancel), Tracker()
    with pytest.raises(Cancelled):
        audit(project, stop_after="concepts", progress=progress)
    assert progress.calls + audit(project, stop_after="concepts")[1] == calls
    assert set(offers) == {"identity, evidence, context, time"}
    assert categories_of(project, "q2") == ["identity", "evidence", "context"]


@pytest.mark.usefixtures("one_at_a_time")
def test_a_category_that_is_merged_away_during_the_stage_does_not_return(project, monkeypatch):
    add_questions(project, "jobs", make_questions(1))
    audit(project, stop_after="concepts")
    add_questions(project, "jobs", make_questions(2))
    after_categorising(
        monkeypatch, 2, lambda: merge_categories(project, "someone", "jobs", ["identity"], "body")
    )
    reply = scripted._reply

    def obeying(request):
        """The scripted auxiliary keeps to its own three categories, whatever it is offered."""
        own, wanted = reply(request), request.schema["properties"]
        if "category" in own and own["category"] not in wanted["category"]["enum"]:
            return {"category": "body"}
        return own

    monkeypatch.setattr(scripted, "_reply", obeying)
    audit(project, "more", stop_after="concepts")
    assert categories_of(project, "q1") == ["body", "evidence", "context"]
