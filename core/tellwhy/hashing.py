"""Content hashes, which key every stored result by its inputs."""

import hashlib
import json

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=vars)


def digest(*parts: object) -> str:
    """A 96-bit hash of JSON-like values. Stored keys depend on it, so it must never change."""
    return hashlib.sha256(_ENCODER.encode(parts).encode()).hexdigest()[:24]


def seed_from(*parts: object) -> int:
    """A random seed that depends on nothing but `parts`."""
    return int(digest(*parts)[:15], 16)
