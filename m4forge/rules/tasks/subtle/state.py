from m4forge.rules.task import TASKS
from m4forge.rules.tasks.subtle.labelled import LabelledDifference
from m4forge.schemas.sample import Annotation


@TASKS.register("subtle_state")
class SubtleState(LabelledDifference):
    """Do two look-alike images show an object in the same state?"""

    kind = "state"
    needs = ((Annotation.IMAGE,), (Annotation.STATE,), (Annotation.CATEGORY,))
    covers = ("subtlebench:state",)
    usual_wording = (
        "Is the {noun} in the same state in both images?",
        "Ignoring the viewpoint, is the state of the {noun} the same in image 2 as in image 1?",
        "Look closely at the {noun} in each image. Are the two in the same condition?",
        "Is the {noun} in image 2 in the same state as the one in image 1?",
    )
    which = (
        'In which image is the {noun} in the state "{label}"?',
        'Which image shows the {noun} whose state is "{label}"?',
        'The state of the {noun} differs between the images. Which does "{label}" describe?',
    )
