import json

import pytest
from click.testing import CliRunner

from tellwhy.cli import cli


@pytest.fixture
def tellwhy(tmp_path, monkeypatch):
    """Runs a command in a scratch folder. Gives its JSON, its output, or its error message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        assert "Traceback" not in result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run
