"""What a table's numbers mean, which no cell can tell."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from m4forge.errors import InputError
from m4forge.sources.base import Source
from m4forge.sources.poses.conventions import Axes, Direction
from m4forge.sources.tables.annotated.numbers import Decimal, Numbers

SpansIn = Literal["seconds", "frames_from0", "frames_from1", "order"]
Up = Literal["z", "y", "-y", "-z"]

_NEEDED_BY = {
    "spans": {"spans_in": "seconds, frames_from0, frames_from1 or order"},
    "pose": {"direction": "camera_to_world or world_to_camera", "axes": "opencv or opengl"},
    "cuboids": {"up": "z, y, -y or -z", "angles": "radians or degrees"},
}


class Conventions(Source):
    decimal: Decimal = "auto"
    """The decimal mark of numbers that are written as text. auto takes both, but not 1,234."""
    lower_is_better: bool = False
    """For `score`: set it for an error or a rank."""
    fps: float | None = Field(None, gt=0, allow_inf_nan=False)
    """Gives `times` to a sequence without any: its images, or `order` numbers, a second."""
    spans_in: SpansIn | None = None
    """For `spans`: seconds, places among the images, or the numbers of the `order` column."""
    direction: Direction | None = None
    """For `pose`: which way the matrix takes a point."""
    axes: Axes | None = None
    """For `pose`: opencv has y down and z forward; opengl has y up and z backward."""
    metric: bool = False
    """For `pose`: whether positions are in metres. With `depth` or `cuboids` they must be."""
    depth_units: float | None = Field(None, gt=0, allow_inf_nan=False)
    """For `depth`: how many make a metre. Default: 1000, or 1 for floating-point maps."""
    up: Up | None = None
    """For `cuboids`: the axis that points up."""
    angles: Literal["radians", "degrees"] | None = None
    """For `cuboids`: the unit of their headings."""

    @property
    def numbers(self) -> Numbers:
        return Numbers(self.decimal)

    def require_conventions(self, table: str, fields: Collection[str]) -> None:
        for field in filter(fields.__contains__, _NEEDED_BY):
            unset = [
                f"`{setting}` ({choices})"
                for setting, choices in _NEEDED_BY[field].items()
                if getattr(self, setting) is None
            ]
            if unset:
                raise InputError(
                    f"{table} has a column for `{field}`, so set {' and '.join(unset)}. "
                    f'To ignore the column, write `columns: {{{field}: ""}}`.'
                )
        if "cuboids" in fields and "pose" not in fields and self.up not in ("y", "-y"):
            raise InputError(
                f"{table} has no `pose`, so its cuboids must be in the camera's axes. Set "
                "`up: -y` (OpenCV's) or `up: y` (OpenGL's), or add the camera's pose."
            )
