"""Results as tidy tables, and the files that hold them."""
