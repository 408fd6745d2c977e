"""An entailment (NLI) classifier, as a judge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import PromptTooLong
from tellwhy.models.torch_loading import load_pretrained, runtime_details
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity


class TransformersEntailment:
    def __init__(self, path: Path, identity: ModelIdentity, progress: Progress) -> None:
        self._model, self._tokenizer = load_pretrained(
            AutoModelForSequenceClassification, path, "an entailment model"
        )
        self._progress = progress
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

    @torch.inference_mode()
    def entailment(self, premise: str, hypotheses: Sequence[str]) -> list[float]:
        """A premise too long to read at once is read in parts, and the strongest part counts."""
        batch = self._tokenizer(
            [premise] * len(hypotheses),
            list(hypotheses),
            padding=True,
            split_special_tokens=True,
            return_tensors="pt",
        )
        length = batch["input_ids"].shape[1]
        if length > self._context:
            halves = _halves(premise)
            if not halves:
                raise PromptTooLong(length, 0, self._context)
            parts = [self.entailment(half, hypotheses) for half in halves]
            return [max(scores) for scores in zip(*parts, strict=True)]
        self._progress.checkpoint()
        self._progress.model_calls(len(hypotheses))
        logits = self._model(**batch.to(self._model.device)).logits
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
