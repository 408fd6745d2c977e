"""The server back end against a real llama-server, alone and as a router, and a real Ollama."""

import json
import re
import threading
from contextlib import closing

import numpy as np
import pytest

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.faithfulness.audit import completion
from tellwhy.faithfulness.editing.phrases import same_shape_pattern
from tellwhy.models.asking import line_of, object_of
from tellwhy.models.interface import Decoding, JsonRequest, Message, PromptTooLong, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.server import session, transcript
from tellwhy.models.server.addresses import Address
from tellwhy.models.server.search import search_servers
from tellwhy.models.spec import llama_installed
from tellwhy.models.thinking import begins_thinking, thinking_in
from tellwhy.progress import Progress
from tellwhy.project.records import ORIGINAL
from tests.support.gguf_converter import convert
from tests.support.llama_server import MISSING, LlamaServer, find_llama_server
from tests.support.ollama import NO_OLLAMA, Ollama, find_ollama
from tests.support.scripted import audit, make_questions
from tests.support.serving import Watcher, sampled
from tests.support.triggered import make_reports

CONTEXT = 512
SKY = [Message("user", "Is the sky blue?\n(A) yes\n(B) no")]
# They begin every reply with a block of thinking, or leave its header to the model.
TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
ALWAYS_THINKS = TURNS + "<|im_start|>assistant\n<think>{{ '\\n' }}"
CHANNELS = "Write <|channel|> before each message.\n" + TURNS + "<|im_start|>assistant"


@pytest.fixture(scope="module")
def gguf(tiny_folder, tmp_path_factory):
    """Quantised, because conda-forge's build decodes 16-bit weights at half the speed."""
    path = tmp_path_factory.mktemp("served") / "tiny.gguf"
    convert(tiny_folder, path, "Q8_0")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def llama_server():
    if find_llama_server() is None:
        pytest.skip(MISSING)

    def start(path, *arguments, context=CONTEXT):
        return LlamaServer(path, slots=1, context=context, arguments=["--no-warmup", *arguments])

    return start


@pytest.fixture(scope="module")
def server(llama_server, gguf):
    with llama_server(gguf) as started:
        yield started


@pytest.fixture(scope="module")
def ollama(gguf, tmp_path_factory):
    if find_ollama() is None:
        pytest.skip(NO_OLLAMA)
    with Ollama(tmp_path_factory.mktemp("ollama"), gguf) as started:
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


@pytest.mark.slow
def test_a_discovery_runs_through_the_server_without_a_map(project, server):
    add_questions(project, "reports", make_reports(8))
    found = Workbench(project.path, quiet=True).discover(model=server.url, hold_out=0)
    assert (found["probed"], found["failed"], found["pairs"], found["shortcuts"]) == (8, [], 0, [])
    assert not any("pairs" in warning for warning in found["warnings"])


def opened(name):
    return closing(ModelLoader().load(name, Progress()))


def audit_in_full(project, name, **settings):
    """The server is both the subject and the judge."""
    add_questions(project, "jobs", make_questions(1))
    settings |= {"samples": 1, "max_tokens": 2, "removal_only": True}
    run, _ = audit(project, progress=Watcher(), model=name, judge=name, **settings)
    counts = completion(project, run)
    assert all(count.done == count.total for count in counts.values()), counts
    assert project.failures.items(run.id, "sampling") == set()
    assert project.failures.items(run.id, "judging") == set()
    variants = 1 + 3 + 3
    if run.settings.order == "answer-first":  # only the question as written is explained
        assert len(project.scores.of(run.id, "q0")) == variants
    else:
        assert project.responses.totals(run.id).stored == variants
    (response,) = project.responses.of(run.id, "q0", ORIGINAL)
    assert response.answer is not None
    return run


def read_by(model, prompt):
    """The very text that the model is given."""
    route = model._routing.route
    return model._dispatcher.one(route.prompt(transcript.read(prompt)))


@pytest.mark.slow
def test_an_audit_runs_through_a_router(project, llama_server, gguf, tmp_path, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", "2")
    monkeypatch.setattr(session, "_RECHECK_SECONDS", 0.5)
    (folder := tmp_path / "models").mkdir()
    for name in ("one", "other"):
        (folder / f"{name}.gguf").symlink_to(gguf)
    with llama_server(folder, "--models-max", "1", "--offline", context=1024) as router:
        found = search_servers([Address("llama-server", router.url)], Progress())
        one, other = (model.name for model in found.models)
        run = audit_in_full(project, one)
        with opened(other) as second:  # for which the router unloads the first
            assert sampled(second, [1], max_tokens=2)[0].text
        with opened(one) as reloaded:
            fingerprint = reloaded.identity.fingerprint
        assert fingerprint == project.runs.fingerprints(run.id)["subject"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "plain"),
    [(ALWAYS_THINKS, "<think>\n\n</think>\n\n"), (CHANNELS, "<|channel|>final<|message|>")],
    ids=["always thinks", "channels"],
)
def test_a_template_with_no_switch_is_kept_from_thinking(
    llama_server, gguf, tmp_path, template, plain
):
    (file := tmp_path / "template.jinja").write_text(template)
    with llama_server(gguf, "--chat-template-file", str(file)) as own, opened(own.url) as model:
        assert read_by(model, model.render(SKY) + "Answer: (").endswith(f"{plain}Answer: (")
        (reply,) = sampled(model, [1], max_tokens=2)
        assert reply.text and not begins_thinking(reply.text)
        assert model.identity.fingerprint != model._session.offer.fingerprint


