"""The recipe. Each source kind and task extends its entry here with settings of its own."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from m4forge.schemas.llm import LlmSettings, is_local
from m4forge.schemas.record import SPLITS, Split
from m4forge.schemas.settings import ModelName, Name, Reason, Settings, Texts


def _whole(shares: dict[Split, float]) -> dict[Split, float]:
    if abs((total := sum(shares.values())) - 1) > 0.011:
        raise ValueError(f"the shares must add up to 1, not {total:g}")
    return {split: shares[split] / total for split in SPLITS if shares.get(split)}


Shares = Annotated[dict[Split, Annotated[float, Field(ge=0, le=1)]], AfterValidator(_whole)]


class SourceEntry(Settings):
    kind: str
    license: str = "unknown"
    """For images whose licence the source does not state."""
    credit: str | None = None
    """Who made the images and labels; shown on the card."""
    citation: str | None = None
    """Its BibTeX entry, for `m4forge paper`."""
    redistributable: bool = True
    """Set it to false if the images may not be passed on. `publish` then refuses."""
    how_to_get: str | None = None
    """Shown when the source's files are missing."""
    stands_in_for: str | None = None
    """The dataset that this one replaces; the card then calls the release a reconstruction."""
    annotate: tuple[Literal["objects", "look_alikes"], ...] = ()
    """What pretrained models are to add to its samples. It needs the extra `vision`."""


class TaskEntry(Settings):
    task: str
    source: str
    """The name of one of the recipe's `sources`."""
    count: int = Field(ge=1)
    """How many items to make, twins included."""
    name: Name | None = None
    """The dataset config. Default: the task."""
    distractors: Literal["rule", "llm"] = "rule"
    unanswerable: float = Field(0, ge=0, lt=1)
    """The share of the items that are unanswerable twins."""
    difficulty: Literal["any", "hard"] = "any"
    """With `hard`, simple comparisons of the images are to do no better than chance."""
    waive: dict[str, Reason] = {}
    """For a probe that leaks, or for `too_few`: why to release it anyway. The card gives that."""

    @property
    def config(self) -> str:
        return self.name or self.task


class ReviewSettings(Settings):
    policy: Literal["all", "sample", "none"] = "all"
    """What a release needs: every item accepted, a random sample of each task, or nothing."""
    votes: int = Field(1, ge=1)
    """How many people must agree on an item."""
    max_error_rate: float = Field(0.05, gt=0, lt=1)
    """For `sample`: what the 95% upper bound on a task's error rate must be under."""
    guidelines: str | None = None
    """Shown to reviewers."""
    lease_minutes: float = Field(10, gt=0, le=7 * 24 * 60)
    """How long an item stays with a reviewer who has gone quiet."""


class AuditSettings(Settings):
    repair: bool = True
    """Whether to replace the most guessable items of a task that leaks."""
    further_items: int = Field(300, ge=0)
    """How many more items are made, for the audit alone, of a task that is too small to judge."""
    model_items: int = Field(200, ge=0)
    """If there is an `llm`: how many items of each task it tries blind, and with one image."""


class ReasoningSettings(Settings):
    paths: int = Field(3, ge=1, le=10)
    """How many ways to the answer the `llm` writes for each item."""
    tasks: Texts = ()
    """Only for these task entries, by name. Default: all, and the items that reviewers wrote."""


class VisionSettings(Settings):
    """Each model is ORG/NAME on the Hub, with an optional @REVISION, or a folder."""

    detector: ModelName = "facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    """Any object detector that transformers can load."""
    segmenter: ModelName = "facebook/sam2.1-hiera-tiny@de431c4043854a71d8101e17995dfe596bf101a5"
    """Any SAM 2 model."""
    embedder: ModelName = "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"
    """The image encoder that finds look-alikes and doubtful labels."""
    min_score: float = Field(0.99, ge=0.5, le=1)
    """An object that the detector is less sure of is doubtful. The default suits DETR."""


class LicenseSettings(Settings):
    """Patterns such as `CC BY *`. Case is ignored, and a space matches `-` and `_` too."""

    allow: Texts = ("*",)
    """Only images under one of these licences are used."""
    deny: Texts = ()
    """Images under these are left out."""


class About(Settings):
    description: str | None = None
    """Opens the card."""
    authors: Texts = ()
    """Their names, for the card and the citation."""
    citation: str | None = None
    """BibTeX. Default: an entry made from the name, the version and the authors."""
    license: str | None = None
    """Of the questions and answers, such as CC-BY-4.0. Images keep their own."""


def _named(model: object) -> object:
    return {"model": model} if isinstance(model, str) else model


def _remote(editor: LlmSettings) -> LlmSettings:
    if is_local(editor.model):
        raise ValueError("an `hf:` model writes only text. Name one behind an image-edit API")
    return editor


_Editor = Annotated[
    LlmSettings, BeforeValidator(_named, str | LlmSettings), AfterValidator(_remote)
]


class Recipe(About):
    name: str = Field("benchmark", min_length=1)
    """The benchmark's name, on its card and in its citation."""
    seed: int = 0
    """Another number draws other items."""
    splits: Shares = {"test": 1.0}
    """The share of each source's samples that goes to `train`, `val` and `test`."""
    licenses: LicenseSettings = LicenseSettings()
    """Which images may be used."""
    sources: dict[str, SerializeAsAny[SourceEntry]] = Field(min_length=1)
    """Where the images and labels come from, each under a name of your choice."""
    tasks: tuple[SerializeAsAny[TaskEntry], ...] = Field(min_length=1)
    """The entries. Each makes items of one task from one source."""
    llm: LlmSettings | None = None
    """The model that writes distractors and reasoning paths, and that the audit tries."""
    editor: _Editor | None = None
    """A model behind OpenAI's image-edit API, which then makes `detailed_difference`'s edits."""
    vision: VisionSettings = VisionSettings()
    """The models for the sources' `annotate`."""
    audit: AuditSettings = AuditSettings()
    """How a build audits and repairs its tasks."""
    review: ReviewSettings = ReviewSettings()
    """What review a release needs."""
    reasoning: ReasoningSettings | None = None
    """Has the `llm` write reasoning paths. `{}` takes the defaults."""

    def paths_for(self, task: str) -> int:
        """How many reasoning paths each item of this task entry is to have."""
        asked = self.reasoning
        return asked.paths if asked and task in (asked.tasks or [task]) else 0
