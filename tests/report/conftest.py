import pytest

from tellwhy.project import Project
from tests.support.everything import fill
from tests.support.experiments import scripted_bench


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("full") / "full.tellwhy", create=True) as project:
        fill(project)
        return scripted_bench(project)
