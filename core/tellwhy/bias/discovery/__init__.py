"""From probed questions to pairs, clusters and patterns."""
