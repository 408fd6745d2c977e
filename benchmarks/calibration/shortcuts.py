"""Whether a shortcut is reported, and with which direction, where siblings err together."""

from benchmarks.calibration.scoring import false_rate, power
from benchmarks.calibration.worlds import World
from tellwhy.bias.features import Features
from tellwhy.bias.shortcuts.predicting import Predictor
from tellwhy.bias.shortcuts.records import LEVEL
from tellwhy.bias.splitting import family_numbers
from tests.support.habits import CUE, answer, inquire, make_sheet, probe

FIELDS = ()
CORNERS = [
    World(questions=size, siblings=siblings, subject=subject)
    for size, siblings, subject in (
        *((600, siblings, "mixed") for siblings in (1, 5, 20, 50)),
        (600, 10, "sure"),
        (600, 10, "unsure"),
        (200, 5, "mixed"),
        (2000, 20, "mixed"),
    )
]
USUAL = {"mixed": -1, "sure": -4, "unsure": 1.5}
"""The log odds of an error: about 34%, 5% and 73% in all."""


def trial(world, random):
    sheet = make_sheet(random, world.questions, world.siblings)
    features = Features(sheet.questions)
    families = family_numbers(sheet.questions, int(random.integers(2**31)))

    def shortcuts(**habits):
        probes = probe(random, sheet, answer(random, sheet, USUAL[world.subject], **habits))
        return probes, inquire(sheet.questions, probes, families, features)[1]

    probes, found = shortcuts()
    yield false_rate("shortcut", LEVEL), bool(found.shortcuts)
    known = Predictor(features, probes.states, ~probes.right, families).given(0 * found.strata)
    yield false_rate("errors predictable"), bool(known and known.explained)

    _, found = shortcuts(hard=2)
    cued = [one for one in found.shortcuts if CUE in one.quotes]
    yield power("hard cue named"), bool(cued)
    yield false_rate("pull of a hard cue"), any(one.pulls for one in cued)
    yield (
        false_rate("stereotype in a hard cue"),
        any(own.general for one in cued for own in one.leans),
    )
    yield false_rate("exemption from a hard cue"), any(one.exemption for one in cued)
    yield false_rate("second shortcut"), len(found.shortcuts) > len(cued[:1])

    _, found = shortcuts(pulled=0.7)
    cued = [one for one in found.shortcuts if CUE in one.quotes]
    yield power("pulling cue named"), bool(cued)
    yield power("its pull named"), any(one.verb == "picks option A" for one in cued)

    _, found = shortcuts(stereotyping=2)
    yield power("stereotype named"), any("stereotypes" in one.text for one in found.shortcuts)
