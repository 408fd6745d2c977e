"""Results as the JSON that commands print and the Python API returns."""
