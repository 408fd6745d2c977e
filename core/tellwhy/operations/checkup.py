"""Checking the installation and a project, as `doctor` does."""

import importlib.metadata
import platform
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tellwhy import __version__
from tellwhy.crash_log import log_path
from tellwhy.display import missing_qt_library, why_no_window
from tellwhy.errors import TellwhyError, recover_command
from tellwhy.formatting import count, file_size
from tellwhy.jobs.serving import Task
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.spec import LLAMA_PACKAGE, how_to_install, llama_installed
from tellwhy.models.weights.memory_needs import this_machine
from tellwhy.progress import Progress
from tellwhy.project.backups.folder import Folder
from tellwhy.project.backups.keeper import Coverage
from tellwhy.project.integrity import examine

State = Literal["ok", "absent", "broken"]


@dataclass(frozen=True)
class Diagnosis:
    """What is `absent` is optional. What is `broken` is installed, and does not work."""

    name: str
    state: State
    detail: str


@dataclass(frozen=True)
class Checkup:
    checks: list[Diagnosis]

    @property
    def ok(self) -> bool:
        return all(check.state != "broken" for check in self.checks)

    def as_json(self) -> dict[str, Any]:
        return {"ok": self.ok, "checks": [*map(asdict, self.checks)]}


@dataclass(frozen=True)
class Doctor:
    """It changes nothing. `apart` checks a back end elsewhere, since a bad build can crash."""

    path: Path | None = None
    apart: Callable[[Task[Diagnosis]], Diagnosis] | None = None

    def __call__(self, progress: Tracker) -> Checkup:
        checks = list(self._installation(progress))
        if self.path:
            checks += _project(self.path)
        return Checkup(checks)

    def _installation(self, progress: Tracker) -> Iterator[Diagnosis]:
        system = f"Python {platform.python_version()} on {platform.platform()}"
        yield Diagnosis("tellwhy", "ok", f"{__version__}, {system}")
        yield Diagnosis("devices", "ok", f"{platform.machine()} CPU. {this_machine()}")
        for name in PARTS:
            check = partial(_check_part, name)
            try:
                yield self.apart(check) if self.apart else check(progress)
            except TellwhyError as error:
                yield Diagnosis(name, "broken", str(error).partition(". ")[0])
        missing, obstacle = missing_qt_library(), why_no_window()
        yield Diagnosis("qt", "absent" if missing else "ok", missing or "Its libraries load.")
        yield Diagnosis("window", "absent" if obstacle else "ok", obstacle or "It can open.")
        yield Diagnosis("log", "ok", str(log_path()))


def _project(path: Path) -> Iterator[Diagnosis]:
    found = examine(path)
    for problem in found.problems:
        yield Diagnosis("project", "broken", problem)
    if found.damaged:
        remedy = f"{recover_command(path)} makes a sound project from it and its backups."
        yield Diagnosis("project", "broken", remedy)
    if not found.problems:
        held = (count(n, name.replace("_", " ")[:-1]) for name, n in found.counts.items())
        access = ", read-only" if found.read_only else ""
        yield Diagnosis(
            "project", "ok", f"Sound, format {found.format}{access}: {', '.join(held)}."
        )
        yield _backups(path, found.backups)


def _backups(path: Path, coverage: Coverage | None) -> Diagnosis:
    if coverage and coverage.ahead:
        detail = (
            "They hold decisions that the project lacks, so it may be an older copy. "
            f"{recover_command(path)} gives them back."
        )
    elif coverage and coverage.decisions and coverage.output:
        return Diagnosis("backups", "ok", f"Up to date, in {Folder(path).path}.")
    elif coverage and coverage.damaged:
        detail = (
            "They are damaged or cut short, though the project is not. They are made anew when "
            "it is next changed, or in the window."
        )
    elif coverage and coverage.decisions:
        detail = (
            "They hold every decision, but not the latest questions or model output. The next "
            "job copies those, if the disk has room."
        )
    else:
        detail = "None are up to date. They are made when it is next changed, or in the window."
    return Diagnosis("backups", "absent", detail)


def _check_part(name: str, _: Progress) -> Diagnosis:
    if name == "llama.cpp" and not llama_installed():
        return Diagnosis(name, "absent", f"GGUF files need it. {how_to_install([LLAMA_PACKAGE])}")
    try:
        return Diagnosis(name, "ok", PARTS[name]())
    except Exception as error:  # whatever a damaged installation raises is the finding
        return Diagnosis(name, "broken", f"{type(error).__name__}: {error}")


def _transformers() -> str:
    import torch
    import transformers
    import transformers.modeling_utils  # the package itself imports almost nothing

    from tellwhy.models.hf.devices import best_device

    device = best_device()
    (torch.ones(2, 2, device=device) @ torch.ones(2, 2, device=device)).cpu()
    gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    named = ", ".join(f"{gpu.name} ({file_size(gpu.total_memory)})" for gpu in gpus)
    place = named or ("MPS" if device == "mps" else "the CPU")
    return f"{transformers.__version__} with torch {torch.__version__}, on {place}"


def _llama() -> str:
    import llama_cpp

    from tellwhy.models.llamacpp.kv_cache import usable_cores

    place = "a GPU" if llama_cpp.llama_supports_gpu_offload() else "the CPU only"
    return f"{llama_cpp.__version__}, built for {place}, with {count(usable_cores(), 'thread')}"


def _servers() -> str:
    import openai

    return f"through openai {openai.__version__}"


def _statistics() -> str:
    from tellwhy.faithfulness.statistics import nuts  # noqa: F401

    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("jax", "numpyro"))


PARTS: dict[str, Callable[[], str]] = {
    "transformers": _transformers,
    "llama.cpp": _llama,
    "servers": _servers,
    "statistics": _statistics,
}
