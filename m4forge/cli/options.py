"""Options that many commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from m4forge.errors import InputError

if TYPE_CHECKING:
    from m4forge.audit.targets import Reading

DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", help="Holds the database and releases.")
]
VersionArgument = Annotated[
    str, typer.Argument(help="Such as 1.0.0; or draft, or a release's folder.")
]
RecipeArgument = Annotated[
    str | None, typer.Argument(help="A file or a bundled name. Default: ./m4forge.yaml, else demo.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
DialectOption = Annotated[
    Literal["pixels", "qwen2vl", "internvl2", "deepseek-vl2"],
    typer.Option(help="How boxes are spelt."),
]
BaseUrlOption = Annotated[str | None, typer.Option(help="Its endpoint, if not OpenAI's.")]
BudgetOption = Annotated[
    float | None, typer.Option(metavar="USD", min=0, help="A hard stop, for all models together.")
]
DetailOption = Annotated[
    Literal["auto", "low", "high", "original"] | None,
    typer.Option(help="How closely the model looks at images. Default: the server's."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=COLUMN", help="Names a column, such as answer=label."),
]
ConfigOption = Annotated[str | None, typer.Option(help="Only this config of a dataset.")]
RevisionOption = Annotated[str | None, typer.Option(help="A branch, tag or commit on the Hub.")]
JudgeOption = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Reads the replies that rules cannot.")
]
JudgeSettings = Annotated[
    list[str] | None,
    typer.Option("--judge-llm", metavar="KEY=VALUE", help="Such as base_url=URL."),
]
EmbedderOption = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Embeds captions, for their similarity.")
]
EmbedderSettings = Annotated[
    list[str] | None,
    typer.Option("--embedder-llm", metavar="KEY=VALUE", help="Such as base_url=URL."),
]


def llm_section(
    model: str | None, settings: list[str] | None = None, **flags: object
) -> dict[str, object] | None:
    """As in a recipe. `settings` go before the `flags`."""
    for name in ("base_url", "detail"):
        if flags.get(name) and not model:
            raise InputError(f"--{name.replace('_', '-')} needs --model.")
    if settings and not model:
        raise InputError("Settings were given for a model, but not the model's name.")
    return {**flags, **settings_in(settings), "model": model} if model else None


def settings_in(given: list[str] | None) -> dict[str, Any]:
    """From KEY=VALUE. A list, a mapping and `null` are read as YAML."""
    import yaml

    from m4forge.sources.io.yaml_text import parse_yaml

    settings = {}
    for key, equals, value in (one.partition("=") for one in given or ()):
        if not equals:
            raise InputError("A setting is written KEY=VALUE, and one has no '='.")
        try:
            is_yaml = value.startswith(("[", "{")) or value == "null"
            settings[key.strip()] = parse_yaml(value, f"The setting {key}") if is_yaml else value
        except yaml.YAMLError:  # A pattern such as {state}/* also begins with a brace.
            settings[key.strip()] = value
    return settings


def reading_of(
    columns: list[str] | None,
    images: Path | None,
    config: str | None,
    split: str | None,
    revision: str | None,
) -> "Reading":
    from m4forge.audit.targets import Reading

    roles = {}
    for given in columns or ():
        role, equals, column = given.partition("=")
        if not equals:
            raise InputError(f"--column {given}: write it as ROLE=COLUMN, such as answer=label.")
        roles[role.strip()] = column
    return Reading(roles, images, config, split, revision)
