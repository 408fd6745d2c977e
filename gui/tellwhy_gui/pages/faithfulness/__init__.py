"""Faithfulness: reading a result."""
