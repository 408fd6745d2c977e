"""Fingerprints keep their values, and are found without reading the weights again."""

import hashlib
import json
import os
from dataclasses import replace

import pytest

from tellwhy.models import loader
from tellwhy.models.spec import ModelSpec
from tellwhy.models.weights import fingerprints
from tellwhy.models.weights.fingerprints import apart_by_end_tokens, fingerprint
from tellwhy.progress import Progress
from tests.support.model_files import write_folder

GGUF, FOLDER = ModelSpec("llama.cpp"), ModelSpec("transformers")


@pytest.fixture
def reads(monkeypatch):
    names, file_digest = [], hashlib.file_digest

    def noting(stream, kind):
        names.append(stream.name)
        return file_digest(stream, kind)

    monkeypatch.setattr(hashlib, "file_digest", noting)
    return names


def test_the_values_that_stored_runs_have_stay(tmp_path):
    for name in ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).write_text(name)
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [1, 2]}')
    assert fingerprint(FOLDER, tmp_path) == "ef3c8b5006c57aa2894384b9"
    assert fingerprint(GGUF, tmp_path / "model.safetensors") == "b673190cc7db038d5ee1d3a6"


def test_a_blob_that_repositories_share_is_not_read(tmp_path, reads):
    """huggingface_hub links a snapshot's file to blobs/<SHA-256>, and that to a shared blob."""
    shared = tmp_path / "blobs" / "ab" / ("ab" * 32)
    blob = tmp_path / "models--o--r" / "blobs" / hashlib.sha256(b"weights").hexdigest()
    file = tmp_path / "models--o--r" / "snapshots" / "abc" / "m.gguf"
    for one in (shared, blob, file):
        one.parent.mkdir(parents=True)
    shared.write_bytes(b"weights")
    blob.symlink_to(os.path.relpath(shared, blob.parent))
    file.symlink_to(os.path.relpath(blob, file.parent))
    (tmp_path / "mine.gguf").symlink_to(file)
    found = {fingerprint(GGUF, file), fingerprint(GGUF, tmp_path / "mine.gguf")}
    assert reads == []
    assert found == {fingerprint(GGUF, shared)}


def test_a_large_file_is_read_once_until_it_changes(tmp_path, monkeypatch, reads):
    monkeypatch.setattr(fingerprints, "REMEMBERED_FROM_BYTES", 1)
    file = tmp_path / "m.gguf"
    file.write_bytes(b"first")
    first = fingerprint(GGUF, file)
    assert (fingerprint(GGUF, file), len(reads)) == (first, 2)  # it may still be being written
    os.utime(file, (1000, 1000))
    assert (fingerprint(GGUF, file), fingerprint(GGUF, file), len(reads)) == (first, first, 3)
    changed = file.stat().st_ctime_ns
    while file.stat().st_ctime_ns == changed:  # as `cp -p` would leave it
        file.write_bytes(b"other")
        os.utime(file, (1000, 1000))
    assert fingerprint(GGUF, file) != first


def test_other_end_tokens_than_a_project_has_recorded_get_another_fingerprint(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(loader, "_open", lambda *_: lambda identity, _: identity)
    folder = write_folder(tmp_path / "model")

    def identity(ends):
        (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": ends}))
        return loader.ModelLoader().load(str(folder), Progress())

    first, same, second, third = map(identity, ([7, 2], [2, 7], 2, [2, 9]))
    assert first.details["end_tokens"] == [2, 7]
    before_they_were_recorded = replace(first, details={})
    for known in ([], [before_they_were_recorded], [first]):
        assert apart_by_end_tokens(same, known).fingerprint == first.fingerprint
    apart = {apart_by_end_tokens(one, [first]).fingerprint for one in (first, second, third)}
    assert len(apart) == 3
