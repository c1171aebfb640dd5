"""The review commands."""

import typer

from m4forge.cli.review import deciding, editing, reporting

app = typer.Typer(help="Look at queued items and record verdicts.", no_args_is_help=True)
app.add_typer(reporting.app)
app.add_typer(deciding.app)
app.add_typer(editing.app)
