import json
from pathlib import Path

from m4forge import Format, Selection


class Cards(Format):
    """Flash cards as JSON, with the answer in words."""

    def write(self, selection: Selection, folder: Path) -> str:
        cards = [
            {
                "images": selection.save_images(row, folder),
                "front": selection.wording(row).question,
                "back": row.item.render(row.item.answer),
            }
            for row in selection.rows
        ]
        (folder / "cards.json").write_text(json.dumps(cards), encoding="utf-8")
        return "`cards.json` lists the cards. Show the `images` and the `front`, then the `back`."
