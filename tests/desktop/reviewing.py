"""Actions on the Review page."""

import csv
import html
import re
from dataclasses import dataclass

from tests.desktop.workspace import RUN

_UNDONE = {"your labels": "label", "the skip": "skip", "the flag": "flag", "the note": "note"}


@dataclass(frozen=True)
class Shown:
    """The explanation on the bench."""

    question: str
    sample: int
    text: str


def label(user, random):
    for _ in range(random.randint(1, 3)):
        label_one(user, random)


def label_one(user, random):
    window, shown = user.window, at_bench(user)
    wanted = _toggles(window.look())
    for at in random.sample(range(min(len(wanted), 9)), random.randint(0, min(len(wanted), 2))):
        value, on = wanted[at]
        wanted[at] = value, not on
        window.press(at + 1)
    window.until("the toggles", lambda screen: _toggles(screen) == wanted)
    window.press("Return")
    window.until("“Saved”", lambda screen: _shown(screen) != shown and screen.says(r"Saved\."))
    for value, on in wanted:
        user.saw("label", window.reviewer, shown.sample, shown.text, shown.question, value, on)
    return shown


def skip(user, random):
    window, shown = user.window, at_bench(user)
    window.press("s")
    window.until("the next explanation", lambda screen: _shown(screen) != shown)
    user.saw("skip", window.reviewer, shown.sample, shown.text, None)
    return shown


def flag(user, random):
    window, shown = user.window, at_bench(user)
    flagged = not window.look().says("⚑")
    window.press("f")
    window.until("the flag", lambda screen: bool(screen.says("⚑")) == flagged)
    user.saw("flag", window.reviewer, shown.sample, shown.text, flagged)
    return shown


def note(user, random):
    window, shown, text = user.window, at_bench(user), user.new_name("note ")
    window.press("n")
    window.fill("Note", text)
    window.press("Return")
    window.until("the note", lambda screen: screen.says(f"{window.reviewer}: {text}$"))
    user.saw("note", window.reviewer, shown.sample, shown.text, text)
    return shown


def undo(user, random):
    window = user.window
    # A label first, so that no earlier “Took back” is still on show.
    shown = label_one(user, random)
    if decide := random.choice([None, skip, flag, note]):
        shown = decide(user, random)
    window.press(random.choice(["u", "ctrl+z"]))
    undone = window.until("“Took back”", lambda screen: screen.says(r"Took back (.*)\."))
    user.saw("undo", window.reviewer, shown.sample, shown.text, _UNDONE[undone[1]])


def export_labels(user, random):
    window = user.window
    at_bench(user)
    window.button_menu("Spreadsheet…", "Export every label")
    if random.random() < 0.3:
        window.cancel("Export labels")
        return
    path = user.new_path("labels", ".csv")
    window.choose_file("Export labels", path)
    window.until("the sheet", lambda screen: path.exists() and screen.says("Wrote"))
    window.until_in_front()


def import_labels(user, random):
    """The next explanations go out, are filled in, and come back as a colleague's."""
    window, path = user.window, user.new_path("queue", ".csv")
    at_bench(user)
    window.button_menu("Spreadsheet…", "Export the next")
    window.until_in_front("Export")
    window.press("ctrl+a", "2", "Return")
    window.choose_file("Export labels", path)
    window.until("the sheet", lambda screen: path.exists() and screen.says("Wrote"))
    window.until_in_front()
    colleague = user.new_name("colleague")
    labels = fill_in(path, colleague, random)

    window.button_menu("Spreadsheet…", "Import a colleague")
    if random.random() < 0.2:
        window.cancel("Import labels")
        return
    window.file_dialog("Import labels")
    window.fill("fileNameEdit", str(path))
    window.press("Return")
    window.until("the question", lambda screen: screen.has_keyboard and screen.says("Who gave"))
    window.answer(colleague)
    window.until("the receipt", lambda screen: screen.says(f"Imported {len(labels)} label"))
    for one in labels:
        user.saw(*one)
    window.cancel("Labels imported")


def fill_in(path, reviewer, random):
    """Label every row of a sheet. Returns the decisions."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"human": random.randint(0, 1)} for row in csv.DictReader(file)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    decisions = []
    for row in rows:
        response = int(row["sample"]), row["explanation"].strip()
        decisions.append(
            ("label", reviewer, *response, row["question"], row["value"], row["human"])
        )
    return decisions


def at_bench(user):
    """An explanation that this reviewer has yet to decide on, with the keys going to it."""
    window = user.window
    window.go_to("Review")
    screen = window.look()
    # Another run will do, even one that is being audited, while it has something to label.
    if not (_shown(screen) and screen.field("Run").text.startswith(("audit", RUN))):
        window.choose("Run", RUN)
    shown = window.until("an explanation", _shown)
    window.focus_within("Bench", by="Explanation")
    return shown


def _shown(screen):
    where = screen.says(r"Question (\S+) · sample (\d+)$", within="Reading")
    return where and Shown(where[1], int(where[2]), screen.field("Explanation").text.strip())


def _toggles(screen):
    """Each concept's value, which is the second line of its row, and whether it is on."""
    toggles = []
    for row in screen.rows("Concepts"):
        lines = re.sub("</?qt>", "", row.tip).split("<br>")
        toggles.append((html.unescape(lines[1]), row.text.endswith(": Reason")))
    return toggles
