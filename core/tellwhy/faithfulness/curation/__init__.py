"""Correcting concepts and counterfactuals by hand. Each edit is saved at once, and logged."""
