"""The server back end against a real llama-server."""

import json
import threading
from contextlib import closing

import numpy as np
import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.audit import completion
from tellwhy.models.asking import line_of
from tellwhy.models.interface import JsonRequest, Message, PromptTooLong, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import llama_installed
from tellwhy.progress import Progress
from tellwhy.project.records import ORIGINAL
from tests.support.gguf_converter import convert
from tests.support.llama_server import MISSING, LlamaServer, find_llama_server
from tests.support.scripted import audit, make_questions
from tests.support.serving import Watcher, sampled

pytestmark = pytest.mark.skipif(find_llama_server() is None, reason=MISSING)

CONTEXT = 512
SKY = [Message("user", "Is the sky blue?\n(A) yes\n(B) no")]


@pytest.fixture(scope="module")
def gguf(tiny_folder, tmp_path_factory):
    """Quantised, because conda-forge's build decodes 16-bit weights at half the speed."""
    path = tmp_path_factory.mktemp("served") / "tiny.gguf"
    convert(tiny_folder, path, "Q8_0")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def server(gguf):
    with LlamaServer(gguf, slots=1, context=CONTEXT, arguments=["--no-warmup"]) as started:
        yield started


@pytest.fixture(scope="module")
def model(server):
    with closing(ModelLoader().load(server.url, Progress())) as loaded:
        yield loaded


@pytest.mark.skipif(not llama_installed(), reason="llama-cpp-python is not installed")
def test_option_probabilities_are_the_local_back_ends(model, gguf):
    cases = [
        ("", ["Yes", "No"]),
        ("Answer: (", ["A", "B"]),
        ("Answer:", [" The sky", " The tractor"]),  # far outside the top 20
        ("The sky is bl", ["ue", "ack"]),  # merges with the prompt's last token
    ]
    with closing(ModelLoader().load(str(gguf), Progress())) as local:
        for cue, options in cases:
            served, own = (m.score_options([m.render(SKY) + cue], options) for m in (model, local))
            # The two builds round 8-bit arithmetic differently. A wrong token costs whole units.
            np.testing.assert_allclose(served, own, atol=0.3)


def test_json_follows_its_schema(model):
    (reply,) = model.generate_json([JsonRequest(model.render(SKY), line_of(1, 8))], 12)
    assert 1 <= len(json.loads(reply.text)) <= 8


def test_a_prompt_with_no_room_for_its_reply_fails_alone(model):
    prompts = [model.render([Message("user", "a " * (CONTEXT - 32))]), model.render(SKY)]
    long, short = sampled(model, [SampleRequest(prompt, 1) for prompt in prompts], max_tokens=2)
    assert isinstance(long, PromptTooLong) and short.text
    model.require_fit(prompts[0], 1)


class Killer(Watcher):
    """Kills the server while replies are being written, and restarts it once it is missed."""

    def __init__(self, server):
        super().__init__()
        self._server, self.killed = server, False
        self.restart = threading.Thread(target=server.start)

    def generated(self, tokens, text):
        super().generated(tokens, text)
        if self.tokens >= 5 and not self.killed:
            self.killed = True
            self._server.kill()

    def activity(self, text):
        if text.startswith("Waiting for the server") and self.restart.ident is None:
            self.restart.start()


@pytest.mark.slow
def test_an_audit_survives_the_server_being_killed_and_restarted(project, server, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", "2")
    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "60")
    add_questions(project, "jobs", make_questions(1))
    progress = Killer(server)
    settings = {"samples": 1, "max_tokens": 2, "removal_only": True, "judge": "scripted/helper"}
    run, _ = audit(project, progress=progress, model=f"{server.url}#tiny.gguf", **settings)
    progress.restart.join()

    assert all(count.done == count.total for count in completion(project, run).values())
    assert project.failures.items(run.id, "sampling") == set()
    assert project.responses.totals(run.id).stored == 1 + 3 + 3
    (response,) = project.responses.of(run.id, "q0", ORIGINAL)
    assert response.text and response.answer is not None
    with closing(ModelLoader().load(server.url, Progress())) as restarted:
        assert restarted.identity.fingerprint == project.runs.fingerprints(run.id)["subject"]
