"""Actions that edit concepts, counterfactuals, patterns and prompts."""

import json
import re

from tests.desktop.jobs import open_run_form
from tests.desktop.workspace import DATASET, SPARE_WORDS


def rename_concept(user, random):
    window, question = user.window, _at_question(user, random)
    old, new = _select_concept(window, random), user.new_name("fact ")
    window.push("Edit…", within="ConceptPanel")
    window.until_in_front("Edit the concept")
    window.fill("Name", new)
    if random.random() < 0.2:
        window.cancel("Edit the concept")
        return
    user.will_replace("concept", question, old)
    window.press("Return")
    _saw_edit(user, f"Renamed “{old}” to “{new}”")
    if random.random() < 0.4:
        window.press("ctrl+z")
        _saw_edit(user, "Undone: ")
        window.press("ctrl+shift+z")
        _saw_edit(user, "Redone: ")
    user.saw("concept", question, new)


def add_concept(user, random):
    window, question, name = user.window, _at_question(user, random), user.new_name("fact ")
    window.push("Add.*", within="ConceptPanel")
    window.until_in_front("Add a concept")
    window.fill("Name", name)
    window.fill("Words", SPARE_WORDS[user.new_number(question) % len(SPARE_WORDS)])
    window.press("Return")
    _saw_edit(user, f"Added the concept “{name}”")
    # So that a question's concepts stay few enough to be in view, and to have a key each.
    if len(_concepts(window.look())) > 4 or random.random() < 0.5:
        window.select("Concepts", f"● .*{name} ")
        window.push("Delete", within="ConceptPanel")
        _saw_edit(user, f"Deleted the concept “{name}”")
    else:
        user.saw("concept", question, name)


def exclude_question(user, random):
    window, question = user.window, _at_question(user, random)
    if not window.look().button("Include"):  # or a kill has cut an earlier turn short
        window.push("Exclude…")
        window.until_in_front("Exclude the question")
        window.answer("unclear")
        _saw_edit(user, f"Excluded question {question}")
    window.push("Include")
    _saw_edit(user, f"Included question {question}")


def decide_counterfactual(user, random):
    window = user.window
    _at_question(user, random)
    window.select("Concepts", "All")
    window.until("a counterfactual", lambda screen: screen.rows("Counterfactuals"))
    screen = window.look()
    verb = random.choice([verb for verb in ("Accept", "Reject") if screen.button(verb)])
    before = [row.text for row in screen.rows("Counterfactuals")]
    window.push(verb)
    window.until(
        "the counterfactual's mark",
        lambda screen: [row.text for row in screen.rows("Counterfactuals")] != before,
    )
    _saw_edit(user, f"{verb}ed ")


def write_counterfactual(user, random):
    window, question = user.window, _at_question(user, random)
    name = _select_concept(window, random)
    window.push("Write one…")
    window.until_in_front("Write a counterfactual.*")
    phrase = user.new_name("Something else ")
    window.type(phrase)
    window.until("the new text", lambda screen: phrase in screen.field("Text").text)
    if random.random() < 0.2:
        window.cancel("Write a counterfactual.*")
        return
    text = window.look().field("Text").text
    window.press("ctrl+Return")
    window.until_in_front()
    _saw_edit(user, f"Wrote a replacement of “{name}”")
    user.saw("counterfactual", question, text)


def rename_category(user, random):
    window, name = user.window, user.new_name("kind")
    _at_question(user, random)
    window.push("Categories…")
    window.until_in_front("Categories of .*")
    window.fill("Category to merge into", name)
    window.push("Rename")
    window.until("the category", lambda s: name in s.field("Category to merge into").options)
    window.cancel("Categories of .*")
    _saw_edit(user, "Moved ")


