"""Turns what passed review into a release's rows: split, balanced and lettered."""

from collections.abc import Collection, Mapping, Sequence

from m4forge.errors import M4ForgeError
from m4forge.exports.naming import named_rows
from m4forge.imaging.duplicates import CopyIndex, thumbnail
from m4forge.imaging.pixels import load_pixels
from m4forge.review.policy import ORPHANED, Admission, with_twins_intact
from m4forge.rules.balance import surplus
from m4forge.rules.options import assign_letters
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.splits import assign_groups, straddlers
from m4forge.schemas.licenses import forbids_edits
from m4forge.schemas.manifest import LISTED
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item, Split
from m4forge.schemas.report import TaskReport
from m4forge.schemas.row import Row
from m4forge.store.images import ImageStore

STRADDLES = "with a source image that another split has"
FORBIDDEN_EDIT = "with an edit that its licence forbids"
UNBALANCES = "in surplus for balanced answers"


def arranged(
    admission: Admission,
    recipe: Recipe,
    splits: Mapping[Split, float] | None,
    listed: Collection[str],
    store: ImageStore,
) -> tuple[list[Row], list[tuple[Item, str]]]:
    """The rows, and the items that were left out, each with its reason."""
    items, left_out = admission.items, list(admission.left_out)
    if not items:
        raise M4ForgeError(
            "No item has passed review. Review some with `m4forge review`, or build "
            "with `review: {policy: none}` to release items unreviewed."
        )

    def without(ids: set[str], reason: str) -> list[Item]:
        kept, orphans = with_twins_intact([item for item in items if item.id not in ids])
        left_out.extend((item, reason) for item in [*(i for i in items if i.id in ids), *orphans])
        return kept

    if not (items := without(set(listed), LISTED)):
        raise M4ForgeError("--without leaves no item that passed review. List fewer.")
    # A task may edit more than it owns up to, and a draft of format 1 was never checked.
    edited = (item for item in items if any(picture.edits for picture in item.images))
    if not (items := without({i.id for i in edited if forbids_edits(i.license)}, FORBIDDEN_EDIT)):
        raise M4ForgeError("Every item edits an image whose licence forbids that. Build again.")
    if splits:
        items = assign_groups(items, splits, recipe.seed)
    items = without(straddlers(items, _copies(items, store)), STRADDLES)
    if empty := [s for s in splits or () if all(item.split != s for item in items)]:
        raise M4ForgeError(
            f"Nothing is left for the {empty[0]} split: the groups are too few, or share too many "
            "images. Put `splits` in the recipe and build again, which divides the images first."
        )
    # A recipe that waives this probe has chosen its answers' frequencies.
    uneven = {task.config for task in recipe.tasks if "answer_text" in task.waive}
    extra = [
        surplus(members, KeyedRng(recipe.seed, name))
        for name, members in grouped(items, lambda item: item.task).items()
        if name not in uneven
    ]
    items = without(set().union(*extra), UNBALANCES)
    tasks = [
        assign_letters(members, KeyedRng(recipe.seed, name))
        for name, members in grouped(items, lambda item: item.task).items()
    ]
    return named_rows(tasks, admission.reviewed), left_out


def _copies(items: Sequence[Item], store: ImageStore) -> dict[str, str]:
    """A build looks for resized and re-encoded copies only within each source."""
    if len({item.split for item in items}) < 2 or len({item.source for item in items}) < 2:
        return {}
    # Its least edited picture stands for a source image.
    pictures = sorted((p for item in items for p in item.images), key=lambda p: -len(p.edits))
    files = {picture.origin: store.path(picture.file) for picture in pictures}
    return CopyIndex().add([(name, thumbnail(load_pixels(file))) for name, file in files.items()])


def left_out_by_release(task: TaskReport) -> str:
    """What the release left out of the task, rather than the build, in words."""
    own = (LISTED, FORBIDDEN_EDIT, STRADDLES, UNBALANCES, ORPHANED)
    return "; ".join(
        f"{drop.count} {drop.reason}"
        for drop in task.dropped
        if drop.reason in own or drop.reason.endswith(" in review") or "withdrawn" in drop.reason
    )
