"""The Debias page."""
