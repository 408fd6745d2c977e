"""One life of the window's process, and a user's hands: xdotool gives it every key and click."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import cycle

import psutil

from tests.desktop.display import EMPTY_SPOT
from tests.desktop.screen import Screen
from tests.desktop.waiting import PATIENCE_SECONDS, Failure, wait_for

PAGES = [
    "Start",
    "Data",
    "Concepts",
    "Run",
    "Review",
    "Faithfulness",
    "Biases",
    "Debias",
    "Experiments",
    "Compare",
]
_ALARMS = re.compile(r"Unexpected \w+:|Not saved|is damaged|malformed|The worker crashed")
_AIM_AGAIN_SECONDS = 2
_CLICK = "click", "--delay", 0, 1
# Things move when a banner appears or a form scrolls, and then a click could push another button.
_PRESS_AND_LET_GO_ELSEWHERE = "mousedown", 1, "mousemove", *EMPTY_SPOT, "mouseup", 1
_NUDGE = 15


class Killed(Exception):
    """The kill that `kill_after` planned has happened, so the action ends here."""


class Window:
    def __init__(self, workspace, display, reviewer):
        self.reviewer = reviewer
        self.last_screen = None
        self._planned_kill = None
        self._sides = cycle([-1, 1])
        self._environment = workspace.environment | {"DISPLAY": display, "LOGNAME": reviewer}
        self._socket, other_end = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        self._answers = self._socket.makefile("rb")
        launcher = [sys.executable, "-m", "tests.desktop.launcher", str(other_end.fileno())]
        with other_end, workspace.output.open("a") as output:
            self.process = subprocess.Popen(
                [*launcher, workspace.project],
                cwd=workspace.folder,
                env=self._environment,
                stdout=output,
                stderr=output,
                pass_fds=[other_end.fileno()],
                start_new_session=True,  # so that its process group is it and its workers
            )

    def look(self):
        try:
            self._socket.sendall(b"?")
            answer = self._answers.readline()
        except TimeoutError:
            raise Failure(f"The window has hung for {PATIENCE_SECONDS} s.") from None
        except ConnectionError:
            answer = b""
        if not answer:
            raise Failure(f"The window ended by itself, with code {self.process.wait()}.")
        self.last_screen = screen = Screen(**json.loads(answer))
        alarms = [text for text in screen.labels() if _ALARMS.search(text)]
        if screen.fault or alarms:
            raise Failure(f"The window says: {screen.fault or alarms[0]}")
        return screen

    def until(self, what, condition):
        try:
            return wait_for(what, lambda: condition(self.look()))
        except Failure as failure:
            failure.add_note(f"Last on screen: {self.last_screen}")
            raise

    def until_open(self, project):
        title = f"{project.stem} – Tellwhy"
        self.until(f"{project.name} to open", lambda screen: screen.title == title)
        self.until_in_front()

    def until_in_front(self, title=""):
        """Until the dialog with such a title has the keyboard, or without one the window."""

        def in_front(screen):
            return screen.has_keyboard and re.fullmatch(title, screen.dialog) and screen

        return self.until(f"the dialog {title!r}" if title else "the main window", in_front)

    def press(self, *keys):
        self._input("key", "--delay", 0, *keys)

    def type(self, text):
        self._input("type", "--delay", 0, "--", text)

    def answer(self, text):
        self.type(text)
        self.press("Return")

    def go_to(self, page):
        if self.look().page != page:
            self.press(f"ctrl+{(PAGES.index(page) + 1) % 10}")
            self.until(f"the page {page}", lambda screen: screen.page == page)

    def push(self, pattern, within=None):
        """The mouse only gives it the focus, and Space pushes it."""
        self._aim(
            f"the button {pattern!r}",
            find=lambda screen: screen.button(pattern, within),
            done=lambda screen: (button := screen.button(pattern, within)) and button.focused,
            then=_PRESS_AND_LET_GO_ELSEWHERE,
        )
        self.press("space")

    def focus(self, name, by=_CLICK):
        self._aim(
            f"the field {name!r}",
            find=lambda screen: screen.field(name),
            done=lambda screen: (field := screen.field(name)) and field.focused,
            then=by,
        )

    def focus_within(self, kind, by):
        """Give a widget of this class the keys, by a click on a part that takes none itself."""
        self._aim(f"the keys to go to {kind}", lambda s: s.field(by), lambda s: s.focus == kind)

    def fill(self, name, text):
        if self.until(f"the field {name!r}", lambda screen: screen.field(name)).text != text:
            self.focus(name, by=_PRESS_AND_LET_GO_ELSEWHERE)
            self.press("ctrl+a", "BackSpace")
            if text:
                self.type(text)
            self.until(f"{text!r} in {name!r}", lambda screen: screen.field(name).text == text)

    def select(self, name, pattern):
        """The first row or tab that starts with the pattern, in the list or bar of this name."""

        def find(screen):
            rows = (row for part in screen.parts if part.name == name for row in part.rows)
            return next((row for row in rows if re.match(pattern, row.text)), None)

        self._aim(f"{pattern!r} in {name!r}", find, lambda s: (row := find(s)) and row.current)

    def choose(self, name, option):
        """In a drop-down. A job that ends may refill it meanwhile, hence the loop."""

        def chosen(screen):
            box = screen.field(name)
            if not box or box.text == option:
                return box
            self._open_popup(name, lambda screen: screen.field(name))
            self.press("Home", *["Down"] * box.options.index(option), "Return")
            self.until("the drop-down to close", lambda screen: screen.popup is None)
            return False

        self.until(f"{option!r} in {name!r}", chosen)

    def menu(self, title, *path):
        self.press(f"alt+{title[0].lower()}")
        self._follow_menu(path)

    def button_menu(self, pattern, *path):
        self._open_popup(pattern, lambda screen: screen.button(pattern))
        self._follow_menu(path)

    def file_dialog(self, title):
        """Also waits until it has read its folder, as it has by the time that a person reacts."""
        self.until_in_front(title)
        self.until("the list of files", lambda screen: screen.rows("Files"))

    def choose_file(self, title, path):
        self.file_dialog(title)
        self.fill("fileNameEdit", str(path))
        self.press("Return")
        self.until(
            f"{title!r} to close", lambda s: s.dialog != title or not s.field("fileNameEdit")
        )

    def cancel(self, title, back_to=""):
        self.until_in_front(title)
        self.press("Escape")
        self.until_in_front(back_to)

    def kill_after(self, inputs, seconds):
        """Plan a kill -9, some seconds after so many more keys or clicks."""
        self._planned_kill = inputs, seconds

    def kill(self, *, with_workers=False):
        self._planned_kill = None
        if with_workers:
            self._signal_all(signal.SIGKILL)
        self.process.kill()
        if (code := self.process.wait()) != -signal.SIGKILL:
            raise Failure(f"The window had ended by itself, with code {code}.")

    def quit(self):
        self.press("ctrl+q")
        wait_for("the window to quit", lambda: self.process.poll() is not None)
        if self.process.returncode:
            raise Failure(f"The window quit with code {self.process.returncode}.")

    def processes(self):
        """It and its workers, also those that it has left behind."""
        found = []
        for pid in psutil.pids():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getpgid(pid) == self.process.pid and _state(pid) != psutil.STATUS_ZOMBIE:
                    found.append(pid)
        return found

    @contextmanager
    def frozen(self):
        """Nothing of it runs in the block, so its files hold what a kill would leave now."""

        def still():
            self._signal_all(signal.SIGSTOP)
            # The parent in a vfork waits for its stopped child, and never shows as stopped.
            waiting = psutil.STATUS_STOPPED, psutil.STATUS_DISK_SLEEP, psutil.STATUS_ZOMBIE
            return all(_state(pid) in waiting for pid in self.processes())

        try:
            wait_for("the program to stand still", still)
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def close(self):
        self._signal_all(signal.SIGKILL)
        self.process.wait()
        self._answers.close()
        self._socket.close()

    def _signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def _open_popup(self, what, find):
        self._aim(f"the popup of {what!r}", find, lambda screen: screen.popup is not None)

    def _follow_menu(self, path):
        for pattern in path:

            def entry(screen, pattern=pattern):
                return next((r for r in screen.popup or [] if re.match(pattern, r.text)), None)

            x, y = self.until(f"{pattern!r} in the menu", entry).at
            # To Qt, a click at the spot where it last saw the mouse only dismisses the menu.
            x += _NUDGE * next(self._sides)
            self._input("mousemove", x, y, *_CLICK)
        self.until("the menu to close", lambda screen: screen.popup is None)

    def _aim(self, what, find, done, then=_CLICK):
        """Use the mouse on something until that has had its effect. It may have moved meanwhile."""
        tried_at = None

        def hit(screen):
            nonlocal tried_at
            if done(screen):
                return True
            due = tried_at is None or time.monotonic() > tried_at + _AIM_AGAIN_SECONDS
            target = find(screen) if due else None
            if target and target.at:
                self._input("mousemove", *target.at, *then)
                tried_at = time.monotonic()
            elif target and target.wheel:
                place, button = target.wheel
                self._input("mousemove", *place, "click", "--delay", 0, button)
            return False

        self.until(what, hit)

    def _input(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self._environment, check=True)
        if self._planned_kill:
            inputs, seconds = self._planned_kill
            self._planned_kill = inputs - 1, seconds
            if inputs == 1:
                time.sleep(seconds)
                self.kill()
                raise Killed


def _state(pid):
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return psutil.STATUS_ZOMBIE
