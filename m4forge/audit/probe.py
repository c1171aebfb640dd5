"""What a probe is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, NamedTuple

from m4forge.audit.dataset import AuditDataset, Bools
from m4forge.audit.image_features import Floats
from m4forge.registry import Registry


class Attempt(NamedTuple):
    """One way of guessing. No guess may rest on a key from the question's own fold."""

    how: str
    """Completes "... is right 83% of the time"."""
    kept: Bools
    """The options that it guesses among: one, several, or all if it cannot say."""
    tries: int = 1
    """From how many fixed rules it was chosen."""
    scores: Floats | None = None
    """If it is a fitted model: how much it favours each option."""


Sight = Literal["options", "text", "names", "files", "one image", "all images"]
"""From least to most."""


class Probe(ABC):
    sees: ClassVar[Sight] = "text"
    """Without image names or files, probes that need them are skipped. Those that see all
    images are baselines, and never gate."""
    is_pretrained: ClassVar[bool] = False
    """If so, it runs only on a dataset that has `embeddings`."""

    @abstractmethod
    def attempts(self, dataset: AuditDataset) -> Iterable[Attempt]: ...


PROBES: Registry[type[Probe]] = Registry("probe", "m4forge.probes", "m4forge.audit.probes")

BLIND_MODEL, ONE_IMAGE_MODEL = "blind_model", "one_image_model"
"""These probes are no Probes, as they spend a budget and so run in the driver alone."""


def probe_names() -> list[str]:
    return [*PROBES.all(), BLIND_MODEL, ONE_IMAGE_MODEL]
