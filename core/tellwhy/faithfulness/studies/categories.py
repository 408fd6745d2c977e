"""Mapping a study's fine categories to the coarse ones that its effects are pooled in."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from tellwhy.datasets.cells import parse_json
from tellwhy.datasets.files import read_text
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.studies.folder import StudyConcept


class CategoryMap(BaseModel):
    model_config = ConfigDict(extra="forbid")

    categories: dict[str, str] = {}
    concepts: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(parse_json(read_text(path)))
        except ValueError:
            raise TellwhyError(
                f"{path.name} is not a categories file. It must be JSON like "
                '{"categories": {"fine": "coarse"}, "concepts": {"a concept\'s name": "coarse"}}.'
            ) from None

    def of(self, concept: StudyConcept) -> str | None:
        """A category that the map does not name stays as it is."""
        by_category = self.categories.get(concept.category or "", concept.category)
        return self.concepts.get(concept.name, by_category)
