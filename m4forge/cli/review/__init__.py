"""The review commands."""

import typer

from m4forge.cli.review import deciding, editing, reporting, terminal, web

app = typer.Typer(
    help="Look at queued items and record verdicts. With no command, opens the terminal reviewer."
)
app.callback(invoke_without_command=True)(terminal.review)
app.add_typer(reporting.app)
app.add_typer(deciding.app)
app.add_typer(editing.app)
app.add_typer(web.app)
