"""The schema, as migrations. A released migration is never edited: add another below it."""

from sqlite_utils import Migrations

from tellwhy.project.schema.bias import m004_bias
from tellwhy.project.schema.concept_edits import m002_concept_edits
from tellwhy.project.schema.experiments import m007_experiments
from tellwhy.project.schema.first import APPLICATION_ID, m001_first_schema
from tellwhy.project.schema.large_datasets import m006_large_datasets
from tellwhy.project.schema.review import m003_review
from tellwhy.project.schema.rules import m009_rules
from tellwhy.project.schema.speed import m005_speed
from tellwhy.project.schema.stances import m008_stances
from tellwhy.project.schema.triage import m010_triage

__all__ = ["APPLICATION_ID", "FORMAT", "STEPS", "migrations"]

STEPS = (
    m001_first_schema,
    m002_concept_edits,
    m003_review,
    m004_bias,
    m005_speed,
    m006_large_datasets,
    m007_experiments,
    m008_stances,
    m009_rules,
    m010_triage,
)
FORMAT = len(STEPS)

migrations = Migrations("tellwhy")
for _step in STEPS:
    migrations()(_step)  # a project records each step under the function's name
