"""Writes what a benchmark paper reports. All of it is computed; nothing is typed in."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from m4forge.errors import InputError
from m4forge.evaluation.run import Run
from m4forge.evaluation.scores import Marked, marked
from m4forge.exports.card import bibtex_entry, citation_of, latex_text, templates_in, terms_of
from m4forge.exports.contents import Contents
from m4forge.exports.release import Release
from m4forge.paper import figures, numbers
from m4forge.rules.licenses import license_warnings
from m4forge.store.files import sha256_of, write_file

BLANK = "TO FILL IN"

_RECEIPT = "m4forge-paper.json"


def paper_files(release: Release, runs: Sequence[Run]) -> dict[str, bytes]:
    """By their paths. `runs` are on this release."""
    scored = _on_the_test(release, runs)
    tables = [
        numbers.statistics(release),
        numbers.results(release, scored),
        numbers.difficulty(release, scored),
        numbers.agreement(release),
    ]
    drawn = {"tasks": figures.distribution(release)}
    if shown := figures.example_rows(release):
        drawn["examples"] = figures.examples(release, shown)
    manifest, contents = release.manifest, Contents.of(release.rows)
    templates = templates_in(__name__)
    templates.filters["latex"] = latex_text
    values = {
        "manifest": manifest,
        "contents": contents,
        "total": len(release.rows),
        "tables": {table.name: table for table in tables},
        "examples": [row.item for row in shown],
        "terms": {source: terms_of(source, contents) for source in contents.credits},
        "warnings": list(license_warnings(contents.licenses, manifest.sources, cures=False)),
        "blank": lambda what: f"**[{BLANK}: {what}]**",
    }
    texts = {
        name: templates.get_template(f"{name}.jinja").render(values)
        for name in ("material.tex", "datasheet.md")
    }
    texts["references.bib"] = "\n\n".join(dict.fromkeys(_references(release))) + "\n"
    for table in tables:
        forms = {"tex": table.latex(), "md": table.markdown(), "csv": table.csv()}
        texts |= {f"tables/{table.name}.{suffix}": text for suffix, text in forms.items()}
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    for name, forms_of_it in drawn.items():
        files |= {f"figures/{name}.{suffix}": file for suffix, file in forms_of_it.items()}
    return files


def write_paper(files: dict[str, bytes], folder: Path) -> list[Path]:
    """Authors fill in the blanks, so a changed file stays. Returns the new versions beside such."""
    try:
        known = dict(json.loads((folder / _RECEIPT).read_bytes()))
    except FileNotFoundError:
        known = {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / _RECEIPT} is damaged. Delete it, and run again.") from error
    beside = []
    for name, content in files.items():
        path = folder / name
        if path.exists() and sha256_of(path) != known.get(name) and path.read_bytes() != content:
            beside.append(path := path.with_name(f"{path.name}.new"))
        write_file(path, content)
        known[path.relative_to(folder).as_posix()] = sha256_of(path)
    write_file(folder / _RECEIPT, json.dumps(known, indent=1).encode())
    return beside


def _on_the_test(release: Release, runs: Sequence[Run]) -> list[Marked]:
    """The best first. Only those that chose among options can stand beside chance."""
    items = {(row.item.task, row.item.id) for row in numbers.tested(release.rows)}
    chose = (run for run in runs if run.protocol.ask == "choice")
    scored = marked([run.with_answers(a for a in run.answers if a.item in items) for run in chose])
    return sorted(
        (one for one in scored if one.credits),
        key=lambda one: (len(one.credits) < len(items), -(one.overall.accuracy or 0)),
    )


def _references(release: Release) -> Iterator[str]:
    manifest = release.manifest
    written: Any = manifest.recipe.get("sources", {})
    yield citation_of(manifest)
    for source in manifest.sources:
        given = written.get(source.name, {}).get("citation")
        fields = {"title": source.name, "author": BLANK, "year": BLANK, "note": source.credit}
        key = "source_" + re.sub(r"[^A-Za-z0-9]", "_", source.name)
        yield str(given).strip() if given else bibtex_entry(key, fields)