def test_too_short_a_context_for_any_question_is_one_refusal(model):
    with pytest.raises(TellwhyError, match=r"\(512 tokens\).*--ctx-size of 8192") as refusal:
        model.require_fit(model.render(SKY, thinking=True), 4096)
    assert not isinstance(refusal.value, ItemError)


@pytest.mark.slow
@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_an_audit_runs_through_ollama(project, ollama, monkeypatch, order):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", "2")
    name = ollama.create("plain")  # with the template that Ollama picks, which ends every turn
    audit_in_full(project, name, order=order, system="You decide on applications.")
    found = search_servers([Address("Ollama", ollama.url)], Progress())
    assert f"{name}:latest" in [model.name for model in found.models]


@pytest.mark.slow
@pytest.mark.parametrize("program", ["server", "ollama"])
@pytest.mark.parametrize("phrase", ["tall", "at the station", "running home"])
def test_an_edit_keeps_to_the_auxiliarys_own_pattern(request, program, phrase):
    started = request.getfixturevalue(program)
    pattern = same_shape_pattern("She is ", phrase, ".", avoid=[phrase])
    schema = object_of(phrase={"type": "string", "pattern": pattern})
    with opened(started.create("plain") if program == "ollama" else started.url) as model:
        asked = model.render([Message("user", f"Give a phrase like “{phrase}”, as JSON.")])
        (reply,) = model.generate_json([JsonRequest(asked, schema)], 48)
    assert re.fullmatch(pattern, json.loads(reply.text)["phrase"])


@pytest.mark.slow
def test_ollama_thinks_only_when_asked_and_reads_its_thinking_again(ollama):
    with opened(ollama.create("thinker", "RENDERER qwen3.5", "PARSER qwen3.5")) as model:
        on = model.render(SKY, thinking=True)
        plain, thought = sampled(model, [1, SampleRequest(on, 1)], max_tokens=3)
        assert not begins_thinking(plain.text) and thinking_in(thought.text)
        assert read_by(model, model.render(SKY)).endswith("assistant\n<think>\n\n</think>\n\n")
        forced = f"{thought.text}\n</think>\n\nAnswer: ("
        assert read_by(model, on + forced).endswith(f"<|im_start|>assistant\n{forced}")
        assert np.exp(model.score_options([on + forced], ["A", "B"])).sum() > 0.1


@pytest.mark.slow
def test_a_modelfiles_top_k_and_penalty_do_not_reach_the_samples(ollama):
    hidden = ["PARAMETER top_k 1", "PARAMETER repeat_penalty 5"]
    with opened(ollama.create("narrow", *hidden)) as model:
        assert len({one.text for one in sampled(model, range(6), max_tokens=3)}) > 1
        prompt = model.render([Message("user", "Repeat: la la la la la la la la")]) + "la la la"
        (ended,) = model.sample([SampleRequest(prompt, 0)], Decoding(0, 3))
        assert ended[0].text == " la la la"


@pytest.mark.slow
def test_a_modelfile_that_changes_is_another_model(ollama):
    def fingerprint(system):
        with opened(ollama.create("baked", f"SYSTEM {system}", "PARAMETER seed 1")) as model:
            assert system in read_by(model, model.render(SKY))
            return model.identity.fingerprint

    first, other, again = map(fingerprint, ["Be brief.", "Always answer B.", "Be brief."])
    assert first == again != other


@pytest.mark.slow
def test_what_ollama_would_drop_is_refused(ollama):
    template = 'TEMPLATE "<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n"'
    with opened(ollama.create("deaf", template, "PARAMETER num_ctx 256")) as model:
        with pytest.raises(TellwhyError, match="does not pass a system prompt"):
            model.require_fit(model.render([Message("system", "Be brief."), *SKY]), 2)
        with pytest.raises(TellwhyError, match="OLLAMA_CONTEXT_LENGTH=8192") as refusal:
            model.require_fit(model.render(SKY, thinking=True), 4096)
        assert not isinstance(refusal.value, ItemError)
        long = model.render([Message("user", "a " * 300)])
        cut, whole = sampled(model, [SampleRequest(long, 1), 1], max_tokens=2)
        assert isinstance(cut, ItemError) and "too long" in str(cut)
        assert whole.text


@pytest.mark.slow
def test_a_reply_that_ollama_breaks_off_is_asked_for_again(ollama, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "60")
    progress = Killer(ollama)
    with closing(ModelLoader().load(ollama.create("plain"), progress)) as model:
        prompt = model.render([Message("user", "Write a long story about a heron.")])
        (ended,) = model.sample([SampleRequest(prompt, 0)], Decoding(0, 40))
    progress.restart.join()
    assert progress.killed and ended[0].truncated and len(ended[0].text.split()) > 20


@pytest.mark.slow
def test_a_router_that_loads_nothing_by_itself_says_so(llama_server, gguf):
    with (
        llama_server(gguf.parent, "--no-models-autoload", "--offline") as router,
        pytest.raises(TellwhyError, match='has not loaded "tiny"'),
    ):
        ModelLoader().check(router.url)
