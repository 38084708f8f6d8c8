"""Material definitions as neutral materials."""

from dataclasses import replace
from typing import Any

from footlight.assets.library import Library
from footlight.assets.material import SHADOW, MaterialAsset, Pass, PassFog, Repeat, Surface
from footlight.core.render_state import Blend, RenderState
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.ogre.lower_programs import Unsupported, lower_programs, why_unsupported
from footlight.formats.ogre.lower_rtss import report_programmed, shaded_surface
from footlight.formats.ogre.lower_textures import compare, lower_units
from footlight.formats.ogre.materials import (
    DEFAULT_SCHEME,
    MaterialDefinition,
    PassDefinition,
    TechniqueDefinition,
)
from footlight.formats.ogre.values import ignored

MAX_ITERATIONS = 256
MAX_LEVELS = 32
_CULL: dict[str, Any] = {"clockwise": "back", "anticlockwise": "front", "none": "none"}
Levels = dict[int, TechniqueDefinition]


def lower_material(definition: MaterialDefinition, library: Library) -> MaterialAsset:
    """Return the material of the first technique that can be drawn, for each scheme and LOD."""
    schemes = _choose(definition, library)
    if not schemes:
        _report_unsupported(definition, library)
        white = TechniqueDefinition(passes=[PassDefinition()])
        schemes = {DEFAULT_SCHEME: {0: white}}
    distances = definition.lod_values
    if "pixel" in definition.lod_strategy.lower():
        reason = "only distance selects a level of detail, so the first is always drawn"
        ignored(library.report, definition.at("lod_strategy"), "lod_strategy", reason)
        distances = ()
    if len(distances) > MAX_LEVELS:
        message = f"lod_values has more than {MAX_LEVELS} distances"
        library.report.error(definition.at("lod_values"), "limit", message, fix="give fewer")
    distant = tuple(
        (distance, _level(definition, schemes, level, library))
        for level, distance in enumerate(sorted(distances)[:MAX_LEVELS], 1)
        if any(level in levels for levels in schemes.values())
    )
    nearest = _level(definition, schemes, 0, library)
    return replace(nearest, distant=distant) if distant else nearest


def why_material_unsupported(
    definition: MaterialDefinition, library: Library
) -> Unsupported | None:
    """Return why none of a material's techniques can be drawn, if that is so."""
    problems = [_why_unsupported(technique, library) for technique in definition.techniques]
    return problems[0] if problems and all(problems) else None


def _choose(definition: MaterialDefinition, library: Library) -> dict[str, Levels]:
    schemes: dict[str, Levels] = {}
    for technique in sorted(definition.techniques, key=_is_for_certain_gpus):
        technique.report_ignored(library.report)
        taken = technique.lod_index in schemes.get(technique.scheme, ())
        if not taken and not _why_unsupported(technique, library):
            schemes.setdefault(technique.scheme, {})[technique.lod_index] = technique
    return schemes


def _is_for_certain_gpus(technique: TechniqueDefinition) -> bool:
    return any(rule.include for rule in technique.gpu_vendor_rules + technique.gpu_device_rules)


def _why_unsupported(technique: TechniqueDefinition, library: Library) -> Unsupported | None:
    return next(filter(None, (why_unsupported(each, library) for each in technique.passes)), None)


def _report_unsupported(definition: MaterialDefinition, library: Library) -> None:
    problems = [*filter(None, (_why_unsupported(t, library) for t in definition.techniques))]
    reasons = "; ".join(dict.fromkeys(found.reason for found in problems)) or "it has none"
    message = f"material {definition.name!r} is drawn white, as no technique can be used: {reasons}"
    fix = problems[0].fix if problems else "add technique { pass { } }"
    library.report.warning(definition.where, "unsupported", message, fix=fix)


def _at_level(levels: Levels, level: int) -> TechniqueDefinition:
    return levels[max((index for index in levels if index <= level), default=min(levels))]


def _default_scheme(schemes: dict[str, Levels]) -> str:
    return DEFAULT_SCHEME if DEFAULT_SCHEME in schemes else next(iter(schemes))


def _level(
    definition: MaterialDefinition, schemes: dict[str, Levels], level: int, library: Library
) -> MaterialAsset:
    techniques = {scheme: _at_level(levels, level) for scheme, levels in schemes.items()}
    contexts = {scheme: _passes(technique, library) for scheme, technique in techniques.items()}
    default = techniques[_default_scheme(schemes)]
    passes = contexts[default.scheme]
    contexts.pop(DEFAULT_SCHEME, None)
    for other in (each for each in techniques.values() if each is not default):
        reason = "every scheme casts the usual technique's shadow"
        other.report_ignored(library.report, {"shadow_caster_material": reason})
    if caster := _caster(default, library):
        contexts[SHADOW] = caster
    sorting = default.passes[0].transparent_sorting if default.passes else True
    return MaterialAsset(
        passes,
        contexts,
        sort=None if sorting is True else bool(sorting),
        cast_shadows=definition.transparency_casts_shadows or None,
        receive_shadows=definition.receive_shadows,
        name=definition.name,
        where=definition.where,
    )


