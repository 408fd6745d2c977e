"""Searching for models, as a job: a slow disk must not hold up the window."""

from dataclasses import dataclass
from pathlib import Path

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.weights.inventory import Inventory, take_inventory


@dataclass(frozen=True)
class InventoryTask:
    folders: tuple[Path, ...] = ()

    def __call__(self, progress: Tracker) -> Inventory:
        progress.activity("Looking for models")
        return take_inventory(self.folders)
