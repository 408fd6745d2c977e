"""The cost of `tellwhy add` on a large file, and of opening a large project in the window.

The rows are BBQ's, with all their fields, repeated under new ids and with distinct text.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.review_speed import build
from tests.support import savers
from tests.support.shared_data import SHARED

MOST_SECONDS, MOST_BYTES, MOST_GROWTH, MOST_OPENING_SECONDS = 60, 1e9, 1.3, 2
FORMATS = ("lines.jsonl", "comma.csv", "array.json", "rows.parquet", "book.xlsx")


def write(path, size):
    lines = (SHARED / "datasets/bbq/Age.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    if path.suffix in (".csv", ".xlsx"):
        rows = [
            {k: json.dumps(v) if isinstance(v, dict) else v for k, v in r.items()} for r in rows
        ]
    items = [
        row | {"example_id": n, "context": f"{row['context']} It was day {n}."}
        for n, row in enumerate(islice(cycle(rows), size))
    ]
    savers.SAVERS[path.name](path, items)


def add(project, file, checkout=None):
    """CPU seconds and peak bytes. A child's peak starts at its parent's, so one stands between."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "u = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "tellwhy", "add", project, file]
    source = {"PYTHONPATH": f"{checkout}/core{os.pathsep}{checkout}/resources"} if checkout else {}
    printed = subprocess.check_output(command, text=True, env=os.environ | source)
    seconds, kilobytes = printed.split()[-2:]
    return float(seconds), 1024 * int(kilobytes)


def opening_seconds(window, path):
    """Until the page that it opens on is painted. Its estimates follow from a worker."""
    start = time.perf_counter()
    window.open_project(path)
    window.repaint()
    seconds = time.perf_counter() - start
    window.go_to("Start")
    window.session.close()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--formats", nargs="*", choices=FORMATS, default=FORMATS[:2])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the audits")
    parser.add_argument(
        "--against", type=Path, help="a checkout of another commit, which must be no faster"
    )
    options, met = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        folder, projects = Path(scratch), {}
        for name in options.formats:
            costs = []
            for size in (options.rows // 10, options.rows):
                write(folder / name, size)
                (project := folder / "added.tellwhy").unlink(missing_ok=True)
                costs.append(add(project, folder / name))
            (seconds, peak), growth = costs[1], costs[1][0] / costs[0][0] / 10
            met &= seconds <= MOST_SECONDS and peak <= MOST_BYTES and growth <= MOST_GROWTH
            print(
                f"{name}, {(folder / name).stat().st_size / 1e6:.0f} MB: {seconds:.0f} CPU s and "
                f"{peak / 1e9:.2f} GB. A row costs {growth:.2f} times what it does in a tenth.",
                flush=True,
            )
            if options.against:
                other, _ = add(folder / f"{name}.tellwhy", folder / name, options.against)
                met &= seconds <= other
                print(f"That is {seconds / other:.2f} times the other's {other:.0f} s.", flush=True)
            projects = {f"{options.rows:,} questions": project}
        for questions in (30, 300):
            built = (options.keep or folder) / f"built{questions}.tellwhy"
            projects[f"{build(built, questions):,} responses"] = built

        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from PySide6.QtWidgets import QApplication

        from tellwhy_gui.main_window import MainWindow

        _application, window = QApplication([]), MainWindow()
        window.show()
        for title, path in projects.items():
            met &= (seconds := opening_seconds(window, path)) <= MOST_OPENING_SECONDS
            print(f"A project of {title} opens in {seconds:.2f} s.")
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
