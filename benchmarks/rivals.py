"""What a user would run without Tellwhy, each set up as well as its documentation allows."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from tellwhy.models.hf.devices import without_cudnn_attention
from tellwhy.models.hf.loading import load_pretrained
from tellwhy.progress import chunks

PLAIN = {"top_k": 0, "top_p": 1.0, "min_p": 0.0, "repeat_penalty": 1.0}


class LlamaLoop:
    """llama-cpp-python's own class, which keeps the prefix that a prompt shares with the last."""

    def __init__(self, gguf, threads):
        from llama_cpp import Llama

        self._llama = Llama(
            str(gguf),
            n_ctx=2048,
            n_threads=threads,
            n_threads_batch=threads,
            n_gpu_layers=-1,
            verbose=False,
        )

    def sample(self, prompts, samples, decoding):
        options = PLAIN | vars(decoding)
        return [
            self._llama.create_completion(prompt, seed=seed, **options)["choices"][0]["text"]
            for prompt in prompts
            for seed in range(1, samples + 1)
        ]

    def score(self, prompts):
        for prompt in prompts:
            self._llama.create_completion(prompt, max_tokens=1, temperature=0)


class Server:
    """Asked for a prompt's samples at once, it evaluates the prompt once for all their slots."""

    def __init__(self, port, slots):
        self._port, self._slots = port, slots

    def sample(self, prompts, samples, decoding):
        options = PLAIN | vars(decoding) | {"samplers": ["temperature"]}
        asked = [
            {"prompt": prompt, "n": min(self._slots, samples - done), "seed": done + 1} | options
            for prompt in prompts
            for done in range(0, samples, self._slots)
        ]
        with ThreadPoolExecutor(max(self._slots // samples, 1)) as pool:
            return [one["text"] for reply in pool.map(self._ask, asked) for one in reply["choices"]]

    def score(self, prompts):
        """One at a time, which reuses one slot's prefix, and is its fastest way on a CPU."""
        for prompt in prompts:
            self._ask({"prompt": prompt, "max_tokens": 1, "temperature": 0, "logprobs": 20})

    def _ask(self, body):
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request("POST", "/v1/completions", json.dumps(body))
            return json.load(connection.getresponse())


class Generate:
    def __init__(self, folder):
        self._model, self._tokenizer = load_pretrained(AutoModelForCausalLM, folder, "a model")

    @torch.inference_mode()
    def sample(self, prompts, samples, decoding):
        texts = []
        for prompt in prompts:
            inputs = self._encode(prompt)
            output = self._model.generate(
                **inputs,
                do_sample=True,
                temperature=decoding.temperature,
                top_k=0,
                top_p=1.0,
                max_new_tokens=decoding.max_tokens,
                num_return_sequences=samples,
            )
            new = output[:, inputs["input_ids"].shape[1] :]
            texts += self._tokenizer.batch_decode(new, skip_special_tokens=True)
        return texts

    @torch.inference_mode()
    def score(self, prompts, states=False):
        """A forward pass for each prompt. Returns the last token's log probabilities."""
        outputs = (
            self._model(**self._encode(prompt), logits_to_keep=1, output_hidden_states=states)
            for prompt in prompts
        )
        return np.stack([one.logits[0, -1].float().log_softmax(-1).cpu() for one in outputs])

    def _encode(self, prompt):
        inputs = self._tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
        return inputs.to(self._model.device)


class Batched:
    """The best plain transformers code for a GPU: many prompts at once, padded on the left."""

    PREFILL = 128  # tokens of each row at a time, or long prompts would leave room for few rows

    def __init__(self, folder):
        self.network, self._tokenizer = load_pretrained(AutoModelForCausalLM, folder, "a model")

    @torch.inference_mode()
    @without_cudnn_attention()
    def sample(self, prompts, decoding, cache):
        """A reply to each, in one call of `generate`. Returns the tokens written."""
        vars(self.network).pop("_previous_max_cache_length", None)  # or a static cache only grows
        inputs = self._padded(self._tokenizer(prompts, add_special_tokens=False)["input_ids"])
        output = self.network.generate(
            **inputs,
            do_sample=True,
            temperature=decoding.temperature,
            top_k=0,
            top_p=1.0,
            max_new_tokens=decoding.max_tokens,
            prefill_chunk_size=self.PREFILL,
            cache_implementation=cache,
            disable_compile=True,  # which takes minutes for each shape, and a compiler
            pad_token_id=self._tokenizer.pad_token_id,
        )
        new = output[:, inputs["input_ids"].shape[1] :]
        return int((new != self._tokenizer.pad_token_id).sum())

    @torch.inference_mode()
    @without_cudnn_attention()
    def score(self, prompts, rows, states):
        """Sorted by length, so that little is padding. Returns how many were scored."""
        encoded = sorted(self._tokenizer(prompts, add_special_tokens=False)["input_ids"], key=len)
        found = []
        for batch in chunks(encoded, rows):
            output = self.network.model(**self._padded(batch), use_cache=False)
            last = output.last_hidden_state[:, -1].clone()
            scores = self.network.lm_head(last).float().log_softmax(-1)[:, :3]
            found.append(torch.cat([scores, last.float()], dim=1) if states else scores.clone())
        return len(torch.cat(found).cpu())

    def _padded(self, encoded):
        inputs = self._tokenizer.pad({"input_ids": encoded}, padding_side="left")
        return {name: torch.tensor(own, device=self.network.device) for name, own in inputs.items()}


class EntailmentLoop:
    """A pass for each pair, as transformers' zero-shot pipeline makes by default."""

    def __init__(self, folder):
        kind = AutoModelForSequenceClassification
        self._model, self._tokenizer = load_pretrained(kind, folder, "a model")

    @torch.inference_mode()
    def entailment(self, pairs):
        inputs = (self._tokenizer(*pair, return_tensors="pt") for pair in pairs)
        return [self._model(**one.to(self._model.device)).logits.tolist() for one in inputs]
