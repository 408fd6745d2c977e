"""Files that ship with Tellwhy: prompts, starter questions, icons and the style sheet."""

from pathlib import Path

ROOT = Path(__file__).parent
