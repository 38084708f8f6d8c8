"""Uneven frame times, for property tests."""

import numpy as np
from hypothesis import strategies as st

LONGEST = 3.0
FRAME = st.one_of(
    st.sampled_from([0.0, 1 / 240, 1 / 144, 1 / 60, 1 / 30, LONGEST]),
    st.floats(1e-4, 0.1),
    st.floats(0.1, LONGEST),
)
FRAMES = st.lists(FRAME, min_size=1, max_size=20)


def split(seconds, frames):
    """Return frames that last so many seconds in all: these as far as they fit, then the rest."""
    ends = [*np.cumsum(frames), *np.arange(sum(frames), seconds, LONGEST), seconds]
    return np.diff(np.minimum(ends, seconds), prepend=0).clip(0, LONGEST).tolist()
