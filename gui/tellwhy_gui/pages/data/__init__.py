"""Data: importing and browsing questions."""
