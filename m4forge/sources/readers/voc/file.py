"""Reads one Pascal VOC XML file."""

import codecs
import io
import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.limits import DEEPEST_NESTING, MOST_PIXELS, TOO_DEEP
from m4forge.schemas.sample import Object, Part
from m4forge.sources.image_checks import Unusable, read_file
from m4forge.sources.io.text import WrongEncoding, decoding
from m4forge.sources.labels.rotated_boxes import around_rotated
from m4forge.sources.tables.tabular import cell_id

_MALFORMED = "malformed annotation file"
_DECLARED = re.compile(rb"""(?:\xef\xbb\xbf)?\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")


class VocFile(NamedTuple):
    filename: str
    size: Size | None
    objects: list[Object]
    """Each with its place in the file as its id, from 1."""


def read_voc_file(path: Path, name: str, encoding: str, drops: list[Drop]) -> VocFile:
    root = _parsed(path, encoding)
    if root.tag != "annotation":
        raise Unusable(_MALFORMED, f"it starts with <{root.tag}>, not <annotation>")
    objects = []
    for number, element in enumerate(root.iterfind("object"), 1):
        where = f"{name}, object {number}"
        try:
            category, box = _name_and_box(element)
        except ValueError as error:
            drops.append(Drop("malformed annotation", f"{where} ({error})"))
            continue
        # A crowd is there but is never asked about, which is what `difficult` means too.
        crowd = cell_id(_text(element, "difficult").lower()) in ("1", "true", "yes")
        parts = _parts(element, where, drops)
        objects.append(Object(id=str(number), category=category, box=box, crowd=crowd, parts=parts))
    filename = _text(root, "filename").replace("\\", "/").rpartition("/")[2]
    return VocFile(filename, _size(root), objects)


def _parts(owner: Element, where: str, drops: list[Drop]) -> tuple[Part, ...]:
    parts = []
    for number, element in enumerate(owner.iter("part"), 1):
        try:
            name, box = _name_and_box(element)
            parts.append(Part(name=name, box=box))
        except ValueError as error:
            drops.append(Drop("malformed annotation", f"{where}, part {number} ({error})"))
    return tuple(parts)


def _name_and_box(element: Element) -> tuple[str, Box]:
    if not (name := _text(element, "name")):
        raise ValueError("it has no <name>")
    corners = [_number(element, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
    x1, y1, x2, y2 = corners
    if x1 > x2 or y1 > y2:
        raise ValueError("its box ends before it starts")
    if max(map(abs, corners)) > MOST_PIXELS:
        raise ValueError("its box is larger than any image")
    if max(corners) <= 1:
        raise ValueError("its box is not in pixels")
    # VOC counts from 1 and includes both ends. Tools that count from 0 write 0 at the edge.
    x1, y1 = x1 - 1 if x1 >= 1 else x1, y1 - 1 if y1 >= 1 else y1
    attributes = element.iterfind("attributes/attribute")
    rotation = {_text(one, "name"): _text(one, "value") for one in attributes}.get("rotation")
    return name, Box.covering(*around_rotated((x1, y1, x2, y2), rotation))


def _size(root: Element) -> Size | None:
    try:
        size = Size(round(_number(root, "size/width")), round(_number(root, "size/height")))
    except ValueError:
        return None
    return size if min(size) > 0 else None


def _number(parent: Element, path: str) -> float:
    text = _text(parent, path)
    whole, comma, rest = text.partition(",")
    if comma and len(rest) == 3 and len(whole) == 1:
        raise ValueError(f"<{path}> {text} is unclear; write no thousands separators")
    try:
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise ValueError(f"<{path}> is '{text[:20]}', not a number" if text else f"no <{path}>")


def _text(parent: Element, path: str) -> str:
    return " ".join(parent.findtext(path, "").split())


def _parsed(path: Path, encoding: str) -> Element:
    data = read_file(path, "annotation file")
    # Decoded here, as expat lacks encodings such as GBK. For UTF-16, the BOM is XML's declaration.
    declared = found[1].decode() if (found := _DECLARED.match(data)) else None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        declared = "utf-16"
    try:
        with decoding(io.BytesIO(data), "it", codecs.lookup(declared or encoding).name) as text:
            return _tree(text.read().lstrip())
    except WrongEncoding as error:
        untrue = f"it is not {declared} text, as it declares; save it so, or correct that"
        raise Unusable(_MALFORMED, untrue if declared else str(error)) from error
    except (expat.ExpatError, LookupError) as error:
        raise Unusable(_MALFORMED, str(error)) from error


def _tree(content: str) -> Element:
    """With tags in lower case and without namespaces."""

    def plain(tag: str) -> str:
        return tag.rpartition(":")[2].lower()

    def refuse(*_: object) -> None:
        raise Unusable(_MALFORMED, "it declares entities; write their text in place")

    def start(tag: str, _: object) -> None:
        opened.append(builder.start(plain(tag), {}))
        if len(opened) > DEEPEST_NESTING:
            raise Unusable(_MALFORMED, TOO_DEEP)

    opened: list[Element] = []
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(opened.pop().tag)
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse
    parser.Parse(content, True)
    return builder.close()
