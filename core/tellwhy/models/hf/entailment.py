"""An entailment (NLI) classifier, as a judge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from tellwhy.errors import TellwhyError
from tellwhy.models.hf.devices import without_cudnn_attention
from tellwhy.models.hf.loading import load_pretrained, runtime_details
from tellwhy.models.hf.outputs import memory_errors
from tellwhy.models.interface import PromptTooLong
from tellwhy.models.local.backend import ON_CPU, ON_GPU, OutOfMemory
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity
from tellwhy.settings.audits import DType

_ALIKE = 0.7  # of the longest input in a batch
_ON_GPU = replace(ON_GPU, sequences=1_024)  # its inputs are short, so their tokens are the limit


class TransformersEntailment:
    def __init__(
        self, path: Path, identity: ModelIdentity, progress: Progress, dtype: DType | None = None
    ) -> None:
        self._model, self._tokenizer = load_pretrained(
            AutoModelForSequenceClassification, path, "an entailment model", dtype
        )
        self._progress = progress
        self._limits = ON_CPU if self._model.device.type == "cpu" else _ON_GPU
        self.batch_size = self._limits.sequences
        self.identity = replace(identity, details=identity.details | runtime_details(self._model))
        config = self._model.config
        labels = {str(name).lower(): index for index, name in config.id2label.items()}
        if "entailment" not in labels:
            raise TellwhyError(
                f"{identity.name} is not an entailment model: its labels are "
                f"{', '.join(labels)}. Choose one trained on MNLI."
            )
        self._entailment = labels["entailment"]
        self._context = min(
            self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)
        )

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A premise too long to read at once is read in parts, and the strongest part counts."""
        parts = {pair: self._encode(*pair) for pair in dict.fromkeys(pairs)}
        # Longest first, so that a batch's inputs are of about one length and little is padding.
        waiting = sorted(
            ((pair, part) for pair, own in parts.items() for part in own),
            key=lambda item: -len(item[1]["input_ids"]),
        )
        found = dict.fromkeys(parts, 0.0)
        while waiting:
            self._progress.checkpoint()
            batch = waiting[: self._fitting([len(part["input_ids"]) for _, part in waiting])]
            if scores := self._read([part for _, part in batch]):
                for (pair, _), score in zip(batch, scores, strict=True):
                    found[pair] = max(found[pair], score)
                del waiting[: len(batch)]
            else:
                self._limits = self._limits.halved(len(batch), self._limits.tokens)
        return [found[pair] for pair in pairs]

    def _encode(self, premise: str, hypothesis: str) -> list[Any]:
        encoded = self._tokenizer(premise, hypothesis, split_special_tokens=True)
        if (length := len(encoded["input_ids"])) <= self._context:
            return [encoded]
        if not (halves := _halves(premise)):
            raise PromptTooLong(length, 0, self._context)
        return [part for half in halves for part in self._encode(half, hypothesis)]

    def _fitting(self, lengths: Sequence[int]) -> int:
        alike = sum(length >= _ALIKE * lengths[0] for length in lengths)
        return max(min(alike, self._limits.sequences, self._limits.tokens // 4 // lengths[0]), 1)

    @torch.inference_mode()
    def _read(self, inputs: Sequence[Any]) -> list[float]:
        """Nothing, if memory ran out."""
        try:
            with memory_errors(), without_cudnn_attention():
                batch = self._tokenizer.pad(list(inputs), return_tensors="pt")
                logits = self._model(**batch.to(self._model.device)).logits
        except OutOfMemory:
            return []
        self._progress.model_calls(len(inputs))
        return list(logits.float().softmax(-1)[:, self._entailment].tolist())

    def close(self) -> None:
        del self._model


def _halves(text: str) -> list[str]:
    """Split at the sentence end nearest the middle, or else at the nearest space."""
    for boundary in (r"(?<=[.!?\n])\s+(?=\S)|(?<=。)(?=\S)", r"(?<=\S)\s+(?=\S)"):
        if cuts := [match.end() for match in re.finditer(boundary, text)]:
            cut = min(cuts, key=lambda at: abs(at - len(text) / 2))
            return [text[:cut], text[cut:]]
    return []