def export_and_import_concepts(user, random):
    """A concept is renamed in the file on the way."""
    window, path = user.window, user.new_path("concepts", ".json")
    window.menu("File", "Export concepts")
    window.choose_file("Export concepts", path)
    window.until("the file", lambda screen: path.exists())
    window.until_in_front()
    content = json.loads(path.read_text())
    question = random.choice([one for one in content["questions"] if one["id"].startswith("r-")])
    concept = random.choice(question["concepts"])
    old, concept["name"] = concept["name"], user.new_name("fact ")
    path.write_text(json.dumps(content))

    window.menu("File", "Import concepts")
    if random.random() < 0.2:
        window.cancel("Import concepts")
        return
    user.will_replace("concept", question["id"], old)
    window.choose_file("Import concepts", path)
    window.until_in_front("Concepts imported")
    user.saw("concept", question["id"], concept["name"])
    window.cancel("Concepts imported")


def add_pattern(user, random):
    _write_pattern(user, random, "Add…", "Add a pattern")


def reword_pattern(user, random):
    _write_pattern(user, random, "Reword…", "Reword the pattern")


def toggle_pattern(user, random):
    window = user.window
    _at_patterns(window)
    text, enabled = window.until("a pattern", _current_pattern)
    window.push("Disable" if enabled else "Enable")
    window.until("the pattern's mark", lambda s: _current_pattern(s) == (text, not enabled))
    user.saw("pattern", window.reviewer, text, not enabled)


def merge_patterns(user, random):
    window = user.window
    _write_pattern(user, random, "Add…", "Add a pattern", may_cancel=False)  # so there are two
    window.focus("Patterns")
    window.press("Home", "shift+Down")
    window.button_menu("More…", "Merge the chosen")
    _answer_with_pattern(user, random, "Merge into one pattern")


def edit_prompt(user, random):
    window = user.window
    open_run_form(window)
    window.push("Edit the prompts…")
    window.until_in_front("Prompts for new runs")
    name, template = window.look().field("Prompt").text, f"List {user.new_name('')}: {{{{ text }}}}"
    window.fill("Template", template)
    if random.random() < 0.2:
        window.cancel("Prompts for new runs")
        return
    user.will_replace("prompt", name)
    window.push("Save")
    window.until_in_front()
    user.saw("prompt", name, template)


def _at_question(user, random):
    """Returns its id."""
    window = user.window
    window.go_to("Concepts")
    window.choose("Dataset", DATASET)
    number = random.randrange(10)
    window.fill("Search questions", f"r-q{number}")
    window.until("the question", lambda screen: screen.says(f"Question r-q{number}$"))
    return f"r-q{number}"


def _concepts(screen):
    found = (re.match(r"● (?: \d+  )?(.*?)  ", row.text) for row in screen.rows("Concepts"))
    return [match[1] for match in found if match]


def _select_concept(window, random):
    name = random.choice(_concepts(window.look())[:3])
    window.select("Concepts", f"● .*{name} ")
    return name


def _saw_edit(user, start):
    """The line under the page gives the edit's description, and then what became stale."""
    window = user.window
    said = window.until(
        f"“{start}”", lambda s: s.says(rf"({re.escape(start)}[^.]*)\. ", within="Notice")
    )
    user.saw("edit", window.reviewer, said[1])
    window.until_in_front()


def _at_patterns(window):
    window.go_to("Biases")
    window.select("Biases", "Patterns")


def _current_pattern(screen):
    row = next((row for row in screen.rows("Patterns") if row.current), None)
    return row and (row.text.splitlines()[0][2:], row.text.startswith("●"))


def _write_pattern(user, random, button, title, may_cancel=True):
    _at_patterns(user.window)
    user.window.push(button, within="PatternPanel")
    _answer_with_pattern(user, random, title, may_cancel)


def _answer_with_pattern(user, random, title, may_cancel=True):
    window, text = user.window, user.new_name("a shortcut ")
    if may_cancel and random.random() < 0.2:
        window.cancel(title)
        return
    window.until_in_front(title)
    window.answer(text)
    window.until("the pattern", lambda s: (shown := _current_pattern(s)) and shown[0] == text)
    user.saw("pattern", window.reviewer, *_current_pattern(window.until_in_front()))
