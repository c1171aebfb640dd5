"""Measures the audit's false alarms on fair builds, and its power on a 10-point leak.

    uv run python benchmarks/audit_simulation.py [--builds 150] [--leaks 35]

Every probe runs as in a build. Only the images and the encoders are simulated: by random
measurements and vectors, which questions of one group partly share.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, product

import numpy as np
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits

from m4forge import AuditDataset
from m4forge.audit.benchmark import Place, Question, Shown
from m4forge.audit.image_features import GAPS, QUALITIES, REGION_QUALITIES, ImageFeatures, Seen
from m4forge.audit.judging import Case, judge
from m4forge.audit.places import places_in
from m4forge.schemas.geometry import Size

WORDINGS = ("Is it the same {}?", "Compare each {} closely.", "Which holds for the {} shown?")
NOUNS = ["".join(letters) for letters in product("bdkmst", "aeiou", ["", "n", "lla"])]
TASKS_A_BUILD = 6
WIDTH = 384
SPREAD = 0.4 / np.sqrt(np.arange(1, WIDTH + 1))


class World:
    """Makes questions whose keys are drawn apart from everything that a probe can see."""

    def __init__(self, *seed):
        self.random = np.random.default_rng(seed)
        self.rows, self.vectors, self.embeddings = [], {}, {}

    def vector(self, name, like=0):
        """Like a real encoder's, it varies most along a few directions."""
        if name not in self.vectors:
            own = self.random.normal(size=WIDTH) * SPREAD + like
            self.vectors[name] = (own / np.linalg.norm(own)).astype(np.float32)
        return self.vectors[name]

    def images(self, count):
        """Of one group, and so somewhat alike."""
        look, folder = self.random.normal(size=len(QUALITIES) + 54), self.random.choice(NOUNS)
        made, scene = [], self.vector(object())
        for _ in range(count):
            values = look + self.random.normal(size=len(look))
            name = f"{folder}/{self.random.choice(['a', 'b'])}/{self.random.integers(10**6)}.jpg"
            size = Size(*self.random.choice([480, 640], 2).tolist())
            length = int(self.random.lognormal(11, 0.4))
            split = len(QUALITIES)
            self.vector(name, scene)
            made.append(Seen(name, length, "JPEG", size, values[:split], values[split:], None, b""))
        return made

    def wording(self):
        return self.random.choice(WORDINGS).format(self.random.choice(NOUNS[:12]))

    def boxes(self, count):
        corners = self.random.integers(0, 300, (count, 2))
        boxes = np.hstack([corners, corners + self.random.integers(20, 150, (count, 2))]).tolist()
        return [f"{box} in image 1 and {box} in image 2" for box in boxes]

    def ask(self, text, options, key, images, group=None, shuffle=True):
        order = self.random.permutation(len(options)) if shuffle else np.arange(len(options))
        options = tuple(options[index] for index in order)
        places = places_in(text, options, len(images))
        question = Question(
            id=f"{self.random.integers(2**60):x}",
            text=text,
            options=options,
            key=order.tolist().index(key),
            images=tuple(Shown(image.sha256, None) for image in images),
            places=places,
            group=group,
        )
        placed = np.where(list(map(bool, places)), 1, np.nan)[:, None]
        shape = len(options), len(REGION_QUALITIES)
        seen = (one._replace(regions=placed * self.random.normal(size=shape)) for one in images)
        no_gaps = np.full((len(options), len(GAPS)), np.nan)
        wholes = [self.vector(image.sha256) for image in images]
        self.embeddings[question.id] = (
            {Place(at): whole for at, whole in enumerate(wholes)}
            | {
                own: self.vector((images[own.image].sha256, own), wholes[own.image])
                for own in chain(*places)
            }
            | {words: self.vector(words) for words in (question.lead, *options)}
        )
        self.rows.append((question, ImageFeatures(tuple(seen), no_gaps[0], no_gaps)))

    def fill(self, design, count):
        while len(self.rows) < count:
            design(self, f"group {len(self.rows)}")
        self.rows = [self.rows[row] for row in self.random.permutation(count)]

    def verdict(self):
        embeddings = [self.embeddings[question.id] for question, _ in self.rows]
        dataset = AuditDataset(*zip(*self.rows, strict=True), embeddings=embeddings)
        return judge(Case("task", dataset, tasks_audited=TASKS_A_BUILD)).audit.verdict


def yes_or_no(world, _):
    world.ask(world.wording(), ["Yes", "No"], world.random.integers(2), world.images(2))


