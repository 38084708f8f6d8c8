"""Prefilters a panorama for image-based lighting, and separates its sun.

Every texel is summed, so there is no sampling noise, however small and bright a light is.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import Image
from footlight.core.vectors import Color, Vec3
from footlight.render.sources import SKY_FINE_LEVELS, SKY_LEVELS, SKY_TILE_WIDTH

Pixels = NDArray[np.float32]
"""Of an equirectangular map: (height, width, 3), linear, with the zenith in the first row."""

MAX_WIDTH = 2048
"""Of the copy that mirrors show."""
SUN_RADIUS = math.radians(4)
"""A light that is wider stays in the map."""
MIN_SUN_SHARE = 0.05
"""The least that a sun adds to a surface facing it, over the sky's mean radiance."""
SUN_DISC = 16
"""A disc of this many times the mean radiance stays in the sun's place, for mirrors to show."""
_MAX_HALF_FLOAT = 65504
_LINEAR = np.array([Color(level / 255, 0, 0).linear()[0] for level in range(256)], np.float32)


@dataclass(frozen=True, eq=False)
class PanoramaLight:
    """What a panorama gives a scene. Colours are linear."""

    size: tuple[int, int]
    """Of the sharp tile."""
    scale: float
    """Multiplies the atlas, whose values are thus within a half float's range."""
    mean: Vec3
    """The mean radiance, without the sun."""
    horizon: Vec3
    sun_direction: Vec3 | None
    """Toward the sun, or else toward a spot of the sky that stands out."""
    sun_color: Vec3 | None
    """The light taken out of the atlas, as a directional light's colour times intensity."""


