"""Probes on learned features, which see what a picture shows and what a text means."""

from collections.abc import Iterator, Sequence

import numpy as np

from m4forge.audit.benchmark import Place
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features
from m4forge.audit.models import linear_probe
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.thumb_rules import best_rule, rules_from
from m4forge.perception.results import Vectors

_Key = Place | str | None


@PROBES.register("text_embedding")
class TextEmbedding(Probe):
    is_pretrained = True

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        options = _of_options(dataset, [question.options for question in dataset.questions])
        leads = _of_questions(dataset, [question.lead for question in dataset.questions])
        toward = {"the question": leads, "the other options": np.nansum(options, axis=1)}
        amounts = {
            f"likeness in meaning to {what}": np.einsum("qod,qd->qo", options, own).round(4)
            for what, own in toward.items()
        }
        yield from best_rule(dataset, rules_from(dataset, Features(amounts=amounts)))
        yield from linear_probe(dataset, options, leads, "the meaning of the question and options")


@PROBES.register("one_image_embedding")
class OneImageEmbedding(Probe):
    sees = "one image"
    is_pretrained = True

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        questions = dataset.questions
        for index in range(max(len(question.images) for question in questions)):
            boxes = [
                [next((p for p in own if p.image == index and p.box), None) for own in q.places]
                for q in questions
            ]
            images = _of_questions(dataset, [Place(index)] * len(dataset))
            subject = f"what image {index + 1} and the options' regions in it show"
            yield from linear_probe(dataset, _of_options(dataset, boxes), images, subject)
        own = [[None if at is None else Place(at) for at in q.option_images] for q in questions]
        subject = "what each option's own image shows"
        yield from linear_probe(dataset, _of_options(dataset, own), None, subject)


def _of_questions(dataset: AuditDataset, keys: Sequence[_Key]) -> Vectors:
    return _of_options(dataset, [[key] for key in keys])[:, 0]


def _of_options(dataset: AuditDataset, keys: Sequence[Sequence[_Key]]) -> Vectors:
    """NaN where there is none."""
    found = [
        (row, column, vectors[key])
        for row, (vectors, own) in enumerate(zip(dataset.embeddings, keys, strict=True))
        for column, key in enumerate(own)
        if key is not None and key in vectors
    ]
    width = len(found[0][2]) if found else 0
    table = np.full((len(dataset), max(map(len, keys)), width), np.nan, np.float32)
    for row, column, vector in found:
        table[row, column] = vector
    return table
