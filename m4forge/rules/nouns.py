"""Puts a recipe's own words in the place of a source's labels."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from m4forge.errors import InputError, suggest
from m4forge.rules.task import Generator
from m4forge.schemas.sample import Sample

_OF_SAMPLES = ("category", "state", "emotion", "action", "relation")


def in_own_words(task: Generator, sample: Sample) -> Sample:
    """Labels that get one word become one label, so no question offers it twice."""
    return _relabelled(sample, lambda label: task.nouns.get(label, label)) if task.nouns else sample


def require_known_nouns(task: Generator, samples: Iterable[Sample]) -> None:
    labels: set[str] = set()

    def noted(label: str) -> str:
        labels.add(label)
        return label

    for sample in samples if task.nouns else ():
        _relabelled(sample, noted)
    for label in sorted(task.nouns.keys() - labels):
        raise InputError(
            f"Task '{task.config}' has a noun for '{label}', but source '{task.source}' has no "
            f"such label. {suggest(label, labels)}"
        )


def _relabelled(sample: Sample, word: Callable[[str], str]) -> Sample:
    def model(one: Any, *fields: str) -> Any:
        return one.model_copy(update={f: word(own) for f in fields if (own := getattr(one, f))})

    def named(things: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(replace(one, name=word(one.name)) for one in things)

    within = {
        "objects": tuple(
            replace(
                o, category=word(o.category), parts=named(o.parts), keypoints=named(o.keypoints)
            )
            for o in sample.objects
        ),
        "tracks": tuple(model(one, "category") for one in sample.tracks),
        "cuboids": tuple(model(one, "category") for one in sample.cuboids),
        "spans": tuple(model(one, "label") for one in sample.spans),
        "change": sample.change and model(sample.change, "label"),
    }
    relabelled: Sample = model(sample, *_OF_SAMPLES).model_copy(update=within)
    return relabelled
