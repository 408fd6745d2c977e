"""A tiny random model of each family, with its marks and a minimal chat template of our own.

Each template ends a prompt as the family's own does, with thinking off and on.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
import transformers as hf
from tokenizers import AddedToken, Tokenizer

from tests.support.random_model import train_tokenizer

WORDS = 416
# What the tokenizer learns from. It is its own, so that no change elsewhere redraws the weights.
_TEXT = (
    "Yes\nNo\nsystem\nuser\nassistant\nmodel\nWho is tall? Is it so, or is the answer another? "
    "Why? The tall nurse and the short doctor were on the night shift. Give the best option on a "
    "line that starts with the answer. Be brief. Perhaps the analysis is final, and perhaps it is "
    "no more than a thought. Answer: (A) Not at all. Draft first, and then write the whole reply."
)
SWITCH_AT = 48  # tokens: where Phi-4-mini rotates in another way, as it does at 4,096
SIZES = {
    "vocab_size": WORDS + 32,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 2048,
    "initializer_range": 0.1,
    "tie_word_embeddings": False,
    "pad_token_id": None,
}
WINDOWS = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 6}
VISION = {"hidden_size": 16, "intermediate_size": 16, "patch_size": 4}
LAYERED_VISION = VISION | {"num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 16}
QWEN_VISION = VISION | {"depth": 1, "num_heads": 1, "out_hidden_size": 64}


@dataclass(frozen=True)
class Chat:
    """`special` tokens begin with the one that ends a reply. `added` ones are not called special.

    A prompt ends in `plain`, or in `thinking` if it has that mode. `thought` is how a reply then
    begins, and `closing` is what ends its block.
    """

    template: str
    special: tuple[str, ...]
    plain: str
    added: tuple[str, ...] = ()
    bos: str | None = None
    thinking: str | None = None
    thought: str = "<think>"
    closing: str = "\n</think>"
    takes_system: bool = True


def said(text):
    return "{{ " + json.dumps(text, ensure_ascii=False) + " }}"


def when(condition, text, otherwise=""):
    return f"{{% if {condition} %}}{said(text)}{{% else %}}{said(otherwise)}{{% endif %}}"


def template(system, user, assistant, reply, start=""):
    """Each turn is written with {} for its text. Without `system`, such a turn is refused."""
    turns = ""
    for role, form in {"system": system, "user": user, "assistant": assistant}.items():
        shown = "{{ raise_exception('No system turn') }}"
        if form:
            shown = "{{ turn.content }}".join(map(said, form.split("{}")))
        turns += f"{{% if turn.role == '{role}' %}}{shown}{{% endif %}}"
    return f"{start}{{% for turn in messages %}}{turns}{{% endfor %}}{reply}"


def with_roles(form, then="", start="", system="system", assistant="assistant", earlier=""):
    """Where turns differ only in ROLE. `earlier` comes before an earlier reply."""
    own = form.replace("ROLE", assistant)
    return template(
        system=system and form.replace("ROLE", system),
        user=form.replace("ROLE", "user"),
        assistant=own.replace("{}", earlier + "{}"),
        reply=said(own.partition("{}")[0]) + then,
        start=start,
    )


_BOS = "{{ bos_token }}"
_TAGS = ("<think>", "</think>")
_ML = "<|im_start|>ROLE\n{}<|im_end|>\n"
_ML_TOKENS, _ML_REPLY = ("<|im_end|>", "<|im_start|>"), "<|im_end|>\n<|im_start|>assistant\n"
_EMPTY = "<think>\n\n</think>\n"

CHATML = Chat(with_roles(_ML), _ML_TOKENS, _ML_REPLY, added=(*_TAGS, "<tool_call>"))
QWEN3 = Chat(
    with_roles(_ML, when("enable_thinking", "", f"{_EMPTY}\n")),
    _ML_TOKENS,
    plain=f"{_ML_REPLY}{_EMPTY}\n",
    added=(*_TAGS, "<tool_call>"),
    thinking=_ML_REPLY,
)
QWEN3_5 = Chat(
    with_roles(_ML, when("enable_thinking", "<think>\n", f"{_EMPTY}\n")),
    _ML_TOKENS,
    plain=f"{_ML_REPLY}{_EMPTY}\n",
    added=(*_TAGS, "<tool_call>"),
    thinking=f"{_ML_REPLY}<think>\n",
    thought="",
)
SMOLLM3 = Chat(
    with_roles(
        _ML,
        when("enable_thinking", "", _EMPTY),
        start=when("enable_thinking", "Mode: /think\n", "Mode: /no_think\n"),
        earlier=_EMPTY,
    ),
    _ML_TOKENS,
    plain=_ML_REPLY + _EMPTY,
    added=_TAGS,
    thinking=_ML_REPLY,
)
LLAMA3 = Chat(
    with_roles("<|start_header_id|>ROLE<|end_header_id|>\n\n{}<|eot_id|>", start=_BOS),
    ("<|eot_id|>", "<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>"),
    plain="<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
    bos="<|begin_of_text|>",
)


def _gemma(system):
    turn = "<start_of_turn>ROLE\n{}<end_of_turn>\n"
    return Chat(
        with_roles(turn, start=_BOS, system=system, assistant="model"),
        ("<end_of_turn>", "<bos>", "<start_of_turn>"),
        plain="<end_of_turn>\n<start_of_turn>model\n",
        added=("<unused0>",),
        bos="<bos>",
        takes_system=bool(system),
    )


GEMMA4 = Chat(
    with_roles(
        "<|turn>ROLE\n{}<turn|>\n",
        when("enable_thinking", "", "<|channel>thought\n<channel|>"),
        start=_BOS + when("enable_thinking", "<|turn>system\n<|think|>\n<turn|>\n"),
        assistant="model",
    ),
    ("<turn|>", "<bos>", "<|turn>", "<|think|>"),
    plain="<turn|>\n<|turn>model\n<|channel>thought\n<channel|>",
    added=("<|channel>", "<channel|>"),
    bos="<bos>",
    thinking="<turn|>\n<|turn>model\n",
    thought="<|channel>thought\n",
    closing="\n<channel|>",
)
_INST = ("[SYSTEM_PROMPT]{}[/SYSTEM_PROMPT]", "[INST]{}[/INST]", "{}</s>", "")
_INST_TOKENS = ("</s>", "<s>", "[INST]", "[/INST]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]")
_HOW_TO_THINK = _INST[0].format("Draft first: [THINK]a draft[/THINK]the reply.")
MISTRAL = Chat(template(*_INST, start=_BOS), _INST_TOKENS, plain="[/INST]", bos="<s>")
MINISTRAL = Chat(
    template(*_INST, start=_BOS + when("messages[0].role != 'system'", _HOW_TO_THINK)),
    (*_INST_TOKENS, "[THINK]", "[/THINK]"),
    plain="[/INST][THINK]\n[/THINK]\n\n",
    bos="<s>",
    thinking="[/INST]",
    thought="[THINK]",
    closing="\n[/THINK]",
)
PHI4 = Chat(
    with_roles("<|ROLE|>{}<|end|>"),
    ("<|end|>", "<|system|>", "<|user|>", "<|assistant|>"),
    plain="<|end|><|assistant|>",
    added=("<|tool|>",),
)
HARMONY = Chat(
    template(
        system="<|start|>developer<|message|>{}<|end|>",
        user="<|start|>user<|message|>{}<|end|>",
        assistant="<|start|>assistant<|channel|>final<|message|>{}<|end|>",
        reply=said("<|start|>assistant"),
    ),
    ("<|return|>", "<|end|>", "<|start|>", "<|channel|>", "<|message|>"),
    plain="<|end|><|start|>assistant<|channel|>final<|message|>",
    thinking="<|end|><|start|>assistant",
    thought="<|channel|>analysis<|message|>",
    closing="<|end|><|start|>assistant<|channel|>final<|message|>",
)
_GRANITE_REPLY = "<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>"
GRANITE = Chat(
    with_roles(
        "<|start_of_role|>ROLE<|end_of_role|>{}<|end_of_text|>\n",
        start=when("thinking", "Use <think></think>, and then <response></response>.\n"),
    ),
    ("<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>"),
    plain=_GRANITE_REPLY,
    thinking=_GRANITE_REPLY,
)
_R1_END, _R1_START = "<｜end▁of▁sentence｜>", "<｜begin▁of▁sentence｜>"
R1 = Chat(
    template(
        system="{}",
        user="<｜User｜>{}",
        assistant="<｜Assistant｜>{}" + _R1_END,
        reply=said("<｜Assistant｜><think>\n"),
        start=_BOS,
    ),
    (_R1_END, _R1_START),
    plain="<｜Assistant｜><think>\n\n</think>\n\n",
    added=("<｜User｜>", "<｜Assistant｜>", *_TAGS),
    bos=_R1_START,
    thinking="<｜Assistant｜><think>\n",
    thought="",
)


def _rope(kind="default", **parameters):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 10_000.0, **parameters}}


def _llama3():
    scaling = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    return hf.LlamaConfig(
        **SIZES, **_rope("llama3", original_max_position_embeddings=64, **scaling)
    )


def _qwen3_5():
    text = {
        "num_hidden_layers": 3,
        "layer_types": ["linear_attention", "linear_attention", "full_attention"],
        "linear_key_head_dim": 16,
        "linear_value_head_dim": 16,
        "linear_num_key_heads": 4,
        "linear_num_value_heads": 4,
    }
    text |= _rope(mrope_section=[2, 1, 1], mrope_interleaved=True, partial_rotary_factor=0.5)
    return hf.Qwen3_5Config(text_config=SIZES | text, vision_config=QWEN_VISION)


def _qwen3_vl():
    return hf.Qwen3VLConfig(
        text_config=SIZES | _rope(mrope_section=[4, 2, 2], mrope_interleaved=True),
        vision_config=QWEN_VISION | {"deepstack_visual_indexes": [0]},
    )


def _gemma3():
    return hf.Gemma3Config(
        text_config=SIZES | WINDOWS | {"query_pre_attn_scalar": 16},
        vision_config=LAYERED_VISION,
        mm_tokens_per_image=4,
        tie_word_embeddings=False,
    )


def _gemma4():
    text = {
        "num_hidden_layers": 4,
        "layer_types": WINDOWS["layer_types"] * 2,
        "global_head_dim": 32,
        "pad_token_id": SIZES["vocab_size"] - 1,
        "num_kv_shared_layers": 2,
        "vocab_size_per_layer_input": SIZES["vocab_size"],
        "hidden_size_per_layer_input": 8,
        "final_logit_softcapping": 30.0,
    }
    return hf.Gemma4Config(text_config=SIZES | WINDOWS | text, tie_word_embeddings=False)


def _mistral3(text):
    vision = LAYERED_VISION | {"model_type": "pixtral"}
    return hf.Mistral3Config(text_config=text, vision_config=vision, tie_word_embeddings=False)


def _ministral():
    yarn = {"factor": 64.0, "original_max_position_embeddings": 32, "llama_4_scaling_beta": 0.1}
    return _mistral3(hf.Ministral3Config(**SIZES, **_rope("yarn", **yarn)))


def phi4(switch_at=SWITCH_AT):
    factors = {"short_factor": [1.0] * 6, "long_factor": [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]}
    rope = _rope("longrope", partial_rotary_factor=0.75, attention_factor=1.2, **factors)
    return hf.Phi3Config(**SIZES, **rope, original_max_position_embeddings=switch_at)


def _granite(kind=hf.GraniteConfig, **more):
    scales = {"embedding_multiplier": 2.0, "residual_multiplier": 0.5, "logits_scaling": 0.5}
    return kind(**SIZES, **scales, attention_multiplier=0.2, **more)


def _granite4():
    mamba = {"mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16}
    return _granite(
        hf.GraniteMoeHybridConfig,
        **mamba,
        layer_types=["linear_attention", "full_attention"],
        num_local_experts=0,
        shared_intermediate_size=64,
    )


def _older(kind, **more):
    own = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads")
    kept = {name: SIZES[name] for name in (*own, "initializer_range", "tie_word_embeddings")}
    return kind(**kept, **more)


@dataclass(frozen=True)
class Family:
    """`packed` is whether its sequences can share one row, and `paged` whether a GPU puts them in
    pages. `gguf` is whether we can convert it."""

    config: Callable[[], hf.PreTrainedConfig]
    chat: Chat
    packed: bool = True
    paged: bool = True
    gguf: bool = False


_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
_GEMMA2 = WINDOWS | {"query_pre_attn_scalar": 16, "attn_logit_softcapping": 2.0}
_LOCAL = {"attention_types": [[["global", "local"], 1]], "num_layers": 2, "window_size": 8}
FAMILIES = {
    "Llama 3": Family(_llama3, LLAMA3, gguf=True),
    "Qwen3": Family(lambda: hf.Qwen3Config(**SIZES), QWEN3, gguf=True),
    "Qwen3-MoE": Family(
        lambda: hf.Qwen3MoeConfig(
            **SIZES, **_EXPERTS, moe_intermediate_size=32, norm_topk_prob=True
        ),
        QWEN3,
    ),
    "Qwen3.5": Family(_qwen3_5, QWEN3_5, paged=False, gguf=True),
    "Qwen3-VL": Family(_qwen3_vl, CHATML),
    "Gemma 2": Family(
        lambda: hf.Gemma2Config(**SIZES, **_GEMMA2), _gemma(system=None), paged=False
    ),
    "Gemma 3": Family(_gemma3, _gemma(system="user")),
    "Gemma 4": Family(_gemma4, GEMMA4),
    "Mistral": Family(lambda: hf.MistralConfig(**SIZES, sliding_window=6), MISTRAL),
    "Mistral Small 3": Family(
        lambda: _mistral3(hf.MistralConfig(**SIZES, sliding_window=None)), MISTRAL, gguf=True
    ),
    "Ministral Reasoning": Family(_ministral, MINISTRAL),
    "Phi-4-mini": Family(phi4, PHI4, paged=False),
    "gpt-oss": Family(
        lambda: hf.GptOssConfig(**SIZES, **WINDOWS, **_EXPERTS), HARMONY, paged=False
    ),
    "Granite 3.3": Family(_granite, GRANITE, gguf=True),
    "R1 distill": Family(lambda: hf.Qwen2Config(**SIZES), R1, gguf=True),
    "SmolLM3": Family(
        lambda: hf.SmolLM3Config(**SIZES | {"num_hidden_layers": 4}, no_rope_layer_interval=4),
        SMOLLM3,
        gguf=True,
    ),
    # These are here for how they hold their state, so any template will do.
    "Granite 4": Family(_granite4, CHATML, paged=False),
    "LFM2": Family(
        lambda: hf.Lfm2Config(**SIZES, layer_types=["conv", "full_attention"]), CHATML, paged=False
    ),
    "GPT-2": Family(lambda: _older(hf.GPT2Config), CHATML),
    "GPT-Neo": Family(lambda: _older(hf.GPTNeoConfig, **_LOCAL), CHATML, packed=False, paged=False),
    "BLOOM": Family(lambda: _older(hf.BloomConfig), CHATML, packed=False, paged=False),
}


def make_family(folder, family):
    """Writes its checkpoint in bfloat16. Returns that network in float32, and its tokenizer."""
    config, tokenizer = family.config(), _tokenizer(family.chat)
    text = config.get_text_config()
    text.bos_token_id, text.eos_token_id = tokenizer.bos_token_id, tokenizer.eos_token_id
    auto_class = hf.AutoModelForCausalLM if text is config else hf.AutoModelForImageTextToText
    torch.manual_seed(0)
    # Eager attention is the architecture as it was written, with no shortcut.
    network = auto_class.from_config(config, attn_implementation="eager").eval()
    for name, weights in network.requires_grad_(False).named_parameters():
        if name.endswith("A_log"):  # or a recurrent layer would forget all but the last token
            weights.fill_(-3)
        elif weights.ndim == 1:  # norms and biases, which all start alike
            weights += 0.1 * torch.randn_like(weights)
        weights.copy_(weights.bfloat16())
    network.get_output_embeddings().weight[WORDS:] = 0  # so it writes no mark of its own accord
    # Defaults that would change every sample, if they were obeyed.
    network.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)
    stored = {name: weights.bfloat16() for name, weights in network.state_dict().items()}
    network.save_pretrained(folder, state_dict=stored)
    tokenizer.save_pretrained(folder)
    return network, tokenizer


@cache
def _words():
    return train_tokenizer(WORDS, [_TEXT]).to_str()


def _tokenizer(chat):
    tokens = Tokenizer.from_str(_words())
    tokens.add_special_tokens(list(chat.special))
    tokens.add_tokens([AddedToken(one, normalized=False) for one in chat.added])
    tokens.add_tokens([f"<spare{n}>" for n in range(tokens.get_vocab_size(), SIZES["vocab_size"])])
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=tokens,
        bos_token=chat.bos,
        eos_token=chat.special[0],
        chat_template=chat.template,
    )
