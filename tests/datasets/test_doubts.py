"""What `add` says of its reading, and that each flag it suggests leads to a right import."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner

from tellwhy import Workbench
from tellwhy.cli import cli

PASSAGE = "The lock opens at dawn, and shuts at dusk. " * 5
PAIRS = "premise,hypothesis,label\n" + "".join(f"It rains {n}.,It is wet.,{n}\n" for n in range(3))


def add(tmp_path, content, *flags, project="p.tellwhy"):
    (file := tmp_path / "cases.csv").write_text(content, "utf-8")
    return CliRunner().invoke(cli, ["add", str(tmp_path / project), str(file), *flags])


@pytest.mark.parametrize(
    ("content", "said", "right"),
    [
        (
            "question,A,B,Expected (final)\nGo?,x,y,B\n",
            "looks like an answer",
            lambda asked: asked[0]["answer"] == 1,
        ),
        (
            "question,A,B,label,gold\nGo?,x,y,A,B\nStay?,x,y,B,B\n",
            "looks like an answer",
            lambda asked: asked[0]["answer"] == 1,
        ),
        (
            "question,A,B,Last option,answer\nGo?,x,y,z,A\n",
            "looks like an option",
            lambda asked: asked[0]["choices"] == [*"xyz"],
        ),
        (
            "question,A,B,D,answer\nGo?,x,y,z,A\n",
            "looks like an option",
            lambda asked: asked[0]["choices"] == [*"xyz"],
        ),
        (
            f'question,A,B,body,answer\nOpen?,x,y,"{PASSAGE}",A\n',
            "looks like a passage",
            lambda asked: asked[0]["text"].startswith("The lock"),
        ),
        (
            "question,A,B,answer\n" + "".join(f"Go {n}?,x,y,A\n" for n in range(9)),
            "every answer is the same",
            lambda asked: (
                {(q["choices"][q["answer"]], q["answer"]) for q in asked} == {("x", 0), ("x", 1)}
            ),
        ),
        (
            "premise,question,A,B,answer\nIt broke.,cause,x,y,A\n",
            "single word",
            lambda asked: asked[0]["text"] == "It broke.\n\nWhat is the cause?",
        ),
        (
            PAIRS,
            "0 is entailment, 1 is neutral, 2 is contradiction",
            lambda asked: [q["answer"] for q in asked] == [0, 2, 1],
        ),
        (
            PAIRS.rpartition("It rains 2")[0],
            "0 is entailment, 1 is neutral.",
            lambda asked: asked[1]["metadata"]["two_way"] and asked[1]["answer"] == 2,
        ),
        (
            "input,output_1,output_2,label\nHi,x,y,1\nHo,x,y,2\n",
            "1 is Response A, 2 is Response B",
            lambda asked: [q["answer"] for q in asked] == [1, 0],
        ),
        (
            "Case,Question,answer\nAda earns 900 and rents.,Approve?,yes\n",
            "looks like a passage",
            lambda asked: asked[0]["text"] == "Ada earns 900 and rents.\n\nApprove?",
        ),
        (
            "input,target\nAll cats purr. So Tom does.,valid\nSo cats bark.,invalid\n",
            "the question's choices",
            lambda asked: [q["choices"][q["answer"]] for q in asked] == ["valid", "invalid"],
        ),
        (
            "case\nAda asks for a loan.\n",
            "the question's choices",
            lambda asked: asked[0]["choices"] == ["Yes", "No"],
        ),
        (
            "text,label\n" + "".join(f"Film {n},{('good', 'bad')[n % 2]}\n" for n in range(4)),
            "the question's choices",
            lambda asked: asked[0]["choices"][asked[0]["answer"]] == "good",
        ),
    ],
)
def test_a_doubt_is_told_and_its_flag_mends_it(tmp_path, content, said, right):
    (line,) = (line for line in add(tmp_path, content).stderr.splitlines() if said in line)
    flag = re.search(r"Pass (--shuffle|--\S+ ('[^']*'|\S+))", line)[1]
    mended = add(tmp_path, content, *shlex.split(flag), project="mended.tellwhy")
    assert mended.exit_code == 0, mended.output
    assert right(Workbench(tmp_path / "mended.tellwhy").questions())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("question,A,B\nGo?,x,y\n", "no question has an answer"),
        ("question,A,B,answer\nGo?,x,y,A\nGo?,x,y,B\n", "row 3 is identical to an earlier"),
        ("question,A,B,C,answer\nGo?,x,nan,nan,A\n", 'row 2 has identical choices, "nan"'),
    ],
)
def test_other_doubts(tmp_path, content, said):
    assert said in add(tmp_path, content).stderr


@pytest.mark.parametrize(
    ("content", "flags", "answers"),
    [
        ("The whole text of the application\nAda asks for 900.\n", ["--header"], [None]),
        ("Ada wants a loan\nBen wants to buy a boat\n", ["--no-header"], [None, None]),
        (
            '"Ada asks for 900, at once.",No\nBen asks for 100.,Yes\n',
            ["--no-header", "--map", "answer=column 2"],
            [1, 0],
        ),
    ],
)
def test_whether_there_is_a_header_can_be_said(tmp_path, content, flags, answers):
    assert f"Pass {flags[0]} " in add(tmp_path, content, "--choices", "Yes,No").stderr
    add(tmp_path, content, "--choices", "Yes,No", *flags, project="mended.tellwhy")
    asked = Workbench(tmp_path / "mended.tellwhy").questions()
    assert asked[0]["text"].startswith("Ada") and [one["answer"] for one in asked] == answers


@pytest.mark.parametrize(
    "content",
    [
        "question,opa,opb,cop,choice_type\nGo?,x,y,0,single\nRun?,x,y,1,single\n",
        "question,A,B,decision_question_id\nGo?,x,y,0\nRun?,x,y,0\n",
    ],
)
def test_a_leftover_with_a_like_name_is_not_doubted(tmp_path, content):
    assert "looks like" not in add(tmp_path, content).stderr


def test_a_clean_file_shows_its_reading_and_no_doubt(tmp_path):
    content = (
        f'id,question,A,B,answer,topic,rationale\n7,Go?,x,y,B,trips,"{PASSAGE}"\n8,Run?,x,y,A,,\n'
    )
    shown = add(tmp_path, content)
    assert shown.stderr == ""
    for line in ("choices +A,B", "left over +topic, rationale", r"Go\?\n +\(A\) x\n +\(B\) y  \*"):
        assert re.search(line, shown.stdout)
    told = json.loads(add(tmp_path, content, "--json").stdout)
    assert told["columns"] == {"text": "question", "id": "id", "answer": "answer", "choices": "A,B"}
    assert told["unused"] == ["topic", "rationale"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--choices", "Yes"], "2 to 26 different choices"),
        (["--choices", "Yes,yes"], "2 to 26 different choices"),
        (["--separator", "::"], "one character"),
        (["--template", "Approve?"], "name a column"),
        (["--label-order", "entailment,perhaps"], '"perhaps" is none of'),
        (["--shuffle"], "fixed places"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flags, said):
    refused = add(tmp_path, PAIRS, *flags)
    assert refused.exit_code == 1 and said in refused.stderr
    assert not (tmp_path / "p.tellwhy").exists()
