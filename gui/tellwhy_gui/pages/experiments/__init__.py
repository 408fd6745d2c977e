"""The Experiments page: testing a pattern, and auditing its fix."""
