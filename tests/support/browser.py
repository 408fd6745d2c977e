"""Opening a file in headless Chromium, with every request and console message recorded."""

import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def visit(page, folder):
    """The page as Chromium parsed it, what it logged, and the addresses that it asked for."""
    log = folder / "net.json"
    done = _open(page, folder, "--enable-logging=stderr", f"--log-net-log={log}", "--dump-dom")
    console = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    details = [event.get("params", {}) for event in json.loads(log.read_text())["events"]]
    # The browser's own requests belong to no page.
    asked = [one["url"] for one in details if "file://" in one.get("network_isolation_key", "")]
    return done.stdout, console, asked


def sheets_of_first_page(report, paper, folder):
    page, printed = folder / "first.html", folder / "first.pdf"
    rest = "#summary ~ *, footer { display: none; }"
    style = f"<style>@page {{ size: {paper}; }} {rest}</style></head>"
    page.write_text(report.read_text("utf-8").replace("</head>", style), "utf-8")
    _open(page, folder, f"--print-to-pdf={printed}")
    return len(re.findall(rb"/Type /Page\b", printed.read_bytes()))


def _open(page, folder, *options):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [CHROMIUM, *_QUIET, *["--no-sandbox"] * as_root, f"--user-data-dir={folder / 'user'}"]
    command += [*options, page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
