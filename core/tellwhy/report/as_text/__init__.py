"""Results in words, the same in the terminal, the window and the report."""
