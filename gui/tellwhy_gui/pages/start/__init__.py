"""Start: new, open, recent, and the example."""
