"""A Sample: images with what is known of them, whatever file format it came from."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, FiniteFloat

from m4forge.schemas.base import Model, compact
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.space import Camera, Cuboid, Depth


class Annotation(StrEnum):
    """The kinds of knowledge that a task can ask of a sample."""

    IMAGE = "image"
    SET = "set"
    CATEGORY = "category"
    IDENTITY = "identity"
    STATE = "state"
    EMOTION = "emotion"
    ACTION = "action"
    SEQUENCE = "sequence"
    OBJECTS = "objects"
    PARTS = "parts"
    KEYPOINTS = "keypoints"
    CHANGE = "change"
    CAPTIONS = "captions"
    QUESTION = "question"
    STATEMENTS = "statements"
    RELATION = "relation"
    SCORE = "score"
    SKETCH = "sketch"
    FORGED = "forged"
    TEXTS = "texts"
    TRACKS = "tracks"
    SPANS = "spans"
    POINTS = "points"
    CAMERAS = "cameras"
    DEPTHS = "depths"
    CUBOIDS = "cuboids"


Doubt = Literal["truncated", "hidden", "doubtful"]
Labels = Literal["objects", "masks", "tracks", "change", "look_alikes"]
"""What a model can add to a sample."""


class SourceImage(Model):
    location: str
    """An absolute path or a URL."""
    name: str
    """What the source calls the image, free of this machine's folders."""
    size: Size | None = None
    """The size that the annotations refer to, if the source states it."""
    sha256: str | None = None
    """Of the file; known once the image has been checked."""


@compact
class Part:
    name: str
    box: Box
    mask: Mask | None = None
    attributes: tuple[str, ...] = ()
    """The source's words for it, such as `dark_blue` or `metal`."""


@compact
class Keypoint:
    name: str
    x: float
    y: float
    visible: bool = True


@compact
class Object:
    id: str
    category: str
    supercategory: str | None = None
    box: Box
    mask: Mask | None = None
    crowd: bool = False
    parts: tuple[Part, ...] = ()
    keypoints: tuple[Keypoint, ...] = ()
    doubt: Doubt | None = None
    """Of an object that a model found."""

    @property
    def is_clear(self) -> bool:
        """Whether to ask about it. The others still take up their places."""
        return not (self.crowd or self.doubt)


class Change(Model):
    """What differs between a sample's two images. No boxes means that nothing does."""

    label: str | None = None
    """The kind of change that was labelled, such as "buildings"."""
    size: Size
    """The frame of `boxes` and `mask`; both images are stretched to it."""
    boxes: tuple[Box, ...]
    mask: Mask | None = None
    """What changed or may have, which wrong options keep away from."""
    value: int | None = None
    """The largest class number in the mask's file, or 255 if that is all it has."""
    proposed: bool = False
    """Whether a program found the boxes, so that a person must confirm what is made of them."""


class Retouch(Model):
    """A generative model's version of the square round an object."""

    entry: str
    """The recipe's entry that asked for it."""
    object: str
    kind: str
    window: Box
    """In the photo at the size at which that entry shows it."""
    file: str
    """Its name in the workspace's image store."""
    model: str


class Outline(Model):
    box: Box
    mask: Mask | None = None


class Track(Model):
    """One object through a sequence."""

    id: str
    category: str | None = None
    outlines: tuple[Outline | None, ...]
    """For each of the sample's images, as displayed; None where it is hidden or unlabelled."""
    description: str | None = None
    """Words that fit this object and no other, such as "the car that turns back"."""


class PointTrack(Model):
    """One point through a sample's images: the same spot, or the same part of different things."""

    name: str
    places: tuple[tuple[FiniteFloat, FiniteFloat] | None, ...]
    """x and y in each of the images, as displayed; None where it is hidden or unlabelled."""


class Span(Model):
    """A stretch of a sequence in which something happens."""

    label: str = Field(min_length=1)
    first: int = Field(ge=0)
    last: int = Field(ge=0)
    """Indices of images. Both belong to it."""


