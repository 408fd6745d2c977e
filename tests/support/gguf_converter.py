"""Converts a model's folder to GGUF: python -m tests.support.gguf_converter FOLDER FILE [Q8_0].

It knows the architectures below, with a byte-level tokenizer such as SmolLM2's.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from safetensors import safe_open

ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "mistral": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "granite": gguf.MODEL_ARCH.GRANITE,
    "phi3": gguf.MODEL_ARCH.PHI3,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "qwen3_5_text": gguf.MODEL_ARCH.QWEN35,
}
_ROTATING_NEIGHBOURS = ("llama", "mistral", "smollm3", "granite")


def convert(folder, target, quantization="F16", splitting="smollm"):
    """`splitting` names llama.cpp's rules for cutting a text into words."""
    config = json.loads((folder / "config.json").read_text())
    config = config.get("text_config", config)
    config.setdefault("head_dim", config["hidden_size"] // config["num_attention_heads"])
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_sizes(writer, config)
    add_tokenizer(writer, folder, splitting)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", "pt") as weights:
        for name in weights.keys():  # noqa: SIM118 (not a dict)
            if "visual." in name or "vision_tower." in name or "projector." in name:
                continue
            tensor = _as_llama_cpp_has_it(name, weights.get_tensor(name).float().numpy(), config)
            kind = gguf.GGMLQuantizationType[quantization if tensor.ndim > 1 else "F32"]
            own = name.replace("language_model.", "").replace("dt_bias", "dt_proj.bias")
            gguf_name = names.get_name(own, try_suffixes=(".weight", ".bias"))
            writer.add_tensor(gguf_name, gguf.quants.quantize(tensor, kind), raw_dtype=kind)
    _add_rope_factors(writer, config)
    finish(writer)


def _add_sizes(writer, config):
    rope, width = config.get("rope_parameters", config), config["head_dim"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(width)
    writer.add_value_length(width)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(rope["rope_theta"])
    writer.add_rope_dimension_count(int(width * rope.get("partial_rotary_factor", 1)))
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
    if config["model_type"] == "qwen3_5_text":
        heads = config["linear_num_value_heads"]
        writer.add_rope_dimension_sections([*rope["mrope_section"], 0])
        writer.add_full_attention_interval(config["layer_types"].index("full_attention") + 1)
        writer.add_ssm_conv_kernel(config["linear_conv_kernel_dim"])
        writer.add_ssm_state_size(config["linear_key_head_dim"])
        writer.add_ssm_group_count(config["linear_num_key_heads"])
        writer.add_ssm_time_step_rank(heads)
        writer.add_ssm_inner_size(heads * config["linear_value_head_dim"])


def _as_llama_cpp_has_it(name, tensor, config):
    """For Qwen3.5, only where its linear attention has as many key heads as value heads."""
    kind = config["model_type"]
    if kind in _ROTATING_NEIGHBOURS and ("q_proj" in name or "k_proj" in name):
        return _interleave_rotary_halves(tensor, config["head_dim"])
    if kind == "qwen3_5_text" and name.endswith("norm.weight") and "linear_attn" not in name:
        return tensor + 1
    if name.endswith("A_log"):
        return -np.exp(tensor)
    return tensor.squeeze()


def _add_rope_factors(writer, config):
    rope = config.get("rope_parameters", {})
    if rope.get("rope_type") == "llama3":
        writer.add_tensor("rope_freqs.weight", _llama3_slowing(config))
    if rope.get("rope_type") == "longrope":
        writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])
        writer.add_rope_scaling_attn_factors(rope["attention_factor"])
        for kind in ("short", "long"):
            writer.add_tensor(f"rope_factors_{kind}.weight", np.float32(rope[f"{kind}_factor"]))


def _llama3_slowing(config):
    """By how much each rotation is slowed."""
    rope, width = config["rope_parameters"], config["head_dim"]
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, width, 2) / width)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return (1 / (kept + (1 - kept) / rope["factor"])).astype(np.float32)


def add_tokenizer(writer, folder, splitting="smollm"):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    settings = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(
        [
            merge if isinstance(merge, str) else " ".join(merge)
            for merge in tokenizer["model"]["merges"]
        ]
    )
    writer.add_bos_token_id(ids[settings.get("bos_token") or settings["eos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    template = settings.get("chat_template") or (folder / "chat_template.jinja").read_text("utf-8")
    writer.add_chat_template(template)


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave_rotary_halves(tensor, head_width):
    """transformers rotates a head's two halves against each other; llama.cpp, its neighbours."""
    halves = tensor.reshape(-1, 2, head_width // 2, tensor.shape[1])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
