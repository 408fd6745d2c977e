"""Importing the output folders of the authors' code as ordinary runs."""
