from tests.support import model_files

home = model_files.home


def test_models_lists_those_in_a_named_folder(tellwhy, home, tmp_path):
    file = model_files.write_gguf(tmp_path / ".disk" / f"{'long' * 50}.gguf")
    (file.parent / "empty.gguf").touch()
    assert "No models were found" in tellwhy("models")
    shown = tellwhy("models", file.parent)
    assert f"{file}\n" in shown
    assert "empty.gguf is damaged" in shown
    (listed,) = tellwhy("models", file.parent, "--json")["models"]
    assert (listed["name"], listed["size"]) == (str(file), file.stat().st_size)
    assert "does not exist" in tellwhy("models", tmp_path / "absent", fails=True)


def test_a_model_that_would_not_load_is_listed_with_the_reason(
    tellwhy, home, tmp_path, monkeypatch
):
    model_files.pretend_installed(monkeypatch, {})
    config = model_files.LLAMA | {"quantization_config": {"quant_method": "awq", "bits": 4}}
    folder = model_files.write_folder(tmp_path / "disk" / "packed", config)
    shown = " ".join(tellwhy("models", folder.parent).split())
    assert "packed is quantised with awq, which needs gptqmodel" in shown
