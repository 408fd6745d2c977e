"""Files that ship with Tellwhy: prompts, starter questions and icons."""

from pathlib import Path

ROOT = Path(__file__).parent