def quartets(world, group):
    pool = world.images(8)
    for _ in range(6):
        text, four = world.wording(), [pool[i] for i in world.random.permutation(8)[:4]]
        for one, other, key in (0, 1, 0), (0, 3, 1), (2, 3, 0), (2, 1, 1):
            world.ask(text, ["Yes", "No"], key, [four[one], four[other]], group)


def one_key_a_group(world, _):
    """The hard case: five questions on a first image that all have the same answer."""
    first, *others = world.images(6)
    key = world.random.integers(2)
    for other in others:
        world.ask(world.wording(), ["Yes", "No"], key, [first, other], shuffle=False)


def boxes_or_none(world, group):
    images = world.images(2)
    for _ in range(5):
        options, key = [*world.boxes(3), "No difference"], world.random.integers(4)
        world.ask(world.wording(), options, key, images, group, shuffle=False)


def shared_options(world, group):
    for _ in range(4):
        text, options, (second, *firsts) = world.wording(), world.boxes(4), world.images(5)
        for key, first in enumerate(firsts):
            world.ask(text, options, key, [first, second], group)


def phrases(world, _):
    count = world.random.integers(3, 6)
    nouns = world.random.choice(NOUNS, count, replace=False)
    options = [f"{world.random.choice(['', 'red ', '2 big '])}{noun}" for noun in nouns]
    world.ask(world.wording(), options, world.random.integers(count), world.images(2))


DESIGNS = (yes_or_no, quartets, one_key_a_group, boxes_or_none, shared_options, phrases)


def largest_box(question, _):
    return np.argmax([places[0].box.area if places else 0 for places in question.places])


def same_folder(question, _):
    folders = {image.name.rsplit("/", 1)[0] for image in question.images}
    return question.options.index("Yes" if len(folders) == 1 else "No")


def larger_file(question, image_features):
    first, second = image_features.images
    return question.options.index("Yes" if first.length > second.length else "No")


LEAKS = {
    "the letter B, of four": (boxes_or_none, lambda question, _: 1),
    "Yes, of two": (yes_or_no, lambda question, _: question.options.index("Yes")),
    "the largest box, of four": (boxes_or_none, largest_box),
    "the same folder, of two": (yes_or_no, same_folder),
    "the larger file, of two": (yes_or_no, larger_file),
    "the lightest region in image 2, of four": (
        boxes_or_none,
        lambda _, image_features: np.nanargmax(image_features.images[1].regions[:, 0]),
    ),
}


def fair_build(seed):
    verdicts = []
    for number, design in enumerate(DESIGNS):
        world = World(0, seed, number)
        world.fill(design, world.random.choice([40, 120, 200, 400]))
        verdicts.append((design.__name__, len(world.rows), world.verdict()))
    return verdicts


def leaky_task(job):
    """The cue is right 10 points more often than chance, on average."""
    name, seed = job
    (design, cue), world = LEAKS[name], World(1, seed, list(LEAKS).index(name))
    world.fill(design, 1000)
    for row, (question, image_features) in enumerate(world.rows):
        if world.random.random() < 0.1 / (1 - 1 / len(question.options)):
            world.rows[row] = (
                replace(question, key=int(cue(question, image_features))),
                image_features,
            )
    return world.verdict()


def share(count, total):
    low, high = binomtest(count, total).proportion_ci()
    return f"{count} of {total} ({count / total:.1%}; 95% interval {low:.1%} to {high:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=150, help="fair builds of six tasks")
    parser.add_argument("--leaks", type=int, default=35, help="leaky tasks of each kind")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        if jobs := list(product(LEAKS, range(arguments.leaks))):
            verdicts = zip(jobs, pool.map(leaky_task, jobs), strict=True)
            found = Counter(name for (name, _), verdict in verdicts if verdict == "leaky")
            for name in LEAKS:
                print(f"Found {name}: {share(found[name], arguments.leaks)}")
            print(f"Leaks found in all: {share(found.total(), len(jobs))}", flush=True)
        if builds := list(pool.map(fair_build, range(arguments.builds))):
            alarms = sum(any(verdict == "leaky" for *_, verdict in build) for build in builds)
            print(f"Fair builds with a task called leaky: {share(alarms, len(builds))}")
            tasks = [task for build in builds for task in build]
            print("By design:", dict(Counter(name for name, _, v in tasks if v == "leaky")))
            for size in sorted({size for _, size, _ in tasks}):
                print(f"At {size} items:", dict(Counter(v for _, n, v in tasks if n == size)))


if __name__ == "__main__":
    main()
