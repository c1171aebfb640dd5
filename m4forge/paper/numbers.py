"""The tables of a benchmark paper, from a release and the runs on it."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import get_args

from m4forge.evaluation.leaderboard.board import mean_of
from m4forge.evaluation.scores import Marked, Score
from m4forge.evaluation.statistics import Estimate, share
from m4forge.exports.release import Release
from m4forge.paper.tables import Cell, Table
from m4forge.rules.wording import without_images
from m4forge.schemas.audit import Difficulty, Finding
from m4forge.schemas.manifest import HumanScore
from m4forge.schemas.record import SPLITS
from m4forge.schemas.row import Row

ALL = "All"
GRADES: tuple[str, ...] = get_args(Difficulty)


def tested(rows: Sequence[Row]) -> Sequence[Row]:
    """Those that scores are of: the test split, if there is one."""
    return [row for row in rows if row.item.split == "test"] or rows


def statistics(release: Release) -> Table:
    splits = [split for split in SPLITS if any(row.item.split == split for row in release.rows)]
    splits *= len(splits) > 1

    def cells(name: str, rows: Sequence[Row]) -> list[Cell]:
        items = [row.item for row in rows]
        counts = Counter(item.split for item in items)
        return [
            name,
            len(items),
            *(counts[split] for split in splits),
            sum(not item.answerable for item in items),
            len({picture.origin for item in items for picture in item.images}),
            fmean(len(item.images) for item in items),
            fmean(len(item.options) for item in items),
            fmean(len(without_images(item.render(item.question)).split()) for item in items),
        ]

    header = ["Task", "Items", *map(str.capitalize, splits), "Unanswerable", "Source images"]
    return Table(
        "statistics",
        "The items of each task. The last three columns are averages per item.",
        [*header, "Images", "Options", "Words"],
        [*map(cells, release.tasks, release.tasks.values()), cells(ALL, release.rows)],
        rules=[len(release.tasks)],
    )


def results(release: Release, runs: Sequence[Marked]) -> Table:
    manifest, shown = release.manifest, tested(release.rows)
    tasks = list(dict.fromkeys(row.item.task for row in shown))
    chances = (fmean(1 / len(r.item.options) for r in shown if r.item.task == t) for t in tasks)
    audits = manifest.audit.tasks if manifest.audit else ()
    # A small task is judged among further items, which are not in the release.
    blind = {one.task: one.best_alone or one.best for one in audits}
    simple = {
        one.task: max(
            (found for found in one.findings if found.role == "baseline"),
            key=lambda found: found.accuracy,
            default=None,
        )
        for one in audits
    }
    floors: dict[str, list[Estimate | None]] = {
        "Chance": [Estimate(chance, None, None) for chance in chances],
        "Best blind probe": [_estimate(blind.get(task)) for task in tasks],
        "Best simple comparison": [_estimate(simple.get(task)) for task in tasks],
        "People": [_estimate(manifest.human.get(task)) for task in tasks],
    }
    rows: list[list[Cell]] = [[name, *own, _mean(own)] for name, own in floors.items()]
    for one in runs:
        scores = [_estimate(one.by_task.get(task)) for task in tasks]
        rows.append(
            [_title(one, release), *scores, _estimate(one.overall) if all(scores) else None]
        )
    caption = (
        "Accuracy in percent, and its mean over tasks. The 95% intervals allow for items that "
        "share images. Chance and the models are scored on the test split, and the other rows on "
        "all splits. The blind probe is the best of many programs that never compare the images, "
        "so luck puts it somewhat above chance. A simple comparison is a program that does compare "
        "them, such as by their pixels. People are reviewers who answered before they saw the key."
    )
    if further := [one.task for one in audits if one.further]:
        caption += (
            f" For {', '.join(further)}, the simple comparison may include further items that "
            "were made for the audit and are not released."
        )
    if len(tasks) <= max(len(rows), 6):
        return Table("results", caption, ["", *tasks, "Mean"], rows, rules=[len(floors)])
    header, *turned = zip(["Task", *tasks, "Mean"], *rows, strict=True)
    return Table("results", caption, list(map(str, header)), turned, rules=[len(tasks)])


def difficulty(release: Release, runs: Sequence[Marked]) -> Table:
    counts = Counter[str | None](row.difficulty for row in tested(release.rows))
    rows: list[list[Cell]] = [["Items", *(counts[grade] for grade in GRADES)]]
    for one in runs:
        # By the release's own grades, which a source's `difficulty` column does not replace.
        grades = {(row.item.task, row.item.id): row.difficulty for row in release.rows}
        credited = [m.answer for m in one.marks if m.credit is not None]
        graded = ([a for a in credited if grades.get(a.item) == grade] for grade in GRADES)
        scores = (
            share([one.credits[a.item] for a in own], [a.group for a in own]) if own else None
            for own in graded
        )
        rows.append([_title(one, release), *scores])
    caption = (
        "Accuracy in percent on the test items of each difficulty, with 95% intervals. An item's "
        "grade goes by the simple comparisons that solve it, so hard means only that they fail."
    )
    return Table("difficulty", caption, ["", *map(str.capitalize, GRADES)], rows, rules=[1])


def agreement(release: Release) -> Table:
    def cells(name: str, rows: Sequence[Row]) -> list[Cell]:
        events = (event for row in rows for event in row.events)
        human = release.manifest.human.get(name) if rows is not release.rows else None
        return [
            *(name, len(rows), sum(row.reviewed for row in rows)),
            sum(bool(row.item.edited_from) for row in rows),
            len({event.reviewer for event in events if event.via != "command"}),
            human.alpha if human else None,
        ]

    return Table(
        "agreement",
        "The review. An item is reviewed if people were shown it and accepted it. Alpha is "
        "Krippendorff's, of accept and reject, on all of a task's items that had two votes.",
        ["Task", "Items", "Reviewed", "Corrected", "Reviewers", "Alpha"],
        [*map(cells, release.tasks, release.tasks.values()), cells(ALL, release.rows)],
        rules=[len(release.tasks)],
    )


def _estimate(found: Score | Finding | HumanScore | None) -> Estimate | None:
    if found is None or found.accuracy is None:
        return None
    return Estimate(found.accuracy, found.low, found.high)


def _mean(estimates: Sequence[Estimate | None]) -> Estimate | None:
    mean = mean_of([one.value if one else None for one in estimates])
    return None if mean is None else Estimate(mean, None, None)


def _title(one: Marked, release: Release) -> str:
    """A run on a sample of the items must not pass for one on them all."""
    total = len(tested(release.rows))
    return one.run.title + f" ({len(one.credits):,} of {total:,} items)" * (
        len(one.credits) < total
    )
