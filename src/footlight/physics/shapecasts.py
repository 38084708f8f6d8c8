"""`scene.shapecast`."""

from collections.abc import Iterable
from numbers import Real

from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.core.fields import Nested
from footlight.core.vectors import Numbers, Vec3
from footlight.physics.arguments import FARTHEST, checked_distance, checked_ray
from footlight.physics.components import Shape
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.system import Physics, Physics2D
from footlight.scene.colliders import Hit


class Shapecasts(Scene):
    def shapecast(
        self,
        shape: float | Shape,
        start: Numbers,
        direction: Numbers,
        distance: float = FARTHEST,
        *,
        layers: str | Iterable[str] | None = None,
        ignore: EntityHandle | None = None,
        triggers: bool = False,
    ) -> Hit | None:
        """Return the first body that a shape, or a sphere of that radius, meets along a line.

        The hit's `distance` is how far the shape gets, and 0 if it overlaps a body at the start.
        """
        moved, (origin, way) = _checked_shape(shape), checked_ray(start, direction)
        system = self.world.system(Physics2D if len(start) == 2 else Physics)
        reach = checked_distance("distance", min(distance, FARTHEST))
        space, ignored = system.space(), system.find(self.row_of(ignore))
        names = [layers] if isinstance(layers, str) else layers
        bits = EVERY_LAYER if names is None else system.layers.of_query(names)
        if space is None:
            return None
        hit = space.shapecast(moved, origin, way, reach, bits, triggers, ignored)
        if system.chunks.lazy:
            radius = moved.center.length() + moved.size.length() / 2
            while system.chunks.load_along(origin, way, hit.amount if hit else reach, radius):
                hit = space.shapecast(moved, origin, way, reach, bits, triggers, ignored)
        return hit and Hit(self.wrap(hit.row), *hit[1:])


def _checked_shape(shape: object) -> Shape:
    if isinstance(shape, Real):
        return Shape("sphere", Vec3(1, 1, 1) * 2 * checked_distance("radius", float(shape)))
    if not isinstance(shape, Shape):
        wanted = "a radius or an fl.Shape, and then the start and the direction"
        raise ValueError(f"shapecast needs {wanted}, not {shape!r}")
    checked: Shape = Nested(Shape).convert(shape)
    return checked
