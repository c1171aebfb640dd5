"""Times the bundled `mpf` recipe as a whole process, beside another builder if one is given.

    python benchmarks/masked_patch.py PHOTOS --peer 'COMMAND'

The peer's command runs once for each configuration, with these filled in: {listing}, a JSON list of
{"id", "image_path"}; {out}, an empty folder; {columns}, {rows}, {candidates}, {mask} and {workers}.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageOps

from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import find_recipe

PHOTOS = 1000
WORKERS = 2


def write_photos(originals, folder):
    """Where there are too few, the rest are other crops of them, mirrored in turn."""
    folder.mkdir()
    for number in range(PHOTOS):
        turn, index = divmod(number, len(originals))
        photo, chance = Image.open(originals[index]).convert("RGB"), random.Random(number)
        if turn:
            share = 0.95 - 0.3 * turn * len(originals) / PHOTOS
            width, height = (share * side for side in photo.size)
            x, y = chance.uniform(0, photo.width - width), chance.uniform(0, photo.height - height)
            photo = photo.resize(photo.size, box=(x, y, x + width, y + height))
        (ImageOps.mirror(photo) if turn % 2 else photo).save(folder / f"{number}.jpg", quality=92)
    return [folder / f"{number}.jpg" for number in range(PHOTOS)]


def timed(command, folder):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


def ours(folder):
    command = [sys.executable, "-m", "m4forge", "build", "mpf", "--workers", str(WORKERS), "--json"]
    seconds, output = timed(command, folder)
    report = json.loads(output)
    items = sum(task["built"] for task in report["tasks"])
    verdicts = [task["verdict"] for task in report["audit"]["tasks"]]
    print(f"m4forge: {report['sources'][0]['samples']} distinct photos; audit {verdicts}")
    return report_rate("m4forge", items, seconds)


def peers(template, photos, folder):
    listing = folder / "listing.json"
    listing.write_text(json.dumps([{"id": path.stem, "image_path": str(path)} for path in photos]))
    items = seconds = 0
    for task in load_recipe(find_recipe("mpf")).tasks:
        (out := folder / "peer" / task.config).mkdir(parents=True)
        fields = {"columns": task.grid.width, "rows": task.grid.height, "workers": WORKERS}
        fields |= {"listing": listing, "out": out, "candidates": task.candidates, "mask": task.mask}
        seconds += timed([word.format(**fields) for word in shlex.split(template)], Path.cwd())[0]
        items += sum(path.suffix in IMAGE_SUFFIXES for path in out.rglob("*"))
    return report_rate("peer", items, seconds)


def report_rate(name, items, seconds):
    if not items:
        sys.exit(f"{name} wrote no items.")
    print(f"{name}: {items} items in {seconds:.1f} s, {items / seconds:.1f} a second", flush=True)
    return items / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("--peer", help="a command that writes one image file an item")
    parser.add_argument("--peer-photos", type=int, default=PHOTOS, help="how many the peer gets")
    arguments = parser.parse_args()
    originals = sorted(p for p in arguments.photos.rglob("*") if p.suffix.lower() in IMAGE_SUFFIXES)
    if not originals:
        parser.error(f"there are no images in {arguments.photos}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        photos = write_photos(originals[:PHOTOS], folder / "photos")
        rate = ours(folder)
        if arguments.peer:
            theirs = peers(arguments.peer, photos[: arguments.peer_photos], folder)
            print(f"ratio: {rate / theirs:.1f}")


if __name__ == "__main__":
    main()
