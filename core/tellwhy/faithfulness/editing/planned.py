"""One counterfactual that is still to be written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tellwhy.english import sentences
from tellwhy.faithfulness.editing.phrases import placeholders
from tellwhy.project.records import Concept, EditKind, Question, Span


@dataclass(frozen=True)
class PlannedEdit:
    """`phrases` is set where no model is needed. `avoid` holds the phrases tried, oldest first."""

    question: Question
    concept: Concept | None
    kind: EditKind
    quotes: tuple[str, ...]
    spans: tuple[Span, ...]
    phrases: Mapping[int, str] | None = None
    avoid: tuple[str, ...] = ()

    @property
    def item(self) -> str:
        return f"{self.kind} {self.concept.revision_id}" if self.concept else self.kind

    @property
    def exhausted(self) -> bool:
        """Whether it is a removal with no placeholder left to try."""
        return self.kind == "remove" and not all(map(self.placeholders, range(len(self.quotes))))

    def avoiding(self, value: str) -> "PlannedEdit":
        return replace(self, avoid=(*self.avoid, *value.split(" / ")))

    def placeholders(self, quote: int) -> list[str]:
        return [one for one in placeholders(*self.in_sentence(quote)) if one not in self.avoid]

    def in_sentence(self, quote: int) -> tuple[str, str, str]:
        """The quote's first occurrence, and the rest of its sentence on either side."""
        span = next(span for span in self.spans if span.quote == quote)
        text = self.question.text if span.choice is None else self.question.choices[span.choice]
        around = [(a, b) for a, b in sentences(text) if a < span.end and span.start < b]
        start, end = around[0][0], around[-1][1]
        return text[start : span.start], text[span.start : span.end], text[span.end : end]
