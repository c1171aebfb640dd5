import json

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
        rows = []
        for seed in range(1000 * number, 1000 * number + 80):
            tint = np.array([170, 0, 0] if seed % 2 else [0, 0, 170], np.uint8)
            Image.fromarray(photo(seed, (64, 48)) // 3 + tint).save(folder / f"{seed}.png")
            key = "AB"[(seed + (task == "blue")) % 2]
            # Options that are their own letters keep their order.
            rows.append(
                {"image": f"{seed}.png", "question": "?", "options": [*"AB"], "answer": key}
            )
        (folder / f"{task}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return build(
        folder,
        {task: {"kind": "table", "path": f"{task}.jsonl"} for task in TASKS},
        [{"task": "question_answering", "name": t, "source": t, "count": 80} for t in TASKS],
        splits={"train": 0.6, "test": 0.4},
        audit={"repair": False},
    )
