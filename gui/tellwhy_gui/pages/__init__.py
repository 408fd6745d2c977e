"""A package for each page of the window."""
