"""The transformers back end, for Hugging Face folders."""
