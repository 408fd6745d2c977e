"""Sampling and scoring, built once for every local back end."""
