"""What a person wrote for the first page of a report. Every version is kept."""

from dataclasses import dataclass

from tellwhy.project.database import Database


@dataclass(frozen=True)
class Cover:
    title: str = ""
    author: str = ""
    conclusion: str = ""


class CoverStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def latest(self) -> Cover:
        query = "SELECT title, author, conclusion FROM report_covers ORDER BY id DESC LIMIT 1"
        return next((Cover(**row) for row in self._db.rows(query)), Cover())

    def put(self, cover: Cover) -> None:
        if cover != self.latest():
            self._db.insert("report_covers", [vars(cover)])
