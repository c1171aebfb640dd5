"""VLM-SubtleBench's ten kinds of difference."""
