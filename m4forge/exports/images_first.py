"""Text for the readers that show all images first, and would print an `<image>` mark as it is."""

from itertools import count

from m4forge.exports.dialects import Wording
from m4forge.rules.wording import with_images
from m4forge.schemas.record import IMAGE_MARK


def after_images(wording: Wording, images: int) -> Wording:
    """Each mark becomes its image's number. Marks that only introduce the images go."""
    context, question, options = wording
    if IMAGE_MARK not in context:
        if images == 1 and question.startswith(f"{IMAGE_MARK}\n"):
            return wording._replace(question=question.removeprefix(f"{IMAGE_MARK}\n"))
        if images > 1 and question.startswith(introduction := with_images("", images)):
            order = f"The {images} images are numbered from 1 in the order shown."
            return wording._replace(question=f"{order} {question.removeprefix(introduction)}")
    numbers = count(1)

    def numbered(text: str) -> str:
        first, *rest = text.split(IMAGE_MARK)
        return first + "".join(f"(image {next(numbers)}){part}" for part in rest)

    return Wording(numbered(context), numbered(question), tuple(map(numbered, options)))


def with_context(wording: Wording) -> str:
    """The question, for a format that has no other place for its context."""
    return "\n".join(filter(None, (wording.context, wording.question)))
