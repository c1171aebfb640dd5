"""Reads the columns that annotate a table's images: sequences, scores, spans, points, geometry."""
