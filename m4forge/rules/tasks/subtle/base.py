"""What the ten kinds of subtle difference have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from m4forge.rules.studio import Studio
from m4forge.rules.task import Generator
from m4forge.schemas.record import Picture, Record

Domain = Literal["natural", "industrial", "medical", "aerial", "synthetic"]


class Subtle(Generator):
    kind: ClassVar[str]
    """VLM-SubtleBench's name for the type, which the `category` column holds."""
    takes_options = proves_twins = False

    subtlety: float = Field(0.5, ge=0, le=1)
    """From 0, a plain difference, to 1, the faintest that can still be seen."""
    domain: Domain | None = None
    """For the `domain` column. Default: the source's, else synthetic or natural."""

    def between(self, plainest: float, faintest: float) -> float:
        """The strength for this `subtlety`. Equal steps of it multiply the strength equally."""
        return float(plainest * (faintest / plainest) ** self.subtlety)

    def captioned(
        self,
        studio: Studio,
        pictures: Sequence[Picture],
        caption: str,
        visibility: float,
        **fields: Any,
    ) -> Record:
        """`caption` says what differs, and `visibility` is its measure on the released pixels."""
        sample = studio.samples[0]
        usual = sample.metadata.get("domain") or ("synthetic" if sample.complete else "natural")
        return self.ask(
            studio,
            pictures,
            metadata={"category": self.kind, "domain": self.domain or usual, "caption": caption},
            scores={"visibility": round(visibility, 3), "subtlety": self.subtlety},
            **fields,
        )
