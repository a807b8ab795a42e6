"""What the recipes that compare word vectors share."""

import numpy as np
from numpy.typing import NDArray


def unit(vectors: NDArray) -> NDArray:
    """Each row scaled to length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
