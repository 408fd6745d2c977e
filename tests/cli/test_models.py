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
