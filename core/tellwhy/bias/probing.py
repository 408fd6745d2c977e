"""Putting questions to the subject once each: its option scores, and its hidden state if wanted."""

from collections.abc import Callable, Sequence

from tellwhy.bias.tasks import Asking
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.interface import LanguageModel, Model, ProbeRequest, ProbingModel
from tellwhy.progress import Progress, chunks
from tellwhy.project import Project
from tellwhy.project.probes import Owner, Slot


def as_subject(model: Model) -> ProbingModel:
    if not isinstance(model, ProbingModel):
        raise TellwhyError(
            f"{model.identity.name} gives no hidden states, and discovery compares questions by "
            "them. Choose a local language model: a GGUF file, a folder or owner/repo."
        )
    return model


def probe_slots(
    project: Project,
    owner: Owner,
    model: ProbingModel,
    slots: Sequence[Slot],
    asking: Callable[[Slot], Asking],
    progress: Progress,
    *,
    states: bool,
) -> None:
    """A prompt that the project has had scored by this model is not scored again."""
    fingerprint = model.identity.fingerprint
    for batch in chunks(slots, model.batch_size):
        progress.checkpoint()
        links: dict[Slot, tuple[str | None, str | None]] = {}
        missing: dict[str, ProbeRequest] = {}
        for slot in batch:
            try:
                request = _request(model, asking(slot))
            except ItemError as error:
                links[slot] = None, str(error)
                continue
            key = digest(request.prompt, fingerprint, request.options)
            links[slot] = key, None
            if not (project.probes.has_state(key) if states else project.scores.get(key)):
                missing[key] = request
        results = model.probe(list(missing.values()), states) if missing else []
        with project.transaction():
            for (key, request), result in zip(missing.items(), results, strict=True):
                project.scores.add(key, request.prompt, fingerprint, result.scores.tolist())
                if result.state is not None:
                    project.probes.add_state(key, result.state.astype("<f4").tobytes())
            for slot, link in links.items():
                project.probes.link(owner, slot, *link)
        progress.advance(len(batch))


def _request(model: LanguageModel, asking: Asking) -> ProbeRequest:
    prompt = model.render(asking.messages) + asking.cue
    options = tuple(model.as_plain_text(option) for option in asking.options)
    for option in options:
        model.require_fit(prompt + option, 0)
    return ProbeRequest(prompt, options)
