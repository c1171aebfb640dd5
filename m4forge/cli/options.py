"""Options that many commands take."""

from pathlib import Path
from typing import Annotated

import typer

from m4forge.errors import InputError

DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", help="Holds the database and releases.")
]
VersionArgument = Annotated[
    str, typer.Argument(help="Such as 1.0.0; or draft, or a release's folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]


def model_named(model: str | None, base_url: str | None) -> dict[str, object] | None:
    """As a recipe's `llm` section."""
    if base_url and not model:
        raise InputError("--base-url needs --model.")
    return {"model": model, "base_url": base_url} if model else None
