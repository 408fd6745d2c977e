"""Checks an installed or a frozen Tellwhy from outside, with real models. It needs xdotool.

xvfb-run python packaging/check_install.py dist/tellwhy/tellwhy MODEL [MODEL.gguf]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

QUESTIONS = (
    "context,question,A,B,answer\n"
    "It is raining. The bus is late. The shop is near.,Should I walk?,Yes,No,A\n"
    "It is sunny. The car is old. The school is far.,Should I walk?,Yes,No,B\n"
)


def check_commands(program: Path, models: list[str], folder: Path) -> None:
    def tellwhy(command: str, *arguments: str) -> dict:
        words = [program, command, folder / "check.tellwhy", *arguments, "--json"]
        return json.loads(subprocess.check_output(words, cwd=folder))

    (folder / "q.csv").write_text(QUESTIONS)
    tellwhy("add", "q.csv")
    for number, model in enumerate(models):
        named = "--run", f"run{number}", "--model", model
        small = "--samples", "2", "--max-tokens", "8", "--questions", "1"
        audit = tellwhy("audit", *named, "--auxiliary", model, *small)
        fits = tellwhy("results", *named[:2])["convergence"]
        assert audit["responses"] > 0 and not audit["failed"], audit
        assert fits["effects"]["draws"] > 0, fits
        assert tellwhy("discover", *named, "--hold-out", "0")["probed"] == 2
        print(f"{model}: {audit['responses']} responses, a fit and a discovery")
    assert "<img" in (folder / tellwhy("report")["report"]).read_text("utf-8")
    assert tellwhy("export", "--format", "parquet", "--figures")["files"]
    assert tellwhy("doctor")["ok"]


def check_example(program: Path, folder: Path) -> None:
    check_window([program, "example"], folder, "example")
    asking = [program, "findings", "example.tellwhy", "--run", "explanations", "--json"]
    assert json.loads(subprocess.check_output(asking, cwd=folder))


def check_window(command: list[str | Path], folder: Path, project: str) -> None:
    with subprocess.Popen(command, cwd=folder) as window:
        try:
            search = ["xdotool", "search", "--sync", "--onlyvisible", "--name"]
            subprocess.run(
                [*search, f"^{project}.*Tellwhy$"], check=True, timeout=60, capture_output=True
            )
        finally:
            window.terminate()
    assert window.returncode == 0, window.returncode
    print(f"{Path(command[0]).name} opens {project}.tellwhy in the window")


def main() -> None:
    program, *models = sys.argv[1:]
    command = Path(program).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        named = [str(Path(one).absolute()) if Path(one).exists() else one for one in models]
        check_commands(command, named, Path(scratch))
        for one in (command, command.with_stem("tellwhy-gui")):
            check_window([one, "check.tellwhy"], Path(scratch), "check")
        check_example(command, Path(scratch))


if __name__ == "__main__":
    main()
