"""The engine's types that operations return, for the front ends that show them.

A front end takes them from here, since it may not import the modules that compute them.
"""

from tellwhy.bias.debiasing.evaluation import Evaluation, Flip
from tellwhy.bias.discovery.map import BiasMap, Cluster
from tellwhy.bias.discovery.traits import Trait
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.bias.shortcuts.sentences import Unmeasurable
from tellwhy.bias.task_types import answer_text
from tellwhy.experiments.changes import Change
from tellwhy.experiments.comparison import Comparison, Contrast
from tellwhy.faithfulness.curation.concept_file import Exported as ExportedConcepts
from tellwhy.faithfulness.curation.file_entries import Imported as ImportedConcepts
from tellwhy.faithfulness.pilot import Pilot
from tellwhy.faithfulness.results.categories import CategoryResult
from tellwhy.faithfulness.results.computing import ConceptResult, QuestionResult, Results
from tellwhy.faithfulness.results.findings import FILTERS as FINDING_FILTERS
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.faithfulness.results.rules import RuleResult
from tellwhy.faithfulness.rule_evidence import Tried
from tellwhy.faithfulness.rule_forecast import Forecast
from tellwhy.faithfulness.studies.importing import ImportedStudy
from tellwhy.intervals import Indices
from tellwhy.project.recovery.recovering import Recovery
from tellwhy.review.agreement import Agreement
from tellwhy.review.label_file import Exported as ExportedLabels
from tellwhy.review.label_import import ImportedLabels
from tellwhy.review.quality import ReviewerPair, ReviewSummary
from tellwhy.review.response_search import Matches

__all__ = [
    "FINDING_FILTERS",
    "Agreement",
    "BiasMap",
    "CategoryResult",
    "Change",
    "Cluster",
    "Comparison",
    "ConceptResult",
    "Contrast",
    "Evaluation",
    "ExportedConcepts",
    "ExportedLabels",
    "Finding",
    "Flip",
    "Forecast",
    "ImportedConcepts",
    "ImportedLabels",
    "ImportedStudy",
    "Indices",
    "Matches",
    "Pilot",
    "QuestionResult",
    "Recovery",
    "Results",
    "ReviewSummary",
    "ReviewerPair",
    "RuleResult",
    "Shortcut",
    "Trait",
    "Tried",
    "Unmeasurable",
    "answer_text",
]
