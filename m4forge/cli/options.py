"""Options that many commands take."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", help="Holds the database and releases.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
