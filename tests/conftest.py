import multiprocessing
import os
import tempfile

import pytest
from hypothesis import settings

from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tellwhy.project import Project

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def pytest_configure(config):
    """The tests and their workers share JAX's compiled code, which takes seconds to make."""
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = folder.name


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test touches the user's settings, or leaves a worker behind."""
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    yield
    assert multiprocessing.active_children() == []


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "test.tellwhy", create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def tiny_folder():
    return ModelLoader().fetch(TINY_MODEL, Progress())


@pytest.fixture(scope="session")
def tiny_gguf(tiny_folder, tmp_path_factory):
    from tests.support.gguf_converter import convert

    path = tmp_path_factory.mktemp("gguf") / "tiny.gguf"
    convert(tiny_folder, path)
    yield path
    path.unlink()
