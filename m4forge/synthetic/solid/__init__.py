"""Scenes in three dimensions: meshes, a renderer with exact depth, and what is drawn with it."""
