"""What optional fields come to while they are not set, so that switching one on changes nothing.

Where nothing is in effect, as for a lifetime, a field starts from a value that does little harm.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from footlight.assets.image import Image
from footlight.assets.inline import Material
from footlight.assets.particles import Accelerate, Curve, Drag, ParticleEffect
from footlight.core import kinds
from footlight.core.fields import Nested, Record
from footlight.core.libraries import has_library
from footlight.core.matrices import affine_inverse, transform_points
from footlight.core.settings import Setting, clamped
from footlight.core.vectors import WHITE, Color, Vec3
from footlight.editor.session import Editor
from footlight.editor.tree import TOP
from footlight.physics.components import Body, Body2D
from footlight.physics.fitting import Fitter, Geometry
from footlight.physics.joints.component import ANGULAR, DISTANCE
from footlight.physics.joints.ends import frames_in_world
from footlight.physics.joints.link import MOTOR_ACCELERATION, SPRING_DAMPING, SPRING_HZ
from footlight.render.daylight import DAY
from footlight.render.sky_light import DAY_AMBIENT
from footlight.rigs.first_person import BODY_SIZE, EYE_SHARE
from footlight.scene.components import Fog, MeshComponent
from footlight.scene.world import World
from footlight.ui import skins
from footlight.ui.components import ButtonComponent, Element, Frame, PanelComponent, TextComponent
from footlight.ui.measuring import VIEW_MARGIN
from footlight.ui.system import UiSystem
from footlight.ui.theme import highlighted, mixed

IN_EFFECT: Any = object()
"""As a new value for an optional field: what it comes to now."""
Values = Mapping[str, object]
FOCUS_DISTANCE = 10.0
FAR = 1000.0
LONG_SECONDS = 10.0
_HORIZON = Color.from_linear(*DAY.horizon + DAY.glow * 0.2)


def value_in_effect(editor: Editor, id: int, key: str, setting: Setting) -> Any:
    """Return the first value for a field of an entity's component, or of the environment."""
    world = editor.live.world
    values: Values = {}
    if id == TOP:
        values = {"background": _HORIZON, "ambient": DAY_AMBIENT}
    elif (kind := world.component_types.get(key)) is not None:
        row = editor.live.row(id)
        source = _element if issubclass(kind, Element) else _SOURCES.get(key)
        if source and (component := world.get(row, kind)) is not None:
            values = source(editor, row, component)
    return _fitted(setting, values)


def record_value(editor: Editor, record: Record, setting: Setting) -> Any:
    """Like `value_in_effect`, for a field of a record within a component."""
    values: Values = {}
    if isinstance(record, Fog):
        values = {"color": editor.live.world.environment.background or _HORIZON}
    return _fitted(setting, values)


def neutral_value(kind: Any) -> Any:
    """Return the first value of an optional kind, where nothing is known of its meaning."""
    item = kind.item
    if isinstance(item, kinds.Vector) and item.uniform:  # It is a size.
        return item.convert(1.0)
    return clamped(item, 1) if isinstance(item, kinds.Number) else item.zero()


def own_copy(editor: Editor, value: object, kind: Nested) -> Record:
    """Return an asset written out in place, for a field that holds `value` now."""
    if isinstance(value, kind.type):
        return value
    shared = editor.library.get(Material, value) if isinstance(value, str) else None
    return shared if isinstance(shared, kind.type) else kind.zero()


def _fitted(setting: Setting, values: Values) -> Any:
    kind: Any = setting.type
    if (value := values.get(setting.identifier)) is not None:
        with suppress(kinds.ValidationError):
            return kind.convert(clamped(kind.item, _rounded(value)))
    return neutral_value(kind)


