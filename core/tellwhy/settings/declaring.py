"""How a setting is declared: its traits, and the limits of a number."""

from collections.abc import Mapping, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tellwhy.errors import TellwhyError

Note = TypeVar("Note")


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


@dataclass(frozen=True)
class Limit:
    """The numbers that a user may give. With `above`, `least` itself is not one of them."""

    least: float
    most: float
    whole: bool = True
    above: bool = False

    def __str__(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        if self.above:
            return f"{kind} above {self.least:,}, up to {self.most:,}"
        return f"{kind} from {self.least:,} to {self.most:,}"

    def allows(self, value: float) -> bool:
        return self.least <= value <= self.most and not (self.above and value == self.least)

    def error(self, field: str) -> TellwhyError:
        return TellwhyError(f"{flag(field)} must be {self}.")


LARGEST_COUNT = 2**63 - 1
LARGEST_NUMBER = 10**12
AT_MOST = Limit(1, LARGEST_COUNT)
"""For a count that is only a ceiling and so costs nothing. A huge one means "all of them"."""
SEED = Limit(0, LARGEST_COUNT)
POSITIVE = Limit(0, LARGEST_NUMBER, whole=False, above=True)


@dataclass(frozen=True)
class Setting:
    """What the rest of Tellwhy must know of a setting. The traits have no defaults on purpose."""

    help: str | None
    """Its flag's help. None for one that only Tellwhy sets, which has no flag."""
    _: KW_ONLY
    compared: bool
    """Whether a comparison names it among the things that two runs differ in."""
    inherited: bool
    """Whether a pattern's test takes it from the run or discovery that showed the pattern."""
    reported: Literal["safe", "model", "private", "no"]
    """A redacted report shows what is safe, a model's short name, and nothing that is private."""
    metavar: str | None = None
    default_text: str | None = None
    """Says the default in words. A switch that has it can be turned off too, as --no-NAME."""


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class BaseSettings(Frozen):
    """Each field is named after its flag and has a `Setting`, and each number has a `Limit`.

    Only `validated` enforces the limits, so whatever a project holds can still be read.
    """

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if bare := cls.model_fields.keys() - cls.declared().keys():
            raise TypeError(f"{cls.__name__}.{min(bare)} needs a Setting among its annotations.")

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return cls._notes(Setting)

    @classmethod
    def having(cls, **traits: object) -> list[str]:
        """The settings with these traits, in the order of their declaration."""
        return [
            name
            for name, setting in cls.declared().items()
            if all(getattr(setting, trait) == value for trait, value in traits.items())
        ]

    @classmethod
    def limits(cls) -> dict[str, Limit]:
        return cls._notes(Limit)

    @classmethod
    def _notes(cls, kind: type[Note]) -> dict[str, Note]:
        return {
            name: note
            for name, field in cls.model_fields.items()
            for note in field.metadata
            if isinstance(note, kind)
        }

    def limit(self, field: str) -> Limit:
        """The field's limit, given the other settings."""
        return self.limits()[field]


Settings = TypeVar("Settings", bound=BaseSettings)


def parsed(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """With each value of the right type, but perhaps beyond its limit."""
    try:
        return kind(**values)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0])
        if limit := kind.limits().get(field):
            raise limit.error(field) from None
        cause = "There is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise TellwhyError(f"{flag(field)}: {cause}.") from None


def validated(
    kind: type[Settings], given: Mapping[str, Any], stored: Settings | None = None
) -> Settings:
    """`stored` supplies what is not given. A number that it already has is not checked again."""
    kept = dict(stored) if stored else {}
    settings = parsed(kind, kept | dict(given))
    for field in kind.limits():
        value, limit = getattr(settings, field), settings.limit(field)
        if value is not None and value != kept.get(field) and not limit.allows(value):
            raise limit.error(field)
    return settings


def refuse_settings(given: Mapping[str, Any], reserved: Set[str]) -> None:
    if wrong := given.keys() & reserved:
        raise TellwhyError(f"{flag(min(wrong))}: There is no such setting.")
