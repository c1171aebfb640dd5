"""Pixels and geometry. Nothing here knows of a task."""
