"""Particle systems as the neutral effect."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from footlight.assets import particles as neutral
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.particles import MAX_CARRIERS, MAX_PARTICLES, Curve, ParticleEffect, Region
from footlight.core.diagnostics import suggest
from footlight.core.vectors import WHITE, Color, Vec3
from footlight.formats.ogre import particles as written
from footlight.formats.ogre.particles import ParticleSystemDefinition
from footlight.formats.ogre.sources import find_near
from footlight.formats.ogre.values import ignored

_SHAPES: dict[str, Any] = {"Box": "box", "Cylinder": "cylinder", "Ring": "cylinder"}
_FACINGS: dict[str, Any] = {"point": "camera", "oriented": "along", "perpendicular": "across"}
_CENTRES = {"left": 0.5, "right": -0.5, "top": -0.5, "bottom": 0.5, "center": 0.0}
# OGRE halves the gap each frame; this is that rate at 60 frames a second.
_AVERAGING = 60 * math.log(2)
_WHITE = MaterialAsset((Pass(Surface("unlit")),), name="BaseWhiteNoLighting")


def lower_system(system: ParticleSystemDefinition, library: Library) -> ParticleEffect:
    system.report_ignored(library.report)
    material = library.require(MaterialAsset, system.material, system.at("material"), "warning")
    material = material or _WHITE
    if any(each_pass.program for each_pass in material.every_pass()):
        why = "a material's own program gets the whole texture"
        system.report_ignored(library.report, {"texture_sheet_size": why})
    effect = ParticleEffect(
        _emitters(system, library),
        capacity=_limited(system, "quota", MAX_PARTICLES, library),
        local=system.local_space,
        step_seconds=system.iteration_interval if system.iteration_interval > 1e-6 else 0.0,
        material=_for_particles(material, system),
        billboard=_billboard(system),
        sorted=system.sorted,
        where=system.where,
    )
    for affector in system.affectors:
        effect = _affected(effect, affector, library)
    if not any(_shows_colour(each_pass) for each_pass in material.every_pass()):
        effect = replace(effect, color=neutral.gradient([0], [WHITE]))
    return effect


def _limited(system: ParticleSystemDefinition, word: str, most: int, library: Library) -> int:
    count: int = getattr(system, word)
    if count > most:
        message = f"{word} is at most {most:,}, not {count:,}"
        library.report.error(system.at(word), "limit", message, fix="lower it")
    return min(max(count, 0), most)


def _shows_colour(each_pass: Pass) -> bool:
    return bool(each_pass.program or each_pass.surface.vertex_color)


def _for_particles(material: MaterialAsset, system: ParticleSystemDefinition) -> MaterialAsset:
    """Return the material reading its sheet by frame, and each particle's colour as a vertex's."""
    rows, columns = (min(max(int(side), 1), 255) for side in system.texture_sheet_size)

    def adapted(each_pass: Pass) -> Pass:
        if (program := each_pass.program) is not None:
            names = {
                name: "instance_color" if source == "color" else source
                for name, source in program.attributes.items()
            }
            return replace(each_pass, program=replace(program, attributes=names))
        if (columns, rows) == (1, 1):
            return each_pass
        hook = neutral.sprite_sheet_hook(columns, rows)
        return replace(each_pass, surface=replace(each_pass.surface, hook=hook))

    return replace(
        material,
        passes=tuple(map(adapted, material.passes)),
        contexts={name: tuple(map(adapted, passes)) for name, passes in material.contexts.items()},
        distant=tuple((start, _for_particles(far, system)) for start, far in material.distant),
    )


def _billboard(system: ParticleSystemDefinition) -> neutral.Billboard:
    kind, _, whose = system.billboard_type.partition("_")
    vertical, _, horizontal = system.billboard_origin.partition("_")
    return neutral.Billboard(
        _FACINGS[kind],
        system.common_direction if whose == "common" else None,
        system.common_up_vector,
        system.accurate_facing,
        (_CENTRES[horizontal or "center"], _CENTRES[vertical]),
        system.billboard_rotation_type == "vertex",
    )


def _emitters(system: ParticleSystemDefinition, library: Library) -> tuple[neutral.Emitter, ...]:
    numbers = {e.name: n for n, e in reversed(list(enumerate(system.emitters))) if e.name}
    carried = {emitter.emit_emitter for emitter in system.emitters if emitter.emit_emitter}
    quota = _limited(system, "emit_emitter_quota", MAX_CARRIERS, library) // max(len(carried), 1)
    emitters = []
    for emitter in system.emitters:
        lowered = _emitter(emitter, system)
        if emitter.name in carried:
            waits = lowered.duration is not None and emitter.repeat_delay_min > 0
            lowered = replace(lowered, carriers=quota, starts_paused=waits)
        if (name := emitter.emit_emitter) in numbers:
            lowered = replace(lowered, carries=numbers[name])
        elif name:
            message = f"no emitter of this system is named {name!r}, so this one emits nothing"
            fix = suggest(name, numbers, f"write name {name} in the emitter that it means")
            library.report.warning(emitter.at("emit_emitter"), "unknown-value", message, fix=fix)
            lowered = replace(lowered, rate=neutral.ZERO, bursts=())
        emitters.append(lowered)
    return tuple(emitters)


def _emitter(
    emitter: written.EmitterDefinition, system: ParticleSystemDefinition
) -> neutral.Emitter:
    x, y, z = emitter.direction
    up: Any = emitter.up or tuple(Vec3(*(-y, x, 0) if abs(x) > abs(z) else (0, -z, y)).normalized())
    reference = emitter.direction_position_reference
    pause = max(emitter.repeat_delay_min, 0), max(emitter.repeat_delay_max, 0)
    at_once, rate = emitter.duration_max < 0, emitter.emission_rate
    duration = max(emitter.duration_min, 0), max(emitter.duration_max, 0)
    sides = system.particle_width, system.particle_height, 1.0
    return neutral.Emitter(
        rate=Curve.between(0 if at_once else rate),
        bursts=((0, int(rate), int(rate)),) if at_once else (),
        duration=None if emitter.duration_max == 0 else duration,
        pause=pause if emitter.repeat_delay_max else None,
        region=_region(emitter),
        direction=emitter.direction,
        up=up,
        position=neutral.constant_curves(emitter.position),
        spread=Curve.between(emitter.angle),
        away_from=reference[:3] if reference[3] else None,
        speed=Curve.between(emitter.velocity_min, emitter.velocity_max),
        lifetime=Curve.between(emitter.time_to_live_min, emitter.time_to_live_max),
        proportions=neutral.constant_curves(sides),
        colors=(Color(*emitter.colour_range_start), Color(*emitter.colour_range_end)),
        mix_channels=True,
    )


def _region(emitter: written.EmitterDefinition) -> Region:
    if not isinstance(emitter, written.AreaEmitter):
        return Region()
    x, y, z = (getattr(emitter, f"inner_{side}", 0.0) for side in ("width", "height", "depth"))
    size = emitter.width, emitter.height, emitter.depth
    return Region(_SHAPES.get(emitter.type, "sphere"), size, (x, y, z))


def _affected(effect: ParticleEffect, given: written.Affector, library: Library) -> ParticleEffect:
    def acting(affector: neutral.Affector) -> ParticleEffect:
        return replace(effect, affectors=(*effect.affectors, affector))

    def starting(**values: Any) -> tuple[neutral.Emitter, ...]:
        return tuple(replace(emitter, **values) for emitter in effect.emitters)

    def rates(ending: str = "") -> tuple[float, ...]:
        return tuple(getattr(given, name + ending) for name in ("red", "green", "blue", "alpha"))

    match given:
        case written.LinearForce(force_application="add"):
            return acting(neutral.Accelerate(neutral.constant_curves(given.force_vector)))
        case written.LinearForce():
            return acting(neutral.Drag(_AVERAGING, given.force_vector))
        case written.ColourFader():
            return acting(neutral.Fade(rates()))
        case written.ColourFader2():
            return acting(neutral.Fade(rates("1"), rates("2"), given.state_change))
        case written.DeflectorPlane():
            return acting(neutral.Bounce(given.plane_point, given.plane_normal, given.bounce))
        case written.DirectionRandomiser():
            return acting(neutral.Jitter(given.randomness, given.scope, given.keep_velocity))
        case written.Scaler():
            sized = starting(size=Curve.between(*given.scale_range))
            return replace(acting(neutral.Grow(given.rate)), emitters=sized)
        case written.Rotator():
            # OGRE turns vertices clockwise, and a picture within its quad counter-clockwise.
            way = -1 if effect.billboard.rigid else 1
            angle = way * given.rotation_range_start, way * given.rotation_range_end
            spin = way * given.rotation_speed_range_start, way * given.rotation_speed_range_end
            return replace(effect, emitters=starting(angle=angle, spin=spin))
        case written.ColourInterpolator():
            times = np.maximum.accumulate([getattr(given, f"time{n}") for n in range(6)])
            # Stages that are not written stand at time 1, and the first of them is the end.
            times = (times + np.arange(6) * 1e-9).tolist()
            colours = [getattr(given, f"colour{n}") for n in range(6)]
            return replace(effect, color=neutral.gradient(times, colours))
        case written.ColourImage():
            return replace(effect, color=_ramp(given, library) or effect.color)
        case written.TextureAnimator() if given.texcoord_count > 0:
            seconds = None if given.duration == 0 else max(given.duration, 0)
            first = 0 if seconds == 0 else given.texcoord_start
            frames = neutral.Frames(given.texcoord_count, first, seconds, bool(given.random_offset))
            return replace(effect, frames=frames)
    ignored(library.report, given.where, given.type, "it needs a texcoord_count")
    return effect


def _ramp(affector: written.ColourImage, library: Library) -> tuple[Curve, ...]:
    where = affector.at("image")
    if not affector.image:
        ignored(library.report, where, affector.type, "it names no image")
        return ()
    file = find_near(library, affector.image, where.file)
    image = library.require(Image, file.name if file else affector.image, where, "warning")
    if image is None:
        return ()
    row = image.pixels[0, 0] / (255 if image.pixels.dtype == np.uint8 else 1)
    return tuple(Curve.through(tuple(channel)) for channel in row.T.tolist())
