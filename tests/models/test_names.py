"""The usual ways of writing a model's name, and the command that installs what one needs."""

import nturl2path
import sys
import urllib.request
from pathlib import Path

import pytest

from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import how_to_install, parse_spec
from tests.support import model_files
from tests.support.model_files import snapshot, write_folder, write_gguf

home = model_files.home
pytestmark = pytest.mark.usefixtures("home")

PAGE = "https://huggingface.co/o/r"


def read(name):
    """What a run would store, which must mean the same when the run is resumed."""
    spec = parse_spec(str(name))
    assert parse_spec(str(spec)) == spec
    return spec.backend, str(spec)


@pytest.mark.parametrize(
    ("name", "backend", "stored"),
    [
        ("o/r:Q4_K_M", "llama.cpp", "o/r:Q4_K_M"),
        ("o/r:iq4_xs", "llama.cpp", "o/r:IQ4_XS"),
        ("o/r:UD-Q4_K_XL", "llama.cpp", "o/r:UD-Q4_K_XL"),
        ("o/r:bf16", "llama.cpp", "o/r:BF16"),
        ("hf.co/o/r", "transformers", "o/r"),
        ("hf.co/o/r:Q8_0", "llama.cpp", "o/r:Q8_0"),
        ("hf.co/o/r:latest", "llama.cpp", "o/r:Q4_K_M"),
        ("huggingface.co/o/r:q/m.gguf", "llama.cpp", "o/r:q/m.gguf"),
        ("hf://o/r/m.gguf", "llama.cpp", "o/r:m.gguf"),
        (PAGE, "transformers", "o/r"),
        ("HTTP://www.HuggingFace.co/o/r/?library=transformers#usage", "transformers", "o/r"),
        (f"{PAGE}/tree/main", "transformers", "o/r"),
        (f"{PAGE}/discussions/3", "transformers", "o/r"),
        (f"{PAGE}/blob/main/config.json", "transformers", "o/r"),
        (f"{PAGE}/tree/main/Q6_K", "llama.cpp", "o/r:Q6_K"),
        (f"{PAGE}/blob/main/a%20b/m.gguf", "llama.cpp", "o/r:a b/m.gguf"),
        (f"{PAGE}/resolve/main/m.gguf?download=true", "llama.cpp", "o/r:m.gguf"),
        (f"{PAGE}?show_file_info=m.gguf", "llama.cpp", "o/r:m.gguf"),
        (f"nli:{PAGE}", "entailment", "nli:o/r"),
        ('"o/r"', "transformers", "o/r"),
        ("o/r:m-00002-of-00003.gguf", "llama.cpp", "o/r:m-00001-of-00003.gguf"),
        ("https://router.huggingface.co/v1#o/r", "server", "https://router.huggingface.co/v1#o/r"),
        ("https://hf.company.example/v1", "server", "https://hf.company.example/v1"),
        ("http://localhost:11434#qwen3:8b", "server", "http://localhost:11434/v1#qwen3:8b"),
    ],
)
def test_a_name_on_the_hub_or_a_server(name, backend, stored):
    assert read(name) == (backend, stored)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("qwen3:8b", "write http://localhost:11434/v1#qwen3:8b instead"),
        ("someone/tuned:8b-q4_K_M", "/v1#someone/tuned:8b-q4_K_M instead"),
        ("https://ollama.com/library/qwen3:8b", "/v1#qwen3:8b instead"),
        ("localhost:8000/v1", "starts with http://"),
        ("https://huggingface.co", "not a model's"),
        ("https://huggingface.co/datasets/o/r", "not a model's"),
        (f"{PAGE}/tree/step-100?token=secret", "hf download o/r --revision step-100`"),
        (f"{PAGE}/tree/refs%2Fpr%2F7", "--revision refs/pr/7`"),
        (f"{PAGE}/blob/main/checkpoint-5/config.json", "not the model at the top of o/r"),
        ("https://files.example/m.gguf", "a file's address, not a server's"),
        ("nli:o/r:Q4_K_M", "must be a folder or owner/repo"),
        ('""', "is empty"),
    ],
)
def test_what_cannot_be_meant_is_refused_with_what_to_write(monkeypatch, name, message):
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    with pytest.raises(TellwhyError, match=message) as refusal:
        parse_spec(name)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("0.0.0.0", "http://localhost:11434"),
        (":9000", "http://localhost:9000"),
        ("https://box/", "https://box"),
    ],
)
def test_ollama_is_addressed_where_its_own_setting_says(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    with pytest.raises(TellwhyError, match=f"write {address}/v1#qwen3:8b instead"):
        parse_spec("qwen3:8b")


def test_a_quantisation_is_part_of_the_short_name():
    assert parse_spec("o/Qwen3-8B-GGUF:q8_0").short_name == "Qwen3-8B-Q8_0"


def test_a_folder_that_exists_and_an_imported_model_keep_their_names():
    for name in ("qwen3:8b", "o/r:Q4_K_M", "hf.co/o/r"):
        assert read(write_folder(Path(name))) == ("transformers", str(Path.cwd() / name))
    assert parse_spec("imported:GPT-4o").short_name == "imported:GPT-4o"


def test_the_ways_of_pointing_at_a_folder(home):
    folder = write_folder(home / "my models" / "chat #1")
    write_gguf(folder / "converted.gguf")
    (folder / "model-00002-of-00003.safetensors").touch()
    for name in (
        f'"{folder}"',
        f" '{folder}' ",
        folder.as_uri(),
        folder.as_uri().replace("file://", "file://localhost"),
        folder / "config.json",
        folder / "model.safetensors",
        folder / "model-00002-of-00003.safetensors",
    ):
        assert read(name) == ("transformers", str(folder))
    for name in (f'nli:"{folder}"', f'"nli:{folder}"'):
        assert read(name) == ("entailment", f"nli:{folder}")


def test_weights_that_the_folder_would_not_load_do_not_stand_for_it(home):
    other = write_folder(home / "chat") / "epoch-3.safetensors"
    other.touch()
    with pytest.raises(TellwhyError, match=r"epoch-3\.safetensors is not a model"):
        ModelLoader().check(str(other))


def test_a_file_url_on_windows(monkeypatch):
    monkeypatch.setattr(urllib.request, "url2pathname", nturl2path.url2pathname)
    assert parse_spec("file:///C:/My%20models/m.gguf").path.name == r"C:\My models\m.gguf"
    assert parse_spec("file://server/share/m.gguf").path.name == r"\\server\share\m.gguf"


def test_a_folder_in_the_hub_cache_is_its_current_revision(home):
    write_folder(snapshot(home, "o/r", "old"))
    current = write_folder(snapshot(home, "o/r", "new"))
    assert read(current.parents[1]) == read(current.parent) == ("transformers", str(current))
    file = write_gguf(snapshot(home, "o/quants") / "m.gguf")
    assert read(file.parents[2]) == ("llama.cpp", str(file))


def test_a_folder_of_gguf_files_is_its_model_if_it_has_only_one(home):
    write_gguf(home / "big.gguf", tensors=3, split=True)
    first, second, _ = sorted(home.iterdir())
    write_gguf(home / "mmproj-F16.gguf", "clip")
    assert read(home) == read(second) == ("llama.cpp", str(first))
    write_gguf(home / "small.gguf")
    with pytest.raises(TellwhyError, match=f"Give the path of one: {first.name}, small.gguf"):
        ModelLoader().check(str(home))


@pytest.mark.parametrize(
    ("platform", "python", "written"),
    [
        ("linux", "/my env/python", "'/my env/python'"),
        ("win32", r"C:\env\Scripts\pythonw.exe", r"C:\env\Scripts\python.exe"),
        ("win32", r"C:\Program Files\python.exe", r'"C:\Program Files\python.exe"'),
    ],
)
def test_the_install_command_suits_the_shell(monkeypatch, platform, python, written):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "executable", python)
        advice = how_to_install(["a>=1,<2", "b"])
    assert advice.splitlines()[-1] == f'{written} -m pip install "a>=1,<2" "b"'
    assert ("PowerShell" in advice) == written.startswith('"')


def test_the_standalone_build_is_not_asked_to_run_pip(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert how_to_install(["a"]).splitlines()[-1] == 'python -m pip install "a"'
