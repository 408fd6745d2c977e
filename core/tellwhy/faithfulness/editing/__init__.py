"""Anchoring concepts in a question, and editing it there. No model is involved."""
