from pydantic import Field

from m4forge.rules.task import TASKS
from m4forge.rules.tasks.m4bench.quartets import SameOrDifferent
from m4forge.schemas.sample import Annotation


@TASKS.register("state_comparison")
class StateComparison(SameOrDifferent):
    """Are two objects of one category in the same state?"""

    needs = ((Annotation.IMAGE,), (Annotation.STATE,), (Annotation.CATEGORY,))
    covers = ("m4bench:State_Comparison",)
    compared = "state"
    distracting = "identity"
    usual_wording = (
        "Is the {category} in the same state in both images?",
        "Ignoring viewpoint and background, is the {category} in image 2 in the same condition as "
        "the one in image 1?",
        "Compare the state of the {category} in the two images. Is it the same?",
        "Is the {category} in image 2 in the same state as the one in image 1?",
    )

    pool_size: int = Field(4, ge=2)
    """How many images of each of two states a pool holds at least. More gives more pairs."""

    def fills_a_pool(self, class_sizes: list[int]) -> bool:
        return sum(size >= self.pool_size for size in class_sizes) >= 2
