"""Auto uniforms: the values that the engine supplies to users' programs, by `AutoUniform` name.

Colours are sRGB, as written. An argument is a light's number, a count of lights (for a name that
ends in `_array`), a texture unit, a period or a factor.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.inputs import Numbers
from footlight.assets.material import PassFog, Surface
from footlight.assets.program import AutoUniform
from footlight.core.matrices import Matrix
from footlight.core.vectors import BLACK, Color, Vec3
from footlight.render.draw_context import DrawCall, DrawContext, ShadowMap, UniformProvider
from footlight.render.light_table import LightInstance
from footlight.scene.components import LightComponent
from footlight.scene.world import ROOT

LightProvider = Callable[[DrawContext, DrawCall, LightInstance], ArrayLike]
_BASES = ("world", "view", "projection", "world_view", "view_projection", "world_view_projection")
_NO_LIGHT = LightInstance(ROOT, LightComponent(color=BLACK, range=0.0), Vec3(), Vec3(0, 0, -1))
_MAX_ARRAY_LENGTH = 1024
_UNBOUNDED_RANGE = 100_000.0
# Maps every point to the middle of the shadow map's near plane, where nothing shadows it.
_UNSHADOWED = np.outer((0.5, 0.5, -1.0, 1.0), (0.0, 0.0, 0.0, 1.0))


def _inverse(matrix: Matrix) -> Matrix:
    try:
        return np.linalg.inv(matrix).astype(float)
    except np.linalg.LinAlgError:  # The object has a zero scale.
        return np.linalg.pinv(np.nan_to_num(matrix)).astype(float)


def _matrix(inverse: bool, transpose: bool, base: str) -> UniformProvider:
    first, *others = base.split("_")

    def value(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> Matrix:
        view = ctx.view
        factors = {"world": draw.matrix, "view": view.matrix, "projection": view.projection}
        matrix = factors[first]
        for name in others:
            matrix = factors[name] @ matrix
        matrix = _inverse(matrix) if inverse else matrix
        return matrix.T if transpose else matrix

    return UniformProvider(value, per_object="world" in base)


def _joints(draw: DrawCall) -> Matrix:
    """Return each joint's matrix from the bind pose to the world; without a skin, the object's."""
    joints = np.tile(np.eye(4), (max(len(draw.palette), 1), 1, 1))
    joints[: len(draw.palette), :3] = draw.palette.reshape(-1, 3, 4)
    return draw.matrix @ joints


def _of_joints(arrange: Callable[[Matrix], Matrix]) -> UniformProvider:
    return UniformProvider(lambda ctx, draw, arguments: arrange(_joints(draw)), per_object=True)


def _of_frame(value: Callable[[DrawContext], ArrayLike]) -> UniformProvider:
    return UniformProvider(lambda ctx, draw, arguments: value(ctx))


def _of_pass(value: Callable[[DrawContext, Surface], ArrayLike]) -> UniformProvider:
    return UniformProvider(lambda ctx, draw, arguments: value(ctx, draw.material_pass.surface))


def _first(arguments: Numbers, default: float = 0.0) -> float:
    return arguments[0] if arguments else default


def _periodic(end: float | None, function: Callable[[float], ArrayLike]) -> UniformProvider:
    """Provide `function(t)`, where t runs from 0 to `end` (or to the period) once per period."""

    def value(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> ArrayLike:
        period = _first(arguments) or 1.0
        passed = math.fmod(ctx.time, period)
        return function(passed if end is None else passed / period * end)

    return UniformProvider(value)


def _times() -> Iterator[tuple[str, UniformProvider]]:
    yield "time", UniformProvider(lambda ctx, _, factor: ctx.time * _first(factor, 1.0))
    yield (
        "frame_time",
        UniformProvider(lambda s, _, factor: s.world.runtime.dt * _first(factor, 1.0)),
    )
    yield "fps", _of_frame(lambda ctx: 1 / (ctx.world.runtime.dt or math.inf))
    for name, end in (("x", None), ("1", 1.0), ("2pi", math.tau)):
        yield f"time_0_{name}", _periodic(end, float)
        for function in (math.sin, math.cos, math.tan):
            yield f"{function.__name__}time_0_{name}", _periodic(end, function)
        packed = _periodic(end, lambda t: (t, math.sin(t), math.cos(t), math.tan(t)))
        yield f"time_0_{name}_packed", packed


def _position(light: LightInstance) -> Numbers:
    """Return the homogeneous position; a directional light's is at infinity (w = 0)."""
    directional = light.component.type == "directional"
    return (*-light.direction, 0.0) if directional else (*light.position, 1.0)


