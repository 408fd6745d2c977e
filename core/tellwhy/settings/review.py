"""The limits of a review."""

from tellwhy.settings.declaring import Limit

LABELS_TO_VERIFY = 3
"""The random explanations that verify one finding."""
MAX_QUEUE = 1_000_000
"""The most explanations in a sheet of the random queue."""
QUEUE = Limit(1, MAX_QUEUE)
