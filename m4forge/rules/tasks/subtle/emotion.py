from m4forge.rules.task import TASKS
from m4forge.rules.tasks.subtle.labelled import LabelledDifference
from m4forge.schemas.sample import Annotation


@TASKS.register("subtle_emotion")
class SubtleEmotion(LabelledDifference):
    """Do two faces show the same emotion?"""

    kind = "emotion"
    needs = ((Annotation.IMAGE,), (Annotation.EMOTION,))
    covers = ("subtlebench:emotion",)
    usual_wording = (
        "Does the {noun} show the same emotion in both images?",
        "Going by the face alone, is the emotion in image 2 the same as in image 1?",
        "Compare the two facial expressions. Do they show the same emotion?",
        "Does the {noun} seem to feel the same way in both images?",
    )
    which = (
        'In which image does the {noun} show the emotion "{label}"?',
        'Which image shows the facial expression that "{label}" describes?',
        'The emotion of the {noun} differs between the images. In which is it "{label}"?',
    )
