"""What the models' agreement says of single items."""

from collections.abc import Sequence

from m4forge.evaluation.leaderboard.board import Board, Standing
from m4forge.evaluation.marking import Mark
from m4forge.evaluation.scores import Score
from m4forge.rules.pools import grouped
from m4forge.schemas.record import LETTERS

_FEWEST_MODELS = 2
_STRONGEST = 3


def against_the_key(board: Board) -> dict[tuple[str, str], str]:
    """By task and id, with the reason: where a task's strongest models chose one wrong option.

    A model is strong on a task if it is shown to beat chance there, and is at least halfway from
    chance to perfect. Weaker ones often agree by luck.
    """
    doubts = {}
    for at, task in enumerate(board.tasks):
        ranked = sorted(board.contenders, key=lambda one: -_strength(one.scores[at]))
        strong = [one for one in ranked[:_STRONGEST] if _strength(one.scores[at])]
        names = ", ".join(sorted(one.marked.run.model for one in strong))
        for item, marks in _answered_by_all(strong, task).items():
            answer, letter = marks[0].answer, marks[0].letter
            if letter and letter != answer.key and len(set(map(_choice, marks))) == 1:
                doubts[item] = f"{names} all chose '{answer.options[LETTERS.index(letter)]}'"
    return doubts


def solved_by_all(board: Board) -> list[tuple[str, str]]:
    """Twins count only together, since one alone would upset how often each option is right."""
    answered = _answered_by_all(board.full_contenders)
    solved = {item for item, marks in answered.items() if all(m.outcome == "right" for m in marks)}
    return [
        (task, id)
        for (task, id), marks in answered.items()
        if solved >= {(task, id), (task, marks[0].answer.twin or id)}
    ]


def _strength(score: Score | None) -> float:
    """Its accuracy if that is strong, and else 0."""
    if not (score and score.accuracy and score.low and score.chance):
        return 0
    return score.accuracy * (score.low > score.chance and 2 * score.accuracy >= 1 + score.chance)


def _answered_by_all(
    standings: Sequence[Standing], task: str | None = None
) -> dict[tuple[str, str], list[Mark]]:
    marks = (m for one in standings for m in one.marked.marks if task in (None, m.answer.task))
    by_item = grouped((m for m in marks if m.outcome != "missing"), lambda m: m.answer.item)
    needed = max(_FEWEST_MODELS, len(standings))
    return {item: own for item, own in by_item.items() if len(own) >= needed}


def _choice(mark: Mark) -> int | None:
    """The same for one option, whichever letter it had in a run."""
    at = LETTERS.index(mark.letter) if mark.letter else None
    return mark.answer.ranks[at] if at is not None and mark.answer.ranks else at