def _rounded(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return float(f"{round(value, 9):.6g}") + 0.0
    return [*map(_rounded, value)] if isinstance(value, tuple | list | Vec3 | np.ndarray) else value


def _geometry(world: World, row: int) -> Geometry:
    return Fitter(world, {*world.table(Body).rows, *world.table(Body2D).rows}).geometry(row)


def _scale(world: World, row: int) -> Any:
    return np.linalg.norm(world.matrix(row)[:3, :3], axis=0)


def _body(editor: Editor, row: int, body: Body) -> Values:
    if not has_library("rapier3d"):
        return {"mass": 1.0}
    from footlight.physics.dim3.shapes import Shapes, box_of

    geometry, scale = _geometry(editor.live.world, row), _scale(editor.live.world, row)
    size, center = box_of(body, geometry)
    if body.type == "character":
        x, y, z = size * scale
        volume = math.pi * (min(x, z) / 2) ** 2 * y
    else:
        fitted = Shapes().of(body, geometry, np.diag(scale))
        volume = (fitted.mass_shape or fitted.shape).mass_properties(1.0).mass
    step = size[1] * scale[1] / 4
    return {"size": size, "center": center, "mass": volume * body.density, "step_height": step}


def _body2d(editor: Editor, row: int, body: Body2D) -> Values:
    from footlight.physics.dim2.geometry import area
    from footlight.physics.dim2.shapes import pieces

    geometry, scale = _geometry(editor.live.world, row), _scale(editor.live.world, row)
    size, covered = body.size or geometry.size[:2], 0.0
    for piece in pieces(body, geometry, np.diag(scale[:2])):
        corners, radius = piece.points, piece.radius
        around = sum(abs(a - b) for a, b in zip(corners, [*corners[1:], corners[0]], strict=True))
        covered += area(corners) + around * radius + math.pi * radius**2
    step, mass = size[1] * scale[1] / 4, covered * body.density
    return {"size": size, "center": geometry.center[:2], "mass": mass, "step_height": step}


def _mass(editor: Editor, row: int) -> float:
    """Return the mass of the nearest body at or above an entity."""
    world = editor.live.world
    while row:
        for kind in Body, Body2D:
            if (body := world.get(row, kind)) is not None:
                fitted: Any = _SOURCES[kind.key](editor, row, body)["mass"]
                return float(body.mass or fitted)
        row = world.store.parent(row)
    return 1.0


def _joint(editor: Editor, row: int, joint: Any) -> Values:
    world, live = editor.live.world, editor.live
    other = live.row(joint.other.id) if joint.other and joint.other.id in live else 0
    frames, mass = frames_in_world(world, row, joint, other, planar=False), _mass(editor, row)
    far = transform_points(affine_inverse(world.matrix(other)), [tuple(frames.other.position)])
    length = frames.length if joint.length is None else joint.length
    limits = (0, length if joint.type == "rope" else FAR) if joint.type in DISTANCE else (-FAR, FAR)
    springs = joint.type == "spring"
    stiffness = mass * (math.tau * SPRING_HZ) ** 2 * springs
    ratio = SPRING_DAMPING if springs else 1.0
    return {
        "limits": (-180, 180) if joint.type in ANGULAR else limits,
        "motor": 0.0,
        "motor_force": MOTOR_ACCELERATION * mass,
        "stiffness": stiffness,
        "damping": 2 * ratio * math.sqrt((joint.stiffness or stiffness) * mass),
        "other_anchor": far[0],
        "length": length,
        "break_force": FAR * mass,
        "break_torque": FAR * mass,
    }


def _camera(editor: Editor, row: int, camera: Any) -> Values:
    matrix = editor.live.world.matrix(row)
    eye, forward = Vec3(*matrix[:3, 3]), -Vec3(*matrix[:3, 2]).normalized()
    distance = FOCUS_DISTANCE if camera.target is None else (camera.target - eye).length()
    size = 2 * distance * math.tan(math.radians(camera.fov) / 2)
    return {"size": size, "target": eye + forward * distance}


def _tween(editor: Editor, row: int, tween: Any) -> Values:
    entity: Any = editor.engine.scene.wrap(row)
    mesh = editor.live.world.get(row, MeshComponent)
    places = {name: getattr(entity, name, None) for name in ("position", "rotation", "scale")}
    return {**places, "color": mesh.color if mesh else WHITE}


def _wheel(editor: Editor, row: int, wheel: Any) -> Values:
    world = editor.live.world
    points = transform_points(world.matrix(row), _geometry(world, row).points)
    return {"radius": np.ptp(points[:, 1]) / 2}


def _first_person(editor: Editor, row: int, rig: Any) -> Values:
    world, live = editor.live.world, editor.live
    row = live.row(rig.target.id) if rig.target and rig.target.id in live else row
    while row and world.get(row, Body) is None:
        row = world.store.parent(row)
    if not row or (body := world.get(row, Body)) is None:
        return {"eye_height": BODY_SIZE.y * EYE_SHARE}
    height = body.size.y if body.size else _geometry(world, row).size[1]
    return {"eye_height": height * _scale(world, row)[1] * EYE_SHARE}


def _sprite(editor: Editor, row: int, sprite: Any) -> Values:
    image = editor.library.get(Image, sprite.source) if isinstance(sprite.source, str) else None
    return {"region": (0, 0, *((image.width, image.height) if image else (1, 1)))}


def _text(editor: Editor, row: int, text: Any) -> Values:
    box = editor.live.world.render.extents.get(row)
    return {"width": None if box is None else float(math.ceil(np.ptp(box[:, 0]) + 0.01))}


def _span(curve: Curve) -> object:
    first, other = curve.points[0][1], (curve.other or curve.points)[0][1]
    return first if first == other else sorted((first, other))


def _particles(editor: Editor, row: int, particles: Any) -> Values:
    source = particles.source
    effect = editor.library.get(ParticleEffect, source) if isinstance(source, str) else source
    if effect is None or not effect.emitters:
        return {}
    emitter, (x, z, y) = effect.emitters[0], effect.emitters[0].region.size
    pull = next((a.by for a in effect.affectors if isinstance(a, Accelerate)), None)
    colors = [
        [curve.tables[0][step] if curve else start for curve, start in zip(*pair, strict=True)]
        for pair in [(effect.color, emitter.colors[0])]
        for step in np.linspace(0, len(effect.scale.tables[0]) - 1, 5).astype(int)
    ]
    return {
        **{name: _span(getattr(emitter, name)) for name in ("lifetime", "speed", "size")},
        "rate": emitter.rate.highest,
        "count": sum(most for _, _, most in emitter.bursts) or round(emitter.rate.highest),
        "duration": max(emitter.duration) if emitter.duration else LONG_SECONDS,
        "direction": emitter.direction,
        "spread": emitter.spread.highest,
        "shape": emitter.region.shape,
        "extent": (x, y, z),
        "gravity": [curve.points[0][1] for curve in pull] if pull else Vec3(),
        "drag": next((a.rate for a in effect.affectors if isinstance(a, Drag)), 0.0),
        "growth": [value for _, value in effect.scale.points],
        "spin": emitter.spin,
        "color": colors if any(effect.color) else colors[0],
        "blend": "alpha" if effect.sorted else "add",
        "capacity": effect.capacity,
    }


def _theme(editor: Editor, row: int, theme: Any) -> Values:
    return vars(editor.live.world.system(UiSystem).canvas.style(row))


def _element(editor: Editor, row: int, element: Any) -> Values:
    canvas = editor.live.world.system(UiSystem).canvas
    box, style = canvas.box(row), canvas.style(row)
    themed = "size", "text_color", "radius", "border", "border_color"
    values = {name: style.of(element, name) for name in themed if hasattr(element, name)}
    color = style.text_color if isinstance(element, TextComponent) else style.accent
    if isinstance(element, Frame):
        color = style.field_color if hasattr(element, "value") else color
        panel = type(element) is PanelComponent
        color = skins.frame_color(element, style.panel_color if panel else color)
    color = getattr(element, "color", None) or color
    if isinstance(element, ButtonComponent):
        values["hover_color"] = highlighted(color)
        values["pressed_color"] = mixed(color, Color(0, 0, 0), 0.25)
        values["disabled_color"] = skins.DISABLED_COLOR
    return values | {
        "width": box.size[0],
        "height": box.size[1],
        "pivot": element.anchor,
        "margin": VIEW_MARGIN if box.depth == 1 else 0.0,
        "color": color,
        "bottom_color": color,
        "track_color": style.field_color,
        "align": next((side for side in ("left", "right") if side in element.anchor), "center"),
        "columns": math.ceil(math.sqrt(len(box.container.children) if box.container else 1)),
    }


_SOURCES: Mapping[str, Callable[[Editor, int, Any], Values]] = {
    "body": _body,
    "body2d": _body2d,
    "joint": _joint,
    "camera": _camera,
    "camera2d": lambda *_: {"bounds": (-FAR, -FAR, FAR, FAR)},
    "tween": _tween,
    "wheel": _wheel,
    "first_person": _first_person,
    "nav_agent": lambda *_: {"stop_distance": 0.0},
    "sprite3d": _sprite,
    "text3d": _text,
    "particles": _particles,
    "decal": lambda editor, row, decal: {"depth": min(decal.size), "lifetime": LONG_SECONDS},
    "theme": _theme,
}
