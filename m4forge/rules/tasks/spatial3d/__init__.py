"""Cameras, depth and boxes in three dimensions."""
