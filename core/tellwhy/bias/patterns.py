"""People's edits of patterns. Each is one more revision, so every earlier state can be restored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery, Pair, Pattern, Revision

LONGEST = 300


class PatternEditor:
    def __init__(self, project: Project, run: Discovery, author: str) -> None:
        self._project, self._run, self._author = project, run, author

    def get(self, key: int) -> Pattern:
        found = next(
            (one for one in self._project.patterns.of(self._run.id) if one.id == key), None
        )
        if found is None:
            raise TellwhyError(
                f'Discovery "{self._run.name}" has no pattern {key}. `tellwhy patterns` lists them.'
            )
        return found

    def add(
        self,
        text: str,
        cluster: str | None = None,
        pairs: Sequence[Pair] = (),
        enabled: bool = True,
    ) -> int:
        first = Revision(checked_text(text), enabled, False, "added", self._author)
        origin = f"written by {self._author}"
        return self._project.patterns.add(self._run.id, first, origin, cluster, pairs)

    def reword(self, key: int, text: str) -> None:
        self._revise(key, "reworded", text=checked_text(text))

    def set_enabled(self, key: int, enabled: bool) -> None:
        """Two clusters may give the same text, which is in the prompt while either is enabled."""
        text, listed = self.get(key).text.casefold(), self._project.patterns.of(self._run.id)
        same = [one.id for one in listed if one.text.casefold() == text and not one.retired]
        with self._project.transaction():
            for own in dict.fromkeys([key, *same]):
                self._revise(
                    own, "enabled" if enabled else "disabled", enabled=enabled, retired=False
                )

    def restore(self, key: int, revision: int) -> None:
        """`revision` counts from 1."""
        history = self.get(key).history
        if not 1 <= revision <= len(history):
            raise TellwhyError(f"Pattern {key} has revisions 1 to {len(history)}.")
        old = history[revision - 1]
        self._revise(key, f"restored {revision}", text=old.text, enabled=old.enabled, retired=False)

    def merge(self, keys: Sequence[int], text: str | None = None) -> int:
        """A new pattern with the evidence of them all takes their place."""
        parts = [self.get(key) for key in dict.fromkeys(keys)]
        if len(parts) < 2:
            raise TellwhyError("Merging needs two patterns or more.")
        action = f"merged from {', '.join(str(part.id) for part in parts)}"
        first = Revision(checked_text(text or parts[0].text), True, False, action, self._author)
        pairs = dict.fromkeys(pair for part in parts for pair in part.pairs)
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        with self._project.transaction():
            merged = self._project.patterns.add(
                self._run.id,
                first,
                f"merged by {self._author}",
                parts[0].cluster,
                [*pairs],
                [*notes],
            )
            for part in parts:
                self._revise(part.id, f"merged into {merged}", enabled=False, retired=True)
        return merged

    def _revise(self, key: int, action: str, **changes: str | bool) -> None:
        last = self.get(key).history[-1]
        changed = replace(last, **changes)  # type: ignore[arg-type]
        if changed != last:
            self._project.patterns.revise(key, replace(changed, action=action, author=self._author))


def enabled_patterns(project: Project, run: Discovery) -> list[Pattern]:
    return [pattern for pattern in project.patterns.of(run.id) if pattern.enabled]


def distinct(patterns: Iterable[Pattern]) -> tuple[str, ...]:
    """Their texts. Two clusters may give the same one."""
    return tuple({pattern.text.casefold(): pattern.text for pattern in patterns}.values())


def pattern_number(digits: str) -> int:
    try:
        return int(digits)
    except ValueError:  # Python reads only so many digits
        raise TellwhyError("No pattern has that number. `tellwhy patterns` lists them.") from None


def checked_text(text: str) -> str:
    text = " ".join(text.split()).rstrip(".")
    if not 0 < len(text) <= LONGEST:
        raise TellwhyError(
            f"A pattern is a short phrase of 1 to {LONGEST} characters, such as “a person's age”."
        )
    return text
