"""Shortcuts: sentences about where and which way the subject errs, each tested as a sentence."""
