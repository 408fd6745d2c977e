"""Making sure that a prompt and its reply fit, since some servers cut a prompt without a word."""

from dataclasses import replace

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.interface import Message, PromptTooLong
from tellwhy.models.server import transcript
from tellwhy.models.server.failures import KeepsFailing
from tellwhy.models.server.routing import Routing
from tellwhy.models.server.served_model import LLAMA_SERVER, LM_STUDIO, OLLAMA, VLLM
from tellwhy.models.server.transcript import Conversation

_TEMPLATE_TOKENS = 512  # room for a system message that the chat template adds
_SMALLEST_CONTEXT = 2048
_REMEMBERED = 256
_SHORT_QUESTION = (Message("user", "Say" + " a" * 100),)
_REMEDIES = {
    LLAMA_SERVER: "Start it with a --ctx-size of {} for each of its --parallel slots",
    VLLM: "Start it with --max-model-len {}",
    OLLAMA: "Start it with OLLAMA_CONTEXT_LENGTH={}, or raise num_ctx if the Modelfile sets that",
    LM_STUDIO: "Load the model with a context length of {}",
}


class Fitting:
    def __init__(self, url: str, routing: Routing) -> None:
        self._url, self._kind = url, routing.kind
        self._route, self._context = routing.route, routing.context
        self._counts: dict[str, int | None] = {}
        self._largest_whole = 0

    def surely_fits(self, prompt: str, room: int) -> bool:
        """No token is shorter than a byte, so most prompts need no request."""
        context = self._context or _SMALLEST_CONTEXT
        return len(prompt.encode()) + _TEMPLATE_TOKENS + room <= context

    async def require_for_subject(self, prompt: str, room: int) -> None:
        """Where the reply leaves no room for any question, the server is at fault, and not each."""
        try:
            await self.require(prompt, room)
        except ItemError:
            short = transcript.render(_SHORT_QUESTION, transcript.read(prompt).thinking)
            try:
                await self.require(short, room)
            except KeepsFailing:
                pass
            except ItemError:
                raise self._too_small(room) from None
            raise

    async def require(self, prompt: str, room: int) -> None:
        if self.surely_fits(prompt, room):
            return
        context = self._context
        tokens = await self._count(prompt) if context else None
        if context and tokens is not None:
            if tokens + room > context:
                raise PromptTooLong(tokens, room, context)
        elif (size := len(prompt.encode()) + 4 * room) > self._largest_whole:
            await self._require_read_whole(transcript.read(prompt), max(room, 16))
            self._largest_whole = max(self._largest_whole, size)

    def _too_small(self, room: int) -> TellwhyError:
        holds = f" ({self._context:,} tokens)" if self._context else ""
        enough = 1 << (room + _SMALLEST_CONTEXT - 1).bit_length()
        remedy = _REMEDIES.get(self._kind, "Start it with a context of {} tokens").format(enough)
        problem = (
            f"The server at {self._url} has too short a context{holds} for a question and a "
            f"reply of {room:,} tokens. {remedy}, and resume. Or start a run with"
        )
        return TellwhyError(
            f"{problem} a lower --max-tokens.", in_window=f"{problem} shorter replies."
        )

    async def _count(self, prompt: str) -> int | None:
        if prompt not in self._counts:
            conversation = transcript.read(prompt)
            tokens = await self._route.count(conversation)
            if tokens is None and self._kind == OLLAMA:  # it refuses a prompt that it would cut
                tokens = await self._route.billed(conversation)
            if len(self._counts) >= _REMEMBERED:
                self._counts.clear()
            self._counts[prompt] = tokens
        return self._counts[prompt]

    async def _require_read_whole(self, conversation: Conversation, room: int) -> None:
        """If `room` more words do not add as many tokens to the bill, something was dropped."""
        *earlier, last = conversation.messages
        longer = (*earlier, Message(last.role, last.content + " a" * room))
        before = await self._route.billed(conversation)
        after = await self._route.billed(replace(conversation, messages=longer))
        if before and after and after - before < room - 2:
            raise ItemError(
                "The prompt and its reply are too long for the server, which would cut the prompt. "
                "Shorten the question or the examples, or start the server with a longer context."
            )
