"""How large input may be. docs/reference/source-formats.md says what happens beyond."""

MOST_PIXELS = 160_000_000
"""Of an image, a mask, a depth map or a video's frame. Pillow itself refuses 179 million."""
MOST_IMAGES = 64
"""Of an item. MMIU has 62."""
DEEPEST_NESTING = 100
"""Of JSON, YAML and XML."""
MOST_ALIASED_VALUES = 100_000
"""What all the aliases of a YAML text stand for."""
MOST_EXPANSION = 200
"""How many times its own size an archive may unpack to, once that is over `LARGEST_MEMBER`."""
LARGEST_MEMBER = 256 << 20
LARGEST_JSON_MEMBER = 4 << 30
MOST_CELLS = 20_000_000
"""Of a spreadsheet's sheet, blank ones included."""

TOO_DEEP = f"it is nested more than {DEEPEST_NESTING} levels deep"
TOO_MANY_PIXELS = f"more than the limit of {MOST_PIXELS:,} pixels"


def excess_of_pixels(width: int, height: int) -> str | None:
    """Words for a message, if something of this size is too large."""
    return f"it is {width}x{height}, {TOO_MANY_PIXELS}" if width * height > MOST_PIXELS else None
