"""One interface to language models, and its back ends, each imported only when it is used."""
