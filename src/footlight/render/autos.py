"""The values that the engine supplies to users' programs, by the name of their `Auto`.

Colours are sRGB, as written. An argument is a light's number, a count of lights (for a name that
ends in `_array`), a texture unit, a period or a factor.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.material import PassFog, Surface
from footlight.core.matrices import Matrix
from footlight.core.vectors import BLACK, Color, Vec3
from footlight.render.lights import PlacedLight
from footlight.render.scope import Provider, Scope, ShadowMap, Subject
from footlight.render.sources import MAX_LIGHTS
from footlight.scene.components import LightComponent
from footlight.scene.world import ROOT

Numbers = tuple[float, ...]
OfLight = Callable[[Scope, Subject, PlacedLight], ArrayLike]
_BASES = ("world", "view", "projection", "world_view", "view_projection", "world_view_projection")
_NO_LIGHT = PlacedLight(ROOT, LightComponent(color=BLACK, range=0.0), Vec3(), Vec3(0, 0, -1))
_BOUNDLESS_RANGE = 100_000.0
# Every point lies in the middle of the map, nearest to the light.
_UNSHADOWED = np.outer((0.5, 0.5, -1.0, 1.0), (0.0, 0.0, 0.0, 1.0))


def _inverse(matrix: Matrix) -> Matrix:
    try:
        return np.linalg.inv(matrix).astype(float)
    except np.linalg.LinAlgError:  # An object that is scaled flat.
        return np.linalg.pinv(np.nan_to_num(matrix)).astype(float)


def _matrix(inverse: bool, transpose: bool, base: str) -> Provider:
    first, *others = base.split("_")

    def value(scope: Scope, subject: Subject, arguments: Numbers) -> Matrix:
        view = scope.view
        factors = {"world": subject.matrix, "view": view.matrix, "projection": view.projection}
        matrix = factors[first]
        for name in others:
            matrix = factors[name] @ matrix
        matrix = _inverse(matrix) if inverse else matrix
        return matrix.T if transpose else matrix

    return Provider(value, per_object="world" in base)


def _joints(subject: Subject) -> Matrix:
    """Return each joint's matrix from the bind pose to the world; without a skin, the object's."""
    joints = np.tile(np.eye(4), (max(len(subject.palette), 1), 1, 1))
    joints[: len(subject.palette), :3] = subject.palette.reshape(-1, 3, 4)
    return subject.matrix @ joints


def _of_joints(arrange: Callable[[Matrix], Matrix]) -> Provider:
    return Provider(lambda scope, subject, arguments: arrange(_joints(subject)), per_object=True)


def _of_frame(value: Callable[[Scope], ArrayLike]) -> Provider:
    return Provider(lambda scope, subject, arguments: value(scope))


def _of_pass(value: Callable[[Scope, Surface], ArrayLike]) -> Provider:
    return Provider(lambda scope, subject, arguments: value(scope, subject.drawing.surface))


def _first(arguments: Numbers, default: float = 0.0) -> float:
    return arguments[0] if arguments else default


def _cycle(end: float | None, function: Callable[[float], ArrayLike]) -> Provider:
    """Return a function of a time that runs, once a period, from 0 to `end` or to the period."""

    def value(scope: Scope, subject: Subject, arguments: Numbers) -> ArrayLike:
        period = _first(arguments) or 1.0
        passed = math.fmod(scope.time, period)
        return function(passed if end is None else passed / period * end)

    return Provider(value)


def _times() -> Iterator[tuple[str, Provider]]:
    yield "time", Provider(lambda scope, _, factor: scope.time * _first(factor, 1.0))
    yield "frame_time", Provider(lambda s, _, factor: s.world.runtime.dt * _first(factor, 1.0))
    yield "fps", _of_frame(lambda scope: 1 / (scope.world.runtime.dt or math.inf))
    for name, end in (("x", None), ("1", 1.0), ("2pi", math.tau)):
        yield f"time_0_{name}", _cycle(end, float)
        for function in (math.sin, math.cos, math.tan):
            yield f"{function.__name__}time_0_{name}", _cycle(end, function)
        packed = _cycle(end, lambda t: (t, math.sin(t), math.cos(t), math.tan(t)))
        yield f"time_0_{name}_packed", packed


def _position(light: PlacedLight) -> Numbers:
    """A directional light lies infinitely far off, against the way it travels."""
    directional = light.component.type == "directional"
    return (*-light.direction, 0.0) if directional else (*light.position, 1.0)


def _direction(matrix: Matrix, light: PlacedLight) -> Numbers:
    return (*Vec3(*matrix[:3, :3] @ tuple(light.direction)).normalized(), 0.0)


def _shine(light: PlacedLight, surface: Color = Color()) -> Numbers:
    color, intensity = light.component.color, light.component.intensity
    return (*(a * b * intensity for a, b in zip(color[:3], surface[:3], strict=True)), surface[3])


def _attenuation(light: LightComponent) -> Numbers:
    """Return range, constant, linear and quadratic; other falloffs get the nearest such curve."""
    if light.type == "directional":
        return _BOUNDLESS_RANGE, 1.0, 0.0, 0.0
    if light.falloff == "polynomial":
        return (light.range, *(light.falloff_terms or (1.0,)), 0.0, 0.0)[:4]
    return light.range, 1.0, 0.0, (4 / light.range) ** 2 if light.range > 1e-6 else 0.0


def _cone(light: LightComponent) -> Numbers:
    if light.type != "spot":
        return 1.0, 0.0, 0.0, 0.0
    inner, outer = (math.cos(math.radians(a)) for a in (light.inner_angle, light.outer_angle))
    return inner, outer, 1.0, 1.0


def _in_object(subject: Subject, point: Numbers) -> Matrix:
    return _inverse(subject.matrix) @ point


_OF_LIGHT: dict[str, OfLight] = {
    "light_position": lambda scope, subject, light: _position(light),
    "light_position_view_space": lambda scope, _, light: scope.camera.matrix @ _position(light),
    "light_position_object_space": lambda _, subject, light: _in_object(subject, _position(light)),
    "light_direction": lambda scope, subject, light: (*light.direction, 1.0),
    "light_direction_view_space": lambda scope, _, light: _direction(scope.camera.matrix, light),
    "light_direction_object_space": lambda _, subject, light: _direction(subject.matrix.T, light),
    "light_distance_object_space": lambda scope, subject, light: (
        np.linalg.norm(_in_object(subject, (*light.position, 1.0))[:3]),
    ),
    # A light has one colour, and its intensity is part of that.
    **{
        f"light_{term}_color{scaled}": lambda scope, subject, light: _shine(light)
        for term in ("diffuse", "specular")
        for scaled in ("", "_power_scaled")
    },
    "light_power": lambda scope, subject, light: (1.0,),
    "derived_light_diffuse_color": lambda _, s, light: _shine(light, s.drawing.surface.color),
    "derived_light_specular_color": lambda _, s, light: _shine(light, s.drawing.surface.specular),
    "light_attenuation": lambda scope, subject, light: _attenuation(light.component),
    "spotlight_params": lambda scope, subject, light: _cone(light.component),
    "shadow_matrix": lambda scope, subject, light: _to_shadow(scope, light),
    "world_shadow_matrix": lambda scope, subject, light: _to_shadow(scope, light) @ subject.matrix,
    "shadow_scene_depth_range": lambda *arguments: _shadow_range(*arguments),
    "light_casts_shadows": lambda scope, subject, light: (light.component.casts_shadows,),
}


def _lights(scope: Scope, subject: Subject) -> list[PlacedLight]:
    return [scope.lighting.lights[number] for number in subject.lights]


def _of_light(name: str, of_light: OfLight) -> Iterator[tuple[str, Provider]]:
    def one(scope: Scope, subject: Subject, arguments: Numbers) -> ArrayLike:
        lights, number = _lights(scope, subject), int(_first(arguments))
        return of_light(scope, subject, lights[number] if 0 <= number < len(lights) else _NO_LIGHT)

    def several(scope: Scope, subject: Subject, arguments: Numbers) -> ArrayLike:
        count = min(max(int(_first(arguments, 1.0)), 1), MAX_LIGHTS)
        lights = (_lights(scope, subject) + [_NO_LIGHT] * count)[:count]
        return np.array([of_light(scope, subject, light) for light in lights], float)

    per_object = name.endswith("object_space") or name.startswith("world_")
    yield name, Provider(one, per_object)
    yield f"{name}_array", Provider(several, per_object)


def _shadow_map(scope: Scope, light: PlacedLight) -> ShadowMap | None:
    maps = scope.shadow_maps.items()
    return next((found for number, found in maps if scope.lighting.lights[number] is light), None)


def _to_shadow(scope: Scope, light: PlacedLight) -> Matrix:
    found = _shadow_map(scope, light)
    return _UNSHADOWED if found is None else found.matrix


def _shadow_range(scope: Scope, subject: Subject, light: PlacedLight) -> Numbers:
    found = _shadow_map(scope, light)
    near, far = (0.0, _BOUNDLESS_RANGE) if found is None else (found.near, found.far)
    return near, far, far - near, 1 / (far - near)


def _point_params(scope: Scope, surface: Surface) -> Numbers:
    falloff = surface.point_falloff
    return (surface.point_size * (scope.size[1] if falloff else 1), *(falloff or (1.0, 0.0, 0.0)))


def _light_number(scope: Scope, subject: Subject, arguments: Numbers) -> int:
    number = int(_first(arguments))
    return subject.lights[number] if 0 <= number < len(subject.lights) else 0


def _texture_size(subject: Subject, arguments: Numbers) -> Matrix:
    unit = int(_first(arguments))
    known = 0 <= unit < len(subject.textures)
    return np.array((*subject.textures[unit].size, 1, 1)[:4] if known else (1, 1, 1, 1), float)


def _packed(size: ArrayLike) -> Numbers:
    width, height = np.asarray(size, float)[:2]
    return width, height, 1 / width, 1 / height


def _texture_matrix(scope: Scope, subject: Subject, arguments: Numbers) -> Matrix:
    matrix, textures, unit = np.eye(4), subject.drawing.textures, int(_first(arguments))
    if 0 <= unit < len(textures):
        matrix[:2, [0, 1, 3]] = np.reshape(textures[unit].uv_matrix(scope.time), (2, 3))
    return matrix


def _fog(scope: Scope, surface: Surface) -> PassFog:
    return surface.fog or scope.lighting.fog


def _fog_params(scope: Scope, surface: Surface) -> Numbers:
    fog = _fog(scope, surface)
    if fog.mode == "none":
        return 0.0, 0.0, 0.0, 0.0
    return fog.density, fog.start, fog.end, 1 / (fog.end - fog.start or math.inf)


def _ambient(surface: Surface) -> Color:
    return surface.color if surface.ambient is None else surface.ambient


def _unlit(scope: Scope, surface: Surface, emissive: Color) -> Numbers:
    terms = zip(scope.lighting.ambient[:3], _ambient(surface)[:3], emissive[:3], strict=True)
    return (*(light * share + own for light, share, own in terms), surface.color[3])


def _depth_range(scope: Scope) -> Numbers:
    near, far = scope.camera.camera.near, scope.camera.camera.far
    return near, far, far - near, 1 / (far - near or math.inf)


AUTOS: dict[str, Provider] = {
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
    **dict(pair for item in _OF_LIGHT.items() for pair in _of_light(*item)),
    "light_count": Provider(lambda scope, subject, arguments: len(subject.lights)),
    "light_number": Provider(_light_number),
    "ambient_light_color": _of_frame(lambda scope: scope.lighting.ambient),
    "camera_position": _of_frame(lambda scope: (*scope.camera.eye, 1.0)),
    "camera_position_object_space": Provider(
        lambda scope, subject, _: _in_object(subject, (*scope.camera.eye, 1.0)), per_object=True
    ),
    "view_direction": _of_frame(lambda scope: tuple(scope.camera.forward)),
    "view_side_vector": _of_frame(lambda scope: scope.camera.matrix[0, :3]),
    "view_up_vector": _of_frame(lambda scope: scope.camera.matrix[1, :3]),
    "fov": _of_frame(lambda scope: math.radians(scope.camera.camera.fov)),
    "near_clip_distance": _of_frame(lambda scope: scope.camera.camera.near),
    "far_clip_distance": _of_frame(lambda scope: scope.camera.camera.far),
    "scene_depth_range": _of_frame(_depth_range),
    "viewport_size": _of_frame(lambda scope: _packed(scope.size)),
    "viewport_width": _of_frame(lambda scope: scope.size[0]),
    "viewport_height": _of_frame(lambda scope: scope.size[1]),
    "inverse_viewport_width": _of_frame(lambda scope: 1 / scope.size[0]),
    "inverse_viewport_height": _of_frame(lambda scope: 1 / scope.size[1]),
    "render_target_flipping": _of_frame(lambda scope: -1.0 if scope.flipped else 1.0),
    "fog_color": _of_pass(lambda scope, surface: _fog(scope, surface).color),
    "fog_params": _of_pass(_fog_params),
    "surface_ambient_color": _of_pass(lambda scope, surface: _ambient(surface)),
    "surface_diffuse_color": _of_pass(lambda scope, surface: surface.color),
    "surface_specular_color": _of_pass(lambda scope, surface: surface.specular),
    "surface_emissive_color": _of_pass(lambda scope, surface: surface.emissive),
    "surface_shininess": _of_pass(lambda scope, surface: surface.shininess),
    "surface_alpha_rejection_value": _of_pass(lambda _, s: s.alpha_test[1] if s.alpha_test else 0),
    "derived_ambient_light_color": _of_pass(lambda scope, surface: _unlit(scope, surface, BLACK)),
    "derived_scene_color": _of_pass(lambda scope, s: _unlit(scope, s, s.emissive)),
    "point_params": _of_pass(_point_params),
    "pass_number": Provider(lambda scope, subject, arguments: subject.number),
    "pass_iteration_number": Provider(
        lambda _, s, arguments: s.turn % max(s.drawing.repeat.count, 1) if s.drawing.repeat else 0
    ),
    "texture_size": Provider(lambda scope, subject, unit: _texture_size(subject, unit)),
    "inverse_texture_size": Provider(lambda _, subject, unit: 1 / _texture_size(subject, unit)),
    "packed_texture_size": Provider(lambda _, subject, unit: _packed(_texture_size(subject, unit))),
    "texture_matrix": Provider(_texture_matrix),
}
