"""Run: setting up an audit, and watching it."""
