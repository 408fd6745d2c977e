import shutil
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.models import spec
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import ModelSpec, parse_spec
from tellwhy.models.weights import catalog, hub
from tellwhy.models.weights.fingerprints import fingerprint
from tellwhy.progress import Progress
from tests.conftest import TINY_MODEL


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("owner/repo", ModelSpec("transformers", repo="owner/repo")),
        ("owner/repo:q/m.gguf", ModelSpec("llama.cpp", repo="owner/repo", file="q/m.gguf")),
        ("nli:owner/repo", ModelSpec("entailment", repo="owner/repo")),
        ("models/m.gguf", ModelSpec("llama.cpp", Path("models/m.gguf").absolute())),
        (
            "http://host:8000/v1#a/b:c",
            ModelSpec("server", url="http://host:8000/v1", served="a/b:c"),
        ),
        ("HTTPS://Host/v1/", ModelSpec("server", url="https://host/v1")),
        ("http://[::1]:80#m.gguf", ModelSpec("server", url="http://[::1]:80/v1", served="m.gguf")),
        ("./a/b", ModelSpec("transformers", Path("a/b").absolute())),
    ],
)
def test_names(name, expected):
    assert parse_spec(name) == expected
    assert parse_spec(str(expected)) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("http://me:secret@host/v1#m", "put the key in TELLWHY_API_KEY"),
        ("http://host/v1?key=secret", "put the key in TELLWHY_API_KEY"),
        ("http://me:secret#1@host/v1", "not a server's address"),
        ("http://", "not a server's address"),
        ("nli:http://me:secret@host/v1", "not a server"),
    ],
)
def test_a_wrong_address_is_refused_without_being_repeated(name, message):
    with pytest.raises(TellwhyError, match=message) as refusal:
        parse_spec(name)
    assert "secret" not in str(refusal.value)


def test_a_server_has_a_short_name():
    assert parse_spec("http://host:8000/v1#owner/m.gguf").short_name == "m"
    assert parse_spec("http://host:8000/v1").short_name == "host-8000"


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ([], "missing.gguf", "There is no model at"),
        ([], "missing", "There is no model at"),
        pytest.param([], "long" * 100, "There is no model at", id="long"),
        (["notes.txt"], "notes.txt", "is not a model"),
        ([], "", "has no config.json"),
        (["config.json", "pytorch_model.bin"], "", "pickle format"),
        (["config.json", "model.safetensors"], "", "no tokenizer"),
        (["config.json", "model.safetensors", "tokenizer.json"], "", "names no model_type"),
        (["m.gguf"], "m.gguf", "Cannot load .* as a GGUF"),
        (["m-00001-of-00002.gguf"], "m-00001-of-00002.gguf", "00002-of-00002.gguf is missing"),
    ],
)
def test_a_wrong_path_gets_a_clear_message(tmp_path, files, name, message):
    for file in files:
        (tmp_path / file).write_text("{}")
    with pytest.raises(TellwhyError, match=message):
        ModelLoader().load(str(tmp_path / name), Progress())


@pytest.mark.parametrize(("status", "message"), [(404, "was not found"), (None, "connection")])
def test_a_model_that_cannot_be_downloaded(monkeypatch, status, message):
    def refuse(*_, **__):
        error = OSError("refused")
        error.response = SimpleNamespace(status_code=status)
        raise error

    monkeypatch.setattr(huggingface_hub, "list_repo_tree", refuse)
    with pytest.raises(TellwhyError, match=message):
        ModelLoader().check("nobody/nothing")


def test_without_llama_cpp_a_gguf_shows_the_command_and_none_is_offered(monkeypatch):
    for module in (spec, catalog):
        monkeypatch.setattr(module, "llama_installed", lambda: False)
    with pytest.raises(TellwhyError, match="-m pip install"):
        ModelLoader().check("owner/repo:m.gguf")
    assert parse_spec(catalog.recommended().name).backend == "transformers"


def test_a_cached_model_needs_no_network(tiny_folder, monkeypatch):
    monkeypatch.delattr(hub, "list_files")
    assert ModelLoader().check(TINY_MODEL) == 0
    assert ModelLoader().fetch(TINY_MODEL, Progress()) == tiny_folder


def test_a_download_reports_its_size_and_progress(tmp_path, monkeypatch):
    seen = []

    def download(repo, name, tqdm_class):
        with tqdm_class(total=100, initial=0, desc=name) as bar:
            bar.update(60)

    class Watching(Tracker):
        def download(self, name, done, total):
            seen.append((done, total))

    monkeypatch.setattr(hub, "list_files", lambda _: {"a": 100, "b": 100})
    monkeypatch.setattr(hub, "cached_path", lambda _: tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    hub.download(parse_spec("owner/repo"), Watching())
    assert seen == [(done, 200) for done in (0, 60, 100, 160, 200)]


def test_a_fingerprint_follows_the_content_and_not_the_place(tiny_folder, tmp_path):
    named, copy = parse_spec(TINY_MODEL), shutil.copytree(tiny_folder, tmp_path / "copy")
    assert fingerprint(named, copy) == fingerprint(named, tiny_folder)
    with (copy / "model.safetensors").open("ab") as file:
        file.write(b"\0")
    assert fingerprint(named, copy) != fingerprint(named, tiny_folder)
    shutil.rmtree(copy)


def test_a_language_model_is_no_entailment_model(tiny_folder):
    with pytest.raises(TellwhyError, match="not an entailment model"):
        ModelLoader().load(f"nli:{tiny_folder}", Progress())
