"""Where models are usually kept, and a bounded walk through those folders."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from tellwhy.models.weights.files import gguf_parts

_NEVER_MODELS = frozenset({"node_modules", "site-packages", "__pycache__"})


@dataclass(frozen=True)
class Place:
    """`depth` is how many levels of folders to enter."""

    folder: Path
    depth: int = 4


def hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE).absolute()


def places(folders: Sequence[Path]) -> list[Place]:
    """`folders` and the usual ones. Those that mostly hold other things are searched less deep."""
    home = Path.home()
    named = [*map(str, folders), *os.environ.get("TELLWHY_MODELS", "").split(os.pathsep)]
    deep = [
        *(Path(os.path.expanduser(one)) for one in named if one),  # noqa: PTH111 (for ~nobody)
        Path(os.environ.get("LLAMA_CACHE") or user_cache_path("llama.cpp")),
        home / ".lmstudio" / "models",
        home / ".cache" / "lm-studio" / "models",
        user_data_path() / "nomic.ai" / "GPT4All",
        home / ".cache" / "gpt4all",
        user_data_path(roaming=True) / "Jan" / "data" / "llamacpp" / "models",
        user_data_path(roaming=True) / "Jan" / "data" / "models",
        home / "jan" / "models",
        home / "models",
    ]
    found = [*(Place(folder.absolute()) for folder in deep), Place(home / "Downloads", 2)]
    with suppress(OSError):  # the working folder may have been deleted
        found.append(Place(Path.cwd(), 2))
    return found


def hub_snapshots() -> list[Place]:
    """Each repository's current revision comes first, since only that one answers to its name."""
    found = []
    for repository in _children(hub_cache()):
        current = ""
        with suppress(OSError, ValueError):
            current = Path(repository, "refs", "main").read_text().strip()
        revisions = _children(Path(repository, "snapshots"))
        if repository.name.startswith("models--"):
            found += [(one.name != current, Path(one)) for one in revisions]
    return [Place(folder, 2) for _, folder in sorted(found)]


def walk(starts: Sequence[Place]) -> Iterator[list[Path]]:
    """The GGUF files and the model that each folder may hold. It goes breadth first, so that a
    search that runs out of time has lost only the deepest folders."""
    waiting = deque(starts)
    entered: dict[str, int] = {}
    while waiting:
        place = waiting.popleft()
        real = os.path.realpath(place.folder)
        if entered.get(real, -1) >= place.depth:
            continue
        entered[real] = place.depth
        found: dict[Path, None] = {}
        for child in _children(place.folder):
            with suppress(OSError):
                if child.name.startswith(".") or child.name in _NEVER_MODELS:
                    continue
                if child.is_dir() and place.depth:
                    waiting.append(Place(Path(child), place.depth - 1))
                elif child.name == "config.json" and child.is_file():
                    found[place.folder] = None
                elif child.name.lower().endswith(".gguf") and child.is_file():
                    found[place.folder / gguf_parts(child.name)[0]] = None
        yield list(found)


def _children(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as children:
            return sorted(children, key=lambda child: child.name)
    except OSError:
        return []
