"""The dataset card, computed from the release."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from m4forge.errors import printable
from m4forge.exports.columns import card_features, shown_fields
from m4forge.exports.contents import Contents
from m4forge.exports.dataset import shard_pattern
from m4forge.rules.licenses import license_warnings
from m4forge.rules.wording import without_images
from m4forge.schemas.manifest import LISTED, Manifest
from m4forge.schemas.record import LETTERS, SPLITS, Item
from m4forge.schemas.row import Naming

CARD = "README.md"

# The Hub refuses a card whose `license` it does not know.
_HUB_LICENSE = re.compile(
    r"mit|apache-2\.0|cc0-1\.0|odc-by|odbl|bsd-[23]-clause|cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0"
)
_LONGEST_ERRATA_TABLE = 200
_SPELT_OUT = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "|": "bar"}
_SPELT_OUT |= {"<": "less", ">": "greater"}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _SPELT_OUT.items()}
    # At the start of a row, these would be read as part of the line break before it.
    | {"[": "{[}", "*": "{*}", "\N{EN DASH}": "--"}
)


@dataclass(frozen=True)
class Listing:
    """How a version appears on the Hub."""

    repo: str
    withheld: bool = False
    """Whether the test split's answers are."""
    exports: Sequence[str] = ()
    """The folders in the repository that hold other formats."""


def render_card(
    manifest: Manifest, contents: Contents, naming: Naming, listing: Listing | None = None
) -> str:
    tasks, withheld = contents.tasks, bool(listing and listing.withheld)
    body = (
        templates_in("m4forge.exports")
        .get_template("card.md.jinja")
        .render(
            manifest=manifest,
            naming=naming,
            listing=listing,
            withheld=withheld,
            audits=manifest.audit.tasks if manifest.audit else (),
            total=sum(own.splits.total() for own in tasks.values()),
            splits=[split for split in SPLITS if any(own.splits[split] for own in tasks.values())],
            reviewed=contents.reviewed,
            doubted=contents.doubted,
            figures=tasks,
            listed=Counter(
                {t.name: d.count for t in manifest.tasks for d in t.dropped if d.reason == LISTED}
            ),
            reasoning={name: own for name, own in tasks.items() if own.reasoned},
            examples={path: _example(item, withheld) for path, item in contents.examples.items()},
            terms={source: terms_of(source, contents) for source in contents.credits},
            reports={source.name: source for source in manifest.sources},
            warnings=list(license_warnings(contents.licenses, manifest.sources, cures=False)),
            citation=_citation(manifest, listing),
            longest_errata=_LONGEST_ERRATA_TABLE,
        )
    )
    header = yaml.safe_dump(_front_matter(manifest, contents), sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n{body}"


def templates_in(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": markdown_text, "percent": "{:.0%}".format, "counts": _counts}
    return templates


def latex_text(value: object) -> str:
    """Text that stays text in LaTeX and BibTeX."""
    return printable(" ".join(str(value).split())).translate(_LATEX)


def markdown_text(value: object) -> str:
    """Text that stays text in a Markdown table: no links, tags or line breaks."""
    line = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", line)


def _front_matter(manifest: Manifest, contents: Contents) -> dict[str, Any]:
    license = "-".join((manifest.about.license or "").lower().split())
    return {
        "pretty_name": manifest.name,
        **({"license": license if _HUB_LICENSE.fullmatch(license) else "other"} if license else {}),
        "task_categories": ["visual-question-answering", "multiple-choice"],
        "tags": ["multi-image", "benchmark", "m4forge"],
        "configs": [
            {
                "config_name": name,
                "data_files": [
                    {"split": split, "path": shard_pattern(name, split)} for split in own.splits
                ],
            }
            for name, own in contents.tasks.items()
        ],
        "dataset_info": [
            {"config_name": name, "features": card_features(own.carried.columns)}
            for name, own in contents.tasks.items()
        ],
    }


def _example(item: Item, withheld: bool) -> dict[str, object]:
    fields = shown_fields(item)
    return {
        "task": item.task,
        "question": without_images(fields["question"]),
        "options": list(zip(LETTERS, fields["options"], strict=False)),
        "key": None if withheld and item.split == "test" else item.letter,
    }


def _counts(counts: Counter[str]) -> str:
    return "; ".join(f"{markdown_text(name)} ({count})" for name, count in sorted(counts.items()))


def terms_of(source: str, contents: Contents) -> dict[str, Any]:
    licenses = Counter[str]()
    for (owner, names), count in contents.licenses.items():
        licenses.update(dict.fromkeys(names.split("; "), count) if owner == source else {})
    return {"licenses": licenses, "credits": sorted(contents.credits[source])}


def _citation(manifest: Manifest, listing: Listing | None) -> str:
    """As a fenced block, whose fence is longer than any in the text."""
    entry = citation_of(manifest, listing)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", entry))])
    return f"{fence}bibtex\n{entry}\n{fence}"


def citation_of(manifest: Manifest, listing: Listing | None = None) -> str:
    fields = {
        "title": manifest.name,
        "author": " and ".join(manifest.about.authors),
        "note": f"Version {manifest.version}",
        "url": f"https://huggingface.co/datasets/{listing.repo}" if listing else None,
    }
    key = re.sub(r"[^A-Za-z0-9]", "", manifest.name) or "benchmark"
    return (manifest.about.citation or bibtex_entry(key, fields)).strip()


def bibtex_entry(key: str, fields: Mapping[str, str | None]) -> str:
    texts = {name: v if name == "url" else latex_text(v) for name, v in fields.items() if v}
    lines = "".join(f"  {name} = {{{text}}},\n" for name, text in texts.items())
    return f"@misc{{{key},\n{lines}}}"
