"""Works out from a dataset's card and file names which tables make up which config and split."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.sources.benchmarks.reading import Reading
from m4forge.sources.io.text import open_text

CARD = "README.md"

# Best first: where a dataset holds its rows in several formats, only one is read.
_FORMATS = (
    (".parquet", ".pq"),
    (".arrow",),
    (".jsonl", ".ndjson"),
    (".tsv", ".csv"),
    (".json",),
    (".xlsx", ".xlsm"),
)
TABLE_SUFFIXES = frozenset(suffix for suffixes in _FORMATS for suffix in suffixes)

# MMRB's reward file only repeats some of its questions.
_BOOKKEEPING = re.compile(
    r"(dataset_(infos?|dict)|state|config|manifest|m4forge-export|MMRB_data_reward)\.json"
    r"|cache-\w+\.arrow"
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_SPLIT = re.compile(
    r"(?<![a-z])(train(?:ing)?|test(?:mini)?|val(?:id(?:ation)?)?|dev|eval)(?![a-z])", re.IGNORECASE
)
_SHARD = re.compile(r"(?:^|-)\d+-of-\d+.*|-\d{4,}$|^\d+$")
_SAYS_NOTHING = ("", "data", "default", "metadata", "part")
_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class DataFile(NamedTuple):
    path: str
    config: str
    split: str | None


def data_files(
    name: str, paths: Sequence[str], card: Path | None, reading: Reading
) -> list[DataFile]:
    """Those of a dataset's `paths` that are to be read, in the order of the card's configs."""
    tables = [
        path
        for path in sorted(paths)
        if PurePosixPath(path).suffix.lower() in TABLE_SUFFIXES
        and not _BOOKKEEPING.fullmatch(posixpath.basename(path))
    ]
    own_name = posixpath.basename(name)
    try:
        declared = {
            str(config["config_name"]): list(_declared_files(config, tables))
            for config in _configs_in(card, name)
        }
    except (AttributeError, KeyError, TypeError, re.error) as error:
        raise InputError(
            f"{name}: the `configs` in {CARD} are malformed. Each needs a `config_name`, and "
            "`data_files` as patterns or as a list of {split, path}."
        ) from error
    configs = declared or _named_configs(tables, own_name)
    if not configs:
        raise InputError(
            f"{name} holds no table (Parquet, Arrow, JSONL, JSON, CSV, TSV or xlsx). "
            "Unpack its archives, or name the file that lists the questions."
        )
    if reading.config:
        if reading.config not in configs:
            raise InputError(
                f"{name} has no config '{reading.config}'. {suggest(reading.config, configs)}"
            )
        configs = {reading.config: configs[reading.config]}
    if empty := [config for config, files in configs.items() if not files]:
        raise InputError(
            f"{name} lacks the tables of its config '{empty[0]}'. "
            f"Restore them, or choose another with {reading.setting.format('config')}."
        )
    files = [
        DataFile(path, own_name if config == "default" else config, split)
        for config, files in configs.items()
        for path, split in files
    ]
    # If no file is of that split, a column may still name it.
    return [file for file in files if reading.split and file.split == reading.split] or files


def _configs_in(card: Path | None, name: str) -> Any:
    if card is None:
        return []
    import yaml

    from m4forge.sources.io.yaml_text import parse_yaml

    with open_text(card) as file:
        front = _FRONT_MATTER.match(file.read())
    try:
        settings = parse_yaml(front[1], f"{name}: the head of {CARD}") if front else None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: {CARD} starts with invalid YAML ({error}). Mend it.") from error
    return (settings.get("configs") if isinstance(settings, dict) else None) or []


def _declared_files(config: Any, tables: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    entries = config.get("data_files") or "**"
    if isinstance(entries, dict):
        entries = [{"split": split, "path": path} for split, path in entries.items()]
    for entry in _listed(entries):
        split, patterns = (None, entry) if isinstance(entry, str) else _split_and_path(entry)
        globs = [_glob(config.get("data_dir") or "", pattern) for pattern in _listed(patterns)]
        matches = [path for path in tables if any(glob.fullmatch(path) for glob in globs)]
        for path in _in_best_format(matches):
            yield path, split or _split_named_in(path)


def _split_and_path(entry: Any) -> tuple[str, Any]:
    return str(entry["split"]), entry["path"]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _glob(folder: str, pattern: str) -> re.Pattern[str]:
    pieces = re.findall(r"\*\*/?|\[[^]]+]|.", posixpath.normpath(posixpath.join(folder, pattern)))
    return re.compile(
        "".join(_GLOB.get(one) or (one if len(one) > 1 else re.escape(one)) for one in pieces)
    )


def _named_configs(tables: Sequence[str], own_name: str) -> dict[str, list[tuple[str, str | None]]]:
    """Without a card, a config is what remains of a path without its split and shard number."""
    configs: dict[str, list[tuple[str, str | None]]] = {}
    for path in _in_best_format(tables):
        *folders, stem = PurePosixPath(path).with_suffix("").parts
        words = [*map(_without_split, folders), _SHARD.sub("", _without_split(stem))]
        config = "/".join(word for word in words if word.lower() not in _SAYS_NOTHING)
        configs.setdefault(config or own_name, []).append((path, _split_named_in(path)))
    return configs


def _in_best_format(tables: Sequence[str]) -> list[str]:
    by_format = ([path for path in tables if path.lower().endswith(one)] for one in _FORMATS)
    return next(filter(None, by_format), [])


def _split_named_in(path: str) -> str | None:
    splits: list[str] = _SPLIT.findall(path)
    return splits[-1] if splits else None


def _without_split(word: str) -> str:
    return _SPLIT.sub("", word).strip("-_. ")
