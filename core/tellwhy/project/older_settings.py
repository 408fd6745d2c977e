"""Settings that were saved before they had a precision."""

import json
from collections.abc import Iterable

from tellwhy.project.database import Database
from tellwhy.settings.declaring import Settings

_WITHOUT_PRECISION = ("llama.cpp", "server")


def with_recorded_dtype(db: Database, settings: Settings, used: Iterable[str | None]) -> Settings:
    """They had float32, unless the models that they `used` say otherwise, as on a GPU."""
    if "dtype" in settings.model_fields_set:
        return settings
    query = "SELECT details FROM models WHERE fingerprint = ?"
    models = [json.loads(next(iter(db.column(query, key)), "{}")) for key in used]
    if all(one.get("backend") in _WITHOUT_PRECISION for one in models):
        return settings.model_copy(update={"dtype": None})
    recorded = (one["dtype"] for one in models if "dtype" in one)
    return settings.model_copy(update={"dtype": next(recorded, "float32")})
