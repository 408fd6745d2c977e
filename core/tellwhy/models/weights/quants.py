"""Choosing among a repository's GGUF files by their quantisation, as in owner/repo:Q4_K_M."""

import re
from collections.abc import Iterable

from tellwhy.models.spec import QUANT, gguf_models

_IN_A_NAME = re.compile(rf"(?<![A-Z\d])({QUANT})(?![A-Z\d])", re.IGNORECASE)


def files_with(quant: str, names: Iterable[str]) -> list[str]:
    """The whole tag must match: Q4_K is not Q4_K_M, and F16 is not BF16."""
    models = gguf_models(names)
    exact = [name for name in models if _quant_in(name) == quant]
    if exact or not quant.endswith("_XL"):
        return exact
    return [name for name in models if _quant_in(name) == f"UD-{quant}"]  # often left out


def choices(repo: str, names: Iterable[str]) -> list[str]:
    """The shortest name of each GGUF model among these files."""
    models = gguf_models(names)
    quants = [_quant_in(name) for name in models]
    return [
        f"{repo}:{quant if quant and quants.count(quant) == 1 else name}"
        for name, quant in zip(models, quants, strict=True)
    ]


def _quant_in(name: str) -> str:
    found = _IN_A_NAME.findall(name)
    return str(found[-1]).upper() if found else ""
