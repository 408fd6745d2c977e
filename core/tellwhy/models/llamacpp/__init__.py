"""The llama.cpp back end, for GGUF files."""
