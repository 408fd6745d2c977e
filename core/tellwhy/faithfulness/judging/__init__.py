"""The stage that labels each explanation with the concepts that it gives as reasons."""
