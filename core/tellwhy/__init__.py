"""Tellwhy: audit whether a language model's explanations name what drove its answers.

Only the names in `__all__` are public. Every submodule is internal and may change.
"""

from tellwhy.api import Workbench
from tellwhy.errors import TellwhyError

__version__ = "0.1.0"
__all__ = ["TellwhyError", "Workbench", "__version__"]
