"""Actions that go through the other dialogs, to the end or to Cancel."""

import json

from tests.desktop.jobs import end_model_job, open_run_form
from tests.desktop.window import PAGES
from tests.support.scripted import make_questions


def visit_a_page(user, random):
    user.window.go_to(random.choice(PAGES))


def new_project(user, random):
    window = user.window
    end_model_job(window)
    window.press("ctrl+n")
    if random.random() < 0.5:
        window.cancel("New project")
        return
    path = user.new_path("new", ".tellwhy")
    window.choose_file("New project", path)
    window.until_open(path)
    _open_again(user)


def open_project(user, random):
    """The one that is open, so that the process has two connections to it for a moment."""
    window = user.window
    if random.random() < 0.4:
        window.press("ctrl+o")
        window.cancel("Open a project")
        return
    end_model_job(window)
    window.go_to("Start")  # opening leaves this page, which shows that it has happened
    _open_again(user)
    window.until("the project's page", lambda screen: screen.page == "Run")


def save_a_copy(user, random):
    window, path = user.window, user.new_path("copy", ".tellwhy")
    window.menu("File", "Save a copy")
    if random.random() < 0.3:
        window.cancel("Save a copy")
        return
    window.choose_file("Save a copy", path)
    window.cancel("Copy saved")
    user.check_copy(path)
    path.unlink()


def recover_a_project(user, random):
    """The one that is open, which a job may be writing to."""
    window, path = user.window, user.new_path("recovered", ".tellwhy")
    window.menu("File", "Recover a project")
    window.choose_file("Recover", user.workspace.project)
    if random.random() < 0.3:
        window.cancel("Save the recovered project")
        return
    window.choose_file("Save the recovered project", path)
    window.cancel("Project recovered")
    user.check_copy(path)
    path.unlink()


def import_questions(user, random):
    window, path = user.window, write_questions(user)
    window.press("ctrl+i")
    if random.random() < 0.2:
        window.cancel("Import questions")
        return
    window.choose_file("Import questions", path)
    window.until_in_front(f"Import {path.name}")
    if random.random() < 0.2:
        window.cancel(f"Import {path.name}")
        return
    window.push("Import 3 questions")
    window.until("the dataset", lambda s: not s.dialog and s.page == "Data")
    window.until("its name", lambda screen: screen.field("Dataset").text == path.stem)
    user.saw("dataset", path.stem, 3)
    window.until_in_front()


def import_a_folder(user, random):
    window, name = user.window, user.new_name("study")
    end_model_job(window)
    window.go_to("Data")
    window.push("Import a folder…")
    window.choose_file("Import a study or a saved dataset", user.workspace.study)
    window.until_in_front("Import a study")
    window.push("Choose…")
    window.cancel("Choose categories", back_to="Import a study")
    if random.random() < 0.5:
        window.cancel("Import a study")
        return
    window.fill("Dataset name", name)
    window.press("Return")
    window.until("the study's results", lambda screen: screen.page == "Faithfulness")
    user.saw("dataset", name, 3)
    window.until_in_front()


def write_a_report(user, random):
    window = user.window
    window.press("ctrl+shift+r")
    _write_in_background(user, random, "Write a report", user.new_path("report", ".html"))


def export_tables(user, random):
    window, folder = user.window, user.new_path("tables")
    folder.mkdir()
    (folder / "other").mkdir()  # for the dialog to list, if it starts here the next time
    window.press("ctrl+e")
    _write_in_background(user, random, "Export the tables", folder)


def save_a_plot(user, random):
    window = user.window
    window.go_to("Biases")
    window.select("Biases", "Map")
    window.until("the map", lambda screen: screen.field("Colour by"))
    window.menu("File", "Save a plot", "(?!New|Open|Save|Recover|Import|Export|Write|Quit)")
    _save(user, random, "Save the plot", user.new_path("plot", random.choice([".png", ".svg"])))


def export_debias_prompt(user, random):
    window = user.window
    window.go_to("Debias")
    if window.look().button("Back to the results"):
        window.push("Back to the results")
    window.select("qt_tabwidget_tabbar", "Its prompt")
    window.push("Export…")
    _save(user, random, "Export the prompt", user.new_path("prompt", ".txt"))


def choose_worked_examples(user, random):
    """The file chosen is the project, which the dialog lists. The field is then emptied."""
    window, project = user.window, user.workspace.project
    open_run_form(window)
    window.push("Choose…")
    if random.random() < 0.4:
        window.cancel("Choose worked examples")
        return
    window.choose_file("Choose worked examples", project)
    window.until("the name", lambda s: not s.dialog and s.field("Few-shot").text == str(project))
    window.until_in_front()
    window.fill("Few-shot", "")


def pick_a_model(user, random):
    window, picker = user.window, "Choose the subject"
    open_run_form(window)
    window.push(picker)
    window.until_in_front(picker)
    window.push("A GGUF file…")
    window.file_dialog("Choose a model")
    window.cancel("Choose a model", back_to=picker)
    window.push("Search a folder…")
    window.choose_file("Search a folder for models", user.workspace.folder)
    window.until_in_front(picker)
    if random.random() < 0.5:
        window.cancel(picker)
        return
    window.push("A model folder…")
    window.choose_file("Choose a model's folder", user.workspace.folder)
    window.until_in_front()


def read_the_glossary(user, random):
    user.window.menu("Help", "Glossary")
    user.window.until_in_front("Glossary")
    user.window.fill(
        "Search the glossary", random.choice(["judge", "label", "nothing of the kind"])
    )
    user.window.cancel("Glossary")


def read_about(user, random):
    user.window.menu("Help", "About")
    user.window.cancel("About Tellwhy")


def change_the_theme(user, random):
    user.window.menu("View", random.choice(["Dark", "Light"]))


def quit_and_start(user, random):
    end_model_job(user.window)
    user.window.quit()
    user.check()
    user.open_window()


def write_questions(user):
    """A file of three new questions."""
    path = user.new_path("questions", ".jsonl")
    rows = [
        {
            "id": f"{path.stem}-{one.id}",
            "question": f"{path.stem}: {one.text}",
            "choices": one.choices,
        }
        for one in make_questions(3)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _open_again(user):
    user.window.press("ctrl+o")
    user.window.choose_file("Open a project", user.workspace.project)
    user.window.until_open(user.workspace.project)


def _save(user, random, title, path):
    if random.random() < 0.3:
        user.window.cancel(title)
        return
    user.window.choose_file(title, path)
    user.window.until(path.name, lambda screen: path.exists())
    user.window.until_in_front()


def _write_in_background(user, random, form, path):
    window = user.window
    busy = window.until_in_front(form).writing
    window.press("Return")
    title = window.until("the file dialog", lambda s: s.field("fileNameEdit") and s.dialog)
    if busy or random.random() < 0.3:
        window.file_dialog(title)
        window.press("Escape")
        window.until("the form", lambda screen: not screen.field("fileNameEdit"))
        window.cancel(form)
        return
    window.choose_file(title, path)
    window.until_in_front()
    window.until("the notice", lambda screen: screen.says("Writing |Wrote "))
