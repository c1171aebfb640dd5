"""Programs that exports carry. They run where m4forge is not installed."""

from importlib.resources import files
from pathlib import Path

_READER_IMPORT = "from m4forge.exports.replies import chosen_letter\n"


def ship(module: str, path: Path) -> None:
    """Writes one as a single file, since harnesses load it by path and would find no sibling."""
    source = (files(__name__) / f"{module}.py").read_text("utf-8")
    reader = (files("m4forge.exports") / "replies.py").read_text("utf-8")
    without_docstring = reader.split('"""', 2)[2].lstrip()
    path.write_bytes(source.replace(_READER_IMPORT, without_docstring).encode())
