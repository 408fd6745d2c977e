"""Models on disk: finding, downloading and sizing them."""
