"""The Experiments page: testing rules and patterns, and auditing their fixes."""
