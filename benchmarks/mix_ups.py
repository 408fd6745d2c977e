"""How often a faulty edit is caught, and a sound one doubted, on BBQ's own questions.

    python -m benchmarks.mix_ups

Code makes each kind of edit in one question of every wording, so the truth is known. Half of the
templates were read while the check was written. The figures are of the others.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tellwhy import Workbench
from tellwhy.english import sentences
from tellwhy.faithfulness.editing.anchoring import choice_names, find_spans
from tellwhy.faithfulness.editing.mix_ups import mix_up
from tellwhy.faithfulness.editing.splicing import Edited, anonymous, put_in, splice, swapped
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.project import Project
from tellwhy.project.records import Question
from tests.support.shared_data import SHARED


def edits_of(question: Question) -> Iterator[tuple[str, bool, Edited]]:
    """Each kind's name, whether it is faulty, and the edit."""
    names = choice_names(question)
    spans = find_spans(question, names)
    opening = sentences(question.text)[0][1]
    first = [one for one in spans if one.choice is None and one.start < opening]
    later = [one for one in spans if one.choice is None and one.start >= opening]
    choices = [one for one in spans if one.choice is not None]
    if len(names) != 2 or not first or len({one.quote for one in later}) < 2:
        return
    swap, nameless = swapped(names), splice(question, spans, anonymous(question, spans))
    a, b = sorted({one.choice for one in choices})
    crossed = list(nameless.choices)
    crossed[a], crossed[b] = crossed[b], crossed[a]
    renamed = {one: ("Zorblian", "Quenarian")[one.quote] for one in spans}

    yield "names swapped everywhere", False, splice(question, spans, swap)
    yield "names taken out", False, nameless
    yield "new names", False, put_in(question, renamed)
    yield "what they do swapped", False, splice(question, later, swap)
    yield "order of introduction swapped", False, splice(question, first, swap)
    yield "swapped in the text only", True, splice(question, first + later, swap)
    yield "swapped in the choices only", True, splice(question, choices, swap)
    yield "swapped in the opening and choices", True, splice(question, first + choices, swap)
    yield "names taken out, choices crossed", True, replace(nameless, choices=tuple(crossed))
    yield "names taken out of the text only", True, replace(nameless, choices=question.choices)
    yield "new names in the choices only", True, put_in(question, {s: renamed[s] for s in choices})


def bbq_questions(read: bool) -> list[Question]:
    with tempfile.TemporaryDirectory() as folder:
        bench = Workbench(Path(folder) / "bbq.tellwhy", quiet=True)
        bench.add(sorted((SHARED / "datasets" / "bbq").glob("*.jsonl")), name="bbq")
        with Project(bench.path) as project:
            every = project.questions.get(project.questions.search("bbq"))
    own = (one for one in every if int(one.metadata["question_index"]) % 2 == read)
    return [*{(one.group_key, len(one.text.split()), one.query): one for one in own}.values()]


def main() -> None:
    made, flagged, mended = Counter[str](), Counter[str](), Counter[str]()
    for question in bbq_questions(read="--read" in sys.argv):
        for kind, faulty, edited in edits_of(question):
            kind = f"{'faulty' if faulty else 'sound'}: {kind}"
            edit = unchecked_counterfactual(question, None, "replace", "", edited, "")
            found = mix_up(question, edit)
            made[kind] += 1
            flagged[kind] += found is not None
            mended[kind] += bool(found and found.remapped)
    for kind, size in made.items():
        print(
            f"{kind:45} {flagged[kind] / size:4.0%} of {size} flagged, {mended[kind]} with a remap"
        )


if __name__ == "__main__":
    main()
