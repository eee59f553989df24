"""The tables in a document's text, with typed values, for scripts to calculate over."""
