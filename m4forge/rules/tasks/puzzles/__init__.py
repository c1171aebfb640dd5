"""Puzzles that are made from single photographs."""
