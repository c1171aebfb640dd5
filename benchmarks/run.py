"""Measures m4forge against its targets, and exits 1 if one is missed.

    python benchmarks/run.py [PART...] [--photos DIR] [--folder DIR] [--baseline CHECKOUT]

All parts take about 45 minutes on two cores, and 20 GB of disk.
"""

import argparse
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import coco_file
from measuring import COMMAND, measured
from numpy.random import default_rng
from workload import BUNDLED_PHOTOS, backdrop, photos_in, write_light_workload, write_workload

from m4forge.exports.verify import file_hashes
from m4forge.imaging.encoding import encode_alike
from m4forge.imaging.pixels import decode

LARGE, SMALL = (640, 480), (320, 240)
KILLS = 100


class Bench:
    def __init__(self, folder, photos, baseline):
        self.folder, self.photos, self.baseline, self.missed = folder, photos, baseline, 0
        self.workspace = folder / "workspace"

    def recipe(self, scale, size):
        place = self.folder / "{}-{}x{}".format(scale, *size)
        return write_workload(place, scale, size, self.photos)

    def build(self, recipe, *flags, fresh=True, workers=2):
        if fresh:
            shutil.rmtree(self.workspace, ignore_errors=True)
        place = "--workspace", self.workspace, "--workers", workers
        return measured("build", recipe, *place, "--json", *flags)

    def say(self, what, figure, most=None, least=None):
        met = (most is None or figure <= most) and (least is None or figure >= least)
        self.missed += not met
        target = f"at most {most:.4g}" if most is not None else f"at least {least}" * bool(least)
        verdict = f" ({target}: {'met' if met else 'MISSED'})" * bool(target)
        print(f"{what}: {figure:.4g}{verdict}", flush=True)


def machine(bench):
    """Two fixed jobs, for comparing figures between machines and between days."""
    jpeg = encode_alike([backdrop(photos_in(BUNDLED_PHOTOS), LARGE, default_rng(0))], "jpeg")[0]
    seconds = timeit.timeit("total += 1", "total = 0", number=50_000_000)
    bench.say("50 million additions in Python, seconds", seconds)
    bench.say("Decoding a 640 x 480 JPEG, ms", timeit.timeit(lambda: decode(jpeg), number=1000))


def usage(bench):
    def once():
        start = time.perf_counter()
        subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
        return time.perf_counter() - start

    bench.say("--help, seconds", statistics.median(once() for _ in range(9)), most=0.3)


def build(bench):
    recipe = bench.recipe(1, LARGE)
    first, again = bench.build(recipe), bench.build(recipe, fresh=False)
    bench.say("Items", first.items, least=5700)
    bench.say("Build, seconds", first.seconds)
    bench.say("Build, CPU seconds", first.cpu_seconds)
    bench.say("Build, peak MB", first.peak_mb)
    bench.say("Unchanged rebuild, seconds", again.seconds, most=first.seconds / 10)


def workers(bench):
    recipe = bench.recipe(1, LARGE)
    one, two = (bench.build(recipe, "--until", "records", workers=n).seconds for n in (1, 2))
    bench.say("Image work with one worker, seconds", one)
    bench.say("Two workers, times as fast", one / two, least=1.7)


def scale(bench):
    small, large = (
        bench.build(write_light_workload(bench.folder / f"light-{items}", items, bench.photos))
        for items in (20_000, 200_000)
    )
    bench.say("20,000 items, seconds", small.seconds)
    bench.say("20,000 items, peak MB", small.peak_mb)
    bench.say("Ten times the count, items", large.items, least=200_000)
    bench.say("Ten times the count, times the time", large.seconds / small.seconds, most=11)
    bench.say("Ten times the count, peak MB", large.peak_mb, most=min(1500, 1.25 * small.peak_mb))


def coco(bench):
    (folder := bench.folder / "coco").mkdir(exist_ok=True)
    found = coco_file.measure(folder)
    bench.say(f"{found['megabytes']:.0f} MB of COCO, seconds", found["seconds"])
    bench.say("The same, peak MB", found["peak_mb"])
    if bench.baseline:
        earlier = coco_file.read_by(bench.baseline, folder / "instances.json")["seconds"]
        bench.say("The baseline's read, seconds", earlier)
        bench.say("Times as fast as the baseline", earlier / found["seconds"], least=3)


def kills(bench):
    """Only the driver is killed, so its workers must end by themselves.

    A build is killed again and again, each time at a random moment, until one runs to its end.
    """
    recipe, chance = bench.recipe(0.04, SMALL), random.Random(0)
    recipe.with_name("kills.yaml").write_text(recipe.read_text() + "audit: {further_items: 0}\n")
    recipe, draft = recipe.with_name("kills.yaml"), bench.workspace / "releases/draft"
    seconds, expected = bench.build(recipe).seconds, file_hashes(draft)
    bench.build(recipe, workers=1)
    bench.say("One worker gives the bytes of two", file_hashes(draft) == expected, least=1)
    command = [*COMMAND, "build", recipe, "--workspace", bench.workspace, "--workers", "2"]
    killed, alike = 0, []
    while killed < KILLS:
        shutil.rmtree(bench.workspace)
        while True:
            process = subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL)
            # Until it has the workspace, there is nothing to disturb.
            while process.poll() is None and not is_building(bench.workspace, process):
                time.sleep(0.02)
            with suppress(subprocess.TimeoutExpired):
                process.wait(chance.uniform(0, seconds * 0.4))
            process.kill()
            if process.wait() != -signal.SIGKILL:
                break
            killed += 1
        alike.append(process.returncode == 0 and file_hashes(draft) == expected)
    what = f"Of {len(alike)} builds that were killed {killed} times, with the same bytes"
    bench.say(what, sum(alike), least=len(alike))


def is_building(workspace, process):
    with suppress(OSError):
        files = [link.readlink() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        return workspace / "build.lock" in files
    return False


PARTS = {part.__name__: part for part in (machine, usage, build, workers, coco, scale, kills)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Default: {' '.join(PARTS)}.")
    parser.add_argument("--photos", type=Path, default=BUNDLED_PHOTOS, help="For backdrops.")
    parser.add_argument("--folder", type=Path, help="Keeps the inputs for another run.")
    parser.add_argument("--baseline", type=Path, help="A checkout of 0.1.0 to compare with.")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="m4forge-benchmark-") as scratch:
        (folder := (options.folder or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, options.photos, options.baseline and options.baseline.resolve())
        for name in options.parts or PARTS:
            PARTS[name](bench)
    sys.exit(bool(bench.missed))


if __name__ == "__main__":
    main()
