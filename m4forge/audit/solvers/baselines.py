"""Solvers that do compare the images, by simple means. They show how hard a task is."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from m4forge.audit.clues import Clues
from m4forge.audit.exam import Exam
from m4forge.audit.looks import GAPS
from m4forge.audit.models import forest
from m4forge.audit.solver import SOLVERS, Attempt, Solver
from m4forge.audit.thumb_rules import best_rule, rules_from


class _Comparison(Solver):
    sees = "all images"
    gap: ClassVar[str]

    def attempts(self, exam: Exam) -> Iterator[Attempt]:
        at = GAPS.index(self.gap)
        by_option = exam.padded([looks.option_gaps[:, at] for looks in exam.looks])
        clues = Clues(
            amounts={self.gap: by_option},
            facts={
                f"the images' {self.gap}": np.array([looks.gaps[at] for looks in exam.looks]),
                f"the options' largest {self.gap}": np.fmax.reduce(by_option, axis=1),
            },
        )
        if not all(np.isnan(values).all() for values in clues.facts.values()):
            yield from best_rule(exam, rules_from(exam, clues))
            yield from forest(exam, clues, self.gap)


@SOLVERS.register("pixel_difference")
class PixelDifference(_Comparison):
    gap = "pixel difference"


@SOLVERS.register("colour_histogram")
class ColourHistogram(_Comparison):
    gap = "colour histogram distance"


@SOLVERS.register("edge_matching")
class EdgeMatching(_Comparison):
    gap = "edge mismatch"
