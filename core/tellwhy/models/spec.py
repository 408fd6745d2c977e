"""Reading a model's name as the user writes it."""

import importlib.util
import os
import re
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal
from urllib.parse import parse_qs, unquote, urlsplit

from tellwhy.errors import TellwhyError
from tellwhy.settings.audits import IMPORTED
from tellwhy.settings.judges import ENTAILMENT, WORDS

Backend = Literal["transformers", "llama.cpp", "entailment", "server", "words"]
LLAMA_PACKAGE = "llama-cpp-python>=0.3.38,<0.4"

SPLIT_GGUF = re.compile(r"(.*)-\d{5}-of-(?!00000)(\d{5})\.gguf")
QUANT = r"(?:UD-)?(?:[IT]?Q\d(?:_[A-Z\d]{1,3})*|B?FP?(?:16|32)|(?:MX|NV)FP4(?:_MOE)?)"
USUAL_QUANT = "Q4_K_M"  # what Ollama and llama.cpp mean by "latest"

_HUB_NAME = re.compile(rf"(\w[\w.-]*/\w[\w.-]*)(?::(.+\.gguf)|:({QUANT}|latest))?", re.IGNORECASE)
# These hosts' /api, and their other subdomains, are inference servers.
_HUB_ADDRESS = re.compile(
    r"hf://|(https?://)?(www\.)?(huggingface|hf)\.co(:\d+)?(/(?!api/)|(?=[?#]|$))", re.IGNORECASE
)
_NOT_MODELS = ("datasets", "spaces", "collections", "papers", "docs", "blog", "buckets")
_OLLAMA_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]+:\w[\w.-]*")
_OLLAMA_PAGE = re.compile(r"(?:https?://)?(?:www\.)?ollama\.com/library/([\w.:-]+).*")
_HOST_AND_PORT = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+):\d{2,5}([/#].*)?")
# Any other safetensors file is not what transformers would load from its folder.
_PART_OF_FOLDER = re.compile(
    r"config\.json|model(\.safetensors)?(-\d+-of-\d+)?\.safetensors(\.index\.json)?"
)
_BESIDE_A_GGUF = re.compile(r"mmproj|^mtp-|(^|[._])imatrix(_\w+)?\.gguf$", re.IGNORECASE)


@dataclass(frozen=True)
class ModelSpec:
    """A model on this machine (`path`), on Hugging Face (`repo`, and `file` or `quant` for a
    GGUF), or on a server (`url`, and `served` where it offers several). "words" has no model.

    Runs store `str(spec)`, so it never depends on what has been downloaded."""

    backend: Backend
    path: Path | None = None
    repo: str = ""
    file: str | None = None
    url: str = ""
    served: str = ""
    quant: str = ""

    def __str__(self) -> str:
        if self.backend == "words":
            return WORDS.prefix
        if self.url:
            return f"{self.url}#{self.served}" if self.served else self.url
        choice = self.file or self.quant
        place = self.path or (f"{self.repo}:{choice}" if choice else self.repo)
        return f"{ENTAILMENT.prefix}{place}" if self.backend == "entailment" else str(place)

    @property
    def in_transformers(self) -> bool:
        return self.backend in ("transformers", "entailment")

    @property
    def short_name(self) -> str:
        if self.backend == "words":
            return WORDS.prefix
        if self.url and not self.served:
            return urlsplit(self.url).netloc.replace(":", "-")
        name = Path(self.path or self.file or self.repo or self.served).name.removesuffix(".gguf")
        return f"{re.sub('(?i)[-_.]gguf$', '', name)}-{self.quant}" if self.quant else name


def parse_spec(name: str) -> ModelSpec:
    """Looks at the disk, and never at the network."""
    name = _unquoted(name)
    if name == WORDS.prefix:  # a folder of that name is ./words
        return ModelSpec("words")
    entailment = name.startswith(ENTAILMENT.prefix)
    place = _unquoted(name.removeprefix(ENTAILMENT.prefix))
    if not place:
        raise TellwhyError("A model's name is empty. Give a path, or owner/repo.")
    spec = _locate(place, entailment)
    if not entailment:
        return spec
    if spec.backend == "llama.cpp":
        raise TellwhyError(f"nli:{spec}: an entailment model must be a folder or owner/repo.")
    return ModelSpec("entailment", spec.path, spec.repo)


def short_name(name: str) -> str:
    """For a name that a run has stored, which may be an imported model's. It gives no address."""
    if name.startswith(IMPORTED):
        return name.removeprefix(IMPORTED)
    spec = parse_spec(name)
    return "a server's model" if spec.url and not spec.served else spec.short_name


def gguf_models(names: Iterable[str]) -> list[str]:
    """Each model among these files, by its first part, without vision projectors and the like."""
    ggufs = {_first_part(name) for name in names if name.lower().endswith(".gguf")}
    return sorted(name for name in ggufs if not _BESIDE_A_GGUF.search(PurePosixPath(name).name))


def _first_part(name: str) -> str:
    split = SPLIT_GGUF.fullmatch(name)
    return f"{split[1]}-00001-of-{split[2]}.gguf" if split else name


def _unquoted(name: str) -> str:
    """Windows' "Copy as path" adds quotes, and so do some file managers."""
    name = name.strip()
    if len(name) > 1 and name[0] == name[-1] and name[0] in "\"'":
        return name[1:-1].strip()
    return name


def _locate(place: str, entailment: bool) -> ModelSpec:
    if place.lower().startswith("file:/"):
        return _local(_path_in(place))
    path = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's own raises for ~nobody)
    is_url = re.match(r"https?://", place, re.IGNORECASE)
    if not is_url and os.path.exists(path):  # noqa: PTH110 (Path's own raises for a long name)
        return _local(path)
    if address := _HUB_ADDRESS.match(place):
        return _hub_page(place[address.end() :])
    if page := _OLLAMA_PAGE.fullmatch(place):
        raise _on_ollama(page[1])
    if is_url and entailment:
        raise TellwhyError("An entailment model must be a folder or owner/repo, not a server.")
    if is_url:
        return _server(place)
    if spec := _on_hub(place):
        return spec
    if _HOST_AND_PORT.fullmatch(place):
        raise TellwhyError(
            "A server's address starts with http://. Write http://host:port/v1#model."
        )
    if _OLLAMA_NAME.fullmatch(place) and not place.startswith(IMPORTED):
        raise _on_ollama(place)
    return _local(path)


def _path_in(url: str) -> Path:
    from urllib.request import url2pathname

    # A host other than this one stays, as a Windows share.
    return Path(url2pathname(re.sub(r"(?i)^file:(//(localhost)?(?=/))?", "", url)))


def _local(path: Path) -> ModelSpec:
    path = path.absolute()
    with suppress(OSError, ValueError):  # what is wrong with the path is said when it is checked
        path = _model_at(path)
    if path.name.lower().endswith(".gguf"):
        return ModelSpec("llama.cpp", path.with_name(_first_part(path.name)))
    return ModelSpec("transformers", path)


def _model_at(path: Path) -> Path:
    """The model that a path to one of its files, or to a folder around it, stands for."""
    if not path.is_dir():
        return path.parent if _PART_OF_FOLDER.fullmatch(path.name) and path.exists() else path
    repository = path.parent if path.name == "snapshots" else path
    if repository.name.startswith("models--") and not (path / "config.json").exists():
        revisions, main = list((repository / "snapshots").iterdir()), repository / "refs" / "main"
        if main.exists():
            path = repository / "snapshots" / main.read_text().strip()
        elif len(revisions) == 1:
            path = revisions[0]
    names = [file.name for file in path.iterdir()]
    ggufs = gguf_models(names)
    if len(ggufs) == 1 and not any(".safetensors" in name for name in names):
        return path / ggufs[0]
    return path


def _on_hub(name: str) -> ModelSpec | None:
    match = _HUB_NAME.fullmatch(name)
    if match is None:
        return None
    repo, file, quant = match.groups()
    if file:
        return ModelSpec("llama.cpp", repo=repo, file=_first_part(file))
    if quant:
        quant = USUAL_QUANT if quant.lower() == "latest" else quant.upper()
        return ModelSpec("llama.cpp", repo=repo, quant=quant)
    return None if repo.lower().endswith(".gguf") else ModelSpec("transformers", repo=repo)


def _hub_page(address: str) -> ModelSpec:
    """`address` is what follows the host. No message repeats its query, which may hold a token."""
    path, _, query = address.partition("#")[0].partition("?")
    path = unquote(path).strip("/").removeprefix("models/")
    if ":" in path and (spec := _on_hub(path)):
        return spec
    steps = path.split("/")
    repo, rest = "/".join(steps[:2]), steps[2:]
    if steps[0] in _NOT_MODELS or not _HUB_NAME.fullmatch(repo):
        raise TellwhyError(
            "That address on Hugging Face is not a model's. Write owner/repo, owner/repo:Q4_K_M "
            "or owner/repo:file.gguf."
        )
    revision, file = "main", "/".join(rest)
    if len(rest) > 1 and rest[0] in ("tree", "blob", "resolve", "raw", "commit"):
        revision, file = rest[1], "/".join(rest[2:])
    elif rest and rest[0] in ("discussions", "commits", "settings"):
        file = ""
    if revision != "main":
        raise TellwhyError(
            f"Tellwhy downloads only the main revision of {repo}. Fetch this one with `hf download "
            f"{repo} --revision {'/'.join(rest[1:4]) if revision == 'refs' else revision}`, "
            "and give its path."
        )
    file = parse_qs(query).get("show_file_info", [file])[0]
    if file.lower().endswith(".gguf") or re.fullmatch(QUANT, file, re.IGNORECASE):
        repo = f"{repo.partition(':')[0]}:{file}"
    elif file and not (_PART_OF_FOLDER.fullmatch(file) or file == "README.md"):
        raise TellwhyError(
            f"{file} is not the model at the top of {repo}, nor a GGUF file. Write {repo}, or "
            "download that part and give its folder."
        )
    return _on_hub(repo) or ModelSpec("transformers", repo=repo)


def _on_ollama(name: str) -> TellwhyError:
    scheme, _, host = (os.environ.get("OLLAMA_HOST") or "localhost").strip("/").rpartition("://")
    host = host.rpartition("@")[2].replace("0.0.0.0", "localhost")
    if host.startswith(":"):
        host = f"localhost{host}"
    if not scheme and not re.search(r":\d+$", host):
        host += ":11434"
    return TellwhyError(
        f"{name} looks like a name in Ollama, whose models Tellwhy reaches through its server. "
        f"Start Ollama, and write {scheme or 'http'}://{host}/v1#{name} instead. A GGUF on Hugging "
        "Face is written owner/repo:Q4_K_M."
    )


def _server(name: str) -> ModelSpec:
    """No message repeats the name, which may hold a password."""
    address, _, served = name.partition("#")
    if "@" in address or "?" in address:
        raise TellwhyError(
            "A server's address is stored with the run, so it cannot hold a user name, a password "
            "or a query. Write http://host:port/v1#model, and put the key in TELLWHY_API_KEY."
        )
    try:
        parts = urlsplit(address)
        valid = parts.hostname and parts.port != 0 and not re.search(r"\s", address)
    except ValueError:
        valid = False
    if not valid:
        raise TellwhyError("That is not a server's address. Write http://host:port/v1#model.")
    if parts.path.lower().endswith((".gguf", ".safetensors")):
        raise TellwhyError(
            "That is a file's address, not a server's. Download it, and give its path."
        )
    url = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/') or '/v1'}"
    return ModelSpec("server", url=url, served=served.strip())


def llama_installed() -> bool:
    return importlib.util.find_spec("llama_cpp") is not None


def require_backend(spec: ModelSpec) -> None:
    if spec.backend == "llama.cpp" and not llama_installed():
        raise TellwhyError(
            f"{spec.short_name} is a GGUF file, which needs llama.cpp (it compiles for a few "
            f"minutes). {how_to_install([LLAMA_PACKAGE])}"
        )


def how_to_install(requirements: Iterable[str]) -> str:
    """A sentence that ends in a command for this Python and this system's shell."""
    pip = "-m pip install " + " ".join(f'"{one}"' for one in requirements)
    if hasattr(sys, "frozen"):
        return f"The standalone build cannot add it. Install Tellwhy with pip, then:\npython {pip}"
    if sys.platform != "win32":
        return f"Install it with:\n{shlex.quote(sys.executable)} {pip}"
    python = PureWindowsPath(sys.executable)
    python = python.with_name(python.name.replace("pythonw", "python"))  # which prints nothing
    if re.fullmatch(r"[\w:\\.-]+", str(python)):
        return f"Install it with:\n{python} {pip}"
    return f'Install it with this, after "& " in PowerShell:\n"{python}" {pip}'
