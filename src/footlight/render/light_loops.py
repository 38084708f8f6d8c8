"""The steps that draw once for each light, and the values that their programs read."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets import inline
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.pipeline import DeferredLights, ForwardLights, Step
from footlight.assets.shapes import SHAPES
from footlight.core.matrices import Matrix, looking, orthographic, perspective
from footlight.core.vectors import Vec3
from footlight.render.frame import Frame
from footlight.render.lights import DEFAULT_SUN, PlacedLight
from footlight.render.loop_shadows import NO_SHADOW, Reach, draw_shadow_map
from footlight.render.scope import Provider, Scope, Subject
from footlight.render.shadows import COMPARING, UP
from footlight.render.steps import StepFunction

LIGHTING_CONTEXT = "LIGHTING"
"""For a light that names none."""
SHADOW_SAMPLER = "shadowMap"
_CONE_SIDES = 24
_VOLUME_STATE = (("cull", "front"), ("depth_test", "always"), ("depth_write", False))
_UNBENT = np.eye(4)[:3]


def forward_lights(frame: Frame, step: ForwardLights) -> None:
    if step.context and step.context not in frame.contexts:
        return
    for light in frame.scope.lighting.lights:
        selection = frame.selection(_context(step.context, light), category=step.category)
        if frame.draws_any(selection):
            with _lit_by(frame, light, _material(frame, light), step.shadows):
                frame.draw(selection, step.order, within=_clip_volume(light))


def deferred_lights(frame: Frame, step: DeferredLights) -> None:
    for light in frame.scope.lighting.lights:
        material, context = _material(frame, light), _context(step.context, light)
        if material is None or context not in material.contexts:
            continue
        with _lit_by(frame, light, None, step.shadows):
            mesh, matrix = _volume(frame, light)
            selection = frame.selection(context, state=_VOLUME_STATE)
            # Back faces beyond the far plane must still light what is before it.
            frame.renderer.device.clamp_depth(True)
            frame.draw_meshes([(mesh, material)], selection, frame.camera, matrix, step.where)
            frame.renderer.device.clamp_depth(False)


def _context(given: str, light: PlacedLight) -> str:
    return given or light.component.lighting_context or LIGHTING_CONTEXT


def _material(frame: Frame, light: PlacedLight) -> MaterialAsset | None:
    given, where = light.component.material, light.component.where
    if isinstance(given, inline.Material):
        return given.lower()
    return frame.renderer.asset(MaterialAsset, given, where)


@contextmanager
def _lit_by(
    frame: Frame, light: PlacedLight, material: MaterialAsset | None, shadows: bool
) -> Iterator[None]:
    """Draw the light's shadow map, and have it and the light feed the draws within."""
    scope = frame.scope
    before = scope.values, scope.textures, scope.links
    box = frame.extent() if light.component.type == "directional" else None
    reach = Reach.of(light, box or (frame.camera.eye, frame.camera.eye))
    scope.values = {**scope.values, **_light_values(light, reach)}
    scope.links += (material,) if material else ()
    try:
        texture, values = draw_shadow_map(frame, light, reach, shadows)
        scope.values = {**scope.values, **values}
        scope.textures = {**scope.textures, SHADOW_SAMPLER: (texture, COMPARING)}
        yield
    finally:
        scope.values, scope.textures, scope.links = before


def _light_values(light: PlacedLight, reach: Reach) -> dict[str, ArrayLike]:
    lamp = light.component
    # Below every cosine, so that a shader's fade at the cone's edge never begins.
    edge = math.cos(math.radians(lamp.outer_angle)) if lamp.type == "spot" else -2.0
    return {
        "current_light_position": (*reach.position, reach.radius),
        "current_light_direction": (*light.direction, edge),
        "current_light_color": [channel * lamp.intensity for channel in lamp.color[:3]],
        "current_light_radii": (0.0, reach.radius, 1 / reach.radius),
        "current_shadow_bias": reach.bias,
    }


def _is_cone(light: PlacedLight) -> bool:
    return light.component.type == "spot" and light.component.outer_angle < 90


def _clip_volume(light: PlacedLight) -> Matrix | None:
    """Return a projection that holds all that the light reaches."""
    lamp, radius = light.component, max(light.component.range, 1e-6)
    if lamp.type == "directional":
        return None
    if _is_cone(light):
        projection = perspective(max(2 * lamp.outer_angle, 0.1), 1, radius * 1e-4, radius)
    else:
        projection = orthographic(*(-radius, radius) * 3)
    return projection @ looking(light.position, light.direction, UP)


