"""The project file: schema, migrations and typed records. All SQL lives here."""

from tellwhy.project.project import SUFFIX, Project

__all__ = ["SUFFIX", "Project"]
