"""The order of frames and steps."""