def _direction(matrix: Matrix, light: LightInstance) -> Numbers:
    return (*Vec3(*matrix[:3, :3] @ tuple(light.direction)).normalized(), 0.0)


def _light_color(light: LightInstance, surface: Color = Color()) -> Numbers:
    color, intensity = light.component.color, light.component.intensity
    return (*(a * b * intensity for a, b in zip(color[:3], surface[:3], strict=True)), surface[3])


def _attenuation(light: LightComponent) -> Numbers:
    """Return range, constant, linear and quadratic; other falloffs get the nearest such curve."""
    if light.type == "directional":
        return _UNBOUNDED_RANGE, 1.0, 0.0, 0.0
    if light.falloff == "polynomial":
        return (light.range, *(light.falloff_terms or (1.0,)), 0.0, 0.0)[:4]
    return light.range, 1.0, 0.0, (4 / light.range) ** 2 if light.range > 1e-6 else 0.0


def _spot_params(light: LightComponent) -> Numbers:
    if light.type != "spot":
        return 1.0, 0.0, 0.0, 0.0
    inner, outer = (math.cos(math.radians(a)) for a in (light.inner_angle, light.outer_angle))
    return inner, outer, 1.0, 1.0


def _to_object_space(draw: DrawCall, point: Numbers) -> Matrix:
    return _inverse(draw.matrix) @ point


_LIGHT_UNIFORMS: dict[str, LightProvider] = {
    "light_position": lambda ctx, draw, light: _position(light),
    "light_position_view_space": lambda ctx, _, light: ctx.camera.matrix @ _position(light),
    "light_position_object_space": lambda _, draw, light: _to_object_space(draw, _position(light)),
    "light_direction": lambda ctx, draw, light: (*light.direction, 1.0),
    "light_direction_view_space": lambda ctx, _, light: _direction(ctx.camera.matrix, light),
    "light_direction_object_space": lambda _, draw, light: _direction(draw.matrix.T, light),
    "light_distance_object_space": lambda ctx, draw, light: (
        np.linalg.norm(_to_object_space(draw, (*light.position, 1.0))[:3]),
    ),
    # A light has one colour, and its intensity is part of that.
    **{
        f"light_{term}_color{scaled}": lambda ctx, draw, light: _light_color(light)
        for term in ("diffuse", "specular")
        for scaled in ("", "_power_scaled")
    },
    "light_power": lambda ctx, draw, light: (1.0,),
    "derived_light_diffuse_color": lambda _, s, light: _light_color(
        light, s.material_pass.surface.color
    ),
    "derived_light_specular_color": lambda _, s, light: _light_color(
        light, s.material_pass.surface.specular
    ),
    "light_attenuation": lambda ctx, draw, light: _attenuation(light.component),
    "spotlight_params": lambda ctx, draw, light: _spot_params(light.component),
    "shadow_matrix": lambda ctx, draw, light: _to_shadow(ctx, light),
    "world_shadow_matrix": lambda ctx, draw, light: _to_shadow(ctx, light) @ draw.matrix,
    "shadow_scene_depth_range": lambda *arguments: _shadow_range(*arguments),
    "light_casts_shadows": lambda ctx, draw, light: (light.component.casts_shadows,),
}


def lights_read(auto: AutoUniform) -> int:
    """Return how many lights, from the first of a list, an auto uniform needs."""
    if auto.name.removesuffix("_array") not in _LIGHT_UNIFORMS:
        return 0
    if auto.name.endswith("_array"):
        return _array_length(auto.arguments)
    return max(int(_first(auto.arguments)) + 1, 0)


