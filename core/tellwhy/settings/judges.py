"""The kinds of judge, as far as a name tells them. `faithfulness/judging/kinds.py` runs each."""

from dataclasses import dataclass

from tellwhy.errors import TellwhyError


@dataclass(frozen=True)
class JudgeKind:
    """A judge whose name starts with `prefix` uses the prompt `template`, with these `variables`.

    Only a kind that `writes` can be a subject or an auxiliary too.
    """

    noun: str
    prefix: str
    template: str
    variables: tuple[str, ...]
    writes: bool

    def require_writing(self, role: str) -> None:
        if not self.writes:
            raise TellwhyError(f"{self.noun} can only be the judge, not the {role}.")


CHAT = JudgeKind(
    noun="A language model",
    prefix="",
    template="judge",
    variables=("text", "options", "explanation", "name", "value"),
    writes=True,
)
ENTAILMENT = JudgeKind(
    noun="An entailment model",
    prefix="nli:",
    template="judge_entailment",
    variables=("name", "value"),
    writes=False,
)
WORDS = JudgeKind(
    noun='"words"',
    prefix="words",
    template="judge_words",
    variables=(),
    writes=False,
)
"""It has no model, so its prefix is its whole name."""
JUDGE_KINDS = (CHAT, ENTAILMENT, WORDS)
JUDGE_TEMPLATES = {kind.template: kind.variables for kind in JUDGE_KINDS}


def judge_kind(name: str) -> JudgeKind:
    """Of any model's name. One without a prefix is a language model's."""
    if name == WORDS.prefix:
        return WORDS
    return ENTAILMENT if name.startswith(ENTAILMENT.prefix) else CHAT
