"""A project: one SQLite file, reached through a store for each kind of record."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from tellwhy.atomic_write import replacing
from tellwhy.errors import Damaged, TellwhyError
from tellwhy.project.backups.folder import ENDING, Folder
from tellwhy.project.backups.keeper import Coverage
from tellwhy.project.concepts import ConceptStore, CounterfactualStore
from tellwhy.project.covers import CoverStore
from tellwhy.project.database import Database
from tellwhy.project.datasets import DatasetStore
from tellwhy.project.discoveries import DiscoveryStore
from tellwhy.project.edits import EditStore
from tellwhy.project.judges import JudgeStore
from tellwhy.project.labels import LabelStore
from tellwhy.project.locks import beside
from tellwhy.project.paces import PaceStore
from tellwhy.project.patterns import PatternStore
from tellwhy.project.probes import ProbeStore
from tellwhy.project.prompts import GenerationStore, OverrideStore
from tellwhy.project.questions import QuestionStore
from tellwhy.project.queue import QueueStore
from tellwhy.project.responses import ResponseStore, ScoreStore
from tellwhy.project.reviews import ReviewStore
from tellwhy.project.rules import ActedStore, RuleStore
from tellwhy.project.runs import EstimateStore, FailureStore, RunStore
from tellwhy.project.triage import TriageStore

SUFFIX = ".tellwhy"
LOCK_WAIT_SECONDS = 2  # long enough for the worker of a killed parent to notice and go
_PARTS = ("-wal", "-shm", ENDING)


def require_new(target: Path) -> None:
    if target.exists():
        raise TellwhyError(f"{target} exists, and is never replaced. Name a new file.")
    if (log := beside(target, "-wal")).exists():
        raise TellwhyError(f"{log} is left from another project of this name. Name a new file.")


class Project:
    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path).absolute()
        if not self.path.exists():
            if not create and Folder(self.path).exists():
                raise Damaged(self.path, "is gone. There is no project there, only its backups.")
            if not create:
                raise TellwhyError(
                    f"There is no project at {path}. Check the path, or make one with "
                    "`tellwhy add PROJECT FILE`."
                )
            if not self.path.parent.is_dir():
                raise TellwhyError(f"Cannot create {path}: its folder does not exist.")
            beside(self.path, ENDING).exists()  # fails if the backups' name would be too long
        self._db = db = Database(self.path, create)
        self.read_only = db.read_only
        self.questions = QuestionStore(db)
        self.concepts = ConceptStore(db)
        self.counterfactuals = CounterfactualStore(db)
        self.edits = EditStore(db)
        self.overrides = OverrideStore(db)
        self.generations = GenerationStore(db)
        self.responses = ResponseStore(db)
        self.scores = ScoreStore(db)
        self.labels = LabelStore(db)
        self.reviews = ReviewStore(db)
        self.runs = RunStore(db)
        self.datasets = DatasetStore(db, self.runs)
        self.judges = JudgeStore(db, self.runs)
        self.failures = FailureStore(db)
        self.paces = PaceStore(db)
        self.estimates = EstimateStore(db)
        self.discoveries = DiscoveryStore(db)
        self.probes = ProbeStore(db)
        self.patterns = PatternStore(db)
        self.rules = RuleStore(db)
        self.acted = ActedStore(db)
        self.queue = QueueStore(db)
        self.triage = TriageStore(db)
        self.covers = CoverStore(db)

    def transaction(self) -> AbstractContextManager[None]:
        """Several writes as one. Never call a model inside it."""
        return self._db.transaction()

    def require_sound(self) -> None:
        """Before much is written. It reads the whole file, and compares it with its backups."""
        self._db.require_writable()
        self._db.require_sound()
        self._db.require_like_backups()

    @property
    def has_moved(self) -> bool:
        return self._db.has_moved

    def outside_changes(self) -> int:
        """A number that changes whenever another window, worker or command has written."""
        return int(self._db.column("PRAGMA data_version")[0])

    def save_copy(self, target: Path) -> None:
        require_new(target)
        self._db.require_like_backups()
        self._db.copy_to(target)

    def backup_coverage(self) -> Coverage:
        return self._db.coverage()

    def back_up(self) -> None:
        """Bring the backups up to date, as closing does after anything was stored."""
        self._db.back_up()

    def snapshot(self) -> AbstractContextManager[None]:
        """Several reads that see one state of the file, while a worker goes on writing."""
        return self._db.snapshot()

    @contextmanager
    def model_job_lock(self) -> Iterator[None]:
        """Allow one model job per project. The system frees the lock when its holder dies."""
        import filelock

        self.require_sound()
        file = self.path.resolve()
        lock = filelock.FileLock(file.with_name(f".{file.name}-lock"))
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
        except filelock.Timeout:
            raise TellwhyError(
                f"Another audit is running on {self.path.name}. Wait for it, or cancel it."
            ) from None
        except OSError as error:
            raise TellwhyError(f"Cannot write beside {self.path}: {error.strerror}.") from None
        try:
            with self._db.bulk_writes():
                yield
        finally:
            lock.release()

    def refuse_to_overwrite(self, path: Path) -> None:
        file = path.resolve()
        own = [beside(self.path, ending) for ending in ("", *_PARTS)]
        endings = tuple(SUFFIX + part for part in _PARTS)
        if (
            any(place in own or place.name.endswith(endings) for place in (file, *file.parents))
            or SUFFIX in (path.suffix, file.suffix)
            or (path.exists() and path.samefile(self.path))
        ):
            raise TellwhyError(
                f"{path} would overwrite a project, its log or its backups. Name another file."
            )

    def write_export(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.refuse_to_overwrite(path)
        with replacing(path) as draft:
            draft.write_text(text, encoding, newline="")

    def close(self, *, copy: bool = True) -> None:
        """`copy` brings the backups' copy up to date, which takes seconds for a large project."""
        self._db.close(copy=copy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
