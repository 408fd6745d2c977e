"""The first stages: finding concepts, sorting them, and writing their counterfactuals."""
