"""Causal-guided active learning: finding the shortcuts of a model, and prompts against them.

The window reads these modules' results, so SciPy and scikit-learn are imported only where used.
"""
