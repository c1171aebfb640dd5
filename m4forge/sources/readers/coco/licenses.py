"""The licence of each image of a COCO file."""

import re
from collections.abc import Collection, Mapping

from m4forge.sources.readers.coco.file import ImageEntry, LicenseEntry

_COCOS_OWN = {
    "1": "CC BY-NC-SA 2.0",
    "2": "CC BY-NC 2.0",
    "3": "CC BY-NC-ND 2.0",
    "4": "CC BY 2.0",
    "5": "CC BY-SA 2.0",
    "6": "CC BY-ND 2.0",
    "7": "No known copyright restrictions",
    "8": "United States Government Work",
}
_COCO_URL = re.compile(r"https?://(?:[\w.]+\.)?(?:cocodataset|mscoco)\.org/")
_COCO_PATH = re.compile(r"(?:train|val|test|unlabeled)201[457][/\\_]\d{12}\.jpg$")


def licenses_of(
    images: Collection[ImageEntry], table: Mapping[str, LicenseEntry]
) -> dict[str, str | None]:
    """By image id. PACO and other files on COCO's photographs keep its ids without its table."""
    if table:
        return {one.id: own.readable for one in images if (own := table.get(one.license or ""))}
    # Converters give every image the id 1, whatever its licence.
    varied = any(one.license not in (None, "1") for one in images)
    return {
        one.id: _COCOS_OWN.get(one.license or "")
        for one in images
        if _COCO_URL.match(one.coco_url or "")
        or (varied and _COCO_PATH.search(one.file_name or ""))
    }
