"""Objects, and the three kinds of them that drawing knows."""

from collections.abc import Mapping, Sequence
from typing import Any

from footlight.api.animation import Animated
from footlight.api.entity import ComponentField
from footlight.api.physics import Bodied
from footlight.api.placement import Spatial
from footlight.api.rigs import Rigged
from footlight.api.sound import Sounding
from footlight.core.vectors import Color, Numbers, Vec2, Vec3
from footlight.scene.components import CameraComponent, LightComponent, MeshComponent
from footlight.scene.framing import camera_view


class Object(Spatial, Bodied, Sounding):
    """An entity with a transform. Keywords: `position`, `rotation`, `scale`, `visible`."""

    __slots__ = ()


class Mesh(Object, Animated):
    """An object that draws a model: a file's name, `builtin:cube`, or `MeshData`."""

    __slots__ = ()
    _primary = MeshComponent
    source = ComponentField[Any](MeshComponent)
    material = ComponentField[Any](MeshComponent)
    color = ComponentField[Color](MeshComponent)
    cast_shadows = ComponentField[bool](MeshComponent)
    inputs = ComponentField[Mapping[str, tuple[float, ...]]](MeshComponent)

    def set_input(self, name: str, value: float | Sequence[float]) -> None:
        """Give one of its materials' inputs a value for this object alone."""
        self.inputs = {**self.inputs, name: float(value) if isinstance(value, bool) else value}


class Camera(Object, Rigged):
    """What the scene is drawn from. It looks along its own -Z, or at `target`."""

    __slots__ = ()
    _primary = CameraComponent
    fov = ComponentField[float](CameraComponent)
    near = ComponentField[float](CameraComponent)
    far = ComponentField[float](CameraComponent)
    size = ComponentField[float | None](CameraComponent)
    target = ComponentField[Vec3 | None](CameraComponent)
    pipeline = ComponentField[Any](CameraComponent)
    effects = ComponentField[tuple[Any, ...]](CameraComponent)
    active = ComponentField[bool](CameraComponent)

    @property
    def forward(self) -> Vec3:
        """The way it looks, which is at `target` if it has one."""
        target = self.target
        return super().forward if target is None else (target - self.world_position).normalized()

    def look_at(self, target: Spatial | Numbers) -> None:
        if self.target is not None:
            self.target = None
        super().look_at(target)

    def ray(self, x: float, y: float) -> tuple[Vec3, Vec3]:
        """Return the start and direction of the ray through a point, such as the mouse's."""
        return camera_view(self._world, self._row, self.scene.size).ray(x, y)

    def project(self, point: Numbers) -> Vec2 | None:
        """Return where a point of the world shows in the view, or None if it is behind."""
        return camera_view(self._world, self._row, self.scene.size).project(point)


class Light(Object):
    """A `point`, `spot` or `directional` light. The last two shine along `direction`."""

    __slots__ = ()
    _primary = LightComponent
    type = ComponentField[str](LightComponent)
    color = ComponentField[Color](LightComponent)
    intensity = ComponentField[float](LightComponent)
    direction = ComponentField[Vec3](LightComponent)
    range = ComponentField[float](LightComponent)
    inner_angle = ComponentField[float](LightComponent)
    outer_angle = ComponentField[float](LightComponent)
    shadows = ComponentField[bool | None](LightComponent)
    falloff = ComponentField[str](LightComponent)
    falloff_terms = ComponentField[tuple[float, ...]](LightComponent)
    zone = ComponentField[int](LightComponent)
    baked = ComponentField[bool](LightComponent)
    bake_channel = ComponentField[int](LightComponent)