def _caster(technique: TechniqueDefinition, library: Library) -> tuple[Pass, ...]:
    if (name := technique.shadow_caster_material) is None:
        return ()
    where = technique.at("shadow_caster_material")
    caster = library.require(MaterialDefinition, name, where, "warning")
    if caster is None or not (schemes := _choose(caster, library)):
        return ()
    return _passes(_at_level(schemes[_default_scheme(schemes)], 0), library)


def _passes(technique: TechniqueDefinition, library: Library) -> tuple[Pass, ...]:
    return tuple(_pass(definition, library) for definition in technique.passes)


def _pass(definition: PassDefinition, library: Library) -> Pass:
    definition.report_ignored(library.report)
    for block in definition.skipped:
        what = f"{block.keyword} {block.name}"
        ignored(library.report, block.where, what, "shaders are generated for no other scheme")
    surface, state = _surface(definition), _state(definition)
    repeat, units = _repeat(definition, library), definition.texture_units
    if linked := lower_programs(definition, library):
        report_programmed(definition, library)
        return Pass(surface, state, *linked, lower_units(units, library), repeat)
    if not definition.lighting:
        # Unlit, OGRE starts from the mesh's colours alone.
        surface = replace(surface, color=WHITE, emissive=BLACK, vertex_color=frozenset({"diffuse"}))
    return Pass(shaded_surface(surface, definition, library), state, repeat=repeat)


def _repeat(definition: PassDefinition, library: Library) -> Repeat | None:
    times, lights, kind = definition.iteration
    if times > MAX_ITERATIONS:
        message = f"a pass is drawn at most {MAX_ITERATIONS:,} times, not {times:,}"
        library.report.error(definition.at("iteration"), "limit", message, fix="lower the count")
        times = 1
    light_type: Any = kind
    return Repeat(times, lights, light_type) if times != 1 or lights else None


def _surface(definition: PassDefinition) -> Surface:
    tracked: frozenset[Any] = frozenset(definition.vertexcolour)
    test, level = definition.alpha_rejection
    lights = definition.start_light, definition.max_lights
    fog = None
    if override := definition.fog_override:
        mode: Any = override.type
        fog = PassFog(mode, Color(*override.colour), override.density, override.start, override.end)
    return Surface(
        shading="vertex" if definition.lighting else "unlit",
        color=WHITE if "diffuse" in tracked else Color(*definition.diffuse),
        ambient=WHITE if "ambient" in tracked else Color(*definition.ambient),
        specular=WHITE if "specular" in tracked else Color(*definition.specular),
        shininess=definition.shininess,
        emissive=BLACK if "emissive" in tracked else Color(*definition.emissive),
        vertex_color=tracked,
        alpha_test=None if test == "always_pass" else (compare(test), level / 255),
        flat=definition.shading == "flat",
        fog=fog,
        line_width=max(definition.line_width, 1.0),
        point_size=definition.point_size,
        point_limits=(
            definition.point_size_min,
            definition.point_size_max or Surface().point_limits[1],
        ),
        point_falloff=definition.point_size_attenuation,
        point_sprites=definition.point_sprites,
        light_range=None if lights == (0, PassDefinition.max_lights) else lights,
    )


def _state(definition: PassDefinition) -> RenderState:
    blend = _blend(definition.scene_blend, definition.scene_blend_op[0])
    alpha_blend = _blend(definition.scene_blend_alpha, definition.scene_blend_op[1])
    channels = zip("RGBA", definition.colour_write, strict=True)
    polygons: Any = definition.polygon_mode
    return RenderState(
        blend=blend,
        alpha_blend=None if alpha_blend == blend else alpha_blend,
        depth_test=compare(definition.depth_func) if definition.depth_check else "always",
        # Switching the test off stops the writing too, in OGRE as in OpenGL.
        depth_write=definition.depth_write and definition.depth_check,
        depth_bias=definition.depth_bias,
        cull=_CULL[definition.cull_hardware],
        color_write="".join(channel for channel, written in channels if written),
        alpha_to_coverage=definition.alpha_to_coverage,
        polygons=polygons,
    )


def _blend(factors: tuple[str, str], equation: Any) -> Blend:
    words: list[Any] = [word.replace("dest", "dst").replace("colour", "color") for word in factors]
    return Blend(words[0], words[1], equation)
