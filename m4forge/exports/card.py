"""The dataset card, computed from the release."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from m4forge.exports.columns import card_features, columns_of
from m4forge.exports.dataset import SPLIT
from m4forge.exports.naming import Naming
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item


def render_card(
    manifest: Manifest,
    recipe: Recipe,
    tasks: Mapping[str, Sequence[Item]],
    reviewed: frozenset[str],
    naming: Naming,
) -> str:
    templates = Environment(
        loader=PackageLoader("m4forge.exports"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["text"] = markdown_text
    templates.filters["percent"] = "{:.0%}".format
    templates.filters["counts"] = _counts
    items = list(chain.from_iterable(tasks.values()))
    body = templates.get_template("card.md.jinja").render(
        manifest=manifest,
        recipe=recipe,
        naming=naming,
        audits=manifest.audit.tasks if manifest.audit else (),
        total=len(items),
        reviewed=sum(item.id in reviewed for item in items),
        doubted=sum(bool(item.flags) and item.id not in reviewed for item in items),
        figures={name: _figures(members) for name, members in tasks.items()},
        terms={
            name: _terms([item for item in items if item.source == name]) for name in recipe.sources
        },
    )
    header = yaml.safe_dump(_front_matter(manifest, tasks), sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n{body}"


def markdown_text(value: object) -> str:
    """Text that stays text in a Markdown table: no links, tags or line breaks."""
    line = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", line)


def _front_matter(manifest: Manifest, tasks: Mapping[str, Sequence[Item]]) -> dict[str, Any]:
    return {
        "pretty_name": manifest.name,
        "task_categories": ["visual-question-answering", "multiple-choice"],
        "tags": ["multi-image", "benchmark", "m4forge"],
        "configs": [
            {
                "config_name": name,
                "data_files": [{"split": SPLIT, "path": f"{name}/{SPLIT}-*.parquet"}],
            }
            for name in tasks
        ],
        "dataset_info": [
            {"config_name": name, "features": card_features(columns_of(items))}
            for name, items in tasks.items()
        ],
    }


def _figures(items: Sequence[Item]) -> dict[str, object]:
    uses = Counter(origin for item in items for origin in {p.origin for p in item.images})
    return {
        "chance": sum(1 / len(item.options) for item in items) / len(items),
        "makers": Counter(map(_maker, items)),
        "strategies": Counter(item.strategy for item in items if item.strategy),
        "groups": len({item.group_id for item in items}),
        "images": len(uses),
        "mean_uses": uses.total() / len(uses),
        "most_uses": max(uses.values()),
    }


def _maker(item: Item) -> str:
    if item.options_by == "model":
        return f"model-made by {item.options_model}, prompts {item.options_prompt}"
    return item.options_by


def _counts(counts: Counter[str]) -> str:
    return "; ".join(f"{markdown_text(name)} ({count})" for name, count in sorted(counts.items()))


def _terms(items: Sequence[Item]) -> dict[str, Any]:
    licenses = Counter(license for item in items for license in item.license.split("; "))
    return {
        "licenses": sorted(licenses.items(), key=lambda pair: (-pair[1], pair[0])),
        "credits": sorted({credit for item in items for credit in item.credits}),
    }
