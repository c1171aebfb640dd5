"""The command line. Commands import what they need when they run, so that each starts fast."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from m4forge.cli import (
    auditing,
    browsing,
    building,
    collecting,
    evaluating,
    exporting,
    papers,
    previewing,
    publishing,
    releasing,
    review,
    scoring,
    suggesting,
    training,
)
from m4forge.errors import InputError, M4ForgeError, printable
from m4forge.store.files import explaining_a_full_disk

_INTERRUPTED = 130

app = typer.Typer(
    help="Build multi-image multiple-choice benchmarks that can only be answered by looking.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(suggesting.app)
app.add_typer(previewing.app)
app.add_typer(building.app)
app.add_typer(auditing.app)
app.add_typer(browsing.app)
app.add_typer(releasing.app)
app.add_typer(exporting.app)
app.add_typer(publishing.app)
app.add_typer(evaluating.app)
app.add_typer(scoring.app)
app.add_typer(training.app)
app.add_typer(papers.app)
app.add_typer(collecting.app)
app.add_typer(review.app, name="review")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"m4forge {version('m4forge')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


@contextmanager
def _naming_unusable_files() -> Iterator[None]:
    """For those that no stage has a better cure for."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise InputError(
            f"Cannot use {error.filename} ({error.strerror}). Check its name and permissions. If "
            "it is an image that the workspace has lost, build again."
        ) from error


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _naming_unusable_files(), explaining_a_full_disk():
            app()
    except M4ForgeError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            print("Stopped. Finished work is kept; run it again to continue.", file=sys.stderr)
        raise
