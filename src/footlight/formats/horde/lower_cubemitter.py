"""A cubemitter as the neutral effect."""

from dataclasses import replace

from footlight.assets.files import File
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.particles import (
    ONE,
    ZERO,
    Accelerate,
    Curve,
    Curves,
    Emitter,
    ParticleEffect,
    Region,
)
from footlight.assets.voxel_model import VOXEL_SIZE
from footlight.core.vectors import WHITE, Color
from footlight.formats.horde.cubemitter import Cubemitter, EmitterChannel, load_cubemitter
from footlight.formats.horde.paths import Paths

DEFAULT_MATERIAL = "materials/cubemitter.material.json"


def lower_cubemitter(paths: Paths, file: File) -> ParticleEffect | None:
    if (written := load_cubemitter(paths, file)) is None:
        return None
    channels = written.channels

    def curve(name: str, default: Curve) -> Curve:
        return _curve(channels[name]) if name in channels else default

    def each(stem: str, default: Curve) -> Curves:
        x, y, z = (curve(f"{stem}_{axis}", default) for axis in "xyz")
        return x, y, z

    rate, seconds = channels.get("emission.rate"), written.duration_ms / 1000
    rows = rate.curves[0] if rate and rate.kind == "BURST" else ()
    lifetime = channels.get("lifetime.start")
    emitter = Emitter(
        rate=ZERO if rows else curve("emission.rate", Curve.between(10)),
        bursts=tuple((time / 1000, least, most) for time, least, most in rows),
        duration=(seconds, seconds),
        pause=(0, 0) if written.loops else None,
        region=_region(written.surface, written.surface_values),
        direction=(0, 0, -1),
        up=(0, 1, 0),
        position=each("emission.translation", ZERO),
        rotation=each("emission.rotation", ZERO),
        spread=curve("emission.angle", ZERO),
        speed=curve("speed.start", ONE),
        lifetime=_curve(lifetime, scale=0.001) if lifetime else ONE,
        size=curve("scale.start", ONE),
        proportions=each("scale.start", ONE),
        colors=_colors(channels.get("color.start")),
    )
    acceleration = each("acceleration.over_lifetime", ZERO)
    material = written.material or paths.resolve(DEFAULT_MATERIAL)
    effect = ParticleEffect(
        (emitter,),
        (Accelerate(acceleration),),
        speed=curve("speed.over_lifetime", ONE),
        drift=each("velocity.over_lifetime", ZERO),
        scale=curve("scale.over_lifetime", ONE),
        proportions=each("scale.over_lifetime", ONE),
        color=tuple(_color_curve(channels, number) for number in range(4)),
        rotation=each("rotation.over_lifetime", ZERO),
        material=paths.asset_name(material) if material else None,
        model=_model(paths, written) or "builtin:cube",
        sorted=True,
        where=written.where,
    )
    return replace(effect, capacity=written.max_particles or effect.capacity)


def _curve(channel: EmitterChannel, number: int = 0, scale: float = 1.0) -> Curve:
    curves = (tuple((row[0], row[1 + number] * scale) for row in rows) for rows in channel.curves)
    return Curve(*curves)


def _colors(channel: EmitterChannel | None) -> tuple[Color, Color]:
    if channel is None:
        return WHITE, WHITE
    return Color(*channel.curves[0][0][1:]), Color(*channel.curves[-1][0][1:])


def _color_curve(channels: dict[str, EmitterChannel], number: int) -> Curve | None:
    if own := channels.get(f"color.over_lifetime_{'rgba'[number]}"):
        return _curve(own)
    shared = channels.get("color.over_lifetime")
    return _curve(shared, number) if shared and number < 3 else None


def _region(surface: str, values: tuple[float, ...]) -> Region:
    def share(inner: float, outer: float) -> float:
        return inner / outer if outer else 0.0

    match surface, values:
        case "RECTANGLE", (x, y, inner_x, inner_y):
            return Region("box", (x, y, 0), (share(inner_x, x), share(inner_y, y), 0))
        case "CUBOID", (x, y, z, *inner):
            a, b, c = map(share, inner, (x, y, z))
            return Region("box", (x, y, z), (a, b, c))
        case "SPHERE", (radius, hole, arc):
            return Region("sphere", (2 * radius,) * 3, (share(hole, radius),) * 3, arc or 360)
        case "CYLINDER", (height, radius, hole, arc):
            size = 2 * radius, 2 * radius, height
            return Region("cylinder", size, (share(hole, radius),) * 3, arc or 360)
        case "CONE", (radius, hole, angle, inner_angle):
            hollow = (share(hole, radius),) * 3
            return Region("sphere", (2 * radius,) * 3, hollow, opening=(inner_angle, angle))
    return Region()


def _model(paths: Paths, written: Cubemitter) -> Model | None:
    """Return the voxel mesh at one unit per voxel, without colours: a particle has its own."""
    if written.mesh is None:
        return None
    name = paths.asset_name(written.mesh) + (written.mesh_matrix and f"#{written.mesh_matrix}")
    if (model := paths.library.require(Model, name, written.where, "warning")) is None:
        return None
    pivot = written.mesh_offset
    meshes = (part.mesh for part in model.parts)
    shapes = (
        MeshData(m.positions / VOXEL_SIZE - pivot, m.triangles, normals=m.normals) for m in meshes
    )
    return Model(tuple(map(Part, shapes)))
