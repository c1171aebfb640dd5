"""Whether a shortcut does no better than a guess on a draw whose items share their options."""

import numpy as np
from numpy.typing import ArrayLike

_LUCK = 0.35


def wins_once(gaps: ArrayLike, tolerance: float = 0) -> bool:
    """Of picking the least gap in each row, where the diagonal is right. Ties are shared."""
    picked = np.asarray(gaps) <= np.min(gaps, axis=1, keepdims=True) + tolerance
    return bool(abs((picked.diagonal() / picked.sum(axis=1)).sum() - 1) <= _LUCK)
