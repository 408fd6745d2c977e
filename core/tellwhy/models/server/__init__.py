"""The model interface, on an OpenAI-compatible server."""
