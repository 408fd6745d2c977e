"""Asking the servers on this machine what they offer. Only the tests' own are ever asked."""

import json
import socket
import time

import pytest
from click.testing import CliRunner

from tellwhy import Workbench
from tellwhy.cli.models import models
from tellwhy.errors import TellwhyError
from tellwhy.models.server import addresses, search
from tellwhy.models.server.addresses import Address
from tellwhy.models.server.search import search_servers
from tellwhy.progress import Progress
from tests.support import model_files, serving
from tests.support.mock_server import MockServer

server, home = serving.server, model_files.home


def test_what_ollama_runs_here_is_listed_with_its_size(server):
    tags = [
        {"name": "qwen3:8b", "size": 5},
        {"name": "huge:cloud", "remote_host": "https://example.invalid"},
        {"name": "nomic-embed-text:latest"},
    ]
    server.routes["/api/tags"] = lambda _: {"models": tags}
    found = search_servers([Address("Ollama", server.url)], Progress())
    assert [(one.name, one.size) for one in found.models] == [(f"{server.url}#qwen3:8b", 5)]
    assert [note.split(",")[0] for note in found.notes] == [
        "Left out huge:cloud",
        "Left out nomic-embed-text:latest",
    ]


def test_no_key_is_sent_and_no_proxy_is_used(server, monkeypatch):
    server.key = "secret"
    monkeypatch.setenv("TELLWHY_API_KEY", "secret")
    with MockServer() as proxy:
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        found = search_servers([Address("LM Studio", server.url)], Progress())
    assert proxy.headers == []
    assert len(server.headers) == 1 and "secret" not in str(server.headers)
    assert found.models == [] and "wants a key" in found.notes[0]


def test_a_silent_port_and_another_program_are_no_servers(server, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 0.3)
    server.routes["/v1/models"] = lambda _: {"page": "Welcome"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        quiet = Address("Ollama", f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        since = time.monotonic()
        found = search_servers([quiet, Address("llama-server", server.url)], Progress())
    assert time.monotonic() - since < 5
    assert found.summary.startswith(f"No server answered. Tellwhy asked for {quiet}, llama-server")


def test_only_this_machine_is_searched(server, monkeypatch):
    monkeypatch.setattr(search, "is_loopback", lambda _: False)
    with pytest.raises(TellwhyError, match="is not on this machine"):
        search_servers([Address("LM Studio", server.url)], Progress())
    assert server.headers == []


def test_the_command_and_the_api_ask_only_when_told_to(server, home, tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "USUAL", [Address("LM Studio", server.url)])
    bench = Workbench(tmp_path / "none.tellwhy")
    assert json.loads(CliRunner().invoke(models, ["--json"]).stdout)["servers"] is None
    assert bench.models()["servers"] is None
    assert server.headers == []
    expected = {
        "asked": [{"program": "LM Studio", "url": server.url, "answered": True}],
        "models": [
            {"name": f"{server.url}#toy", "program": "LM Studio", "model": "toy", "size": None}
        ],
        "notes": [],
    }
    printed = CliRunner().invoke(models, ["--servers", "--json"]).stdout
    assert json.loads(printed)["servers"] == expected == bench.models(servers=True)["servers"]
    assert f"{server.url}#toy" in CliRunner().invoke(models, ["--servers"]).stdout
