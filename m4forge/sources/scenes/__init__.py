"""Seeded drawings with exact annotations: the offline source."""

from m4forge.sources.scenes.source import Scenes

__all__ = ["Scenes"]
