"""Gives a task's images, boxes and texts the vectors that the pretrained probes go by."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from m4forge.audit.benchmark import Place, Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import ImageFeatures
from m4forge.perception.encoders import encode_regions, encode_texts
from m4forge.perception.models import Prompt
from m4forge.perception.results import Vectors
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import SourceImage


def with_embeddings(dataset: AuditDataset, cache: Path) -> AuditDataset:
    questions = dataset.questions
    # Texts of one length make a batch without padding.
    texts = sorted({text for q in questions for text in (q.lead, *q.options)}, key=_by_length)
    by_text = dict(zip(texts, encode_texts(texts), strict=True)) if texts else {}
    rows: list[dict[Place | str, Vectors]] = [
        {text: by_text[text] for text in (q.lead, *q.options)} for q in questions
    ]
    wanted = [
        (row, places, prompt)
        for row, question, features in zip(rows, questions, dataset.image_features, strict=True)
        for places, prompt in _prompts(question, features)
    ]
    found = encode_regions([prompt for *_, prompt in wanted], cache / "embeddings")
    for (row, places, _), vectors in zip(wanted, found, strict=True):
        row.update(zip(places, vectors, strict=True))
    return replace(dataset, embeddings=rows)


def asked_about(question: Question) -> list[Place]:
    """What an option of one place is compared with."""
    if (hole := question.hole) and hole.box:
        return [Place(hole.image, hole.box.grown(min(hole.box.width, hole.box.height) // 2))]
    return [question.pointer] if question.pointer else question.query


def _by_length(text: str) -> tuple[int, str]:
    return len(text), text


def _prompts(question: Question, features: ImageFeatures) -> Iterator[tuple[list[Place], Prompt]]:
    places = [*(place for own in question.places for place in own), *asked_about(question)]
    for index, (shown, seen) in enumerate(zip(question.images, features.images, strict=True)):
        if seen and shown.file:
            frame = Box.whole(seen.size)
            boxes = {Place(index): frame} | {
                place: box
                for place in sorted(one for one in places if one.image == index and one.box)
                if (box := frame.intersection(place.box or frame)).area
            }
            image = SourceImage(location=str(shown.file), name="", sha256=seen.sha256)
            yield list(boxes), (image, list(boxes.values()))
