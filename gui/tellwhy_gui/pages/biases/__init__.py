"""The Biases page."""
