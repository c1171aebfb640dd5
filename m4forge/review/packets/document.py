"""Puts the viewer, the items and their images into one HTML file that asks for nothing else."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from string import Template

from m4forge.errors import InputError
from m4forge.review import web
from m4forge.review.cards import Card
from m4forge.review.packets.receipts import Receipt
from m4forge.review.session import REASONS
from m4forge.review.web.views import question_view
from m4forge.store.images import ImageStore

_OWN = Path(__file__).with_name("static")
_SHARED = Path(web.__file__).with_name("static")
_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)


def document(receipt: Receipt, cards: Sequence[Card], guidelines: str, store: ImageStore) -> str:
    files = sorted({image.file for card in cards for image in card.images})
    data = {
        "packet": receipt.packet,
        "reviewer": receipt.reviewer,
        "guidelines": guidelines,
        "reasons": REASONS,
        "cards": [question_view(card) for card in cards],
        "images": {file: _encoded(store.path(file)) for file in files},
    }
    script = _joined(_OWN / "packet.js", set())
    style = (_SHARED / "style.css").read_text("utf-8")
    return Template((_OWN / "packet.html").read_text("utf-8")).substitute(
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        # With no '<' in it, no text can end its element.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


def _joined(module: Path, seen: set[Path]) -> str:
    """The module after all that it imports, as one. They share a scope, so names must differ."""
    if (module := module.resolve()) in seen:
        return ""
    seen.add(module)
    source = module.read_text("utf-8")
    imported = [_joined(module.parent / name, seen) for name in _IMPORT.findall(source)]
    return "".join([*imported, _IMPORT.sub("", source)])


def _encoded(image: Path) -> str:
    try:
        return b64encode(image.read_bytes()).decode()
    except OSError as error:
        raise InputError(f"Cannot read {image} ({error.strerror}). Build again.") from error


def _hash(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
