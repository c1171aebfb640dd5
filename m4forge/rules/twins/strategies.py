"""The ways to make a question unanswerable. Each returns the fields that change, if it applies."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.schemas.record import KeyWord, Picture, Record, Strategy

Changes = dict[str, Any]

UNPROVEN = "the annotations do not prove that it is unanswerable"

# "The bus" takes a bus for granted; "a bus" and "the same" take nothing.
_DEFINITE = re.compile(
    r"(?i)\b(\w+ the) ([^\W\d_]{3,})(?=\?| (?:in|on|at|of|is|are|\w+ing|\w+ed)\b)"
)
_NO_THING = frozenset(
    {"image", "images", "picture", "pictures", "photo", "photos", "scene", "view", "frame", "video"}
    | {"left", "right", "top", "bottom", "middle", "center", "centre", "front", "back", "side"}
    | {"background", "foreground", "same", "first", "second", "last", "color", "colour", "shape"}
    | {"size", "name", "type", "kind", "number", "location", "position"}
)
# A teddy bear is a toy, so asking about the toy instead leaves the question answerable.
_WIDE = frozenset(
    {"object", "thing", "item", "product", "other", "toy", "tool", "device", "appliance", "food"}
    | {"fruit", "vegetable", "produce", "plant", "pet", "vehicle", "building", "container"}
    | {"furniture", "clothing", "accessory", "equipment", "animal"}
)


class Strategies:
    def __init__(self, records: Mapping[str, Record], rng: KeyedRng, proven_only: bool) -> None:
        self._records, self._rng, self._proven_only = records, rng, proven_only

    def apply(self, strategy: Strategy, original: Record) -> Changes | None:
        if ready := original.unanswerable.get(strategy):
            return {name: value for name, value in ready if value is not None}
        if self._proven_only and strategy != "remove_option":
            return None
        ways: dict[Strategy, Callable[[Record], Changes | None]] = {
            "remove_option": lambda record: {},
            "replace_answer_image": self._replace_answer_image,
            "replace_other_images": self._replace_other_images,
            "key_word": self._change_key_word,
            "shuffle": self._shuffle,
            "unrelated": self._use_unrelated_images,
        }
        return ways[strategy](original)

    def _replace_answer_image(self, original: Record) -> Changes | None:
        """By another question's answer, which is wrong here as surely as the distractors are."""
        if not original.option_images:
            return None
        at = original.option_images[original.answer]
        origins = {picture.origin for picture in original.images}
        for donor in self._poolmates(original):
            picture = donor.images[donor.option_images.get(donor.answer, 0)]
            # Another size would stand out among the options.
            fits = donor.option_images and picture.size == original.images[at].size
            if fits and picture.origin not in origins:
                images = (*original.images[:at], picture, *original.images[at + 1 :])
                return _with_images(images, original, donor)
        return None

    def _replace_other_images(self, original: Record) -> Changes | None:
        if not (count := min(original.option_images.values(), default=0)):
            return None
        origins = {picture.origin for picture in original.images}
        for donor in self._poolmates(original):
            if min(donor.option_images.values(), default=0) == count:
                own = (*donor.images[:count], donor.images[donor.option_images[donor.answer]])
                if origins.isdisjoint(picture.origin for picture in own):
                    images = (*own[:-1], *original.images[count:])
                    return {**_with_images(images, original, donor), "flags": (UNPROVEN,)}
        return None

    def _shuffle(self, original: Record) -> Changes | None:
        if not original.ordered or original.option_images or len(original.images) < 3:
            return None
        random, images = self._rng.generator("shuffle", original.id), original.images
        # Backwards is still an order.
        shuffles = (tuple(random.sample(images, len(images))) for _ in range(20))
        mixed = next((one for one in shuffles if one not in (images, images[::-1])), None)
        return {"images": mixed, "flags": (*original.flags, UNPROVEN)} if mixed else None

    def _use_unrelated_images(self, original: Record) -> Changes | None:
        things = [match[2].casefold() for match in _things(original.question)]
        origins = {picture.origin for picture in original.images}
        for donor in self._poolmates(original) if things and not original.option_images else ():
            if (
                len(donor.images) == len(original.images)
                and origins.isdisjoint(picture.origin for picture in donor.images)
                and self._said_of[donor.images[0].origin].isdisjoint(things)
            ):
                changes = _with_images(donor.images, donor)
                return {**changes, "flags": (*original.flags, UNPROVEN)}
        return None

    def _change_key_word(self, original: Record) -> Changes | None:
        """For one that another question has in the same setting, so that it reads as naturally."""
        said = self._said_of[original.images[0].origin]
        for match in _things(original.question):
            words = [
                word for word in self._attested[_setting(match)] if word.casefold() not in said
            ]
            if words:
                word = self._rng.generator("key word", original.id).choice(sorted(words))
                question = (
                    original.question[: match.start(2)] + word + original.question[match.end(2) :]
                )
                return {"question": question, "flags": (*original.flags, UNPROVEN)}
        return None

    def _poolmates(self, original: Record) -> Iterator[Record]:
        """Images move only within a pool, as groups share none."""
        others = (id for id in self._pools[original.group_id] if id != original.id)
        order = self._rng.shuffled(others, key=lambda id: (original.id, id))
        return map(self._records.__getitem__, order)

    @cached_property
    def _pools(self) -> dict[str, list[str]]:
        return grouped(self._records, lambda id: self._records[id].group_id)

    @cached_property
    def _said_of(self) -> dict[str, set[str]]:
        """The words of all questions and answers about each first image."""
        said = defaultdict[str, set[str]](set)
        for record in self._records.values():
            words = re.findall(r"\w+", f"{record.question} {record.answer}".casefold())
            said[record.images[0].origin].update(map(sys.intern, words))
        return said

    @cached_property
    def _attested(self) -> dict[tuple[str, bool], list[str]]:
        words = defaultdict(list)
        for record in self._records.values():
            for match in _things(record.question):
                words[_setting(match)].append(sys.intern(match[2]))
        return words


def swap_key_words(one: Record, other: Record) -> tuple[Changes, Changes] | None:
    """For tasks that name their key word. A swap leaves each word as common as it was."""
    if not (one.key_word and other.key_word):
        return None
    ours, theirs = one.key_word.text.casefold(), other.key_word.text.casefold()
    words = [{word.removesuffix("s") for word in text.split()} for text in (ours, theirs)]
    if ours in theirs or theirs in ours or words[0] & words[1] or _WIDE & (words[0] | words[1]):
        return None

    def asking_about(own: KeyWord, new: KeyWord) -> Changes:
        return {"question": own.template.format(new.text), "flags": () if own.sole else (UNPROVEN,)}

    return asking_about(one.key_word, other.key_word), asking_about(other.key_word, one.key_word)


def _things(question: str) -> Iterator[re.Match[str]]:
    return (m for m in _DEFINITE.finditer(question) if m[2].casefold() not in _NO_THING)


def _setting(match: re.Match[str]) -> tuple[str, bool]:
    """The words before it, and whether it is a plural."""
    return match[1].casefold(), match[2].endswith("s")


def _with_images(images: tuple[Picture, ...], *origins: Record) -> Changes:
    licenses = {license for record in origins for license in record.license.split("; ")}
    return {
        "images": images,
        "license": "; ".join(sorted(licenses)),
        "credits": tuple(sorted({credit for record in origins for credit in record.credits})),
    }
