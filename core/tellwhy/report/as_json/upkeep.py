"""Recoveries and models as JSON. The keys are a contract: never rename or remove one."""

from dataclasses import asdict
from typing import Any

from tellwhy.models.server.addresses import ServerSearch
from tellwhy.models.weights.inventory import Inventory
from tellwhy.project.recovery.recovering import Recovery
from tellwhy.report.as_text.recovery import HEADLINE, is_complete, lost_records, recovery_notes


def recovery_as_json(recovery: Recovery) -> dict[str, Any]:
    return {
        "project": str(recovery.path),
        "complete": is_complete(recovery),
        "checked": recovery.checked,
        "every_decision": recovery.has_every_decision,
        "recovered": {key: recovery.recovered[table] for key, table in HEADLINE.items()},
        "lost": [{"what": noun, "count": rows} for noun, rows in lost_records(recovery).items()],
        "notes": recovery_notes(recovery),
    }


def inventory_as_json(inventory: Inventory, servers: ServerSearch | None = None) -> dict[str, Any]:
    """`servers` is None unless they were looked for."""
    machine = inventory.machine
    models = [
        {
            "name": str(one.spec),
            "path": str(one.path),
            "backend": one.header.backend,
            "size": one.header.size,
            "parameters": one.header.parameters,
            **asdict(one.fit),
        }
        for one in inventory.models
    ]
    return {
        "models": models,
        "memory": asdict(machine.memory),
        "gpu": asdict(machine.gpu) if machine.gpu else None,
        "left_out": inventory.left_out,
        "complete": inventory.complete,
        "servers": _servers_as_json(servers) if servers else None,
    }


def _servers_as_json(search: ServerSearch) -> dict[str, Any]:
    return {
        "asked": [asdict(one) | {"answered": one in search.answered} for one in search.asked],
        "models": [
            {"name": one.name, "program": one.address.program, "model": one.model, "size": one.size}
            for one in search.models
        ],
        "notes": search.notes,
    }
