"""Recognises images and videos by how their files lie: pairs, frames, or labelled folders."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from m4forge.imaging.pixels import UnreadableImage, load_pixels
from m4forge.imaging.views import resize
from m4forge.pipeline.suggest.listing import VIDEOS, Guess, Listing
from m4forge.pipeline.suggest.masks import MASKS, mask_patterns
from m4forge.schemas.geometry import Size
from m4forge.sources.io.image_files import natural_order

_PAIRED = (
    *(("a", "b"), ("before", "after"), ("t1", "t2"), ("pre", "post")),
    *(("source", "target"), ("im1", "im2"), ("temp", "test"), ("1", "2")),
)
_SPLIT = re.compile(r"(?i)train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?|dev|images?|photos?|data")
_LABEL_WORDS = {
    "{state}": re.compile(
        r"(?i)(?:(?:un|over|under|semi|half|non|not)[ _-]?)?(?:ripe|mature|fresh|rotten|spoiled|raw"
        r"|stale|mou?ldy|cooked|burnt|peeled|sliced|whole|open|closed|full|empty|broken|intact|wet"
        r"|dry|clean|dirty|healthy|diseased|infected|damaged|defective|cracked|rusty|worn|folded"
        r"|normal|abnormal|good|bad|occupied|frozen|melted|wilted|on|off)"
    ),
    "{emotion}": re.compile(
        r"(?i)happy|happiness|sad|sadness|angry|anger|fear(?:ful)?|surprised?|disgust(?:ed)?"
        r"|neutral|contempt"
    ),
}
_STATES_OF = re.compile(
    r"(?i)([a-z]+)[ _-](?:ripeness|maturity|freshness|quality|states?|stages?|conditions?)"
)
_FEWEST_FRAMES = 8
_FRAMES_CORRELATE = 0.6
_CLIP_FRAMES = 16
_STILLS_A_SECOND = 0.5


def videos(listing: Listing) -> Iterator[Guess]:
    if found := listing.ending(*VIDEOS):
        entry = {"kind": "video", "path": listing.only or listing.root}
        few = {"group_by": "clip"} if len(found) < 10 else {}
        name = (listing.only or listing.root).stem
        yield Guess("videos", name, [entry | few | {"clip_seconds": 4}])
        stills = entry | few | {"single_frames": True, "fps": _STILLS_A_SECOND}
        yield Guess("single frames of the videos", f"{name}_stills", [stills])


def pairs(listing: Listing) -> Iterator[Guess]:
    for entry in (*_paired_folders(listing), *_paired_names(listing)):
        doubt = "Set `change` to what the labels mark, such as buildings."
        if not entry.keys() & {"masks", "boxes"}:
            entry["propose_changes"] = True
            doubt = "No labels were found, so a program proposes the changes for you to confirm."
        yield Guess(
            "before-and-after pairs", listing.root.name, [{"kind": "pairs", **entry}], doubt
        )


def frames(listing: Listing) -> Iterator[Guess]:
    shots = {f: own for f, own in listing.images.items() if not _is_of_masks(f, listing.root)}
    tried = list(shots.values())[:3]
    if not tried or not all(map(_is_a_sequence, tried)):
        return
    entry: dict[str, Any] = {"kind": "frames", "root": listing.root, "clip_frames": _CLIP_FRAMES}
    if masked := [folder for folder in listing.images if folder not in shots]:
        entry["root"], entry["masks"] = _parting(next(iter(shots)), masked[0])
    few = {"group_by": "clip"} if len(shots) < 10 else {}
    yield Guess("frames of videos", listing.root.name, [entry | few], "Set `fps` if you know it.")


def folders(listing: Listing) -> Iterator[Guess]:
    if not listing.images:
        return
    names = [p.relative_to(listing.root).as_posix() for own in listing.images.values() for p in own]
    masks = mask_patterns(listing.root, names)
    photos = (name for name in names if not any(fnmatchcase(name, one) for one in masks))
    paths = list(dict.fromkeys(Path(name).parent.parts for name in photos))
    depth = Counter(len(parts) for parts in paths).most_common(1)[0][0]
    levels = list(zip(*(parts for parts in paths if len(parts) == depth), strict=True))
    telling = [at for at, own in enumerate(levels) if _are_labels(own)][:2]
    entry = {"kind": "folders", "root": listing.root, **({"exclude": masks} if masks else {})}
    if not telling:
        yield Guess("images without labels", listing.root.name, [entry])
        return
    fields = [_first_label(levels[telling[0]]), *(_second_label(levels[at]) for at in telling[1:])]
    if fields[0] != "{category}":
        fields[1:] = ["{category}"] * len(fields[1:])
    if fields == ["{state}"]:
        subject = _STATES_OF.fullmatch(listing.root.name)
        entry["category"] = subject[1].lower() if subject else "object"
    named = dict(zip(telling, fields, strict=True))
    pattern = "/".join([*(named.get(at, "*") for at in range(depth)), "*"])
    doubt = (
        f"`pattern` takes folders such as '{levels[telling[-1]][0]}' for the {fields[-1]}. If "
        "that is wrong, say so with `--set pattern=...`: a {category}, an {identity}, a {state}, "
        "an {emotion} and an {action} each feed other tasks."
        + " `category` is the word for what is pictured."
        * ("category" in entry)
    )
    # A pattern that the user sets may name the category itself.
    entries = [own | {"pattern": pattern} for own in (entry, _without(entry, "category"))]
    yield Guess("images in labelled folders", listing.root.name, entries, doubt)


def _without(entry: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name != key}


def _paired_folders(listing: Listing) -> Iterator[dict[str, Any]]:
    for folder in listing.images:
        beside = {one.name.lower(): one for one in listing.images if one.parent == folder.parent}
        after = beside.get(dict(_PAIRED).get(folder.name.lower(), ""))
        masks = [{"masks": one} for name, one in beside.items() if MASKS.match(name)]
        if after and len(beside) - len(masks) == 2:
            names = [{path.stem for path in listing.images[one]} for one in (folder, after)]
            if 2 * len(names[0] & names[1]) > len(names[0]):
                yield {"before": folder, "after": after, **next(iter(masks), {})}


def _paired_names(listing: Listing) -> Iterator[dict[str, Any]]:
    stems = [path.stem for own in listing.images.values() for path in own]
    endings = Counter(found[0] for stem in stems if (found := re.search(r"[_-][^_-]+$", stem)))
    for mark, (before, after) in ((mark, pair) for mark in "_-" for pair in _PAIRED):
        if min(endings[mark + before], endings[mark + after]) > 0.3 * len(stems):
            entry: dict[str, Any] = {"before": listing.root, "after": listing.root}
            entry |= {"before_suffix": mark + before, "after_suffix": mark + after}
            if endings[f"{mark}mask"]:
                entry |= {"masks": listing.root, "mask_suffix": f"{mark}mask"}
            elif len(listing.beside(".txt")) > 0.3 * len(stems):
                entry["boxes"] = listing.root
            yield entry


def _is_of_masks(folder: Path, root: Path) -> bool:
    return any(map(MASKS.match, folder.relative_to(root).parts))


def _parting(one: Path, other: Path) -> tuple[Path, Path]:
    """The two folders below which the paths are alike."""
    while one.name == other.name:
        one, other = one.parent, other.parent
    return one, other


def _is_a_sequence(files: Sequence[Path]) -> bool:
    """Numbered, of one size, and each much like the one before but less like one far off."""
    if len(files) < _FEWEST_FRAMES or len({re.sub(r"\d+", "", path.name) for path in files}) > 1:
        return False
    order = sorted(files, key=lambda path: natural_order(path.name))
    try:
        images = [load_pixels(path) for path in order[:_FEWEST_FRAMES]]
    except (OSError, UnreadableImage):
        return False
    small = [resize(image, Size(8, 8)).mean(axis=2).ravel() for image in images]
    if len({image.shape for image in images}) > 1 or not all(np.ptp(one) for one in small):
        return False
    near = median(np.corrcoef(one, other)[0, 1] for one, other in pairwise(small))
    return bool(
        near > max(_FRAMES_CORRELATE, np.median(np.corrcoef(small)[np.triu_indices(len(small), 3)]))
    )


def _are_labels(names: Sequence[str]) -> bool:
    return len(set(names)) > 1 and not all(map(_SPLIT.fullmatch, names))


def _first_label(names: Sequence[str]) -> str:
    """`green` is a state beside `ripe` and `overripe`, so half of the names will do."""
    for field, words in _LABEL_WORDS.items():
        if 2 * sum(bool(words.fullmatch(name)) for name in set(names)) >= len(set(names)):
            return field
    return "{category}"


def _second_label(names: Sequence[str]) -> str:
    """States are words, which come again under other categories."""
    worded = not any(re.search(r"\d", name) for name in names)
    return "{state}" if worded and len(set(names)) < len(names) else "{identity}"
