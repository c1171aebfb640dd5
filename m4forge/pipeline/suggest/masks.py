"""Tells a dataset's mask files from its photos."""

import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from glob import escape
from itertools import combinations
from pathlib import Path, PurePosixPath

from m4forge.imaging.pixels import UnreadableImage, load_pixels

MASKS = re.compile(r"(?i)(?:^|.*[_-])(?:labels?|masks?|gt|annotations)$")

_LOSSLESS = (".png", ".gif", ".bmp", ".tif", ".tiff")
_OPENED = 5
_MOST_PATTERNS = 20
_LEAST_FLAT = 0.9


def mask_patterns(root: Path, names: Sequence[str]) -> list[str]:
    """For a reader's `exclude`. A mask is named for a photo or as a mask, and is flat colour."""
    paths = list(map(PurePosixPath, names))
    firsts = {path.stem: path for path in sorted(paths, key=_is_lossless, reverse=True)}
    proposed = (one for path in filter(_is_lossless, paths) for one in _patterns(path, firsts))
    found: list[str] = []
    for pattern in list(dict.fromkeys(proposed))[:_MOST_PATTERNS]:
        fitting = [name for name in names if fnmatchcase(name, pattern)]
        opened = fitting[:: -(-len(fitting) // _OPENED) or 1]
        if 0 < len(fitting) < len(names) and all(_is_flat(root / name) for name in opened):
            found.append(pattern)
            names = [name for name in names if not fnmatchcase(name, pattern)]
    return found


def _patterns(path: PurePosixPath, firsts: dict[str, PurePosixPath]) -> Iterator[str]:
    if marked := [folder for folder in path.parents if MASKS.match(folder.name)]:
        yield f"{escape(str(marked[-1]))}/*"
    elif firsts[path.stem] != path:
        yield escape(str(path.with_name("\0"))).replace("\0", f"*{path.suffix}")
    elif stem := _stem_within(path.stem, firsts):
        yield re.sub(r"[\d*]+", "*", "*" + escape(path.name).replace(escape(stem), "*"))
    elif MASKS.match(path.stem):
        yield f"*{re.split('[_-]', path.name)[-1]}"


def _stem_within(name: str, stems: Collection[str]) -> str | None:
    """The longest other file's, between this one's separators."""
    cuts = [-1, *(found.start() for found in re.finditer(r"[_.\s-]", name)), len(name)]
    pieces = (name[start + 1 : end] for start, end in combinations(cuts, 2))
    return max((one for one in pieces if one != name and one in stems), key=len, default=None)


def _is_lossless(path: PurePosixPath) -> bool:
    return path.suffix.lower() in _LOSSLESS


def _is_flat(file: Path) -> bool:
    try:
        pixels = load_pixels(file)
    except (OSError, UnreadableImage):
        return False
    return bool((pixels[:, 1:] == pixels[:, :-1]).all(axis=2).mean() >= _LEAST_FLAT)
