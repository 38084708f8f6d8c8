"""A clip's tracks, laid out to be sampled at many times at once."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from footlight.assets.model import Track
from footlight.core.matrices import Floats

Indices = NDArray[np.intp]


class ClipSampler:
    """Samples tracks into the `columns` of a pose, which start with `rotations` quaternions."""

    def __init__(self, tracks: Sequence[tuple[Track, range]]) -> None:
        def kind(pair: tuple[Track, range]) -> tuple[bool, str, int]:
            return pair[0].target != "rotation", pair[0].interpolation, len(pair[1])

        tracks = sorted(tracks, key=kind)
        self.columns = np.array([c for _, columns in tracks for c in columns], np.intp)
        self.rotations = sum(track.target == "rotation" for track, _ in tracks)

        # Tracks mostly share their key times. The distinct lists are concatenated on one timeline,
        # so that one search finds every key.
        distinct = {track.times.tobytes(): track.times.astype(np.float64) for track, _ in tracks}
        numbers = {key: number for number, key in enumerate(distinct)}
        self._first = np.array([times[0] for times in distinct.values()])
        self._last = np.array([times[-1] for times in distinct.values()])
        lengths = self._last - self._first + 1
        self._shift = lengths.cumsum() - lengths - self._first
        shifted = (
            times + shift for times, shift in zip(distinct.values(), self._shift, strict=True)
        )
        self._timeline = np.concatenate([np.zeros(0), *shifted])
        gaps = np.diff(self._timeline, append=np.inf)
        self._inverse_gaps = 1 / np.where(gaps > 0, gaps, np.inf)
        starts = np.cumsum([0, *map(len, distinct.values())])

        self._batches: list[tuple[TrackBatch, Indices, Indices]] = []
        for (_, _, width), pairs in groupby(tracks, key=kind):
            batched = [track for track, _ in pairs]
            lists = np.array([numbers[track.times.tobytes()] for track in batched])
            rows = np.cumsum([0, *(len(track.times) for track in batched[:-1])])
            self._batches.append((TrackBatch(batched, width), lists, rows - starts[lists]))

    def sample(self, seconds: NDArray[np.float64]) -> Floats:
        """Return a row of values for each time. Times are clamped to each track's keys."""
        points = np.minimum(np.maximum(seconds[:, None], self._first), self._last) + self._shift
        keys = self._timeline.searchsorted(points, "right") - 1
        t = ((points - self._timeline[keys]) * self._inverse_gaps[keys]).astype(np.float32)
        pieces = [
            batch.sample(keys[:, lists] + offset, t[:, lists, None]).reshape(len(seconds), -1)
            for batch, lists, offset in self._batches
        ]
        return np.concatenate([np.zeros((len(seconds), 0), np.float32), *pieces], axis=1)


class TrackBatch:
    """Tracks of one kind, as the coefficients that interpolate from each key to the next."""

    def __init__(self, tracks: Sequence[Track], width: int) -> None:
        self._is_rotation = tracks[0].target == "rotation"
        self._slerp = self._is_rotation and tracks[0].interpolation == "linear"
        terms = (_slerp_terms(t) if self._slerp else _polynomials(t, width) for t in tracks)
        self._terms = [np.concatenate(term).astype(np.float32) for term in zip(*terms, strict=True)]

    def sample(self, keys: Indices, t: Floats) -> Floats:
        terms = [term.take(keys, axis=0) for term in self._terms]
        if self._slerp:
            start, orthogonal, angle = terms
            angle *= t
            return start * np.cos(angle) + orthogonal * np.sin(angle)
        values = terms.pop()
        while terms:
            values = values * t + terms.pop()
        return normalised(values) if self._is_rotation else values


def normalised(quaternions: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...q,...q->...", quaternions, quaternions))
    return np.asarray(quaternions / np.maximum(lengths, np.float32(1e-20))[..., None])


def _next_keys(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.concatenate([values[1:], values[-1:]])


def _polynomials(track: Track, width: int) -> tuple[NDArray[np.floating], ...]:
    """Return the coefficients of 1, t, t² and t³, as far as they are needed."""
    values = np.zeros((len(track.values), width))
    values[:, : track.values.shape[1]] = track.values[:, :width]
    if track.interpolation == "step":
        return (values,)
    if track.interpolation == "linear":
        return values, _next_keys(values) - values
    seconds = (_next_keys(track.times) - track.times)[:, None]
    # A cubic Hermite spline, with tangents m0 and m1. A key is in-tangent, value, out-tangent.
    start = values[1::3]
    m0, m1 = values[2::3] * seconds, _next_keys(values[::3]) * seconds
    delta = _next_keys(start) - start
    return start, m0, 3 * delta - 2 * m0 - m1, m0 + m1 - 2 * delta


def _slerp_terms(track: Track) -> tuple[NDArray[np.floating], ...]:
    """Return each key, the orthogonal quaternion toward the next (shortest arc), and the angle."""
    start = track.values.astype(np.float64)
    cosine = (start * _next_keys(start)).sum(axis=1, keepdims=True)
    orthogonal = (_next_keys(start) - start * cosine) * np.where(cosine < 0, -1, 1)
    sine = np.linalg.norm(orthogonal, axis=1, keepdims=True)
    return start, orthogonal / np.maximum(sine, 1e-20), np.arctan2(sine, np.abs(cosine))
