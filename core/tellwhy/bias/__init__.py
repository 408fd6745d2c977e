"""Causal-guided active learning: finding the shortcuts of a model, and prompts against them."""
