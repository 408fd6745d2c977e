"""Putting questions to the subject once each: its option scores, and its hidden state if wanted."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from tellwhy.bias.task_types import Asking
from tellwhy.errors import ItemError
from tellwhy.hashing import digest
from tellwhy.models.interface import (
    LanguageModel,
    Probed,
    ProbeRequest,
    ProbingModel,
)
from tellwhy.models.switching import require_no_thinking
from tellwhy.progress import Progress, chunks
from tellwhy.project import Project
from tellwhy.project.probes import Owner, Slot


def probe_slots(
    project: Project,
    owner: Owner,
    model: LanguageModel,
    slots: Sequence[Slot],
    asking: Callable[[Slot], Asking],
    progress: Progress,
    *,
    states: bool,
) -> None:
    """A prompt that the project has had scored by this model is not scored again."""
    fingerprint = model.identity.fingerprint
    with progress.aside("", 0):
        require_no_thinking(model, asking(slots[0]).messages)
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
        results = _probe(model, missing, states) if missing else {}
        with project.transaction():
            for key, result in results.items():
                if isinstance(result, ItemError):
                    links |= {s: (None, str(result)) for s, link in links.items() if link[0] == key}
                    continue
                project.scores.add(key, missing[key].prompt, fingerprint, result.scores.tolist())
                if result.state is not None:
                    project.probes.add_state(key, result.state.astype("<f4").tobytes())
            for slot, link in links.items():
                project.probes.link(owner, slot, *link)
        progress.pass_over(len(batch) - len(missing))
        progress.advance(len(missing))


def time_probes(model: LanguageModel, askings: Sequence[Asking]) -> float:
    """The seconds that one takes. The first is not timed, since a first pass is slow."""
    first, *rest = (_request(model, asking) for asking in askings)
    states = isinstance(model, ProbingModel)
    _probe(model, {"": first}, states)
    start = time.perf_counter()
    _probe(model, {str(at): request for at, request in enumerate(rest or [first])}, states)
    return (time.perf_counter() - start) / max(len(rest), 1)


def _probe(
    model: LanguageModel, requests: Mapping[str, ProbeRequest], states: bool
) -> Mapping[str, Probed | ItemError]:
    if isinstance(model, ProbingModel):
        probed = model.probe(list(requests.values()), states)
        return dict(zip(requests, probed, strict=True))
    groups: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for key, request in requests.items():
        groups[tuple(request.options)][key] = request.prompt
    results: dict[str, Probed | ItemError] = {}
    for options, prompts in groups.items():
        results |= zip(prompts, _score(model, list(prompts.values()), options), strict=True)
    return results


def _score(
    model: LanguageModel, prompts: Sequence[str], options: Sequence[str]
) -> Sequence[Probed | ItemError]:
    try:
        return [Probed(row, None) for row in model.score_options(prompts, options)]
    except ItemError as error:
        if len(prompts) == 1:
            return [error]
        # Find the one at fault, so that the others still get their scores.
        return [_score(model, [prompt], options)[0] for prompt in prompts]


def _request(model: LanguageModel, asking: Asking) -> ProbeRequest:
    prompt = model.render(asking.messages) + asking.cue
    options = tuple(model.as_plain_text(option) for option in asking.options)
    for option in options:
        model.require_fit(prompt + option, 0)
    return ProbeRequest(prompt, options)
