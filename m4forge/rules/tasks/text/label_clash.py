"""When one sample's label could be right for another sample too."""

from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.wording import spoken
from m4forge.schemas.sample import Sample


def labels_clash(one: Sample, other: Sample, field: str) -> bool:
    """`field` is category, action, emotion or state."""
    return any(
        overlap(spoken(getattr(offered, field)), label)
        for offered, shown in ((one, other), (other, one))
        for label in _labels_fitting(shown, field)
    )


def _labels_fitting(sample: Sample, field: str) -> list[str]:
    """Its own, and any other that it is known to show."""
    others = {
        "category": [thing.category for thing in sample.objects],
        "action": [span.label for span in sample.spans],
    }
    return [*map(spoken, [getattr(sample, field), *others.get(field, ())])]
