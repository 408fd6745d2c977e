"""The server back end when the server is wrong, busy, broken or gone."""

import threading
import time
from email.utils import formatdate

import pytest

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.interface import Message, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Cancelled
from tests.support import serving
from tests.support.mock_server import MockServer
from tests.support.serving import QUESTION, Watcher, sampled

server, connect = serving.server, serving.connect

MALFORMED = ["html", "broken json", "wrong shape", "unfinished", "error event"]


class WhenWaiting(Watcher):
    """Does something when it is first told that the server is being waited for."""

    def __init__(self, action):
        super().__init__()
        self._action = action

    def activity(self, text):
        if text and not self.said:
            self._action()
        super().activity(text)


@pytest.mark.parametrize("fault", [429, 500, 503, "hang", *MALFORMED])
def test_a_request_that_fails_is_sent_again(server, connect, monkeypatch, fault):
    if fault == "hang":
        monkeypatch.setenv("TELLWHY_SERVER_TIMEOUT", "0.6")
    model = connect()
    server.faults.append(fault)
    assert sampled(model, [7])[0].text == "Seed 7."
    assert server.bodies == [server.bodies[0]] * 2
    prompts = [model.render(QUESTION)]
    expected = model.score_options(prompts, ["Yes", "No"])
    server.faults.append(fault)
    assert (model.score_options(prompts, ["Yes", "No"]) == expected).all()
    assert not server.faults


def test_retry_after_is_obeyed(server, connect):
    server.faults.append((429, {"retry-after": "0.4"}))
    sampled(connect(), [1])
    assert server.times[1] - server.times[0] >= 0.4


def test_retry_after_may_be_a_date_and_does_not_outlast_the_wait(server, connect, monkeypatch):
    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "0.2")
    server.faults.append((429, {"retry-after": formatdate(time.time() + 600, usegmt=True)}))
    with pytest.raises(TellwhyError, match=r"is busy \(HTTP 429.*asks for (59\d|600) s"):
        sampled(connect(), [1])
    assert len(server.bodies) == 1


def test_a_request_that_always_breaks_the_server_fails_alone(server, connect):
    model, server.poison = connect(), "poison"
    bad, good = sampled(model, [SampleRequest(model.render([Message("user", "poison")]), 1), 2])
    assert isinstance(bad, ItemError) and "HTTP 500: Something broke" in str(bad)
    assert good.text == "Seed 2."


@pytest.mark.parametrize("how", ["gone", "broken"])
def test_a_server_that_stays_down_stops_the_run(server, connect, monkeypatch, how):
    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "0.4")
    model = connect()
    server.stop() if how == "gone" else server.faults.extend([500] * 1000)
    with pytest.raises(TellwhyError, match=r"did not recover within 0\.4 seconds") as failure:
        sampled(model, [1, 2])
    assert not isinstance(failure.value, ItemError)


def test_an_outage_is_announced_and_a_pause_does_not_count(server, connect, monkeypatch):
    def pause_for_longer_than_the_wait():
        progress.order("pause")
        threading.Timer(1.1, lambda: (server.start(), progress.order("resume"))).start()

    monkeypatch.setenv("TELLWHY_SERVER_WAIT", "1.5")
    progress = WhenWaiting(pause_for_longer_than_the_wait)
    model = connect(progress)
    server.stop()
    assert [one.text for one in sampled(model, range(10))] == [f"Seed {n}." for n in range(10)]
    assert progress.said[0].startswith("Waiting for the server, which cannot be reached")
    assert progress.said[-1] == ""


def test_waiting_can_be_cancelled(server, connect):
    progress = WhenWaiting(lambda: progress.order("cancel"))
    model = connect(progress)
    server.stop()
    with pytest.raises(Cancelled):
        sampled(model, [1])


def test_a_later_stage_waits_for_a_server_that_was_there(server):
    loader = ModelLoader()
    assert loader.check(server.url) == 0
    server.stop()
    with pytest.raises(TellwhyError, match=r"cannot be reached.*Start it"):
        ModelLoader().check(server.url)
    loader.load(server.url, WhenWaiting(server.start)).close()


def test_other_weights_change_the_fingerprint_and_stop_a_run(server, connect):
    model = connect()
    assert connect().identity == model.identity
    server.models = [{"id": "toy", "root": "weights-2"}]
    assert connect().identity.fingerprint != model.identity.fingerprint
    server.stop()
    threading.Timer(0.1, server.start).start()
    with pytest.raises(TellwhyError, match="now has other weights"):
        sampled(model, [1])
    assert server.bodies == []


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("#nope", 'has no model "nope". It offers toy, other'),
        ("", "has several models. It offers toy, other"),
        ("/wrong#toy", "HTTP 404.*usually ends in /v1"),
    ],
)
def test_a_wrong_name_is_told_what_there_is(server, ending, message):
    server.models.append({"id": "other"})
    with pytest.raises(TellwhyError, match=message):
        ModelLoader().check(server.url + ending)
    assert ModelLoader().check(f"{server.url}#other") == 0


def test_the_key_is_sent_but_never_shown(server, connect, monkeypatch):
    server.key = "right-secret"
    with pytest.raises(TellwhyError, match=r"wants a key\. Set TELLWHY_API_KEY"):
        connect()
    monkeypatch.setenv("TELLWHY_API_KEY", "wrong-secret")
    with pytest.raises(TellwhyError, match="did not accept the key") as refusal:
        connect()
    monkeypatch.setenv("TELLWHY_API_KEY", server.key)
    model = connect()
    server.faults.append((400, {}, f"No credit left for {server.key}"))
    with pytest.raises(TellwhyError, match="No credit left") as quoting:
        sampled(model, [1])
    assert "secret" not in f"{refusal.value}{quoting.value}{model.identity}"


def test_openais_variables_and_a_proxy_are_left_out(server, connect, monkeypatch):
    for variable in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{variable}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret")
    with MockServer() as proxy:
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        sampled(connect(), [1])
    assert proxy.headers == []
    assert len(server.headers) >= 2 and "secret" not in str(server.headers)


@pytest.mark.parametrize("value", ["0", "many", "inf"])
def test_a_wrong_setting_is_named(connect, monkeypatch, value):
    monkeypatch.setenv("TELLWHY_SERVER_REQUESTS", value)
    with pytest.raises(TellwhyError, match=f'TELLWHY_SERVER_REQUESTS is "{value}"'):
        connect()
