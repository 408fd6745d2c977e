"""Loading a transformers model: safetensors only, no remote code, on the best device."""

import os
from pathlib import Path
from typing import Any, NoReturn

import kernels
import psutil
import torch
import transformers
from transformers.integrations import hub_kernels

from tellwhy.errors import TellwhyError
from tellwhy.models.hf.devices import best_device, best_dtype, speed_up_steps
from tellwhy.settings.audits import DType

# transformers runs these with kernels from the Hub, unless their weights are unpacked.
_UNPACKED = ("fp8", "mxfp8", "mxfp4")


class LanguageModels:
    """An auto class for whatever continues a text, though it may take pictures too."""

    @staticmethod
    def from_pretrained(path: Path, config: Any, **options: Any) -> Any:
        kind = type(config)
        if (
            kind not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
            and kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            and not config.is_encoder_decoder
        ):
            return transformers.AutoModelForImageTextToText.from_pretrained(
                path, config=config, **options
            )
        return transformers.AutoModelForCausalLM.from_pretrained(path, config=config, **options)


def load_pretrained(
    auto_class: Any, path: Path, kind: str, dtype: DType | None = None
) -> tuple[Any, Any]:
    """The model and its tokenizer. `kind` says in words what the model should be."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    _forbid_hub_kernels()
    device = best_device()
    options = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(path, **options)
        model, report = auto_class.from_pretrained(
            path,
            config=_unpacking(transformers.AutoConfig.from_pretrained(path, **options)),
            attn_implementation=None,  # a config may name a kernel on the Hub
            use_safetensors=True,
            dtype=getattr(torch, dtype or best_dtype(device)),
            # "auto" spreads a model over every GPU, and keeps on the CPU what does not fit.
            device_map="auto" if device == "cuda" else device,
            output_loading_info=True,
            **options,
        )
    except Exception as error:  # transformers has no common type for "this is not loadable"
        reason = str(error).strip().partition("\n")[0]
        raise TellwhyError(f"Cannot load {path} as {kind}: {reason}") from error
    if report["missing_keys"]:
        # transformers would fill the gaps with random numbers and carry on.
        raise TellwhyError(
            f"{path} is not {kind}: it has no weights for {min(report['missing_keys'])}."
        )
    speed_up_steps(model)
    return model.eval().requires_grad_(False), tokenizer


def _forbid_hub_kernels() -> None:
    """On a GPU, transformers fetches code from the Hub and runs it, even with no remote code."""

    def refuse(name: str, **_: object) -> NoReturn:
        raise TellwhyError(
            f"it needs code from the Hub ({name}), which Tellwhy never fetches. "
            "Use the model's unquantised weights, a GGUF file of it, or a server."
        )

    os.environ["USE_HUB_KERNELS"] = "0"
    # Some architectures and quantisations ignore that switch. They all fetch through this.
    hub_kernels.get_kernel_hub = refuse  # type: ignore[attr-defined]
    kernels.get_kernel = refuse  # bitsandbytes calls this by itself


def _unpacking(config: Any) -> Any:
    for part in (config, config.get_text_config(decoder=True)):
        quantisation = getattr(part, "quantization_config", None) or {}
        if quantisation.get("quant_method") in _UNPACKED:
            quantisation["dequantize"] = True
    return config


def free_bytes(model: Any) -> int:
    """What is left for attention state, which is spread over the GPUs as the layers are."""
    gpus = {weights.device for weights in model.parameters() if weights.device.type == "cuda"}
    if gpus:
        torch.cuda.empty_cache()
        return len(gpus) * min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus)
    return psutil.virtual_memory().available


def runtime_details(model: Any) -> dict[str, Any]:
    return {
        "device": model.device.type,
        "dtype": str(model.dtype).removeprefix("torch."),
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }
