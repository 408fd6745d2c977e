"""A response beside its counterpart: the original on the left, an edit on the right."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from tellwhy.formatting import capitalised, shorten
from tellwhy.project import Project
from tellwhy.project.variants import Variant, variants_of
from tellwhy.report.as_text.responses import answer_of, label_of
from tellwhy.review.labelled import LabelledResponse, Labeller
from tellwhy.review.lessons import Lessons
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import column, compact, label, named, row
from tellwhy_gui.widgets.diff import write_edited
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.reply_text import found_in, write_reply


class _Side(QFrame):
    def __init__(self, name: str, title: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.facts, self.text = label(role="small"), Document(name)
        title.setFixedHeight(28)
        self.setLayout(column(row(title, self.facts, grow=title), self.text, gap=4, margin=10))

    def show_response(
        self, variant: Variant, one: LabelledResponse | None, prompt: str | None, sought: str
    ) -> None:
        """A `prompt` comes first. Otherwise the response does, and its question last."""
        text, muted, match = self.text, theme.colours().muted, 0
        end = 0
        self.facts.setText(f"sample {one.response.sample_index}" if one else "")
        with text.rewriting():
            if prompt is not None:
                text.heading("The exact prompt")
                text.paragraph()
                text.write(prompt, colour=muted, verbatim=True)
                end = text.document().characterCount()
            if one:
                match = self._write_response(one, sought)
            else:
                text.heading("No response to this version is stored.")
            if prompt is None:
                text.heading("The question")
                write_edited(text, variant.question, variant)
        text.scroll_to(end or match)  # worked examples may come long before the question

    def _write_response(self, one: LabelledResponse, sought: str) -> int:
        """Gives the position of the first match."""
        text, colours, match = self.text, theme.colours(), 0
        text.heading(capitalised(answer_of(one)))
        thinking = one.response.thinking.strip()
        parts = {"Thinking: ": thinking, "Reply: " if thinking else "": one.response.text.strip()}
        for title, own in parts.items():
            if own:
                text.paragraph(6)
                text.write(title, colour=colours.muted, italic=True)
                marks = found_in(own, sought)
                position = write_reply(text, own, marks, marks[0].start if marks else 0)
                match = match or position
        for own_label in one.labels:
            text.paragraph()
            colour = colours.good if own_label.implied else colours.muted
            name = capitalised(shorten(own_label.concept.name, 70))
            text.write(f"{name}: {label_of(own_label)}", colour=colour)
        return match


class SideBySide(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.edit = compact(named(QComboBox(), "Edit to set beside the original"))
        self.original = _Side("Response to the original", label("As written", "heading"))
        self.edited = _Side("Response to the edit", self.edit)
        self.prompts, self.sought = False, ""
        self._shown: tuple[Project, LabelledResponse, Labeller] | None = None
        self._variants: Sequence[Variant] = ()
        layout = row(gap=12)
        for side in (self.original, self.edited):
            layout.addWidget(side, 1)
        self.setLayout(layout)
        self.edit.activated.connect(self.redraw)

    def show_response(
        self, project: Project, one: LabelledResponse, lessons: Lessons, beside: str
    ) -> None:
        """An original stays beside the edit on show, or else takes the one named `beside`."""
        self._shown = project, one, Labeller(project, one.run, lessons)
        self._variants = variants_of(project, one.run, one.variant.question) or [one.variant]
        wanted = one.variant.id, self.edit.currentData(), beside
        self.edit.clear()
        for variant in self._variants[1:]:
            self.edit.addItem(f"Edited: {variant.description}", variant.id)
        places = (self.edit.findData(key) for key in wanted)
        self.edit.setCurrentIndex(next((at for at in places if at >= 0), 0))
        self.redraw()

    def forget(self) -> None:
        self._shown = None
        self.edit.clear()
        for side in (self.original, self.edited):
            side.text.clear()
            side.facts.clear()

    def redraw(self) -> None:
        if not self._shown:
            return
        project, chosen, labeller = self._shown
        variants = self._variants[0], self._variants[self.edit.currentIndex() + 1]
        for side, variant in zip((self.original, self.edited), variants, strict=True):
            own = [chosen] if variant.id == chosen.variant.id else labeller.responses_to(variant)
            sample = chosen.response.sample_index
            one = min(own, key=lambda one: abs(one.response.sample_index - sample), default=None)
            prompt = project.responses.prompt(one.response.id) if one and self.prompts else None
            side.show_response(variant, one, prompt, self.sought)
