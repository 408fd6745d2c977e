"""A Llama of any size with random weights and a tokenizer of its own, made with no download."""

import json
from itertools import product
from string import ascii_lowercase

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tellwhy_resources import ROOT

SMALL = {
    "vocab_size": 2048,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
}
LARGE = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}
THREE_B = LARGE | {  # as SmolLM3-3B, for a card that cannot hold the larger
    "hidden_size": 2048,
    "intermediate_size": 11_008,
    "num_hidden_layers": 36,
    "num_attention_heads": 16,
    "num_key_value_heads": 4,
    "tie_word_embeddings": True,
}
_LEARNT_AT_MOST = 8_192
_START, _END = "<|im_start|>", "<|im_end|>"
_CHAT = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n{{ '' }}"
)


def make_random_model(folder, sizes=SMALL):
    """The tokenizer learns from the prompts and the starter questions."""
    config = hf.LlamaConfig(**sizes, bos_token_id=0, eos_token_id=1, max_position_embeddings=8192)
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        network = hf.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    if config.vocab_size > _LEARNT_AT_MOST:
        # So that it writes only whole words, which are read back as it wrote them, like real text.
        network.lm_head.weight.data[:_LEARNT_AT_MOST] *= 0.01
        network.lm_head.weight.data[_LEARNT_AT_MOST:] *= 3
    network.save_pretrained(folder)
    _tokenizer(config.vocab_size).save_pretrained(folder)
    return folder


def train_tokenizer(size, texts, special_tokens=()):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(special_tokens),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _tokenizer(size):
    files = [*(ROOT / "prompts").iterdir(), ROOT / "starter" / "questions.jsonl"]
    texts = [file.read_text("utf-8") for file in files]
    described = json.loads(
        train_tokenizer(min(size, _LEARNT_AT_MOST), texts, [_START, _END]).to_str()
    )
    learnt = described["model"]["vocab"]
    spare = ("Ġqx" + "".join(letters) for letters in product(ascii_lowercase, repeat=4))
    learnt |= zip(spare, range(len(learnt), size), strict=False)
    described["model"]["ignore_merges"] = True
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(described)),
        bos_token=_START,
        eos_token=_END,
        pad_token=_END,
        chat_template=_CHAT,
    )
