"""Objects, and the three kinds of them that the renderer knows."""

from collections.abc import Mapping, Sequence

from footlight.api.entity import EntityHandle, stored, write_field
from footlight.assets.image import Image
from footlight.assets.render_texture import RenderTexture
from footlight.core._native import Placed, change_input
from footlight.core.handles import row_of
from footlight.core.matrices import Matrix, affine_inverse, transform_rotation
from footlight.core.vectors import Numbers, Quat, Vec2, Vec3
from footlight.scene.cameras import camera_view
from footlight.scene.components import CameraComponent, LightComponent, MeshComponent
from footlight.scene.framing import bounds


class Object(EntityHandle, Placed):
    """An entity with a transform. Keywords: `position`, `rotation`, `scale`, `visible`."""

    __slots__ = ()

    @property
    def world_matrix(self) -> Matrix:
        """The 4×4 matrix from its own space to the world's."""
        return self._world.matrix(self._row)

    @property
    def bounds(self) -> tuple[Vec3, Vec3] | None:
        """The lowest and highest corner of all that it and its descendants draw, at rest."""
        self.scene.require_running()
        return bounds(self._world, [self._row, *self._world.store.descendants(self._row)])

    # The native `Placed` calls these four.

    def _set_world_orientation(self, orientation: Quat) -> None:
        self.orientation = orientation
        if self._row and self.parent is not None:
            inverse = affine_inverse(self._parent_matrix())
            self.orientation = transform_rotation(inverse, self.orientation)
        if self._camera_target() is not None:
            write_field(self, CameraComponent, "target", None)

    def _camera_target(self) -> Vec3 | None:
        camera = stored(self, CameraComponent)
        return None if camera is None else camera.target

    def _orientation_in_flat_parent(self) -> Quat:
        return transform_rotation(self._parent_matrix(), self.orientation)

    def _within_flat_parent(self, point: Numbers) -> Vec3:
        return within_parent(self, point)

    def _parent_matrix(self) -> Matrix:
        return self._world.matrix(self._world.store.parent(self._row))


class Mesh(Object, component=MeshComponent):
    """An object that draws a model: a file's name, `builtin:cube`, or `MeshData`."""

    __slots__ = ()
    source: object
    inputs: Mapping[str, object]

    def set_input(
        self, name: str, value: float | Sequence[float] | str | Image | RenderTexture
    ) -> None:
        """Give one of its materials' inputs a value for this object alone."""
        if not change_input(self, name, value):
            self.inputs = {**self.inputs, name: float(value) if isinstance(value, bool) else value}


class Camera(Object, component=CameraComponent):
    """What the scene is drawn from. It looks along its own -Z, or at `target`."""

    __slots__ = ()
    near: float
    far: float
    target: Vec3 | None

    @property
    def forward(self) -> Vec3:
        """The way it looks, which is at `target` if it has one."""
        target = self.target
        return super().forward if target is None else (target - self.world_position).normalized()

    def look_at(self, target: Placed | Numbers) -> None:
        if self.target is not None:
            self.target = None
        super().look_at(target)

    def ray(self, x: float, y: float) -> tuple[Vec3, Vec3]:
        """Return the start and direction of the ray through a point of the window or `output`."""
        return camera_view(self._world, self._row, self._world.runtime.size).ray(x, y)

    def project(self, point: Numbers) -> Vec2 | None:
        """Return where a point of the world shows in the window or `output`, or None if behind."""
        return camera_view(self._world, self._row, self._world.runtime.size).project(point)


class Light(Object, component=LightComponent):
    """A `point`, `spot` or `directional` light. The last two shine along `direction`."""

    __slots__ = ()


def within_parent(entity: Object, point: Numbers) -> Vec3:
    """Return a point of the world as a `position` of that entity."""
    if not ((row := row_of(entity)) and (parent := entity.scene.world.store.parent(row))):
        return Vec3(*point)
    return Vec3(*affine_inverse(entity.scene.world.matrix(parent)).dot((*point, 1.0))[:3].tolist())
