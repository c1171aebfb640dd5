"""The catalogue as the page's script reads it."""

import io

from m4forge.errors import InputError
from m4forge.evaluation.browsing.catalogue import EDITED, Catalogue, Query
from m4forge.exports.sheets import draw_sheet
from m4forge.review.cards import Card
from m4forge.review.log import Status
from m4forge.review.web.views import View, question_view

PAGE_SIZE = 48
_TILE_WIDTH = 640


def about_view(catalogue: Catalogue) -> View:
    manifest, entries = catalogue.manifest, catalogue.entries
    review = manifest.recipe.get("review")
    return {
        "name": manifest.name,
        "version": manifest.version,
        "guidelines": review.get("guidelines") if isinstance(review, dict) else None,
        "choices": {
            "task": list(dict.fromkeys(entry.key[0] for entry in entries)),
            "status": [*Status, EDITED],
            "difficulty": sorted({entry.difficulty for entry in entries} - {""}),
            "missed": list(catalogue.replies),
        },
    }


def sheet_view(catalogue: Catalogue, query: Query, page: int) -> View:
    """A page beyond either end is the one at that end."""
    found = catalogue.matching(query)
    pages = max(1, -(-len(found) // PAGE_SIZE))
    page = min(max(page, 1), pages)

    def tile(number: int) -> View:
        item = catalogue.row(number).item
        return {
            "number": number,
            "id": item.id,
            "question": item.render(item.question).rpartition("\n")[2],
            "letter": item.letter,
            "answer": item.render(item.answer),
        }

    tiles = list(map(tile, found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]))
    return {"total": len(found), "page": page, "pages": pages, "tiles": tiles}


def item_view(catalogue: Catalogue, query: Query, id: str) -> View:
    found, entries = catalogue.matching(query), catalogue.entries
    place = next((at for at, number in enumerate(found) if entries[number].key[1] == id), None)
    if place is None:
        raise InputError(f"Item {id} is not among these items.")
    entry, item = entries[found[place]], catalogue.row(found[place]).item

    def id_at(at: int) -> str | None:
        return entries[found[at]].key[1] if 0 <= at < len(found) else None

    return {
        "number": found[place],
        "card": question_view(Card.of(item)),
        "letter": item.letter,
        "names": [picture.sample for picture in item.images],
        "facts": [catalogue.status(entry), entry.difficulty, item.split, item.source],
        "strategy": item.strategy,
        "flags": item.flags,
        "evidence": item.evidence,
        "replies": [
            {"model": title, **replies[entry.key]._asdict()}
            for title, replies in catalogue.replies.items()
            if entry.key in replies
        ],
        "total": len(found),
        "place": place + 1,
        "page": place // PAGE_SIZE + 1,
        "previous": id_at(place - 1),
        "next": id_at(place + 1),
    }


def tile_picture(catalogue: Catalogue, number: int) -> bytes:
    jpeg = io.BytesIO()
    sheet = draw_sheet(catalogue.row(number).item, catalogue.images(number), _TILE_WIDTH)
    sheet.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
