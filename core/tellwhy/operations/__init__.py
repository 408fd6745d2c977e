"""The whole things that a user does. The command line, `Workbench` and the window run only these.

An operation is a frozen, picklable dataclass. Called with a tracker, it gives a typed result.
It imports the heavy code only when it runs, so that describing one costs its caller nothing.
"""
