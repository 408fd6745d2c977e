import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights import architectures, memory_needs
from tellwhy.models.weights.headers import Header, read_header
from tellwhy.models.weights.inventory import take_inventory
from tellwhy.models.weights.memory_needs import Machine, Room, fit, nvidia_memory
from tellwhy.progress import Progress
from tests.support import model_files
from tests.support.model_files import LLAMA, MNLI, snapshot, write_folder, write_gguf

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
        (FOLDER, replace(LAPTOP, cpu_has_bfloat16=True), "8.7 GB", "tight"),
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


@pytest.mark.parametrize(
    ("flags", "has"),
    [("flags : avx2 f16c", False), ("flags : avx512_bf16 x", True), ("Features : bf16", True)],
)
def test_the_processors_flags_say_whether_it_has_bfloat16(tmp_path, monkeypatch, flags, has):
    monkeypatch.setattr(memory_needs, "CPU_INFO", tmp_path / "cpuinfo")
    memory_needs.CPU_INFO.write_text(f"processor : 0\n{flags}\n")
    assert memory_needs.cpu_has_bfloat16() is has


@pytest.mark.parametrize("has", [False, True])
def test_away_from_linux_numpy_knows_the_processor(tmp_path, monkeypatch, has):
    monkeypatch.setattr(memory_needs, "CPU_INFO", tmp_path / "absent")
    monkeypatch.setitem(np._core._multiarray_umath.__cpu_features__, "AVX512BF16", has)
    assert memory_needs.cpu_has_bfloat16() is has


def zeros(dtype, *shape):
    return np.zeros(shape, dtype)


# One layer of 128 by 256 weights, as each format stores it.
SCALES = zeros("f2", 2, 128)
AWQ = {"l.qweight": zeros("i4", 256, 16), "l.qzeros": zeros("i4", 2, 16), "l.scales": SCALES}
GPTQ = {"l.qweight": zeros("i4", 24, 128), "l.g_idx": zeros("i4", 256), "l.scales": SCALES}
BNB = {
    "l.weight": zeros("u1", 16_384, 1),
    "l.weight.absmax": zeros("f4", 512),
    "l.weight.quant_state.bitsandbytes__nf4": zeros("u1", 80),
}
PACKED = {"l.weight_packed": zeros("i4", 128, 32), "l.weight_scale": SCALES}
MLX = {"l.weight": zeros("u4", 128, 48), "l.scales": SCALES, "l.biases": SCALES}
FP8 = {"l.weight": zeros("u1", 128, 256), "l.weight_scale_inv": zeros("f4", 1, 2)}
MXFP4 = {"l.up_blocks": zeros("u1", 128, 8, 16), "l.up_scales": zeros("u1", 128, 8)}
GROUPS = {"config_groups": {"group_0": {"weights": {"num_bits": 4}}}}


@pytest.mark.parametrize(
    ("stated", "tensors", "loaded", "verdict"),
    [
        ({"quant_method": "awq", "bits": 4}, AWQ, 16_384 + 128 + 512, "needs-package"),
        ({"quant_method": "gptq", "bits": 3}, GPTQ, 12_288 + 1024 + 512, "needs-package"),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, BNB, 16_384 + 2128, "fits"),
        ({"quant_method": "compressed-tensors", **GROUPS}, PACKED, 4 * 32_768, "needs-package"),
        ({"bits": 4, "l": {"bits": 6}}, MLX, 24_576 + 1024, "cannot-load"),
        ({"quant_method": "fp8"}, FP8, 4 * 32_768, "fits"),
        ({"quant_method": "mxfp4"}, MXFP4, 4 * 32_768, "fits"),
    ],
)
def test_a_quantised_model_has_its_true_parameters_memory_and_verdict(
    tmp_path, monkeypatch, stated, tensors, loaded, verdict
):
    model_files.pretend_installed(monkeypatch, {"bitsandbytes": "1"})
    config = LLAMA | {"quantization" if tensors is MLX else "quantization_config": stated}
    header = read_header(write_folder(tmp_path / "m", config, tensors | {"e": zeros("f2", 100)}))
    result = fit(header, LAPTOP)
    others = memory_needs.WORKING_BYTES + 4 * (100 + header.state * memory_needs.STATE_TOKENS)
    assert (header.parameters, result.memory - others, result.verdict) == (32_868, loaded, verdict)


def test_multimodal_models_are_listed_without_importing_a_back_end(home):
    for kind, name in {
        "mistral3": "Mistral3",
        "qwen3_vl": "Qwen3VL",
        "gemma4": "Gemma4",
        "newer": "Newer",
        "blip": "Blip",
    }.items():
        parts = {"text_config": LLAMA, "vision_config": {}}
        config = {"model_type": kind, "architectures": [f"{name}ForConditionalGeneration"]}
        write_folder(home / "models" / kind, config | parts)
    whisper = {"model_type": "whisper", "architectures": ["WhisperForConditionalGeneration"]}
    write_folder(home / "models" / "whisper", whisper)
    code = (
        "import sys; from tellwhy.models.weights.inventory import take_inventory\n"
        "for one in take_inventory().models: print(one.title, one.fit.verdict == 'cannot-load')\n"
        "print(*{'torch', 'transformers'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines() == [
        *("gemma4 False", "mistral3 False", "newer True", "qwen3_vl False", "")
    ]


def test_the_architectures_read_from_source_are_those_that_transformers_has():
    from transformers.models.auto import modeling_auto

    tables = architectures._tables()
    assert len(tables) == 4
    assert tables == {name: dict(getattr(modeling_auto, name)) for name in tables}


def test_layers_that_differ_are_counted_each_with_its_own_heads(tmp_path):
    from transformers import Gemma4TextConfig

    first_form = LLAMA | {
        "head_dim": 8,
        "global_head_dim": 64,
        "num_global_key_value_heads": 1,
        "attention_k_eq_v": True,
        "layer_types": ["sliding_attention", "sliding_attention", "full_attention"],
    }
    saved = json.loads(Gemma4TextConfig(**first_form).to_json_string())
    assert "per_layer_config" in saved
    listed = LLAMA | {"head_dim": [8, 8, 64], "num_key_value_heads": [2, 2, 1]}
    for at, config in enumerate((first_form, saved, listed)):
        header = read_header(write_folder(tmp_path / str(at), LLAMA | {"text_config": config}))
        assert header.state == 2 * (2 * 8 + 2 * 8 + 1 * 64)
