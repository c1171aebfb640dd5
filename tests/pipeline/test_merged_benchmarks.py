"""Published benchmarks become a release, and that a source again."""

import numpy as np

from tests.building import build, pixels, release, right_option
from tests.sources.test_benchmarks import NONE, blink_row, muir_row, parquet, picture

ENTRY = {"task": "question_answering", "name": "all", "source": "s", "count": 10}


def seed_of(image):
    shown = pixels(image).astype(float)
    return int(np.argmin([np.abs(shown - np.asarray(picture(seed))).mean() for seed in range(8)]))


def facts(rows):
    """Each row's images and key, and its twin's images."""
    seeds = {row["id"]: tuple(map(seed_of, row["images"])) for row in rows}
    return sorted(
        (seeds[row["id"]], right_option(row), row["answerable"], seeds.get(row["counterpart_id"]))
        for row in rows
    )


def test_keys_and_twins_survive_merging_and_a_second_release(tmp_path):
    twins = muir_row("1", (0, 1, 2), "C", "2"), muir_row("2", (3, 1, 4), "B", "1")
    parquet(tmp_path / "muir.parquet", *twins)
    parquet(tmp_path / "blink.parquet", blink_row(5, 6), blink_row(5, 6), blink_row(7, 6))
    source = {"kind": "benchmark", "paths": ["muir.parquet", "blink.parquet"]}
    expected = [
        ((0, 1, 2), "Image 3", True, (3, 1, 4)),
        ((3, 1, 4), NONE, False, (0, 1, 2)),
        ((5, 6), "Point B", True, None),
        ((7, 6), "Point B", True, None),
    ]

    first = build(tmp_path, {"s": source}, [ENTRY], review={"policy": "none"})
    assert facts(first.rows("all")) == expected
    assert {row["benchmark"] for row in first.rows("all")} == {"muir.parquet", "blink.parquet"}

    release(first)
    released = {"kind": "benchmark", "path": str(first.workspace.release("1.0.0"))}
    second = build(tmp_path / "again", {"s": released}, [ENTRY])
    assert facts(second.rows("all")) == expected
