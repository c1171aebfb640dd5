"""A newcomer's first command."""

import shlex
from itertools import chain
from itertools import count as counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, settings_in
from m4forge.errors import InputError, M4ForgeError

if TYPE_CHECKING:
    from m4forge.pipeline.suggest.report import Offer, Suggestion

app = typer.Typer()


@app.command()
def suggest(
    source: Annotated[str, typer.Argument(help="A folder, a file or a Hub id.")],
    out: Annotated[
        Path | None, typer.Option(help="The recipe to write. Default: m4forge.yaml, if it is free.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="The most items to ask of a task.")] = 200,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A reader's setting, as images=photos."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Say what your data is and which tasks it can feed, and write the recipe."""
    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.pipeline.recipe_files import DEFAULT_FILE, write_recipe
    from m4forge.pipeline.runner import ThreadRunner
    from m4forge.pipeline.suggest import suggest as look_at
    from m4forge.pipeline.suggest.report import recipe_text

    if out and out.exists():
        raise InputError(f"{out} exists already. Name another file.")
    file = out or _free(DEFAULT_FILE)
    with progress_bars("look at the files") as progress:
        found = look_at(source, settings_in(settings), ThreadRunner(progress))
    name, folder = Path(source).absolute().stem, file.resolve().parent
    if feeds := any(fit.items for fit in found.tasks):
        write_recipe(file, recipe_text(found, name, folder, count))
    second = _free(file.with_stem(f"{file.stem}-annotated"))
    if offer := found.annotate:
        offered = found.model_copy(update={"sources": (offer.source,), "tasks": offer.tasks})
        write_recipe(second, recipe_text(offered, name, folder, count))
    if json:
        written = {"recipe": file if feeds else None, "annotated_recipe": offer and second}
        print_json(found.model_dump(mode="json") | {k: v and str(v) for k, v in written.items()})
    else:
        _print(found)
    if offer:
        say(_offer(offer, second), json)
    if not feeds:
        raise M4ForgeError(f"It can feed no task, so {file} was not written. See `m4forge tasks`.")
    named = f" {shlex.quote(str(file))}" * (file != DEFAULT_FILE)
    say(f"Wrote {file}. State the licence in it, and remove what you don't need.", json)
    say(
        f"Next, see the questions with `m4forge preview{named}`, then `m4forge build{named}`.", json
    )


def _free(file: Path) -> Path:
    numbered = (file.with_stem(f"{file.stem}-{number}") for number in counter(2))
    return next(one for one in chain([file], numbered) if not one.exists())


def _offer(offer: "Offer", recipe: Path) -> str:
    from m4forge.perception.checkpoints import has_vision, how_to_install

    minutes = max(2, offer.minutes)
    time = f"{minutes} minutes" if minutes < 120 else f"{-(-minutes // 60)} hours"
    return (
        f"Models can find the objects in these {offer.images} images, for "
        f"{', '.join(fit.task for fit in offer.tasks)}. That takes up to {time} on two cores, "
        f"once, and less on a GPU. {'' if has_vision() else how_to_install('vision') + ' '}"
        f"To have it done, run `m4forge build {recipe}`.\n"
    )


def _print(found: "Suggestion") -> None:
    from m4forge.cli.output import print_table, say

    for source in found.sources:
        say(f"{source.name}: {source.what}, {source.samples} samples")
        say(f"  Has: {', '.join(source.annotations)}")
        for drop in source.dropped:
            say(f"  Dropped: {drop.count} x {drop.reason}, such as {drop.examples[0]}")
        if source.doubt:
            say(f"  Check: {source.doubt}")
    say("\n".join([*found.unread, ""]))
    print_table(
        ("Task", "Source", "Items, about", "Asks, for example"),
        ((fit.name, fit.source, fit.items, fit.asks) for fit in found.chosen),
    )
    if others := [fit.name for fit in found.tasks if fit.items and fit not in found.chosen]:
        say(f"These use none of the labels, and are commented out: {', '.join(others)}.\n")
    if none := [(fit.name, fit.why_none) for fit in found.tasks if not (fit.items or fit.generic)]:
        print_table(("Fits, but made no item", "Mostly because"), none)
