"""What a picture shows, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Buffers:
    """A picture, and what is drawn at each of its pixels. Each array has its top row first."""

    color: NDArray[np.uint8]
    """RGBA, of shape (height, width, 4), as `Engine.render` returns it."""
    depth: NDArray[np.float32]
    """Units along the view's axis, of shape (height, width); inf where nothing is drawn."""
    normal: NDArray[np.float32]
    """Unit vectors in the world, of shape (height, width, 3); 0 where nothing is drawn."""
    entity: NDArray[np.int64]
    """Entities' ids, of shape (height, width); 0 where nothing is drawn."""
