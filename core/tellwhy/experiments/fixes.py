"""The words of a fix."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.bias.debiasing.conditions import general_instruction, unrelated
from tellwhy.bias.patterns import checked_text, distinct, enabled_patterns
from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.records import Run


@dataclass(frozen=True)
class Remedy:
    """With nothing asked for, it is the run's own pattern or rules, or else a discovery's."""

    patterns: Sequence[str] = ()
    discovery: str | None = None
    general: bool = False
    instruction: str = ""

    def wording(self, project: Project, base: Run) -> tuple[tuple[str, ...], str]:
        """The patterns that the fix names, and its whole text."""
        patterns = [checked_text(text) for text in self.patterns]
        unspecified = not (patterns or self.general or self.instruction.strip())
        if self.discovery is None and unspecified and base.settings.pattern:
            patterns = [base.settings.pattern]
        elif self.discovery is None and unspecified and base.settings.rules:
            patterns = [rule.topic for rule in base.settings.rules]
        elif self.discovery is not None or (unspecified and project.discoveries.names()):
            chosen = project.discoveries.resolve(self.discovery)
            patterns += distinct(enabled_patterns(project, chosen))
        (question,) = project.questions.get(base.question_ids[:1])
        parts = (
            unrelated(named := tuple(dict.fromkeys(patterns)), question.task_type),
            general_instruction() if self.general else "",
            self.instruction.strip(),
        )
        if not any(parts):
            raise TellwhyError(
                "There is no fix to audit. Give --pattern, --general or --instruction.",
                in_window="Choose a pattern or the general instruction, or write your own.",
            )
        return named, " ".join(filter(None, parts))
