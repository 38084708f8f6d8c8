"""Fits the directional albedos in render/glsl/brdf.glsl, and prints their coefficients.

Each is a ratio of two biquadratics, in the view's cosine and in roughness, or their powers.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
SAMPLES = 4096
_HEIGHT, _TURN = (np.arange(SAMPLES) + 0.5) / SAMPLES, np.arange(SAMPLES) * 2.399963229728653


def ggx_albedo(nv: float, roughness: float) -> tuple[float, float]:
    """Return the share of even light that one GGX bounce reflects if F0 is 1, and if it is 0."""
    a2 = roughness**4
    nh = np.sqrt((1 - _HEIGHT) / (1 - _HEIGHT + a2 * _HEIGHT))
    vh = np.sqrt(1 - nh**2) * np.cos(_TURN) * np.sqrt(1 - nv**2) + nh * nv
    nl = np.maximum(2 * vh * nh - nv, 0)
    masking = nl * np.sqrt(nv**2 * (1 - a2) + a2) + nv * np.sqrt(nl**2 * (1 - a2) + a2)
    weight = 2 * nl * vh / (masking * nh)
    return weight.mean(), (weight * (1 - vh) ** 5).mean()


def sheen_albedo(nv: float, roughness: float) -> float:
    """Return the share of even light that white sheen reflects."""
    nl, power = _HEIGHT, 1 / roughness**2
    vl = np.sqrt(1 - nl**2) * np.cos(_TURN) * np.sqrt(1 - nv**2) + nl * nv
    sine2 = np.maximum(1 - (nl + nv) ** 2 / (2 + 2 * vl), 0)
    return float(((2 + power) * sine2 ** (power / 2) * nl / (4 * (nl + nv - nl * nv))).mean())


def fit(x: Array, y: Array, values: Array, weights: Array) -> Array:
    """Return the coefficients of numerator and denominator, by Levenberg-Marquardt."""
    terms = np.stack([x**i * y**j for j in range(3) for i in range(3)], axis=-1)

    def cost(c: Array) -> float:
        below = terms @ c[1]
        error = (terms @ c[0] / below - values) * weights
        return float(error @ error) if below.min() > 0.02 * below.mean() else np.inf

    best = np.array([np.linalg.lstsq(terms, values)[0], np.eye(9)[0]])
    damping = 1.0
    for _ in range(600):
        below = terms @ best[1]
        ratio = terms @ best[0] / below
        slopes = np.hstack([terms, -terms * ratio[:, None]]) * (weights / below)[:, None]
        normal = slopes.T @ slopes + damping * np.eye(18)
        tried = best + np.linalg.solve(normal, slopes.T @ ((values - ratio) * weights)).reshape(
            2, 9
        )
        best, damping = (tried, damping / 3) if cost(tried) < cost(best) else (best, damping * 4)
        damping = min(max(damping, 1e-9), 1e9)
    error = np.abs(terms @ best[0] / (terms @ best[1]) - values)
    print(f"// Error: mean {error.mean():.4f}, greatest {error.max():.4f}")
    return np.asarray(best / best[1, 0])


def main() -> None:
    grid = np.meshgrid(np.linspace(0.02, 1, 40), np.linspace(0, 1, 41))
    nv, roughness = (axis.ravel() for axis in grid)
    white, black = np.vectorize(ggx_albedo)(nv, roughness)
    sheen = np.minimum(np.vectorize(sheen_albedo)(nv, np.maximum(roughness, 0.1)), 1)
    root, alpha = np.sqrt(nv), roughness**2
    # The factor that is taken out of `black` makes it exactly 0 head-on.
    edge = np.maximum(1 - root, 1e-2)
    for x, y, values, weights in (
        (root, alpha, white, root),
        (root, alpha, black / edge, root * edge),
        (nv, roughness, sheen, root),
    ):
        for coefficients in fit(x, y, values, weights):
            print(f"mat3({', '.join(f'{c:.5g}' for c in coefficients)})")


if __name__ == "__main__":
    main()
