"""Finding out which server this is, and so how to put a conversation to it."""

from contextlib import suppress
from dataclasses import dataclass

from tellwhy.errors import ItemError
from tellwhy.models.server.chat_route import ChatRoute
from tellwhy.models.server.completions import LlamaServerRoute, VllmRoute
from tellwhy.models.server.failures import Refused
from tellwhy.models.server.ollama import OllamaRoute, manifest_digest, show_model
from tellwhy.models.server.route import Route
from tellwhy.models.server.served_model import LLAMA_SERVER, LM_STUDIO, OLLAMA, VLLM
from tellwhy.models.server.session import Session
from tellwhy.models.server.text_route import TextRoute
from tellwhy.models.thinking import begins_thinking


@dataclass(frozen=True)
class Routing:
    """`steering` is what shapes the replies beyond the offer, such as a way to stop thinking.

    `warning` is for the user, before the first sample.
    """

    route: Route
    kind: str
    context: int | None
    steering: str = ""
    warning: str = ""


async def choose_route(session: Session) -> Routing:
    offer = session.offer
    kind, template, steering, warning = offer.kind, offer.template, "", ""
    text: TextRoute | None = None
    if kind == LLAMA_SERVER:
        text = LlamaServerRoute(session)
    elif kind == VLLM:
        text = VllmRoute(session)
    elif kind != LM_STUDIO and (shown := await show_model(session)):
        kind, template = OLLAMA, shown.template
        text = None if shown.remote_host else OllamaRoute(session, shown)
        steering = await manifest_digest(session) + ("think: false" if shown.thinks else "")
        if lines := shown.hidden_sampling:
            warning = (
                "This Ollama may sample with a top-k or a repetition penalty that Tellwhy cannot "
                "turn off, so the answers may not have the model's own probabilities. Update "
                f"Ollama, or add to the model's Modelfile: {'; '.join(lines)}."
            )
    chat = ChatRoute(session, kind)
    if text and await _takes_text(text, template, chat):
        context = await text.context() if isinstance(text, OllamaRoute) else offer.context
        # Samples drawn as messages had what the warning names, and must not mix with these.
        plainly = "sampled plainly" if warning else ""
        return Routing(text, kind, context, steering + plainly + await text.additions())
    return Routing(chat, kind, offer.context, steering, warning)


async def _takes_text(text: TextRoute, template: str, chat: ChatRoute) -> bool:
    """An old server lacks the routes for it, and a proxy may pass on only OpenAI's."""
    with suppress(Refused, ItemError):
        if not await text.prepare(template):
            return False
        if text.style or not text.may_think or begins_thinking(await text.first_words(True)):
            return True
        # The server may know a way of marking thinking that Tellwhy does not.
        return not await chat.thought_in_trial(thinking=True)
    return False
