"""Forward and deferred light loops, and the auto uniforms that their programs read."""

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
from footlight.core.matrices import Matrix, look_to, orthographic, perspective
from footlight.core.vectors import Vec3
from footlight.render.draw_context import DrawCall, DrawContext, UniformProvider
from footlight.render.frame import Frame
from footlight.render.legacy.loop_shadows import (
    NO_SHADOW,
    LightExtent,
    draw_shadow_map,
    is_cone,
)
from footlight.render.light_table import DEFAULT_SUN, LightInstance
from footlight.render.shadow_views import UP
from footlight.render.steps import StepFunction

LIGHTING_CONTEXT = "LIGHTING"
"""The default for a light without `lighting_context`."""
_CONE_SIDES = 24
_VOLUME_STATE = (("cull", "front"), ("depth_test", "always"), ("depth_write", False))
_IDENTITY_JOINT = np.eye(4)[:3]


def forward_lights(frame: Frame, step: ForwardLights) -> None:
    if step.context and step.context not in frame.contexts:
        return
    for light in frame.draw_context.lighting.lights:
        selection = frame.selection(_context(step.context, light), category=step.category)
        if frame.draws_any(selection):
            with _light_bound(frame, light, _material(frame, light), step.shadows):
                frame.draw(selection, step.order, within=_clip_volume(light))


def deferred_lights(frame: Frame, step: DeferredLights) -> None:
    for light in frame.draw_context.lighting.lights:
        material, context = _material(frame, light), _context(step.context, light)
        if material is None or context not in material.contexts:
            continue
        with _light_bound(frame, light, None, step.shadows):
            mesh, matrix = _volume(frame, light)
            selection = frame.selection(context, state=_VOLUME_STATE)
            # Depth clamp: back faces beyond the far plane must still light what is in front.
            frame.device.clamp_depth(True)
            frame.draw_meshes([(mesh, material)], selection, frame.camera, matrix, step.where)
            frame.device.clamp_depth(False)


def _context(given: str, light: LightInstance) -> str:
    return given or light.component.lighting_context or LIGHTING_CONTEXT


def _material(frame: Frame, light: LightInstance) -> MaterialAsset | None:
    given, where = light.component.material, light.component.where
    if isinstance(given, inline.Material):
        return given.lower()
    return frame.services.assets.get(MaterialAsset, given, where)


@contextmanager
def _light_bound(
    frame: Frame, light: LightInstance, material: MaterialAsset | None, shadows: bool
) -> Iterator[None]:
    """Draw the light's shadow map, and bind it and the light's uniforms for the block."""
    ctx = frame.draw_context
    before = ctx.values, ctx.textures, ctx.links
    box = frame.extent() if light.component.type == "directional" else None
    extent = LightExtent.of(light, box or (frame.camera.eye, frame.camera.eye))
    ctx.values = {**ctx.values, **_light_values(light, extent)}
    ctx.links += (material,) if material else ()
    try:
        textures, values = draw_shadow_map(frame, light, extent, shadows)
        ctx.values = {**ctx.values, **values}
        ctx.textures = {**ctx.textures, **textures}
        yield
    finally:
        ctx.values, ctx.textures, ctx.links = before


def _light_values(light: LightInstance, extent: LightExtent) -> dict[str, ArrayLike]:
    lamp = light.component
    # -2 is below every cosine, so a shader's spot falloff never starts.
    edge = math.cos(math.radians(lamp.outer_angle)) if lamp.type == "spot" else -2.0
    return {
        "current_light_position": (*extent.position, extent.radius),
        "current_light_direction": (*light.direction, edge),
        "current_light_color": [channel * lamp.intensity for channel in lamp.color[:3]],
        "current_light_radii": (0.0, extent.radius, 1 / extent.radius),
        "current_shadow_bias": extent.bias,
    }


def _clip_volume(light: LightInstance) -> Matrix | None:
    """Return a view-projection matrix that encloses the light's range, for culling."""
    lamp, radius = light.component, max(light.component.range, 1e-6)
    if lamp.type == "directional":
        return None
    if is_cone(light):
        projection = perspective(max(2 * lamp.outer_angle, 0.1), 1, radius * 1e-4, radius)
    else:
        projection = orthographic(*(-radius, radius) * 3)
    return projection @ look_to(light.position, light.direction, UP)


def _volume(frame: Frame, light: LightInstance) -> tuple[MeshData, Matrix]:
    """Return the light volume: a closed mesh around its range, and the mesh's world matrix."""
    lamp, camera = light.component, frame.camera
    centre, radius = light.position, lamp.range
    if lamp.type == "directional":
        centre, radius = camera.eye, camera.camera.far + (camera.camera.size or 0) * camera.size[0]
    placed = np.linalg.inv(look_to(centre, light.direction, UP))
    if is_cone(light):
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


def _first_light(name: str) -> UniformProvider:
    """Provide a light uniform outside a light loop, using the scene's first light."""

    def value(ctx: DrawContext, draw: DrawCall, arguments: tuple[float, ...]) -> ArrayLike:
        if not ctx.lighting.lights:
            return 0.0
        light, eye = ctx.lighting.lights[0], ctx.camera.eye
        return _light_values(light, LightExtent.of(light, (eye, eye)))[name]

    return UniformProvider(value)


def _constant(value: ArrayLike) -> UniformProvider:
    return UniformProvider(lambda *_: value)


def _entity_id(ctx: DrawContext, draw: DrawCall, arguments: tuple[float, ...]) -> int:
    # Quads and light volumes have rows in another store.
    return ctx.world.ids[draw.row] if draw.row < len(ctx.world.ids) else 0


def _eye_matrix(ctx: DrawContext) -> Matrix:
    """Return the light's view matrix in a shadow map, else the camera's, even for a quad."""
    view, camera = ctx.view, ctx.camera
    return (
        camera.matrix if (view.eye, view.forward) == (camera.eye, camera.forward) else view.matrix
    )


STEPS: dict[type[Step], StepFunction] = {
    ForwardLights: forward_lights,
    DeferredLights: deferred_lights,
}
AUTO_UNIFORMS: dict[str, UniformProvider] = {
    **{name: _first_light(name) for name in _light_values(DEFAULT_SUN, LightExtent(Vec3(), 1, 0))},
    **{name: _constant(value) for name, value in NO_SHADOW.items()},
    "scene_ambient": UniformProvider(lambda ctx, *_: ctx.lighting.ambient),
    "eye_matrix": UniformProvider(lambda ctx, *_: _eye_matrix(ctx)),
    "inverse_eye_matrix": UniformProvider(lambda ctx, *_: np.linalg.inv(_eye_matrix(ctx))),
    "eye_position": UniformProvider(lambda ctx, *_: (*ctx.view.eye, 1.0)),
    "camera_view_matrix": UniformProvider(lambda ctx, *_: ctx.camera.matrix),
    "inverse_camera_view_matrix": UniformProvider(lambda ctx, *_: np.linalg.inv(ctx.camera.matrix)),
    "camera_projection_matrix": UniformProvider(lambda ctx, *_: ctx.camera.projection),
    "target_size": UniformProvider(lambda ctx, *_: (*ctx.size, *np.divide(1, ctx.size))),
    "object_color": UniformProvider(lambda _, draw, __: draw.color[:4], per_object=True),
    "object_id": UniformProvider(_entity_id, per_object=True),
    "joint_rows": UniformProvider(
        lambda _, draw, __: draw.palette.ravel() if len(draw.palette) else _IDENTITY_JOINT.ravel(),
        per_object=True,
    ),
}
