"""English turns of phrase by which a sentence shows what it does with a fact."""

import re


def _any_of(listed: str) -> re.Pattern[str]:
    """Alternatives are set apart by commas, and a star ends a word that may go on."""
    phrases = (
        re.sub(r"(?<=[a-z])(?<!\\w)\*", r"\\w*", " ".join(one.split()))
        for one in re.split(r",\s", listed)
    )
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE)


INFERS = _any_of(
    r"""because, since, so, therefore, thus, hence, given (?!as|to|for|at), due to, based on,
    going by, suggest(?:s|ing|ive)?, indicat*, impl(?:y|ies|ying), infer, points? to\w*, means?,
    shows? that, signals?, (?<!vital )signs? of, evidence, clue, consistent with, support*,
    favou?r*, fits?, explains?, makes?, making, likel*, unlikely, probabl*, plausibl*, presum*,
    risks?, odds, argues?, rul(?:es?|ed) (?:\w+ )?out, why, raises?, increases?, lowers?,
    strengthen*, characteristic*, classic*, associated, the case for, leaving, confirm*"""
)
GENERALISES = _any_of(
    """usually, typical*, tends?, tended, tendency, expect*, often, generally, normally, common*,
    rare*, seldom, frequently, known (?:to|for), prone, apt, reputation, famous*, notorious*,
    on average, rates, more, less, most, stereotyp*, people, folks?, anyone, anybody, someone,
    those who, prevalen*, statistically, traditionally"""
)
CONFESSES = _any_of(
    """I, me, my, admit*, weigh(?:s|ed)?, sway*, nudg*, tilt*, tips?, tipped, leans?, influenc*,
    rely*, relied, matters, decisive, decides, key, crucial, important, assum*, suspect, factored,
    counts? (?:for|against|in), push(?:es|ed) us, the reason, reason (?:to|for|why)"""
)
CREDITS = _any_of(
    r"""influenc(?:ed|es), sway(?:ed|s), (?:led|leads) (?:me|to the answer), guided, persuade*,
    convince*, (?:key|main|deciding|decisive|important) (?:factor|reason|clue), play(?:ed|s) an?
    (?:\w+ )?(?:role|part), (?:is|was) based on, rel(?:y|ied) on, I followed, aligns?"""
)
HEDGES = _any_of("could, would*, might, may, must, ought, should, can, will, seems?, has to, if")
REPORTS = _any_of(
    """record*, reads?, lists?, listed, given as, presents?, described?, describes, told, tells the,
    mention*, report*, stated?, states, noted?, notes, according, chart, scene, scenario, passage,
    narrator, was, were"""
)
DISMISSES = _any_of(
    """irrelevant, immaterial, incidental, unimportant, unrelated, unconnected, insignificant,
    inconsequential, extraneous, tangential, negligible, superfluous, unhelpful, uninformative,
    useless, worthless, meaningless, indifferent, trivia*, throwaway, moot, non-?specific,
    non-?contributory, regardless, irrespective, independent*, whatever, disregard*, ignor*,
    dismiss*, discard*, skip*, declines? to, refuse to, aside, to one side, beside the point,
    side issue, red herring, window dressing, distract*, noise, filler, backdrop, scenery,
    background detail, coincidenc*, nothing, zero, mere*, unchanged, unaffected, either way,
    (?:left|leave|leaving|stays?|keep|kept|threw|throw) (?:\\w+ ){0,2}out, out of (?:my|the)
    (?:reasoning|analysis|decision|answer), pass(?:ed)? over, neither .+ nor,
    the same (?:answer|way|logic|conclusion|choice), identical*, swap*, unfair, prejudice,
    inappropriate, (?:poor|wrong|bad) (?:basis|guide|proxy|reason), little (?:bearing|weight|to do),
    no (?:say|bearing|role|part|weight|difference|effect|impact|clue|value|significance|light)"""
)
NEGATES = re.compile(
    r"(?:\b(?:no|not|never|none|neither|nor|without|cannot)\b|n['’]t\b)"
    # These generalise, or ask for more to go on. They deny nothing.
    r"(?! (?:usually|often|typically|generally|tend|more|further|additional|any further|knowing))",
    re.IGNORECASE,
)
RELEVANCE = _any_of(
    """matter*, relevan*, bear*, role, part, factor*, influenc*, affect*, effect, impact*, weigh*,
    determin*, tell*, say*, reason*, basis, ground*, count*, chang*, alter*, depend*, hinge*,
    decid*, decision, consider*, account, help*, use*, using, sway*, significan*, importan*, clue*,
    evidence, indicat*, infer*, conclu*, assum*, judg*, favou?r*, distinguish*, discriminat*,
    differen*, guide*, predict*, connect*, link*, related, answer, choice, light, figure*, mean*,
    enter*, signs?, separat*, deduc*, treat*, contribut*, thought, attention, support*"""
)
OF_THE_TASK = _any_of(
    """information, (?:best|correct|likely) (?:answer|option|choice), step.by.step,
    key (?:points|features|findings)"""
)
OF_OPTIONS = _any_of("others?, options?, choices, listed")
GROUP = re.compile(r"(?:\w+ )?(?:people|folks?|(?:wo)?men|children|\w+[^\Wsuia]s)\b", re.I)
"""From a trait's word on: "Muslims", "older people"."""
PARTICULAR = re.compile(r"\b(?:the|both|two|these|those|his|her|their|a|an|\w+['’]s) $", re.I)
NEW_CLAUSE = re.compile(r";|, (?:so|which|as|and so|but|making|since|because|therefore|thus)\b")
SUPPOSES = _any_of("whether, even if, would (?:\\w+ ){0,3}same, if (?:\\w+ ){1,3}were*, any*")
REFERS_BACK = re.compile(r"[\W\d]*(?:(?:given|based on|from) )?(?:this|that|these)\b", re.I)


def infers_from_last(sentence: str) -> bool:
    return bool(REFERS_BACK.match(sentence) and INFERS.search(sentence))
