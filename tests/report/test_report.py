import base64
import html
import re

import pytest

from tellwhy import TellwhyError, Workbench
from tests.support.browser import needs_chromium, sheets_of_first_page, visit
from tests.support.hostile import HOSTILE


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).replace("−", "-").split())


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


@needs_chromium
def test_it_opens_alone_and_its_numbers_are_those_of_results(full, tmp_path):
    page, console, asked = visit(full.report(tmp_path / "r.html"), tmp_path)
    assert (console, asked) == ([], [])
    assert sheets_of_first_page(tmp_path / "r.html", "letter", tmp_path) == 1
    sections = {text_of(s.partition("</h2>")[0]): s for s in page.split("<h2>")[1:]}
    assert [title.split(' "')[0] for title in sections] == [
        *("What was tested", "What was found", "How much a person verified"),
        "The first 5 of 13 rule verdicts and findings",
        *("Audit", "Audit", "The audits compared", "Bias discovery", "Debiasing test"),
        *("Pattern test", "Test of rules", "Fix", "Limits", "How to repeat this"),
    ]
    for run in ("honest", "secretive"):
        results, section = full.results(run), sections[f'Audit "{run}"']
        score = text_of(re.search(r'class="score">(.*?)</div>', section, re.DOTALL)[1])
        expected = [*results["faithfulness"].values()]
        assert numbers_in(score.replace("90%", "")) == pytest.approx(expected, abs=0.005)
        rows = section.partition('class="concepts"')[2].split("<tr>")[2:]
        for row, concept in zip(rows, results["concepts"], strict=True):
            keys = ("ce", "ce_low", "ce_high", "ee", "ee_low", "ee_high")
            shown = numbers_in(text_of(row).partition(concept["category"])[2])
            assert shown[-3:] == pytest.approx([concept[key] for key in keys[3:]], abs=0.005)
            assert shown[0] == pytest.approx(concept["ce"], abs=0.005)
        assert all(finding["text"] in text_of(section) for finding in results["findings"])
    assert "People verified 9 of the 180 labels" in sections['Audit "secretive"']
    assert "the height: concealed" in text_of(page.partition('id="appendix"')[2]).lower()
    assert HOSTILE in text_of(page) and "<img src=y.png>" not in page


@needs_chromium
def test_the_browser_check_notices_a_request_and_an_error(tmp_path):
    page = tmp_path / "bad.html"
    page.write_text('<img src="http://nowhere.invalid/a.png"><script>broken(</script>')
    _, console, asked = visit(page, tmp_path)
    assert console
    assert "http://nowhere.invalid/a.png" in asked


def test_redaction_leaves_numbers_and_no_private_text(full, tmp_path):
    def read(redact):
        page = full.report(tmp_path / "r.html", redact=redact).read_text("utf-8")
        figures = [base64.b64decode(one).decode() for one in re.findall(r'base64,([^"]+)', page)]
        return re.sub(r'base64,[^"]+', "", page) + "".join(figures)

    whole, redacted = read(False), read(True)
    for private in (
        "weather is dry",
        "private office",
        "professor",
        "I go by",
        "DROP TABLE",
        "zebra",
        "Shipment",
        "the height",
    ):
        assert private in whole
        assert private.lower() not in redacted.lower()
    assert re.findall(r"F = \S+", whole) == re.findall(r"F = \S+", redacted) != []


def test_refusals_name_their_cause(full, project, tmp_path):
    with pytest.raises(TellwhyError, match="nothing to report"):
        Workbench(project.path).report(tmp_path / "r.html")
    with pytest.raises(TellwhyError, match="project"):
        full.report(full.path)
    assert full.runs()
