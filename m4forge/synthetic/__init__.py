"""Seeded drawings with exact annotations: the offline source."""
