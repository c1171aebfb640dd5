"""Readers, one a file, that turn datasets into Samples."""
