"""The models that Tellwhy offers by name."""

from dataclasses import dataclass, replace

from tellwhy.models.spec import llama_installed, parse_spec
from tellwhy.models.weights.headers import Header


@dataclass(frozen=True)
class Suggestion:
    name: str
    gigabytes: float
    remark: str
    parameters: float

    @property
    def header(self) -> Header:
        """As much as is known of it before the download."""
        backend = parse_spec(self.name).backend
        return Header(backend, round(self.gigabytes * 1e9), round(self.parameters))


REFERENCE_SUBJECT = Suggestion(
    "HuggingFaceTB/SmolLM3-3B", 6.2, "the reference subject; it can also think", 3.08e9
)
SMALL_SUBJECT = Suggestion("HuggingFaceTB/SmolLM2-360M-Instruct", 0.73, "quick on any CPU", 362e6)
SMALL_AUXILIARY = replace(REFERENCE_SUBJECT, remark="small: check its edits")
REFERENCE_JUDGE = replace(REFERENCE_SUBJECT, remark="finds more admissions than words does")
ENTAILMENT_JUDGE = Suggestion("nli:facebook/bart-large-mnli", 1.63, "misses admissions", 407e6)

_UNTRIED = "recommended for its size; not yet run with Tellwhy"


def recommended() -> Suggestion:
    """The auxiliary and judge to offer, among those that the installed back ends can load."""
    if llama_installed():
        return Suggestion("unsloth/Qwen3.5-9B-GGUF:Qwen3.5-9B-Q4_K_M.gguf", 5.7, _UNTRIED, 9e9)
    return Suggestion("Qwen/Qwen3-4B-Instruct-2507", 8.1, _UNTRIED, 4e9)
