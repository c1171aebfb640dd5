from m4forge.rules.task import TASKS
from m4forge.rules.tasks.m4bench.quartets import SameOrDifferent
from m4forge.schemas.sample import Annotation


@TASKS.register("state_invariance")
class StateInvariance(SameOrDifferent):
    """Is it the same object, whatever its state? Negatives are look-alikes of its category."""

    needs = ((Annotation.IMAGE,), (Annotation.IDENTITY,), (Annotation.CATEGORY,))
    covers = ("m4bench:State_Invariance",)
    compared = "identity"
    distracting = "state"
    usual_wording = (
        "Do both images show the same {category}? Its state and setting may differ.",
        "Ignoring its state and the viewpoint, is the {category} in image 2 the same one as in "
        "image 1?",
        "Is it the same individual {category} in both images?",
        "Is the {category} in image 2 the same one as in image 1, even if its state has changed?",
    )
    plain_wording = (
        "Do both images show the same {category}? The setting may differ.",
        "Ignoring the viewpoint, is the {category} in image 2 the same one as in image 1?",
        "Is this the same {category} in both images?",
        "Is the {category} in image 2 the same one as in image 1?",
    )

    def fills_a_pool(self, class_sizes: list[int]) -> bool:
        return sum(size >= 2 for size in class_sizes) >= 2
