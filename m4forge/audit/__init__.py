"""Tries to answer a benchmark without comparing its images, and reports how far that gets."""
