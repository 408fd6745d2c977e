"""An X server of our own, with a window manager to hand the keyboard from window to dialog."""

import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

from tellwhy.display import missing_qt_library
from tests.desktop.waiting import wait_for

_PACKAGES = {"Xvfb": "xvfb", "xdotool": "xdotool", "openbox": "openbox"}
# No window covers the last rows of pixels, and the window manager binds no key or button there.
EMPTY_SPOT = 5, 1075
_NO_BINDINGS = (
    '<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard/><mouse/></openbox_config>'
)


def why_no_display():
    missing = [package for program, package in _PACKAGES.items() if not shutil.which(program)]
    if missing:
        return f"On Debian or Ubuntu: sudo apt install {' '.join(missing)}."
    return missing_qt_library()


@contextmanager
def virtual_display(folder):
    """Yields the value for DISPLAY."""
    with ExitStack() as stack:
        log = stack.enter_context((folder / "display.log").open("w"))

        def start(command, **options):
            process = stack.enter_context(subprocess.Popen(command, stderr=log, **options))
            stack.callback(process.terminate)
            return process

        # -displayfd picks a free display. Without -r, a key would repeat when the machine stalls.
        options = "-displayfd 1 -screen 0 1600x1080x24 -nolisten tcp -noreset -r"
        server = start(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True)
        number = server.stdout.readline().strip()
        if not number:
            raise RuntimeError(f"Xvfb did not start. See {log.name}.")

        settings, ready = folder / "openbox.xml", folder / "openbox-ready"
        settings.write_text(_NO_BINDINGS)
        touch = shlex.join(["touch", str(ready)])
        start(
            ["openbox", "--sm-disable", "--config-file", settings, "--startup", touch],
            env=os.environ | {"DISPLAY": f":{number}", "XDG_CACHE_HOME": str(folder)},
            stdout=log,
        )
        wait_for("the window manager", ready.exists)
        yield f":{number}"