class Statement(Model):
    """About all of a sample's images."""

    text: str = Field(min_length=1)
    true: bool


class Question(Model):
    """An open question about all of a sample's images."""

    text: str = Field(min_length=1)
    """As the source has it, with or without `<image>` marks."""
    answer: str | None = Field(None, min_length=1)
    """Verbatim. None if the answer is an image: the sample's last, which the text is not about."""
    accepted: tuple[str, ...] = ()
    """Other answers that someone gave, and that therefore make no distractor."""
    options: tuple[str, ...] = ()
    """The source's own, without letters. If there are any, `answer` is one of them."""
    context: str = ""
    kind: str | None = None
    """The source's type of question. Questions of one kind can lend each other answers."""
    proposed: bool = False
    """Whether its answer rests on a program's label, so that a person must confirm it."""


class Sample(Model):
    id: str
    """Unique in its source, and unchanged when other samples come or go."""
    source: str
    license: str
    credit: str | None = None
    images: tuple[SourceImage, ...] = Field(min_length=1)
    objects: tuple[Object, ...] = ()
    """In the first image. Not exhaustive: an unlabelled object is not an absent one."""
    upright: bool = True
    """Whether `objects` refer to the image as displayed (EXIF applied) rather than as stored."""
    category: str | None = None
    identity: str | None = None
    state: str | None = None
    emotion: str | None = None
    action: str | None = None
    change: Change | None = None
    captions: tuple[str, ...] = ()
    question: Question | None = None
    statements: tuple[Statement, ...] = ()
    relation: str | None = None
    """What holds between a pair's images, such as "alike" or a sentence on how they differ."""
    score: FiniteFloat | None = None
    """A rating of the image's or the performance's quality. Higher is better."""
    sketch: bool = False
    forged: bool | None = None
    """Whether the image was generated or tampered with, if that is known."""
    ordered: bool = False
    """Whether the images are a sequence, such as the frames of a video."""
    times: tuple[float, ...] = ()
    """Of each image of a sequence, in seconds, if they are known."""
    texts: tuple[str, ...] = ()
    """For each image of a sequence: its step in words, or the action that was taken on it."""
    tracks: tuple[Track, ...] = ()
    spans: tuple[Span, ...] = ()
    points: tuple[PointTrack, ...] = ()
    cameras: tuple[Camera, ...] = ()
    """One for each image, all in one world."""
    depths: tuple[Depth | None, ...] = ()
    """For each image."""
    cuboids: tuple[Cuboid, ...] = ()
    look_alikes: tuple[str, ...] = ()
    """The ids of the most similar samples of another identity or state, nearest first."""
    looks_like: dict[str, str] = {}
    """For a label that is in doubt, such as `state`: what its nearest neighbours have instead."""
    retouches: tuple[Retouch, ...] = ()
    labelled_by: dict[Labels, str] = {}
    """The model, with its revision, that made each of these. All else is the source's."""
    complete: bool = False
    """Whether nothing is in the images but what is labelled, which only a generator can know."""
    group: str | None = None
    """Samples that name the same group always share a pool."""
    metadata: dict[str, str] = {}
    """Carried over into the release as columns."""

    def has(self, annotation: Annotation) -> bool:
        match annotation:
            case Annotation.IMAGE:
                return len(self.images) == 1
            case Annotation.SET:
                return len(self.images) > 1
            case Annotation.SCORE | Annotation.FORGED:
                return getattr(self, annotation.value) is not None
            case Annotation.DEPTHS:
                return any(self.depths)
            case Annotation.SEQUENCE:
                return self.ordered and len(self.images) > 1
            case Annotation.PARTS:
                return any(thing.parts for thing in self.objects)
            case Annotation.KEYPOINTS:
                return any(thing.keypoints for thing in self.objects)
            case _:
                return bool(getattr(self, annotation.value))
