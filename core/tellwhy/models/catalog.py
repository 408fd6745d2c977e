"""The models that Tellwhy offers by name."""

from dataclasses import dataclass

from tellwhy.models.spec import llama_installed


@dataclass(frozen=True)
class Suggestion:
    name: str
    gigabytes: float
    remark: str


SMALL_SUBJECT = Suggestion("HuggingFaceTB/SmolLM2-360M-Instruct", 0.73, "quick on any CPU")
SMALL_AUXILIARY = Suggestion("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3.4, "weak: check its edits")
ENTAILMENT_JUDGE = Suggestion("nli:facebook/bart-large-mnli", 1.63, "quick on any CPU")

_UNTRIED = "recommended for its size; not yet run with Tellwhy"


def recommended() -> Suggestion:
    """The auxiliary and judge to offer, among those that the installed back ends can load."""
    if llama_installed():
        return Suggestion("unsloth/Qwen3.5-9B-GGUF:Qwen3.5-9B-Q4_K_M.gguf", 5.7, _UNTRIED)
    return Suggestion("Qwen/Qwen3-4B-Instruct-2507", 8.1, _UNTRIED)
