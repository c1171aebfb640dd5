"""Finding a point, an object or a moment again."""
