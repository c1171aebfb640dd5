"""Measures m4forge against its targets, and exits 1 if one is missed.

    python benchmarks/run.py [PART...] [--photos DIR] [--folder DIR]

All parts take up to an hour and a half on two cores, and 25 GB of disk.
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
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from pathlib import Path
from subprocess import DEVNULL

import coco_file
from measuring import COMMAND, measured
from numpy.random import default_rng
from workload import BUNDLED_PHOTOS, backdrop, photos_in, write_workload

from m4forge.exports.verify import file_hashes
from m4forge.imaging.encoding import encode_alike
from m4forge.imaging.pixels import decode

LARGE, SMALL = (640, 480), (320, 240)
KILLS = 20


class Bench:
    def __init__(self, folder, photos):
        self.folder, self.photos, self.missed = folder, photos, 0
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

    def start_up(self):
        """A build with next to nothing to do, which is Prefect's start and end."""
        recipe = self.folder / "nothing.yaml"
        recipe.write_text(
            "sources: {s: {kind: demo_photos}}\n"
            "tasks: [{task: subtle_viewpoint, source: s, count: 1}]\n"
        )
        return self.build(recipe, "--until", "records").seconds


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
    start_up, recipe = bench.start_up(), bench.recipe(1, LARGE)
    first, again = bench.build(recipe), bench.build(recipe, fresh=False)
    bench.say("Prefect's start, seconds", start_up)
    bench.say("Items", first.items, least=5700)
    bench.say("Build, seconds", first.seconds, most=120)
    bench.say("Build, CPU seconds", first.cpu_seconds)
    bench.say("Build, peak MB", first.peak_mb)
    bench.say("Unchanged rebuild, seconds", again.seconds, most=first.seconds / 10 + start_up)


def workers(bench):
    start_up, recipe = bench.start_up(), bench.recipe(1, LARGE)
    one, two = (bench.build(recipe, "--until", "records", workers=n).seconds for n in (1, 2))
    bench.say("Image work with one worker, seconds", one - start_up)
    bench.say("Two workers, times as fast", (one - start_up) / (two - start_up), least=1.7)


def scale(bench):
    if (free := shutil.disk_usage(bench.folder).free / 1e9) < 25:
        sys.exit(
            f"This part needs 25 GB, and {bench.folder} has {free:.0f}. Give another --folder."
        )
    usual, tenfold = (bench.build(bench.recipe(times, SMALL)) for times in (1, 10))
    bench.say("Small images, seconds", usual.seconds)
    bench.say("Ten times the size, items", tenfold.items, least=57000)
    bench.say("Ten times the size, times the time", tenfold.seconds / usual.seconds, most=11)
    bench.say("Ten times the size, peak MB", tenfold.peak_mb, most=2000)


def coco(bench):
    (folder := bench.folder / "coco").mkdir(exist_ok=True)
    found = coco_file.measure(folder)
    bench.say(f"{found['megabytes']:.0f} MB of COCO, seconds", found["seconds"], most=30)
    bench.say("The same, peak MB", found["peak_mb"], most=2000)


def kills(bench):
    """Only the driver is killed, so its workers must end by themselves. Two run at a time."""
    recipe = bench.recipe(0.04, SMALL)

    def start(number):
        shutil.rmtree(workspace := bench.folder / f"killed-{number}", ignore_errors=True)
        arguments = "build", recipe, "--workspace", workspace, "--workers", "2"
        process = subprocess.Popen([*COMMAND, *arguments], stdout=DEVNULL, stderr=DEVNULL)
        # Until Prefect has started, there is nothing to disturb.
        while process.poll() is None and not (workspace / "cache").exists():
            time.sleep(0.05)
        return process, arguments, workspace / "releases/draft"

    def undisturbed(number):
        process, _, draft = start(number)
        began = time.perf_counter()
        process.wait()
        return time.perf_counter() - began, file_hashes(draft)

    def killed(number):
        chance = random.Random(number)
        while True:
            process, arguments, draft = start(number)
            time.sleep(delay := chance.uniform(0, seconds))
            process.kill()
            if process.wait() == -signal.SIGKILL:
                stage = "with" if draft.exists() else "without"
                measured(*arguments)
                print(f"  killed after {delay:.1f} of {seconds:.1f} s, {stage} a draft", flush=True)
                return file_hashes(draft) == expected

    with ThreadPoolExecutor(2) as pool:
        seconds, expected = min(pool.map(undisturbed, ("a", "b")), key=itemgetter(0))
        alike = sum(pool.map(killed, range(KILLS))) if expected else 0
    bench.say(f"Of {KILLS} killed builds, resumed to the same bytes", alike, least=KILLS)


PARTS = {part.__name__: part for part in (machine, usage, build, workers, coco, scale, kills)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Default: {' '.join(PARTS)}.")
    parser.add_argument("--photos", type=Path, default=BUNDLED_PHOTOS, help="For backdrops.")
    parser.add_argument("--folder", type=Path, help="Keeps the inputs for another run.")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="m4forge-benchmark-") as scratch:
        (folder := (options.folder or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, options.photos)
        for name in options.parts or PARTS:
            PARTS[name](bench)
    sys.exit(bool(bench.missed))


if __name__ == "__main__":
    main()
