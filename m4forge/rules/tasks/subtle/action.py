from m4forge.rules.task import TASKS
from m4forge.rules.tasks.subtle.labelled import LabelledDifference
from m4forge.schemas.sample import Annotation


@TASKS.register("subtle_action")
class SubtleAction(LabelledDifference):
    """Do two images show the same action?"""

    kind = "action"
    needs = ((Annotation.IMAGE,), (Annotation.ACTION,))
    covers = ("subtlebench:action",)
    usual_wording = (
        "Is the {noun} doing the same thing in both images?",
        "Ignoring clothes and setting, is the action in image 2 the same as in image 1?",
        "Compare what the {noun} is doing in each image. Is it the same action?",
        "Do both images show the {noun} performing the same action?",
    )
    which = (
        'In which image is the action of the {noun} "{label}"?',
        'Which image shows the action "{label}"?',
        'The {noun} does something different in each image. Which does "{label}" describe?',
    )
