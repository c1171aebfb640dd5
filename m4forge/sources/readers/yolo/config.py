"""Reads what describes a YOLO dataset: data.yaml, or a file of class names."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from m4forge.errors import InputError
from m4forge.sources.io.text import open_text
from m4forge.sources.io.yaml_text import parse_yaml
from m4forge.sources.tables.tabular import cell_id

YAML_SUFFIXES = (".yaml", ".yml")

_SPLITS = ("train", "val", "valid", "test")
_NOTHING = ("", "~", "null", "None")


@dataclass(frozen=True)
class YoloConfig:
    names: dict[int, str] = field(default_factory=dict)
    base: str = ""
    """What the paths of the splits start from, as written."""
    splits: dict[str, list[str]] = field(default_factory=dict)
    """Each one's folders or lists of images, as written."""
    keypoint_shape: tuple[int, int] | None = None
    """How many keypoints an object has, and how many numbers each."""


def read_config(path: Path, encoding: str) -> YoloConfig:
    if path.suffix.lower() not in YAML_SUFFIXES:
        return YoloConfig(_names_in_lines(path, encoding))
    written = _load(path, encoding)
    names = _names(written.get("names"), path, encoding)
    count = written.get("nc", "")
    if isinstance(written.get("names"), list) and _whole(count) not in (None, len(names)):
        raise InputError(f"{path}: `nc` is {count}, but there are {len(names)} names. Correct one.")
    return YoloConfig(
        names,
        next(iter(_texts(written.get("path"))), ""),
        {split: entries for split in _SPLITS if (entries := _texts(written.get(split)))},
        _keypoint_shape(written.get("kpt_shape"), path),
    )


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, so that the classes `no` and `007` keep their names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load(path: Path, encoding: str) -> dict[str, Any]:
    with open_text(path, encoding) as file:
        text = file.read().replace("\xa0", " ").expandtabs(2)
    try:
        written = parse_yaml(text, path, _TextLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where}: not valid YAML ({problem}). Correct it there.") from error
    if not isinstance(written, dict):
        raise InputError(f"{path} does not describe a YOLO dataset. It needs the key `names`.")
    return {key.lower(): value for key, value in written.items()}


def _names(written: object, path: Path, encoding: str) -> dict[int, str]:
    if written is None or written in _NOTHING:
        return {}
    if isinstance(written, str) and written.endswith((".txt", ".names")):
        return _names_in_lines(path.parent / written, encoding)
    if not isinstance(written, list | dict):
        raise InputError(f"{path}: `names` is not a list. Write it as `names: [cat, dog]`.")
    names = {}
    for key, name in written.items() if isinstance(written, dict) else enumerate(written):
        number = _whole(key)
        if number is None or not isinstance(name, str) or not name.strip():
            raise InputError(
                f"{path}: `names` has the entry '{key}: {name}'. "
                "Write a class number and its name, as in `0: cat`."
            )
        names[number] = name.strip()
    return names


def _names_in_lines(path: Path, encoding: str) -> dict[int, str]:
    with open_text(path, encoding) as file:
        names = [line.strip() for line in file.read().rstrip().splitlines()]
    if "" in names:
        raise InputError(
            f"{path}, line {names.index('') + 1} is empty, so the class numbers after it are "
            "unclear. Write one name a line."
        )
    return dict(enumerate(names))


def _keypoint_shape(written: object, path: Path) -> tuple[int, int] | None:
    match [_whole(text) for text in _texts(written)]:
        case []:
            return None
        case [int(count), 2 | 3 as numbers]:
            return count, numbers
    raise InputError(f"{path}: `kpt_shape` should be like [17, 3]. Correct it there.")


def _texts(written: object) -> list[str]:
    entries = written if isinstance(written, list) else [written]
    return [one.strip() for one in entries if isinstance(one, str) and one.strip() not in _NOTHING]


def _whole(written: object) -> int | None:
    text = cell_id(written) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None
