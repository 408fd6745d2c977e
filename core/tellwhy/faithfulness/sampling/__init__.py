"""The stage that puts each variant of a question to the subject."""
