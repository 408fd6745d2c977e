"""Which architectures the installed transformers can run, found without importing it."""

import ast
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from tellwhy.models.spec import Backend

Config = dict[str, Any]

_CAUSAL = "MODEL_FOR_CAUSAL_LM_MAPPING_NAMES"
_MULTIMODAL = "MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES"
_CLASSIFYING = "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES"
_MASKED = "MODEL_FOR_MASKED_LM_MAPPING_NAMES"
_TABLES = (_CAUSAL, _MULTIMODAL, _CLASSIFYING, _MASKED)

# transformers' multimodal table has these too. They cannot continue a text without a picture.
_NEED_A_PICTURE = frozenset(
    {"blip", "blip-2", "florence2", "instructblip", "instructblipvideo", "pi0", "pi05"}
    | {"pix2struct", "pp_formulanet", "t5gemma2", "udop", "vision-encoder-decoder"}
)
# Some of these would load as a language model, and give scores that mean nothing.
_OTHER_TASKS = ("Classification", "ForMaskedLM", "ForQuestionAnswering", "ForMultipleChoice")


def backend_for(config: Config) -> Backend | None:
    """What the model is for, whether or not it can be loaded. None if it is of no use here."""
    name = _class_name(config)
    if name.endswith("ForSequenceClassification"):
        return "entailment" if "entailment" in _labels(config) else None
    if name.endswith(("ForCausalLM", "LMHeadModel")):
        return "transformers"
    if config.get("is_encoder_decoder") or config.get("model_type") in _NEED_A_PICTURE:
        return None
    if name in {_table(kind).get(str(config.get("model_type"))) for kind in (_CAUSAL, _MULTIMODAL)}:
        return "transformers"
    wraps_one = "vision_config" in config and "text_config" in config
    return "transformers" if wraps_one and name.endswith("ForConditionalGeneration") else None


def why_not_runnable(config: Config, backend: Backend) -> str | None:
    """The rest of a sentence that starts with the model's name."""
    kind, name = str(config.get("model_type")), _class_name(config)
    if backend == "entailment":
        if "entailment" not in _labels(config):
            return (
                'is not an entailment model: it has no label "entailment". Choose one trained on '
                "MNLI, or leave out nli: for a language model."
            )
        known = _table(_CLASSIFYING)
    else:
        if backend_for(config) == "entailment":
            return "is an entailment model, which can only judge. Write nli: before its name."
        if backend_for(config) is None and (
            name.endswith(_OTHER_TASKS)
            or config.get("is_encoder_decoder")
            or kind in _table(_MASKED)
            or kind in _NEED_A_PICTURE
        ):
            return f"is a {name or kind}, which does not continue a text. Choose a chat model."
        known = _table(_CAUSAL) | _table(_MULTIMODAL)
    if kind in known or not known:
        return None
    if "model_type" not in config:
        return "names no model_type in its config.json. Choose a model saved by transformers."
    if "auto_map" in config:
        return (
            f'needs code of its own for its architecture ("{kind}"), which Tellwhy never runs. '
            "Use a GGUF file of it, or a server."
        )
    return (
        f'has an architecture ("{kind}") that the installed transformers cannot run in this role. '
        "Use a GGUF file of it or a server, or upgrade transformers if the model is newer."
    )


def _class_name(config: Config) -> str:
    return str((config.get("architectures") or [""])[0])


def _labels(config: Config) -> set[str]:
    return {str(name).lower() for name in (config.get("id2label") or {}).values()}


def _table(name: str) -> dict[str, str]:
    """Each model type's class. Empty if it cannot be read, and then loading has the last word."""
    return _tables().get(name, {})


@cache
def _tables() -> dict[str, dict[str, str]]:
    """Read from transformers' source, since importing them takes seconds and brings torch."""
    package = importlib.util.find_spec("transformers")
    if package is None or package.origin is None:
        return {}
    try:
        source = (Path(package.origin).parent / "models" / "auto" / "modeling_auto.py").read_bytes()
        tables = {}
        for statement in ast.parse(source).body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Call(args=[pairs])) if name in _TABLES:
                    tables[name] = dict(ast.literal_eval(pairs))
    except (OSError, ValueError):
        return {}
    return tables if len(tables) == len(_TABLES) else {}