def prefilter(image: Image) -> tuple[Pixels, PanoramaLight]:
    """Return the RGBA atlas that glsl/sky.glsl reads, and the rest of the panorama's light."""
    sharp = _linear_pixels(image)
    # Eight bits do not tell how bright a sun is.
    sun = _remove_sun(sharp) if image.pixels.dtype == np.float32 else None
    fine = _resampled(sharp, SKY_TILE_WIDTH)
    mean = _mean(fine)
    scale = float(mean.max()) or 1.0
    fine /= scale
    coarse = _resampled(fine, SKY_TILE_WIDTH // 2)
    tiles = [
        _convolved(fine if level <= SKY_FINE_LEVELS else coarse, level / SKY_LEVELS)
        for level in range(1, SKY_LEVELS + 1)
    ]
    horizon = fine[len(fine) // 2 - 3 : len(fine) // 2].mean((0, 1)) * scale
    light = PanoramaLight(
        (sharp.shape[1], len(sharp)),
        scale,
        Vec3(*mean.tolist()),
        Vec3(*horizon.tolist()),
        *(sun or (_bright_spot(tiles[1]), None)),
    )
    return _atlas(sharp / scale, tiles), light


def _linear_pixels(image: Image) -> Pixels:
    """Return a copy that is at most MAX_WIDTH wide, by a box filter."""
    rows, columns = min(image.height, MAX_WIDTH // 2), min(image.width, MAX_WIDTH)
    edges = np.arange(columns + 1) * image.width // columns
    tops = np.arange(1, rows) * image.height // rows
    pixels = np.empty((rows, columns, 3), np.float32)
    for row, strip in zip(pixels, np.split(image.pixels[0, ..., :3], tops), strict=True):
        if strip.dtype == np.uint8:
            linear = _LINEAR[strip]
        else:
            linear = np.nan_to_num(strip, posinf=_MAX_HALF_FLOAT).clip(0, 1e30)
        row[:] = np.add.reduceat(linear.mean(0), edges[:-1]) / np.diff(edges)[:, None]
    return pixels


def _polar_angles(rows: int) -> Pixels:
    return ((np.arange(rows) + 0.5) * math.pi / rows).astype(np.float32)


def _directions(rows: int, columns: int) -> Pixels:
    polar, azimuth = _polar_angles(rows)[:, None], 2 * _polar_angles(columns) - math.pi
    parts = np.sin(polar) * np.sin(azimuth), np.cos(polar), -np.sin(polar) * np.cos(azimuth)
    return np.stack(np.broadcast_arrays(*parts), -1)


def _mean(pixels: Pixels) -> Pixels:
    weights = np.sin(_polar_angles(len(pixels)))
    return np.asarray(weights @ pixels.mean(1) / weights.sum())


def _resampled(pixels: Pixels, width: int) -> Pixels:
    """Return the map at another size, by a tent filter, which keeps each light's place and flux."""

    def tent(new: int, old: int, wraps: bool) -> Pixels:
        gaps = np.abs(_polar_angles(new)[:, None] - _polar_angles(old)) / math.pi
        gaps = np.minimum(gaps, 1 - gaps) if wraps else gaps
        weights = np.maximum(1 - gaps * min(new, old), 0)
        weights *= 1 if wraps else np.sin(_polar_angles(old))
        return np.asarray(weights / weights.sum(1, keepdims=True))

    rows = np.tensordot(tent(width // 2, len(pixels), wraps=False), pixels, 1)
    return np.asarray(tent(width, pixels.shape[1], wraps=True) @ rows)


def _remove_sun(pixels: Pixels) -> tuple[Vec3, Vec3] | None:
    """Cut the brightest light down to its surroundings if it is small.

    Return the direction and the colour of the directional light that makes up for it.
    """
    rows, columns = pixels.shape[:2]
    texel = max(math.pi / rows, 2 * math.pi / columns)
    if texel > 1.5 * SUN_RADIUS:
        return None
    # By flux, and not by the brightest texel, which may be a glint.
    small = _resampled(pixels, SKY_TILE_WIDTH // 2).sum(-1)
    centre = _directions(*small.shape).reshape(-1, 3)[small.argmax()]
    directions = _directions(rows, columns)
    near = np.nonzero(directions @ centre > math.cos(3 * SUN_RADIUS + texel))
    directions, colors = directions[near], pixels[near]
    solid_angles = np.sin(_polar_angles(rows))[near[0]] * (2 * math.pi**2 / (rows * columns))
    brightness = colors.sum(-1, dtype=float)
    centre = (brightness**2 * solid_angles) @ directions
    angles = np.arccos(np.clip(directions @ centre / (np.linalg.norm(centre) or 1), -1, 1))
    inside = angles < SUN_RADIUS
    ring = ~inside & (angles < SUN_RADIUS + 2 * texel)
    rest = _mean(pixels).sum() - (brightness * solid_angles)[inside].sum() / (4 * math.pi)
    ceiling = max(brightness[ring].max(initial=0), SUN_DISC * rest, 1e-30)
    kept = np.where(inside, ceiling / np.maximum(brightness, ceiling), 1)[:, None]
    flux = colors * (1 - kept) * solid_angles[:, None]
    color = flux.sum(0) / math.pi
    if color.sum() <= MIN_SUN_SHARE * max(rest, 0):
        return None
    pixels[near] = colors * kept
    toward = flux.sum(1) @ directions
    return Vec3(*(toward / np.linalg.norm(toward)).tolist()), Vec3(*color.tolist())


def _bright_spot(blurred: Pixels) -> Vec3 | None:
    """Return the direction of the brightest spot above the horizon, if it stands out."""
    above = blurred[: len(blurred) // 2].sum(-1)
    row, column = np.unravel_index(above.argmax(), above.shape)
    if above[row, column] <= 1.25 * np.median(above[row]):
        return None
    return Vec3(*_directions(*blurred.shape[:2])[row, column].tolist())


@cache
def _lobe_spectrum(rows: int, roughness: float) -> Pixels:
    """Return the GGX lobe's weights by frequency along a row, upper output row and input row.

    The view is along the normal (Karis 2013, "Real Shading in Unreal Engine 4"). At roughness 1
    that is exactly the cosine lobe.
    """
    polar, azimuth = _polar_angles(rows), np.linspace(0, math.pi, rows + 1, dtype=np.float32)
    sines, cosines = (np.outer(f(polar[: rows // 2]), f(polar)) for f in (np.sin, np.cos))
    cosine = np.cos(azimuth)[:, None, None] * sines + cosines
    a2 = roughness**4
    lobe = cosine.clip(0) * np.sin(polar) / ((1 - cosine).clip(0) * (1 - a2) / 2 + a2) ** 2
    spectrum = np.fft.hfft(lobe, axis=0)[: rows + 1]
    return np.ascontiguousarray(spectrum / spectrum[0].sum(1, keepdims=True), np.float32)


def _convolved(pixels: Pixels, roughness: float) -> Pixels:
    """Return the map blurred by the GGX lobe. Along each row that is a circular convolution."""
    rows = len(pixels)
    # The lower half is the upper half of the map turned over.
    spectrum = np.fft.rfft(np.dstack([pixels, pixels[::-1]]), axis=1).swapaxes(0, 1)
    parts = np.ascontiguousarray(spectrum, np.complex64).view(np.float32)
    blurred = (_lobe_spectrum(rows, roughness) @ parts).view(np.complex64)
    halves = np.fft.irfft(blurred, axis=0).swapaxes(0, 1).clip(0)
    return np.concatenate([halves[..., :3], halves[::-1, :, 3:]], dtype=np.float32)


def _atlas(sharp: Pixels, tiles: list[Pixels]) -> Pixels:
    """Put the blurred tiles in a column, and the sharp one to their right, each with a border."""
    left, step = SKY_TILE_WIDTH + 2, SKY_TILE_WIDTH // 2 + 2
    size = max(step * len(tiles), len(sharp) + 2), left + sharp.shape[1] + 2
    atlas = np.zeros((*size, 4), np.float32)
    corners = [(0, left), *((step * number, 0) for number in range(len(tiles)))]
    for (y, x), tile in zip(corners, [sharp, *tiles], strict=True):
        # Beyond a pole lies the opposite meridian.
        first, last = np.roll(tile[[0, -1]], tile.shape[1] // 2, axis=1)
        padded = np.pad(np.vstack([[first], tile, [last]]), ((0, 0), (1, 1), (0, 0)), "wrap")
        atlas[y : y + len(padded), x : x + padded.shape[1], :3] = padded.clip(0, _MAX_HALF_FLOAT)
    return atlas
