"""MMIU's task vectors: what training on one task changed in the weights."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def cosines(adapters: Sequence[Path]) -> NDArray[np.float64]:
    """Between the changes B @ A of adapters of one shape. No change is ever multiplied out."""
    from safetensors import safe_open

    files: list[Any] = [
        safe_open(folder / "adapter_model.safetensors", "numpy") for folder in adapters
    ]
    products = np.zeros((len(files), len(files)))
    names = files[0].keys()
    for name in (name for name in names if ".lora_A." in name):
        a = [file.get_tensor(name) for file in files]
        b = [file.get_tensor(name.replace(".lora_A.", ".lora_B.")) for file in files]
        for i, j in combinations_with_replacement(range(len(files)), 2):
            products[j, i] = products[i, j] = products[i, j] + np.sum(
                (b[i].T @ b[j]) * (a[i] @ a[j].T)
            )
    lengths = np.sqrt(products.diagonal())
    # GRPO changes nothing where all replies to an item always earn the same.
    lengths[lengths == 0] = 1
    similar: NDArray[np.float64] = products / np.outer(lengths, lengths)
    np.fill_diagonal(similar, 1)
    return similar
