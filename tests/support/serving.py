"""Fixtures and shorthands for the tests of the server back end."""

import os
import threading
from contextlib import ExitStack, closing

import pytest

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Decoding, Message, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.server import session
from tests.support.mock_server import MockServer

QUESTION = [Message("user", "Is it so?")]


class Watcher(Tracker):
    def __init__(self):
        super().__init__()
        self.said, self.observed, self.tokens, self.threads = [], [], 0, set()

    def activity(self, text):
        self.said.append(text)

    def observe(self, sentence):
        self.observed.append(sentence)

    def generated(self, tokens, text):
        self.tokens += tokens
        self.threads.add(threading.current_thread())


@pytest.fixture
def server(monkeypatch):
    for variable in [name for name in os.environ if name.startswith("TELLWHY_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "5")
    monkeypatch.setattr(session, "FIRST_DELAY_SECONDS", 0.005)
    monkeypatch.setattr(session, "LONGEST_DELAY_SECONDS", 0.05)
    with MockServer() as mock:
        yield mock
    assert "server" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def connect(server):
    with ExitStack() as stack:
        yield lambda progress=None: stack.enter_context(
            closing(ModelLoader().load(server.url, progress or Watcher()))
        )


def sampled(model, requests, max_tokens=16):
    """The replies in the order of their requests. A number stands for a request with that seed."""
    prompt = model.render(QUESTION)
    requests = [SampleRequest(prompt, one) if isinstance(one, int) else one for one in requests]
    found = {}
    for ended in model.sample(requests, Decoding(0.7, max_tokens)):
        found |= ended
    return [found[at] for at in range(len(requests))]
