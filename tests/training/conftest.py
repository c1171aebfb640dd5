import csv

import numpy as np
import pytest
from PIL import Image

from tests.building import build, photo

TASKS = ("red", "reddish", "blue")


@pytest.fixture(scope="session")
def tinted(tmp_path_factory):
    """Questions that a glance answers. The third task's keys are the reverse of the others'."""
    folder = tmp_path_factory.mktemp("tinted")
    for number, task in enumerate(TASKS):
        with (folder / f"{task}.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["image", "question", "answer"])
            for seed in range(1000 * number, 1000 * number + 80):
                tint = np.array([170, 0, 0] if seed % 2 else [0, 0, 170], np.uint8)
                Image.fromarray(photo(seed) // 3 + tint).save(folder / f"{seed}.png")
                is_so = bool(seed % 2) == (task != "blue")
                rows.writerow([f"{seed}.png", "Is it so?", "Yes" if is_so else "No"])
    return build(
        folder,
        {task: {"kind": "table", "path": f"{task}.csv"} for task in TASKS},
        [{"task": "question_answering", "name": t, "source": t, "count": 80} for t in TASKS],
        splits={"train": 0.6, "test": 0.4},
        audit={"repair": False},
    )
