"""What a user would run without Tellwhy, each set up as well as its documentation allows."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from tellwhy.models.hf.loading import load_pretrained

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


class EntailmentLoop:
    """A pass for each pair, as transformers' zero-shot pipeline makes by default."""

    def __init__(self, folder):
        kind = AutoModelForSequenceClassification
        self._model, self._tokenizer = load_pretrained(kind, folder, "a model")

    @torch.inference_mode()
    def entailment(self, pairs):
        inputs = (self._tokenizer(*pair, return_tensors="pt") for pair in pairs)
        return [self._model(**one.to(self._model.device)).logits.tolist() for one in inputs]
