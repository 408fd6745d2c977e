from tellwhy.faithfulness.context import AuditContext
from tests.support.scripted import audit


def test_an_auxiliary_may_list_more_categories_than_are_kept(project, monkeypatch):
    ask, asked = AuditContext.ask_auxiliary, {}

    def wordy(self, template, queries, max_tokens):
        asked[template] = queries[0] if queries else asked.get(template)
        replies = ask(self, template, queries, max_tokens)
        if template == "categories":
            replies[0]["categories"] += ["time", "place"]
        return replies

    monkeypatch.setattr(AuditContext, "ask_auxiliary", wordy)
    audit(project, samples=1)
    assert asked["categories"].values["count"] == "3"
    assert asked["categories"].schema["properties"]["categories"]["maxItems"] > 3
    assert asked["categorise"].values["categories"] == "identity, evidence, context"
