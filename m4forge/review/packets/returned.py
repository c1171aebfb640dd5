"""The file that a packet saves."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, StringConstraints, ValidationError, model_validator

from m4forge.errors import InputError
from m4forge.review.packets.receipts import PacketId
from m4forge.schemas.base import Model, Problem
from m4forge.sources.io.text import load_json, open_bytes


class Response(Model):
    """With neither an answer nor an objection, it withdraws an objection."""

    id: str
    answer: str | None = None
    """The option's text, since a rebuild may assign the letters anew."""
    objection: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    aided: bool | None = None
    at: AwareDatetime = Field(
        gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC)
    )
    """When it was last changed."""
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)

    @property
    def given_at(self) -> datetime:
        """As the database keeps times."""
        return self.at.astimezone(UTC).replace(tzinfo=None)


class Returned(Model):
    format: Literal["m4forge-answers-1"]
    packet: PacketId
    reviewer: str
    responses: tuple[Response, ...]

    @model_validator(mode="after")
    def _each_item_once(self) -> Self:
        if len({response.id for response in self.responses}) < len(self.responses):
            raise ValueError("an item is there twice")
        return self


def read_returned(file: Path) -> Returned:
    cure = "Ask for the file that the packet's Save button writes."
    if file.suffix.lower() in (".html", ".htm"):
        raise InputError(f"{file.name} is a web page, which holds no answers. {cure}")
    with open_bytes(file) as opened:
        content = load_json(opened, file.name)
    try:
        return Returned.model_validate(content)
    except ValidationError as error:
        where, what = Problem.of(error)
        raise InputError(
            f"{file.name} is not a packet's answers ({where or 'the file'}: {what}). {cure}"
        ) from error
