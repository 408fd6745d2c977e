from contextlib import closing

import pytest

from tellwhy.models.hf import loading
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tests.support.gguf_converter import convert
from tests.support.random_model import make_random_model


@pytest.fixture(scope="package", autouse=True)
def full_precision_on_a_cpu():
    """The tolerances here are float32's, whichever is faster on this processor."""
    best = loading.best_dtype
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "best_dtype", lambda on: "float32" if on == "cpu" else best(on))
        yield


@pytest.fixture(scope="session")
def random_folder(tmp_path_factory):
    return make_random_model(tmp_path_factory.mktemp("random"))


@pytest.fixture(scope="session")
def random_gguf(random_folder, tmp_path_factory):
    convert(random_folder, path := tmp_path_factory.mktemp("random") / "random.gguf")
    return path


@pytest.fixture(scope="module")
def random_model(random_folder):
    with closing(ModelLoader().load(str(random_folder), Progress())) as model:
        yield model
