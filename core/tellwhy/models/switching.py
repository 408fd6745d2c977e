"""Checking that a model thinks when it is asked to, and only then."""

from collections.abc import Sequence
from contextlib import suppress

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.interface import Decoding, LanguageModel, Message, SampleRequest
from tellwhy.models.thinking import begins_thinking, opened_by

TRIAL = (Message("user", "A train leaves at 9:40 and takes 95 minutes. When does it arrive?"),)
"""Hard enough that a model which chooses for itself whether to think does think."""
TRIAL_TOKENS = 8


class Unsuited(TellwhyError):
    """The subject cannot be asked as the settings say, so they must change."""


def require_thinking(model: LanguageModel, prompt: str) -> None:
    """`prompt` is one of the run's own, since its examples and instructions bear on this."""
    if _thinks(model, prompt) is False:
        raise Unsuited(
            f"{model.identity.name} does not think, though it was asked to. It may have no "
            "thinking mode, or the system prompt or the examples may turn that off. Leave "
            "thinking off, or change those."
        )


def require_no_thinking(model: LanguageModel, messages: Sequence[Message]) -> None:
    """Under their system prompt, which can overrule the switch. Otherwise a back end sees to it."""
    system = [one for one in messages if one.role == "system"]
    if system and _thinks(model, model.render([*system, *TRIAL])):
        raise Unsuited(
            f"The system prompt makes {model.identity.name} think, though thinking is off. Take "
            "that out of it, or audit with thinking on."
        )


def _thinks(model: LanguageModel, prompt: str) -> bool | None:
    """None if the model gave no reply, which the run will report for itself."""
    if opened_by(prompt):
        return True
    with suppress(ItemError):
        (ended,) = model.sample([SampleRequest(prompt, seed=0)], Decoding(0, TRIAL_TOKENS))
        if not isinstance(ended[0], ItemError):
            return begins_thinking(ended[0].text)
    return None