def _array_length(arguments: Numbers) -> int:
    return min(max(int(_first(arguments, 1.0)), 1), _MAX_ARRAY_LENGTH)


def _of_light(name: str, of_light: LightProvider) -> Iterator[tuple[str, UniformProvider]]:
    def one(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> ArrayLike:
        lights, number = draw.lights, int(_first(arguments))
        return of_light(ctx, draw, lights[number] if 0 <= number < len(lights) else _NO_LIGHT)

    def several(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> ArrayLike:
        count = _array_length(arguments)
        lights = [*draw.lights.part(0, count), *[_NO_LIGHT] * count][:count]
        return np.array([of_light(ctx, draw, light) for light in lights], float)

    per_object = name.endswith("object_space") or name.startswith("world_")
    yield name, UniformProvider(one, per_object)
    yield f"{name}_array", UniformProvider(several, per_object)


def _shadow_map(ctx: DrawContext, light: LightInstance) -> ShadowMap | None:
    return None if light is _NO_LIGHT else ctx.shadow_maps.get(light.row)


def _to_shadow(ctx: DrawContext, light: LightInstance) -> Matrix:
    found = _shadow_map(ctx, light)
    return _UNSHADOWED if found is None else found.matrix


def _shadow_range(ctx: DrawContext, draw: DrawCall, light: LightInstance) -> Numbers:
    found = _shadow_map(ctx, light)
    near, far = (0.0, _UNBOUNDED_RANGE) if found is None else (found.near, found.far)
    return near, far, far - near, 1 / (far - near)


def _point_params(ctx: DrawContext, surface: Surface) -> Numbers:
    falloff = surface.point_falloff
    return (surface.point_size * (ctx.size[1] if falloff else 1), *(falloff or (1.0, 0.0, 0.0)))


def _light_number(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> int:
    number = int(_first(arguments))
    if not 0 <= number < len(draw.lights):
        return 0
    return int(np.argmax(ctx.lighting.shown.slots == draw.lights.slots[number]))


def _iteration_number(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> int:
    repeat = draw.material_pass.repeat
    return draw.iteration % max(repeat.count, 1) if repeat else 0


def _texture_size(draw: DrawCall, arguments: Numbers) -> Matrix:
    unit = int(_first(arguments))
    known = 0 <= unit < len(draw.textures)
    return np.array((*draw.textures[unit].size, 1, 1)[:4] if known else (1, 1, 1, 1), float)


def _packed(size: ArrayLike) -> Numbers:
    width, height = np.asarray(size, float)[:2]
    return width, height, 1 / width, 1 / height


def _texture_matrix(ctx: DrawContext, draw: DrawCall, arguments: Numbers) -> Matrix:
    matrix, textures, unit = np.eye(4), draw.material_pass.textures, int(_first(arguments))
    if 0 <= unit < len(textures):
        matrix[:2, [0, 1, 3]] = np.reshape(textures[unit].uv_matrix(ctx.time), (2, 3))
    return matrix


def _fog(ctx: DrawContext, surface: Surface) -> PassFog:
    return surface.fog or ctx.lighting.fog


def _fog_params(ctx: DrawContext, surface: Surface) -> Numbers:
    fog = _fog(ctx, surface)
    if fog.mode == "none":
        return 0.0, 0.0, 0.0, 0.0
    return fog.density, fog.start, fog.end, 1 / (fog.end - fog.start or math.inf)


def _ambient(surface: Surface) -> Color:
    return surface.color if surface.ambient is None else surface.ambient


def _ambient_term(ctx: DrawContext, surface: Surface, emissive: Color) -> Numbers:
    terms = zip(ctx.lighting.ambient[:3], _ambient(surface)[:3], emissive[:3], strict=True)
    return (*(light * reflectance + own for light, reflectance, own in terms), surface.color[3])


def _depth_range(ctx: DrawContext) -> Numbers:
    near, far = ctx.camera.camera.near, ctx.camera.camera.far
    return near, far, far - near, 1 / (far - near or math.inf)


AUTO_UNIFORMS: dict[str, UniformProvider] = {
    **{
        f"{'inverse_' * inverse}{'transpose_' * transpose}{base}_matrix": _matrix(
            inverse, transpose, base
        )
        for inverse, transpose, base in itertools.product((False, True), (False, True), _BASES)
    },
    "joint_world_matrices": _of_joints(lambda joints: joints),
    "transpose_joint_world_matrices": _of_joints(lambda joints: joints.transpose(0, 2, 1)),
    "joint_world_rows": _of_joints(lambda joints: joints[:, :3].ravel()),
    **dict(_times()),
    **dict(pair for item in _LIGHT_UNIFORMS.items() for pair in _of_light(*item)),
    "light_count": UniformProvider(lambda ctx, draw, arguments: len(draw.lights)),
    "light_number": UniformProvider(_light_number),
    "ambient_light_color": _of_frame(lambda ctx: ctx.lighting.ambient),
    "camera_position": _of_frame(lambda ctx: (*ctx.camera.eye, 1.0)),
    "camera_position_object_space": UniformProvider(
        lambda ctx, draw, _: _to_object_space(draw, (*ctx.camera.eye, 1.0)), per_object=True
    ),
    "view_direction": _of_frame(lambda ctx: tuple(ctx.camera.forward)),
    "view_side_vector": _of_frame(lambda ctx: ctx.camera.matrix[0, :3]),
    "view_up_vector": _of_frame(lambda ctx: ctx.camera.matrix[1, :3]),
    "fov": _of_frame(lambda ctx: math.radians(ctx.camera.camera.fov)),
    "near_clip_distance": _of_frame(lambda ctx: ctx.camera.camera.near),
    "far_clip_distance": _of_frame(lambda ctx: ctx.camera.camera.far),
    "scene_depth_range": _of_frame(_depth_range),
    "viewport_size": _of_frame(lambda ctx: _packed(ctx.size)),
    "viewport_width": _of_frame(lambda ctx: ctx.size[0]),
    "viewport_height": _of_frame(lambda ctx: ctx.size[1]),
    "inverse_viewport_width": _of_frame(lambda ctx: 1 / ctx.size[0]),
    "inverse_viewport_height": _of_frame(lambda ctx: 1 / ctx.size[1]),
    "render_target_flipping": _of_frame(lambda ctx: -1.0 if ctx.flipped else 1.0),
    "fog_color": _of_pass(lambda ctx, surface: _fog(ctx, surface).color),
    "fog_params": _of_pass(_fog_params),
    "surface_ambient_color": _of_pass(lambda ctx, surface: _ambient(surface)),
    "surface_diffuse_color": _of_pass(lambda ctx, surface: surface.color),
    "surface_specular_color": _of_pass(lambda ctx, surface: surface.specular),
    "surface_emissive_color": _of_pass(lambda ctx, surface: surface.emissive),
    "surface_shininess": _of_pass(lambda ctx, surface: surface.shininess),
    "surface_alpha_rejection_value": _of_pass(lambda _, s: s.alpha_test[1] if s.alpha_test else 0),
    "derived_ambient_light_color": _of_pass(lambda ctx, s: _ambient_term(ctx, s, BLACK)),
    "derived_scene_color": _of_pass(lambda ctx, s: _ambient_term(ctx, s, s.emissive)),
    "point_params": _of_pass(_point_params),
    "pass_number": UniformProvider(lambda ctx, draw, arguments: draw.number),
    "pass_iteration_number": UniformProvider(_iteration_number),
    "texture_size": UniformProvider(lambda ctx, draw, unit: _texture_size(draw, unit)),
    "inverse_texture_size": UniformProvider(lambda _, draw, unit: 1 / _texture_size(draw, unit)),
    "packed_texture_size": UniformProvider(lambda _, draw, n: _packed(_texture_size(draw, n))),
    "texture_matrix": UniformProvider(_texture_matrix),
}
