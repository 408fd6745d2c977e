"""The Tellwhy window. It is internal: none of it is public API."""
