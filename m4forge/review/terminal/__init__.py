"""The terminal reviewer: a Textual view of a ReviewSession."""
