"""A clip's tracks, laid out to be sampled at many times at once."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from footlight.assets.model import Track
from footlight.core.matrices import Floats

Indices = NDArray[np.intp]


class Curves:
    """Samples tracks into the `columns` of a pose. The first `rotations` fours are quaternions."""

    def __init__(self, tracks: Sequence[tuple[Track, range]]) -> None:
        def kind(pair: tuple[Track, range]) -> tuple[bool, str, int]:
            return pair[0].target != "rotation", pair[0].interpolation, len(pair[1])

        tracks = sorted(tracks, key=kind)
        self.columns = np.array([c for _, columns in tracks for c in columns], np.intp)
        self.rotations = sum(track.target == "rotation" for track, _ in tracks)

        # Tracks mostly share their times. The different lists are laid end to end on one line,
        # so that one search finds every key.
        clocks = {track.times.tobytes(): track.times.astype(np.float64) for track, _ in tracks}
        numbers = {key: number for number, key in enumerate(clocks)}
        self._first = np.array([times[0] for times in clocks.values()])
        self._last = np.array([times[-1] for times in clocks.values()])
        lengths = self._last - self._first + 1
        self._shift = lengths.cumsum() - lengths - self._first
        shifted = (times + shift for times, shift in zip(clocks.values(), self._shift, strict=True))
        self._line = np.concatenate([np.zeros(0), *shifted])
        gaps = np.diff(self._line, append=np.inf)
        self._per_second = 1 / np.where(gaps > 0, gaps, np.inf)
        starts = np.cumsum([0, *map(len, clocks.values())])

        self._batches: list[tuple[Batch, Indices, Indices]] = []
        for (_, _, width), pairs in groupby(tracks, key=kind):
            alike = [track for track, _ in pairs]
            clock = np.array([numbers[track.times.tobytes()] for track in alike])
            rows = np.cumsum([0, *(len(track.times) for track in alike[:-1])])
            self._batches.append((Batch(alike, width), clock, rows - starts[clock]))

    def at(self, seconds: NDArray[np.float64]) -> Floats:
        """Return a row of values for each time. A track holds still outside its keys."""
        points = np.minimum(np.maximum(seconds[:, None], self._first), self._last) + self._shift
        keys = self._line.searchsorted(points, "right") - 1
        shares = ((points - self._line[keys]) * self._per_second[keys]).astype(np.float32)
        pieces = [
            batch.at(keys[:, clock] + offset, shares[:, clock, None]).reshape(len(seconds), -1)
            for batch, clock, offset in self._batches
        ]
        return np.concatenate([np.zeros((len(seconds), 0), np.float32), *pieces], axis=1)


class Batch:
    """Tracks of one kind, as the terms of the curve that leads from each key to the next."""

    def __init__(self, tracks: Sequence[Track], width: int) -> None:
        self._turns = tracks[0].target == "rotation"
        self._arcs = self._turns and tracks[0].interpolation == "linear"
        terms = (_arcs(t) if self._arcs else _polynomials(t, width) for t in tracks)
        self._terms = [np.concatenate(term).astype(np.float32) for term in zip(*terms, strict=True)]

    def at(self, keys: Indices, shares: Floats) -> Floats:
        terms = [term.take(keys, axis=0) for term in self._terms]
        if self._arcs:
            start, sideways, angle = terms
            angle *= shares
            return start * np.cos(angle) + sideways * np.sin(angle)
        values = terms.pop()
        while terms:
            values = values * shares + terms.pop()
        return normalised(values) if self._turns else values


def normalised(quaternions: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...q,...q->...", quaternions, quaternions))
    return np.asarray(quaternions / np.maximum(lengths, np.float32(1e-20))[..., None])


def _following(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.concatenate([values[1:], values[-1:]])


def _polynomials(track: Track, width: int) -> tuple[NDArray[np.floating], ...]:
    """Return the factors of 1, t, t² and t³, as far as they are needed."""
    values = np.zeros((len(track.values), width))
    values[:, : track.values.shape[1]] = track.values[:, :width]
    if track.interpolation == "step":
        return (values,)
    if track.interpolation == "linear":
        return values, _following(values) - values
    seconds = (_following(track.times) - track.times)[:, None]
    start, leaving, arriving = (
        values[1::3],
        values[2::3] * seconds,
        _following(values[::3]) * seconds,
    )
    rise = _following(start) - start
    return start, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise


def _arcs(track: Track) -> tuple[NDArray[np.floating], ...]:
    """Return each key, the quaternion square to it on the short way to the next, and the angle."""
    start = track.values.astype(np.float64)
    cosine = (start * _following(start)).sum(axis=1, keepdims=True)
    sideways = (_following(start) - start * cosine) * np.where(cosine < 0, -1, 1)
    sine = np.linalg.norm(sideways, axis=1, keepdims=True)
    return start, sideways / np.maximum(sine, 1e-20), np.arctan2(sine, np.abs(cosine))
