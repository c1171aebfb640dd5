"""The readers, a format each."""
