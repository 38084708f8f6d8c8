"""Turns many trails' points into smooth curves, and those into quads for one view."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Color
from footlight.scene.view import View
from footlight.trails.components import TrailComponent
from footlight.trails.path import AXIS, DISTANCE, JOINED, POSITION, STEPS, TIME

SMOOTH_RADIANS = 0.1
"""A curve is divided until each piece turns by no more."""
MAX_PIECES = 32
CORNER = 0.2
"""A turn whose cosine is below this stays sharp, as at a bounce."""
CURVE_SAMPLES = 121
"""For values over the lifetime. Lists of up to seven then have a sample at each value."""
_FACINGS = "camera", "flat", "blade"


class Curves(NamedTuple):
    """A column for each node of the curves."""

    nodes: Matrix
    """The values of `path.Point`, with the share of the lifetime that has passed as TIME."""
    owners: NDArray[np.intp]
    starts: NDArray[np.intp]
    """The first node of each segment. The next one ends it."""


def _dot(a: Matrix, b: Matrix) -> Matrix:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _cross(a: Matrix, b: Matrix) -> Matrix:
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def _unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.sqrt(np.maximum(_dot(vectors, vectors), 1e-24)))


def _previous(values: NDArray[np.generic]) -> Matrix:
    return np.concatenate([values[..., :1], values[..., :-1]], axis=-1)


def _next(values: NDArray[np.generic]) -> Matrix:
    return np.concatenate([values[..., 1:], np.zeros_like(values[..., :1])], axis=-1)


def _chords(points: Matrix) -> Matrix:
    """Return the move that led to each point, or zero if the ribbon does not follow it."""
    return np.asarray((points[POSITION] - _previous(points[POSITION])) * points[JOINED])


def smooth(points: Matrix, owners: NDArray[np.intp]) -> Curves:
    """Return cubic Hermite curves through points, which are as `Curves.nodes`, cut at the tails."""
    chords, before = _chords(points), _previous(points)
    way, length = _unit(chords), np.sqrt(_dot(chords, chords))
    tangent, rounded = (
        _unit(way * _next(length) + _next(way) * length),
        _dot(way, _next(way)) > CORNER,
    )
    leaving, left_rounded = _previous(tangent), _previous(rounded)

    def mirrored(other: Matrix, known: NDArray[Any]) -> Matrix:
        """At an end or a corner, the tangent that makes the segment a circular arc."""
        return np.where(known, 2 * _dot(other, way) * way - other, way)

    first = np.where(left_rounded, leaving, mirrored(tangent, rounded))
    last = np.where(rounded, tangent, mirrored(leaving, left_rounded))
    cosine = np.minimum(_dot(points[AXIS], before[AXIS]), np.where(length, _dot(first, last), 1))
    by_age = np.where(length, np.minimum(before[TIME], 1) - points[TIME], 0) * STEPS - 1e-6
    pieces = np.maximum(np.arccos(np.clip(cosine, -1, 1)) / SMOOTH_RADIANS, by_age) * points[JOINED]
    counts = np.clip(np.ceil(pieces), 1, MAX_PIECES).astype(np.intp)

    source = np.repeat(np.arange(len(counts)), counts)
    back = (np.cumsum(counts)[source] - 1 - np.arange(len(source))) / counts[source]
    nodes, t = points.take(source, axis=1), 1 - back
    nodes[:JOINED] += (before - points)[:JOINED].take(source, axis=1) * back
    bends = ((end * length - chords).take(source, axis=1) for end in (first, last))
    nodes[POSITION] += t * back * (next(bends) * back - next(bends) * t)
    nodes[AXIS] = _unit(nodes[AXIS])

    starts = np.flatnonzero((nodes[JOINED, 1:] > 0) & (nodes[TIME, 1:] < 1))
    tails = starts[nodes[TIME, starts] > 1]
    share = (nodes[TIME, tails] - 1) / (nodes[TIME, tails] - nodes[TIME, tails + 1])
    nodes[:JOINED, tails] += (nodes[:JOINED, tails + 1] - nodes[:JOINED, tails]) * share
    moves = (nodes[:TIME, starts] != nodes[:TIME, starts + 1]).any(axis=0)
    return Curves(nodes, owners[source], starts[moves])


@lru_cache(maxsize=256)
def over_life(
    width: Sequence[float], color: Color | Sequence[Color], opacity: Sequence[float]
) -> Matrix:
    """Return rows of red, green, blue, alpha and half the width, at even steps of the lifetime."""

    def sampled(values: Sequence[float] | Matrix) -> Matrix:
        ages = np.linspace(0, 1, CURVE_SAMPLES)
        return np.interp(ages, np.linspace(0, 1, len(values)), values) if len(values) else ages**0

    table = np.array([*map(sampled, np.reshape(color, (-1, 4)).T), sampled(width) / 2])
    table[3] *= sampled(opacity)
    table[:4] = table[:4].clip(0, 1)
    return table


class Ribbons:
    """A quad for each segment, as an instance. ribbon.glsl says what its numbers mean."""

    def __init__(self, curves: Curves, trails: Sequence[TrailComponent], tables: list[Matrix]):
        nodes, owners, starts = curves
        self._starts, self._positions = starts, nodes[POSITION]
        place = nodes[TIME].clip(0, 1) * (CURVE_SAMPLES - 1)
        below = np.minimum(place.astype(np.intp), CURVE_SAMPLES - 2)
        table, at = np.concatenate(tables, axis=1), owners * CURVE_SAMPLES + below
        low = table.take(at, axis=1)
        values = low + (table.take(at + 1, axis=1) - low) * (place - below)
        self._half_widths, self._axes = values[4], nodes[AXIS]
        way = _unit(_chords(nodes))
        self._tangents = way + _next(way)
        self._facings = np.array([_FACINGS.index(trail.facing) for trail in trails])[owners]

        repeat = np.array([trail.texture_length or 0.0 for trail in trails])[owners]
        u = np.where(repeat, -nodes[DISTANCE] / np.maximum(repeat, 1e-9), nodes[TIME])
        rgb, alpha = (65536, 256, 1) @ np.rint(values[:3] * 255), np.rint(values[3] * 4095)
        ends = starts + 1
        self._columns = columns = np.empty((17, len(starts)), np.float32)
        columns[0:12:4] = self._positions.take(ends, axis=1) - self._positions.take(starts, axis=1)
        columns[12], columns[13] = rgb[starts], rgb[ends]
        columns[14], columns[15] = alpha[starts] * 4096 + alpha[ends], u[ends] % 1
        columns[16] = (u[starts] - u[ends]) * 16384
        self.counts = np.bincount(owners[starts], minlength=len(trails))
        """Of each trail's instances."""

    def instances(self, view: View) -> Floats:
        """Return the rows of `InstanceRuns`, relative to the eye."""
        starts, columns = self._starts, self._columns
        places = self._positions - np.array(view.eye)[:, None]
        sight = places if view.camera.size is None else np.array(view.forward)[:, None]
        across = _unit(_cross(self._tangents, np.where(self._facings, self._axes, -sight)))
        sides = np.where(self._facings == 2, self._axes, across) * self._half_widths
        first, second = sides.take(starts, axis=1), sides.take(starts + 1, axis=1)
        # The side changes over where a trail points at the eye or turns back, and must not twist.
        columns[1:12:4], columns[2:12:4] = first, np.where(_dot(first, second) < 0, -second, second)
        columns[3:12:4] = places.take(starts, axis=1)
        return np.ascontiguousarray(columns.T)
