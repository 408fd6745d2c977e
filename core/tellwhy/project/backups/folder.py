"""The folder beside a project that holds its backups."""

import shutil
from datetime import datetime
from pathlib import Path

from tellwhy.atomic_write import share_privacy

ENDING = "-backups"
LOG = "decisions.log"
MOST_SET_ASIDE = 5


def project_of(path: Path) -> Path:
    """The project whose backups this is a part of. Any other path is given back."""
    for one in (path, *path.parents[:2]):
        # People give such names to folders of their own, too.
        if one.name.endswith(ENDING) and Folder(one, one).exists():
            return one.with_name(one.name.removesuffix(ENDING))
    return path


class Folder:
    """`log` has people's work, `copy` the whole project as of its last job, and `sizes` how much
    model output the project holds now, from which recovery tells what was lost."""

    def __init__(self, project: Path, path: Path | None = None) -> None:
        self._project = project
        self.path = path or Path(f"{project.resolve()}{ENDING}")
        self.log = self.path / LOG
        self.copy = self.path / "copy.sqlite"
        self.sizes = self.path / "sizes.json"

    def exists(self) -> bool:
        return self.log.exists() or self.copy.exists()

    def make(self) -> None:
        self.path.mkdir(0o700, exist_ok=True)
        self.follow_privacy()

    def follow_privacy(self) -> None:
        for place in (self.path, self.log, self.copy, self.sizes):
            if place.exists():
                share_privacy(self._project, place)

    def create(self, file: Path) -> None:
        file.touch(0o600)
        share_privacy(self._project, file)

    def earlier(self) -> list[Path]:
        return sorted(self.path.glob("earlier-*"))

    def orphans(self) -> list[Path]:
        """Folders of backups near this one whose project is gone, as after it was renamed."""
        near = sorted(self.path.parent.glob(f"*{ENDING}"))
        return [one for one in near if (one / LOG).exists() and not project_of(one).exists()]

    def set_aside(self) -> Path:
        """They are of the file that had this name before. Only the latest keeps its copy."""
        earlier = self.earlier()
        for one in earlier:
            Folder(self._project, one).copy.unlink(missing_ok=True)
        for one in earlier[: 1 - MOST_SET_ASIDE]:
            shutil.rmtree(one)
        aside = self.path / f"earlier-{datetime.now():%Y-%m-%d-%H%M%S-%f}"
        aside.mkdir(0o700)
        share_privacy(self._project, aside)
        for file in (self.sizes, self.copy, self.log):
            if file.exists():
                file.rename(aside / file.name)
        return aside

    def remove_drafts(self, of: Path) -> None:
        """What a kill left half written."""
        for draft in self.path.glob(f".{of.name}.*"):
            draft.unlink(missing_ok=True)
