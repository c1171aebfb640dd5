"""Edits that could have happened, to the labelled objects of a photo."""
