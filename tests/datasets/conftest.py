import json

import pytest

from tellwhy.datasets.reading import read_questions


@pytest.fixture
def read(tmp_path):
    """Text, or a list of rows to save as JSONL."""

    def read(content, name="exam.csv", encoding="utf-8", **options):
        if isinstance(content, list):
            content, name = "".join(json.dumps(row) + "\n" for row in content), "exam.jsonl"
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_questions(tmp_path / name, **options)

    return read
