"""The commands that correct items and their reasoning, and write new ones."""

from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from m4forge.cli.review.common import (
    Id,
    Reason,
    Reviewer,
    name_of,
    path_json,
    queue_at,
)
from m4forge.errors import InputError

if TYPE_CHECKING:
    from m4forge.schemas.record import Item

app = typer.Typer()

Context = Annotated[str | None, typer.Option(help="Shown before the question.")]


@app.command()
def edit(
    id: Id,
    question: Annotated[str | None, typer.Option(help="With its <image> marks.")] = None,
    context: Context = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="LETTER=TEXT", help="Sets or adds one; LETTER= removes it."),
    ] = None,
    key: Annotated[str | None, typer.Option("--key", "--answer", help="The right letter.")] = None,
    reviewer: Reviewer = None,
    reason: Reason = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Correct an item. It gets a new id, and needs a verdict again."""
    from m4forge.review.drafts import Draft

    queue = queue_at(workspace)
    draft = Draft.of(queue.dossier(id).item)
    given = {"question": question, "context": context, "key": key}
    draft = draft.model_copy(
        update={name: text for name, text in given.items() if text is not None}
    )
    changes = dict(map(_lettered, option or []))
    _print(queue.edit(id, draft.with_options(changes), name_of(reviewer), reason), json)


@app.command()
def correct(
    id: Id,
    path: Annotated[int, typer.Option(help="Its number in `review show`.")],
    step: Annotated[int, typer.Option(help="Its number in that path.")],
    text: Annotated[str | None, typer.Option(help="What the step should say.")] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Go back to what the model wrote.")
    ] = False,
    reviewer: Reviewer = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Correct a step of a reasoning path. The item keeps its id and its verdicts."""
    from m4forge.cli.output import print_json, say
    from m4forge.review.paths import Rewording

    if bool((text or "").strip()) == restore:
        raise InputError("Give either the step's new --text, or --restore.")
    rewording = Rewording(path, step, text or "")
    corrected = queue_at(workspace).correct(id, rewording, name_of(reviewer))[path - 1]
    if json:
        print_json(path_json(corrected))
    else:
        say(f"Path {path} is {corrected.label}. Step {step}: {corrected.steps[step - 1].text}")


@app.command()
def new(
    question: Annotated[str, typer.Option(help="Image marks are added if it has none.")],
    option: Annotated[list[str], typer.Option(metavar="TEXT", help="Repeat it for A, B, ...")],
    key: Annotated[str, typer.Option("--key", "--answer", help="The right letter.")],
    like: Annotated[str | None, typer.Option(metavar="ID", help="Use this item's images.")] = None,
    image: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Or these.")] = None,
    license: Annotated[str, typer.Option(help="Of the files.")] = "unknown",
    context: Context = None,
    task: Annotated[str, typer.Option(help="Its dataset config.")] = "authored",
    reviewer: Reviewer = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Write a new item."""
    from m4forge.review.authoring import authoring_lock, blank_on_files
    from m4forge.review.drafts import Draft

    if bool(like) == bool(image):
        raise InputError("Give the images: either --like ID, or --image FILE for each.")
    queue = queue_at(workspace)
    queue.require_task(None)  # So that no image is stored in a folder that is no workspace.
    draft = Draft(question=question, context=context or "", options=tuple(option), key=key)
    with authoring_lock(queue.workspace):
        store = queue.workspace.images
        base = queue.dossier(like).item if like else blank_on_files(image or [], license, store)
        _print(queue.author(base, draft, name_of(reviewer), task), json)


def _lettered(given: str) -> tuple[str, str]:
    letter, equals, text = given.partition("=")
    if not equals:
        raise InputError(f"--option {given}: write it as LETTER=TEXT, such as B=cat.")
    return letter.strip().upper(), text


def _print(item: "Item", json: bool) -> None:
    from m4forge.cli.output import print_json, say

    if json:
        print_json({"id": item.id, "task": item.task})
    else:
        say(f"Queued {item.id} in {item.task}, with these options:")
        for letter, option in zip(ascii_uppercase, item.options, strict=False):
            say(f"  {letter}. {item.render(option)}{'  (the key)' * (letter == item.letter)}")
