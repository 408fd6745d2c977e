import re
from pathlib import Path

import click
import pytest

from tellwhy import Workbench
from tellwhy.cli import cli
from tellwhy.faithfulness.curation.concept_file import import_concepts
from tellwhy.faithfulness.starter import add_starter
from tellwhy.report.export.tables import TABLES

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_flag_is_documented():
    page = (DOCS / "command-line.md").read_text("utf-8")
    for name, command in commands(cli):
        (row,) = re.findall(rf"^\| `tellwhy \[?{name}[] `].*", page, re.MULTILINE)
        section = page.partition(f"## `{name}`")[2].partition("\n## ")[0]
        documented = set(re.findall(r"`(--?[a-z][a-z-]*)`", row + section))
        options = [one for one in command.params if isinstance(one, click.Option)]
        offered = {flag for one in options for flag in (*one.opts, *one.secondary_opts)}
        assert {one.opts[0] for one in options} - {"--json"} <= documented <= offered, name
        assert command.help, name


def test_every_link_leads_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), (page.name, link)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in anchors, (page.name, link)


def test_the_documented_concepts_file_imports(project, tmp_path):
    example = re.search(r"```json\n(.*?)```", (DOCS / "data.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "c.json").write_text(example)
    add_starter(project)
    imported = import_concepts(project, tmp_path / "c.json")
    assert (imported.concepts, imported.counterfactuals, imported.rejected) == (1, 3, [])


@pytest.mark.slow
def test_the_python_example_runs_and_every_call_and_table_is_documented(tmp_path, monkeypatch):
    page = (DOCS / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], made := {})
    assert made["results"]["concepts"][0]["judged"] == len(made["responses"]) == 2
    assert "How to repeat this" in (tmp_path / "loans.html").read_text("utf-8")
    assert all(f"`{name}(" in page for name in vars(Workbench) if not name.startswith("_"))
    assert all(f"`{name}`" in (DOCS / "sharing.md").read_text("utf-8") for name in TABLES)
