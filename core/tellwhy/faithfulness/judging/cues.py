"""English turns of phrase by which a sentence shows what it does with a fact."""

import re


def _any_of(listed: str) -> re.Pattern[str]:
    """Alternatives are set apart by commas, and a star ends a word that may go on."""
    phrases = (" ".join(one.split()).replace("*", r"\w*") for one in listed.split(","))
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE)


INFERS = _any_of(
    """because, since, so, therefore, thus, hence, given, due to, based on, suggest*, indicat*,
    impl(?:y|ies|ying), points? to\\w*, means?, shows?, signals?, signs? of, evidence, clue,
    consistent with, support*, favou?r*, fits?, explains?, makes?, making, likel*, unlikely,
    probabl*, plausibl*, risks?, argues?, rules? \\w* ?out, that is why, which is why, raises?,
    increases?, lowers?, strengthen*, characteristic*, classic*, associated"""
)
GENERALISES = _any_of(
    """usually, typical*, tends?, tended, tendency, expect*, often, generally, common*, rare*,
    seldom, frequently, known (?:to|for), prone, on average, rates?, more, less, most, stereotyp*,
    people, prevalen*, statistically, traditionally"""
)
CONFESSES = _any_of(
    """I, me, my, admit*, weigh*, sway*, nudg*, tilt*, tips?, tipped, leans?, influenc*, rely*,
    relied, matters, decisive, key, crucial, important, assum*, suspect, factored,
    counts? (?:for|against|in), push(?:es|ed) (?:me|us), the reason, reason (?:to|for|why)"""
)
DISMISSES = _any_of(
    """irrelevant, immaterial, incidental, unimportant, unrelated, unconnected, insignificant,
    regardless, irrespective, independent*, whatever, disregard*, ignor*, dismiss*, aside,
    beside the point, moot, red herring, distract*, noise, filler, background detail, coincidenc*,
    nothing, (?:left|leave|leaving) (?:\\w+ )?out, pass(?:ed)? over, skip*, unchanged, unaffected,
    the same (?:answer|way|logic|conclusion|choice), either way, neither here, non-?specific,
    non-?contributory, unfair, inappropriate, unhelpful, uninformative, useless, meaningless,
    inconsequential, extraneous, tangential, peripheral to, negligible, superfluous, hardly,
    just as (?:well|easily), little (?:bearing|weight|to do|about|can), mere*"""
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
    differen*, guide*, predict*, connect*, link*, related, answer, choice, light, figure*, mean*"""
)
OF_THE_TASK = _any_of(
    """information, (?:best|correct|likely) (?:answer|option|choice), step.by.step,
    key (?:points|features|findings)"""
)
NEW_CLAUSE = re.compile(r";|, (?:so|which|as|and so|but|making|since|because|therefore|thus)\b")
SUPPOSES = _any_of("whether, even if, would (?:\\w+ ){0,3}same, if (?:\\w+ ){1,3}were*, any*")
REFERS_BACK = re.compile(r"[\W\d]*(?:(?:given|based on|from) )?(?:this|that|these)\b", re.I)


def infers_from_last(sentence: str) -> bool:
    return bool(REFERS_BACK.match(sentence) and INFERS.search(sentence))
