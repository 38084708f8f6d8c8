"""The values that the engine supplies to users' programs, by the name of their `Auto`."""

import itertools

import numpy as np

from footlight.core.matrices import Matrix
from footlight.render.scope import Provider, Scope, Subject


def _matrix(inverse: bool, transpose: bool, base: str) -> Provider:
    def value(scope: Scope, subject: Subject, arguments: tuple[float, ...]) -> Matrix:
        factors = {
            "world": subject.matrix,
            "view": scope.view.matrix,
            "projection": scope.view.projection,
        }
        first, *others = base.split("_")
        matrix = factors[first]
        for name in others:
            matrix = factors[name] @ matrix
        matrix = np.linalg.pinv(matrix).astype(float) if inverse else matrix
        return matrix.T if transpose else matrix

    return Provider(value, per_object="world" in base)


_BASES = ("world", "view", "projection", "world_view", "view_projection", "world_view_projection")
AUTOS: dict[str, Provider] = {
    f"{'inverse_' * inverse}{'transpose_' * transpose}{base}_matrix": _matrix(
        inverse, transpose, base
    )
    for inverse, transpose, base in itertools.product((False, True), (False, True), _BASES)
} | {
    "time": Provider(lambda scope, subject, arguments: scope.time),
    "camera_position": Provider(lambda scope, subject, arguments: (*scope.camera.eye, 1.0)),
    "near_clip_distance": Provider(lambda scope, subject, arguments: scope.camera.camera.near),
    "far_clip_distance": Provider(lambda scope, subject, arguments: scope.camera.camera.far),
}
