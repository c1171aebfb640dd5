"""The layouts that `scenes` can draw, found by name."""
