import math
from collections.abc import Sequence
from random import Random

import numpy as np

from m4forge.imaging.reprojection import Pose, turn_of
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Skip
from m4forge.rules.tasks.spatial3d.view_pairs import ViewPair, pairs_in
from m4forge.rules.tasks.spatial3d.view_sets import SetPicker, ViewSets
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_CONVENTION = (
    "A camera's x axis points to the right in its image, y down and z forward. An option is a 4 x "
    "4 matrix [[R, t], [0, 1]], written row by row, that takes a point from camera 2's axes to "
    "camera 1's. So the columns of R are camera 2's axes, and t is its position, as camera 1 sees "
    "them. {unit} Image 1 spans about {degrees} degrees from left to right."
)
_UNITS = {True: "t is in metres.", False: "t gives only a direction, and has length 1."}
_DECIMALS = 3

# All in degrees.
_LEAST_MOVE = 5
_LEAST_PARALLAX_FOR_A_DIRECTION = 3
_TURNS_APART = 12
_STEPS_APART, _PARALLAX_OF_A_PLAIN_STEP = 60, 8


class _Poses(SetPicker[ViewPair]):
    def check(self, candidate: ViewPair) -> None:
        if not (_is_metric(candidate) or candidate.pose[:3, 3].any()):
            raise Skip("its camera hardly moves")
        candidate.proof.confirm(_printed(candidate))
        if max(turn_of(candidate.pose), candidate.parallax) < _LEAST_MOVE or not (
            _is_metric(candidate) or candidate.parallax >= _LEAST_PARALLAX_FOR_A_DIRECTION
        ):
            raise Skip("its camera hardly moves")

    def apart(self, one: ViewPair, other: ViewPair) -> bool:
        return (
            (_turns_differ(one.pose, other.pose) or _steps_differ(one, other))
            and one.proof.refutes(_printed(other))
            and other.proof.refutes(_printed(one))
        )


@TASKS.register("relative_pose")
class RelativePose(ViewSets[ViewPair]):
    """Which matrix is the second camera's pose, relative to the first?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SET,), (Annotation.CAMERAS,))
    usual_wording = (
        "Which matrix is the pose of camera 2 relative to camera 1?",
        "Which rigid transformation relates the two cameras?",
        "Which matrix gives the position and orientation from which image 2 was taken?",
    )

    def picker(self, samples: Sequence[Sample], random: Random) -> SetPicker[ViewPair]:
        views = self.views_of_one_size(samples)
        pairs = [one for pair in pairs_in(views) for one in (pair, pair.reversed)]
        return _Poses(pairs, self.option_counts, random)

    def records(
        self, members: list[ViewPair], picker: SetPicker[ViewPair], studio: Studio
    ) -> list[Record]:
        views = [view for pair in members for view in pair.views(studio, self.max_side)]
        pictures = studio.release(views)
        options = [_written(_printed(pair)) for pair in members]
        return [
            self.ask(
                studio,
                pictures[2 * at : 2 * at + 2],
                convention=_convention(pair),
                candidates=sorted(options),
                answer=options[at],
                evidence=pair.proof.confirm(_printed(pair)),
            )
            for at, pair in enumerate(members)
        ]


def _is_metric(pair: ViewPair) -> bool:
    return pair.first.sample.cameras[0].metric


def _printed(pair: ViewPair) -> Pose:
    pose = pair.pose.copy()
    if not _is_metric(pair):
        pose[:3, 3] /= np.linalg.norm(pose[:3, 3])
    # Adding zero spares the reader "-0.000".
    return pose.round(_DECIMALS) + 0.0


def _written(pose: Pose) -> str:
    rows = (", ".join(f"{value:.{_DECIMALS}f}" for value in row) for row in pose[:3])
    return f"[[{'], ['.join(rows)}], [0, 0, 0, 1]]"


def _convention(pair: ViewPair) -> str:
    lens = pair.first.lens
    degrees = math.degrees(2 * math.atan(lens.size.width / 2 / lens.fx))
    return _CONVENTION.format(unit=_UNITS[_is_metric(pair)], degrees=5 * round(degrees / 5))


def _turns_differ(one: Pose, other: Pose) -> bool:
    """The eye tells 10 degrees from 25, but not 45 from 60."""
    return turn_of(one.T @ other) >= max(_TURNS_APART, turn_of(one) / 2, turn_of(other) / 2)


def _steps_differ(one: ViewPair, other: ViewPair) -> bool:
    ours, theirs = one.pose[:3, 3], other.pose[:3, 3]
    between = math.degrees(math.atan2(np.linalg.norm(np.cross(ours, theirs)), ours @ theirs))
    plain = min(one.parallax, other.parallax) >= _PARALLAX_OF_A_PLAIN_STEP
    return plain and between >= _STEPS_APART
