"""Where servers usually listen on this machine, and what a search there found.

The front ends import this, so it does not import the HTTP client.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from tellwhy.formatting import count

OLLAMA = "Ollama"


@dataclass(frozen=True)
class Address:
    program: str
    url: str

    def __str__(self) -> str:
        return f"{self.program} at {self.host}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


USUAL = (
    Address(OLLAMA, "http://127.0.0.1:11434/v1"),
    Address("LM Studio", "http://127.0.0.1:1234/v1"),
    Address("llama-server", "http://127.0.0.1:8080/v1"),
    Address("llama-server", "http://127.0.0.1:9931/v1"),  # its newer builds' port
)


@dataclass(frozen=True)
class ServedModel:
    """`size` is that of its weights, where the server says."""

    address: Address
    model: str
    size: int | None

    @property
    def name(self) -> str:
        return f"{self.address.url}#{self.model}"


@dataclass(frozen=True)
class ServerSearch:
    """`notes` say why a server that answered, or one of its models, is not listed."""

    asked: list[Address]
    answered: list[Address]
    models: list[ServedModel]
    notes: list[str]

    @property
    def summary(self) -> str:
        if self.answered:
            servers = ", ".join(map(str, self.answered))
            return f"{count(len(self.models), 'model')} from {servers}."
        return (
            f"No server answered. Tellwhy asked for {', '.join(map(str, self.asked))}. Start one, "
            "or name a server at another address as http://host:port/v1#model."
        )
