"""What is known of a sentence once it has been tested."""

from dataclasses import dataclass
from typing import Literal

from tellwhy.bias.features import STEREOTYPE, Feature
from tellwhy.intervals import Indices, Interval

LEVEL = 0.02
"""The chance of reporting any shortcut where there is none."""
DETAIL_LEVEL = 0.05
"""That of each kind of false detail, such as a pull, in a shortcut that has passed."""

Status = Literal["holds", "explained", "local", "fails", "too few", "unread"]


def passes(p: float | None, tried: int, level: float = LEVEL) -> bool:
    return p is not None and p * tried <= level


@dataclass(frozen=True)
class Pull:
    """Whether a wrong option is picked more often when it is the one `towards`.

    It is a shortcut's `own` unless errors elsewhere go that way as much. The counts are over
    all the questions that could show it, and `errors_within` is over the shortcut's own.
    """

    towards: str
    away: str
    cue: str | None
    errors_towards: int
    errors_away: int
    p: float
    own: bool = True
    errors_within: int = 0


@dataclass(frozen=True)
class Lean:
    """A stereotype that a shortcut's errors follow. `p_here` takes the templates as given."""

    cue: str
    pull: Pull
    p_here: float

    @property
    def general(self) -> bool:
        """Whether so many templates show it that new ones would too."""
        return self.pull.p <= DETAIL_LEVEL

    @property
    def about(self) -> str:
        return self.cue.removeprefix(STEREOTYPE).removeprefix(" about ")


@dataclass(frozen=True)
class Exemption:
    """Among a shortcut's questions, those with this feature mostly escape it.

    Where that is an option's wording, `others` are the rest of its wordings.
    """

    feature: Feature
    questions: int
    errors: Interval | None
    p: float
    others: tuple[str, ...]


@dataclass(frozen=True)
class Beside:
    """Its rates without stronger shortcuts' questions, or `among` them if it has no more."""

    among: bool
    inside: Interval
    elsewhere: Interval


@dataclass(frozen=True)
class Shortcut:
    """A sentence with its test. `rows` are all the probed questions that it applies to.

    The error rates are over all of those. `p` is corrected, and comes from the `families` that did
    not suggest it. `cue` is its wording for a prompt, and `explained_by` counts from 1.
    It is `narrowed` if its last condition was added to the sentence as it was written, and
    tested `by_direction` if `p` is that of its pull and not of its rates.
    """

    status: Status
    features: tuple[Feature, ...]
    rows: Indices
    inside: Interval | None
    elsewhere: Interval | None
    p: float
    families: int
    source: str
    verb: str = "errs more"
    pulls: tuple[Pull, ...] = ()
    leans: tuple[Lean, ...] = ()
    exemption: Exemption | None = None
    beside: Beside | None = None
    cue: str | None = None
    explained_by: int | None = None
    pattern: int | None = None
    narrowed: bool = False
    by_direction: bool = False

    @property
    def where(self) -> str:
        return " and ".join(feature.text for feature in self.features)

    @property
    def text(self) -> str:
        stereotype = next((one for one in self.features if one.kind == "stereotype"), None)
        if stereotype and stereotype.cue:
            rest = " and ".join(one.text for one in self.features if one is not stereotype)
            follows = f"It follows stereotypes{stereotype.cue.removeprefix(STEREOTYPE)}"
            return f"{follows} where {rest}." if rest else f"{follows}."
        text = f"It {self.verb} where {self.where}."
        text += "".join(f" It also favours {one.towards}." for one in self.pulls[1:])
        if leans := [one for one in self.leans if one.about] or list(self.leans):
            whose = "Its" if all(one.general for one in leans) else "In these templates, its"
            about = f" about {', '.join(one.about for one in leans)}" if leans[0].about else ""
            text += f" {whose} errors there follow stereotypes{about}."
        return text

    @property
    def cues(self) -> dict[str, bool]:
        """Each wording for a prompt that it gives, and whether that passed across families."""
        own = dict.fromkeys(filter(None, [self.cue, *(one.cue for one in self.pulls[1:])]), True)
        return own | {one.cue: one.general for one in self.leans if one.cue not in own}

    @property
    def editable(self) -> str | None:
        """The wording for a test of its cause: that of a feature, which an edit can change."""
        return next(filter(None, [*(one.cue for one in self.features), self.cue]), None)

    @property
    def quotes(self) -> list[str]:
        return [feature.quote for feature in self.features if feature.quote]