def _volume(frame: Frame, light: PlacedLight) -> tuple[MeshData, Matrix]:
    """Return a closed mesh around all that the light reaches, and its place."""
    lamp, camera = light.component, frame.camera
    centre, radius = light.position, lamp.range
    if lamp.type == "directional":
        centre, radius = camera.eye, camera.camera.far + (camera.camera.size or 0) * camera.size[0]
    placed = np.linalg.inv(looking(centre, light.direction, UP))
    if _is_cone(light):
        width = radius * math.tan(math.radians(lamp.outer_angle))
        return _cone(), placed @ np.diag([width, width, radius, 1])
    # The built-in sphere is 1 across, and its flat faces lie a little inside that.
    return _sphere(), placed @ np.diag([2.05 * radius] * 3 + [1])


@cache
def _sphere() -> MeshData:
    return SHAPES["builtin:sphere"]()


@cache
def _cone() -> MeshData:
    """Return a cone from the origin to the unit circle at z = -1, its flat sides outside that."""
    rim = np.arange(_CONE_SIDES)
    circle = np.exp(rim * math.tau * 1j / _CONE_SIDES) / math.cos(math.pi / _CONE_SIDES)
    positions = [*((point.real, point.imag, -1) for point in circle), Vec3(), Vec3(0, 0, -1)]
    tip, base, following = rim * 0 + _CONE_SIDES, rim * 0 + _CONE_SIDES + 1, np.roll(rim, -1)
    return MeshData(positions, np.r_[np.c_[tip, rim, following], np.c_[base, following, rim]])


def _first_light(name: str) -> Provider:
    """Return what a light's value is outside a loop: that of the scene's first light."""

    def value(scope: Scope, subject: Subject, arguments: tuple[float, ...]) -> ArrayLike:
        if not scope.lighting.lights:
            return 0.0
        light, eye = scope.lighting.lights[0], scope.camera.eye
        return _light_values(light, Reach.of(light, (eye, eye)))[name]

    return Provider(value)


def _constant(value: ArrayLike) -> Provider:
    return Provider(lambda *_: value)


def _entity_id(scope: Scope, subject: Subject, arguments: tuple[float, ...]) -> int:
    # A quad or a light's volume has a row that is not the world's.
    return scope.world.ids[subject.row] if subject.row < len(scope.world.ids) else 0


def _eye_matrix(scope: Scope) -> Matrix:
    """Return the light's view matrix in a shadow map, else the camera's, even for a quad."""
    view, camera = scope.view, scope.camera
    return (
        camera.matrix if (view.eye, view.forward) == (camera.eye, camera.forward) else view.matrix
    )


STEPS: dict[type[Step], StepFunction] = {
    ForwardLights: forward_lights,
    DeferredLights: deferred_lights,
}
AUTOS: dict[str, Provider] = {
    **{name: _first_light(name) for name in _light_values(DEFAULT_SUN, Reach(Vec3(), 1, 0))},
    **{name: _constant(value) for name, value in NO_SHADOW.items()},
    "scene_ambient": Provider(lambda scope, *_: scope.lighting.ambient),
    "eye_matrix": Provider(lambda scope, *_: _eye_matrix(scope)),
    "inverse_eye_matrix": Provider(lambda scope, *_: np.linalg.inv(_eye_matrix(scope))),
    "eye_position": Provider(lambda scope, *_: (*scope.view.eye, 1.0)),
    "camera_view_matrix": Provider(lambda scope, *_: scope.camera.matrix),
    "inverse_camera_view_matrix": Provider(lambda scope, *_: np.linalg.inv(scope.camera.matrix)),
    "camera_projection_matrix": Provider(lambda scope, *_: scope.camera.projection),
    "target_size": Provider(lambda scope, *_: (*scope.size, *np.divide(1, scope.size))),
    "object_color": Provider(lambda _, subject, __: subject.color[:4], per_object=True),
    "object_id": Provider(_entity_id, per_object=True),
    "joint_rows": Provider(
        lambda _, subject, __: subject.palette.ravel() if len(subject.palette) else _UNBENT.ravel(),
        per_object=True,
    ),
}
