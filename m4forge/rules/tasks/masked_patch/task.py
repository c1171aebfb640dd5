import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from m4forge.imaging.encoding import ImageFormat
from m4forge.imaging.patches import Grid
from m4forge.imaging.views import View
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.masked_patch.candidates import choose_cells
from m4forge.rules.tasks.masked_patch.pictures import LONGEST_SIDE, MaskShape, PatchPicture
from m4forge.rules.wording import reply_request
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import IMAGE_MARK, LETTERS, Record, Region
from m4forge.schemas.sample import Sample

_SMALLEST_PATCH = 16
_REPLY = "<mpf>{}</mpf>"


def _as_pair(given: object) -> object:
    if not isinstance(given, str):
        return given
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX*\u00d7]\s*(\d+)\s*", given)):
        raise ValueError("write it as two numbers, such as 8x6")
    return tuple(map(int, match.groups()))


Extent = Annotated[Size, BeforeValidator(_as_pair, json_schema_input_type=str | Size)]


@TASKS.register("masked_patch")
class MaskedPatch(Generator):
    """Which patch fills the masked cell of a photo?"""

    covers = (
        "mpf:bf_g4x4_c4_rect",
        "mpf:bf_g8x6_c4_rect",
        "mpf:bf_g8x6_c4_ellipse",
        "mpf:bf_g8x6_c8_rect",
        "mpf:bf_g8x8_c8_rect",
        "mpf:bf_g12x12_c16_rect",
    )
    usual_wording = (
        "What is the number of the patch that belongs under the {mask}?",
        "Which numbered patch was cut from the area under the {mask}?",
        "One patch shows what the {mask} hides. What is its number?",
    )
    blanks = ("mask",)
    takes_options = proves_twins = False

    grid: Extent = Size(8, 6)
    """Columns x rows."""
    candidates: int = Field(4, ge=2, lt=len(LETTERS))
    """How many patches are offered."""
    mask: MaskShape = "rect"
    layout: Literal["composite", "separate"] = "composite"
    """One image with the patches below the photo, or each patch as an image of its own."""
    size: Extent = Size(640, 480)
    """Each photo is cropped to this shape and resized to it."""
    gap: int = Field(0, ge=0)
    """Pixels trimmed from each side of every patch, which hinders edge matching."""
    min_distance: int = Field(2, ge=1)
    """The fewest steps along rows and columns between any two candidates' cells."""
    lookalike: bool = False
    """Whether to draw candidates of similar colours."""
    hard: bool = False
    """Whether to make only items that edge matching gets wrong. It needs a `gap`."""
    black_out: bool = False
    """Whether to hide the wrong candidates' cells too, so that they cannot be ruled out."""
    protocol: Literal["mpf", "letter"] = "mpf"
    """Whether the question asks for the reply as <mpf>NUMBER</mpf>, or leaves that to a harness."""
    image_format: ImageFormat = "png"

    @model_validator(mode="after")
    def _patches_fit_the_grid(self) -> Self:
        if min(self.grid) < 1 or self.grid.width * self.grid.height < self.candidates:
            raise ValueError(f"`grid` needs a cell for each of the {self.candidates} candidates")
        if max(self.size) > LONGEST_SIDE:
            raise ValueError(f"`size` can be {LONGEST_SIDE} pixels a side at most")
        side = min(self.size.width // self.grid.width, self.size.height // self.grid.height)
        if side - 2 * self.gap < _SMALLEST_PATCH:
            raise ValueError(
                f"cells of {side} px with a `gap` of {self.gap} leave patches under "
                f"{_SMALLEST_PATCH} px. Lower `gap`, use a coarser `grid`, or raise `size`"
            )
        if self.hard and not self.gap:
            raise ValueError("edge matching misses next to nothing without a `gap`. Try `gap: 12`")
        if "max_side" in self.model_fields_set:
            raise ValueError("masked_patch shows photos at its `size`. Set that, not `max_side`")
        if self.unanswerable and self.layout == "separate":
            raise ValueError("twins need `layout: composite`")
        return self

    @property
    def options_beside_none(self) -> int:
        return max(2, self.candidates - 1)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return self.plan_singly(samples, rng, self.candidates)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photo = studio.covering(draw.samples[0], self.size)
        grid = Grid(photo.pixels, self.grid, self.gap)
        if len(usable := grid.informative()) < self.candidates:
            raise Unusable("too few cells that show anything")
        cells = choose_cells(
            grid,
            usable,
            self.candidates,
            self.min_distance,
            self.lookalike,
            self.hard,
            studio.random,
        )
        if cells is None:
            why = (
                "that edge matching confuses" if self.hard else "that lie apart and look different"
            )
            raise Skip(f"too few cells {why}")

        target, options = cells[draw.outcome], [str(n + 1) for n in range(self.candidates)]
        views, boxes = self._views(photo, cells, target)
        pictures = studio.release(views[:1]) + (studio.release(views[1:]) if views[1:] else [])
        images = {option: at for at, option in enumerate(options, start=1) if views[1:]}
        regions = [
            Region(name=f"p{option}", image=0, box=box, option=option)
            for option, box in zip(options, boxes, strict=False)
        ] + [
            Region(
                name=f"p{option}",
                image=at,
                box=Box.whole(views[at].size),
                option=option,
                role="image",
            )
            for option, at in images.items()
        ]
        blanks = {"mask": "grey ellipse" if self.mask == "ellipse" else "grey rectangle"}
        protocol = {"reply_format": _REPLY} if self.protocol == "mpf" else {}
        record = self.ask(
            studio,
            pictures,
            blanks,
            question=self._question(self.any_wording(studio, blanks)),
            candidates=options,
            answer=options[draw.outcome],
            keeps_order=True,
            option_images=images,
            regions=[*regions, Region(name="hole", image=0, box=grid.cell(target), role="hole")],
            evidence={"cells": cells, "target": target},
            scores=grid.difficulty(cells, draw.outcome),
            metadata=protocol,
        )
        return [record]

    def _views(self, photo: View, cells: list[int], target: int) -> tuple[list[View], list[Box]]:
        cut = partial(PatchPicture, size=self.size, grid=self.grid, gap=self.gap)
        composite = self.layout == "composite"
        masked = cut(
            hole=target,
            mask=self.mask,
            blacked_out=tuple(cell for cell in cells if cell != target and self.black_out),
            candidates=tuple(cells) * composite,
        )
        patches = {f"cell_{cell}": cut(candidates=(cell,)) for cell in cells * (not composite)}
        views, boxes = [], []
        for folder, plan in {f"masked_{target}": masked, **patches}.items():
            pixels, places = plan.draw(photo.pixels)
            edit = plan.model_dump(mode="json")
            views.append(photo.edited(pixels, **edit).filed_under(photo.stem, folder))
            boxes += places
        return views, boxes

    def _question(self, wording: str) -> str:
        if self.layout == "composite":
            lines = [IMAGE_MARK, "The numbered patches below the photo were all cut from it."]
        else:
            patches = (f"Patch {n + 1}: {IMAGE_MARK}" for n in range(self.candidates))
            lines = [f"Photo: {IMAGE_MARK}", *patches, "The patches were all cut from the photo."]
        remarks = {
            f"Each has lost {self.gap} pixels on every side.": self.gap,
            "Ignore the black rectangles.": self.black_out,
            wording: True,
            reply_request(_REPLY): self.protocol == "mpf",
        }
        return " ".join(["\n".join(lines), *(text for text, said in remarks.items() if said)])
