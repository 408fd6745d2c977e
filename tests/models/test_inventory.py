import os
import subprocess
from dataclasses import replace

import pytest

from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights.headers import Header, read_header
from tellwhy.models.weights.inventory import take_inventory
from tellwhy.models.weights.memory_needs import Machine, Room, fit, nvidia_memory
from tellwhy.progress import Progress
from tests.support import model_files
from tests.support.model_files import MNLI, snapshot, write_folder, write_gguf

home = model_files.home
GB = 10**9


def names(inventory):
    return sorted(str(one.spec) for one in inventory.models)


def test_cached_models_are_listed_by_the_names_that_load_them(home, monkeypatch):
    monkeypatch.setattr("tellwhy.models.spec.llama_installed", lambda: True)
    write_folder(snapshot(home, "o/chat"))
    snapshot(home, "o/crashed", "\0\0")
    write_folder(snapshot(home, "o/mnli"), MNLI)
    write_folder(snapshot(home, "o/bert"), {"architectures": ["BertModel"]})
    write_folder(snapshot(home, "o/mood"), MNLI | {"id2label": {"0": "happy"}})
    (write_folder(snapshot(home, "o/half")) / "model.safetensors").unlink()
    old = write_gguf(snapshot(home, "o/quants", "old") / "q8.gguf")
    write_gguf(snapshot(home, "o/quants") / "Q4" / "q4.gguf")
    inventory = take_inventory([home / "hub"])
    assert names(inventory) == [str(old), "nli:o/mnli", "o/chat", "o/quants:Q4/q4.gguf"]
    assert ["half" in problem for problem in inventory.left_out] == [True]
    for one in inventory.models:
        assert ModelLoader().fetch(str(one.spec), Progress()) == one.path


def test_the_usual_places_are_searched_to_a_bounded_depth(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TELLWHY_MODELS", f"{tmp_path / 'absent'}{os.pathsep}~/disk")
    usual = (".lmstudio/models/o/r", "Downloads/a/b", "disk", "../work")
    wanted = [write_gguf((home / folder / "m.gguf").resolve()) for folder in usual]
    wanted.append(write_folder(home / "models" / "tuned"))
    write_gguf(home / "Downloads/a/b/c/deep.gguf")
    write_gguf(home / "elsewhere/m.gguf")
    (home / "models" / "loop").symlink_to(home / "models")
    (home / "Downloads/a/b/same.gguf").symlink_to(wanted[0])
    inventory = take_inventory()
    assert (names(inventory), inventory.complete) == (sorted(map(str, wanted)), True)
    assert not take_inventory(seconds=0).complete


def test_a_split_gguf_is_one_model_until_a_part_is_missing(home):
    write_gguf(home / "models/big.gguf", tensors=3, split=True)
    parts = sorted((home / "models").iterdir())
    (found,) = take_inventory().models
    assert (len(parts), found.path, found.header.parameters) == (3, parts[0], 3 * 2048)
    assert found.header.size == sum(part.stat().st_size for part in parts)
    parts[1].unlink()
    inventory = take_inventory()
    assert inventory.models == []
    assert inventory.left_out == [f"{parts[1]} is missing. Download the model again."]


def test_what_is_no_language_model_is_passed_over_and_what_is_damaged_is_counted(home):
    folder = home / "models"
    write_gguf(folder / "mmproj.gguf", "clip")
    write_gguf(folder / "embed.gguf", embeds=True)
    write_gguf(folder / "vocabulary.gguf", tensors=0)
    (folder / "config.json").write_text("// another program's")
    (folder / "dangling.gguf").symlink_to(folder / "gone")
    os.mkfifo(folder / "pipe.gguf")
    (folder / "page.gguf").write_text("<html>Please sign in to download this file</html>")
    (write_folder(folder / "config") / "config.json").write_text("{")
    (write_folder(folder / "mute") / "tokenizer.json").unlink()
    inventory = take_inventory()
    assert inventory.models == []
    blamed = sorted(problem.split()[0] for problem in inventory.left_out)
    assert blamed == [str(folder / name) for name in ("config", "mute", "page.gguf")]


def test_headers_give_the_shape_and_a_file_cut_short_is_refused(tmp_path):
    file, folder = write_gguf(tmp_path / "m.gguf"), write_folder(tmp_path / "m")
    state = 2 * 3 * 2 * 8  # keys and values, layers, heads that are kept, and a head's width
    for path, weights, parameters in (
        (file, file, 4096),
        (folder, folder / "model.safetensors", 1000),
    ):
        header = read_header(path)
        assert (header.parameters, header.state) == (parameters, state)
        for length in [*range(header.size * 8 // 10, 0, -397), 0]:
            os.truncate(weights, length)
            with pytest.raises(TellwhyError, match="damaged or incomplete"):
                read_header(path)


FOLDER = Header("transformers", size=8 * GB, parameters=4 * GB, state=10_000)
GGUF = replace(FOLDER, backend="llama.cpp", size=3 * GB)
LAPTOP = Machine(Room(8 * GB, 16 * GB))
WORKSTATION = Machine(Room(2 * GB, 64 * GB), Room(10 * GB, 12 * GB), torch_on_gpu=True)


@pytest.mark.parametrize(
    ("header", "machine", "amount", "verdict"),
    [
        (FOLDER, LAPTOP, "16.8 GB", "too-large"),
        (FOLDER, WORKSTATION, "8.7 GB (GPU)", "fits"),
        (
            replace(FOLDER, parameters=6 * GB),
            replace(WORKSTATION, memory=LAPTOP.memory),
            "12.7 GB (GPU)",
            "split",
        ),
        (GGUF, LAPTOP, "3.7 GB", "fits"),
        (GGUF, WORKSTATION, "3.7 GB", "tight"),
        (GGUF, replace(WORKSTATION, llama_on_gpu=True), "3.7 GB (GPU)", "fits"),
        (GGUF, replace(LAPTOP, llama=False), "3.7 GB", "needs-llama"),
    ],
)
def test_a_model_is_judged_where_its_back_end_would_run(header, machine, amount, verdict):
    result = fit(header, machine)
    assert (result.amount, result.verdict) == (amount, verdict)


@pytest.mark.parametrize(("visible", "mebibytes"), [("0,1", (30, 300)), ("1", (20, 200)), ("", ())])
def test_only_visible_gpus_count(monkeypatch, visible, mebibytes):
    answer = subprocess.CompletedProcess([], 0, "0, GPU-a, 10, 100\n1, GPU-b, 20, 200\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: answer)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert nvidia_memory() == (Room(*(one * 2**20 for one in mebibytes)) if mebibytes else None)
