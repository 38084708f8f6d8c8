"""A flattened material as the engine's own."""

from dataclasses import replace
from typing import Any

from footlight.assets.files import File
from footlight.assets.image import Shape
from footlight.assets.library import derived
from footlight.assets.material import (
    DEPTH,
    OPAQUE,
    SHADOW,
    TRANSLUCENT,
    MaterialAsset,
    Pass,
    Surface,
)
from footlight.assets.program import Uniform
from footlight.assets.texture import Texture
from footlight.core.diagnostics import closest
from footlight.core.render_state import RenderState, Sampler, Wrap
from footlight.formats.horde.material_files import SURFACE, ZERO, MaterialSampler
from footlight.formats.horde.materials import FlatContext, FlatMaterial, load_hook, load_material
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.programs import GLOBAL_DEFAULTS, load_program
from footlight.formats.horde.shaders import ShaderFile, ShaderSampler, load_shader
from footlight.formats.horde.states import load_state, lower_state

_SHAPES: dict[str, Shape] = {"sampler2D": "2d", "samplerCube": "cube", "sampler3D": "3d"}
_WRAPS: dict[str, Wrap] = {
    "Wrap": "repeat",
    "Clamp": "clamp",
    "Border": "border",
    "ClampBorder": "border",
}
_FILTERS: dict[str, dict[str, Any]] = {
    "Trilinear": {},
    "Bilinear": {"mipmap": "nearest"},
    "None": {"minify": "nearest", "magnify": "nearest", "mipmap": "nearest"},
    "Pixely": {"magnify": "nearest"},
}


@derived
def lower_material(paths: Paths, file: File) -> MaterialAsset | None:
    if (flat := load_material(paths, file)) is None:
        return None
    textures = tuple(
        _with_image(paths, Texture(name=name), sampler) for name, sampler in flat.samplers.items()
    )
    surface, passes = flat.contexts.get(SURFACE), {}
    for name, context in flat.contexts.items():
        if name != SURFACE and (each_pass := _pass(paths, flat, name, context)):
            passes[name] = (each_pass,)
    _report_misspellings(paths, flat)
    return MaterialAsset(
        passes=_surface_passes(paths, surface, textures) if surface else (),
        contexts=passes,
        inputs=flat.inputs,
        textures=textures,
        link=lower_material(paths, flat.link) if flat.link else None,
        category=flat.written.category,
        name=paths.asset_name(file),
        where=file.at(1),
    )


def _report_misspellings(paths: Paths, flat: FlatMaterial) -> None:
    """Warn of near misses only: a name that no shader has may be for materials that link here."""
    files = {context.shader for name, context in flat.contexts.items() if name != SURFACE}
    shaders = filter(None, (load_shader(paths, file) for file in files if file))
    known = {name for s in shaders for name in (*s.uniforms, *s.samplers, *s.declared)}
    places = {name: sampler.where for name, sampler in flat.written.samplers.items()}
    for name, where in (places | flat.written.uniform_places).items():
        if name not in known and (match := closest(name, known, 0.8)):
            message = f"no shader of this material reads {name!r}"
            paths.report.warning(where, "ignored", message, fix=f"did you mean {match!r}?")


def _state(paths: Paths, context: FlatContext) -> RenderState:
    keys = context.state and load_state(paths, context.state)
    return lower_state(keys) if keys else RenderState()


def _surface_passes(
    paths: Paths, context: FlatContext, textures: tuple[Texture, ...]
) -> tuple[Pass, ...]:
    fields, state = dict(context.surface), _state(paths, context)
    depth_first = fields.pop("depth_first", False)
    surface = Surface(hook=load_hook(paths, context.shader) if context.shader else None, **fields)
    each_pass = Pass(surface, state, uniforms=context.uniforms, textures=textures)
    if not depth_first:
        return (each_pass,)
    return replace(each_pass, state=replace(state, color_write="", depth_write=True)), each_pass


def _pass(paths: Paths, flat: FlatMaterial, name: str, context: FlatContext) -> Pass | None:
    if context.shader is None or (shader := load_shader(paths, context.shader)) is None:
        return None
    own = name if name in shader.contexts else ""
    flags = frozenset(flat.written.flags & shader.flags)
    if (program := load_program(paths, shader.file, own, flags)) is None:
        return None
    # What neither [[FX]] nor the engine accounts for is one of the game's global values.
    uniforms = {
        key: Uniform(
            GLOBAL_DEFAULTS.get(key, ZERO),
            key if flat.written.xml or key not in flat.inputs else None,
        )
        for key, kind in shader.declared.items()
        if key not in program.auto_uniforms and "sampler" not in kind
    }
    state = lower_state(shader.contexts[own].state) if flat.written.xml else _state(paths, context)
    if SURFACE in flat.contexts and name not in (OPAQUE, TRANSLUCENT, SHADOW, DEPTH):
        # This pass overlays another program's, whose depths round differently, so avoid z-fighting.
        state = replace(state, depth_bias=(8.0, 0.25))
    return Pass(
        state=state,
        program=program,
        uniforms=uniforms | context.uniforms,
        textures=_textures(paths, flat, shader),
    )


def _textures(paths: Paths, flat: FlatMaterial, shader: ShaderFile) -> tuple[Texture, ...]:
    samplers = {
        name: ShaderSampler(kind, flat.samplers[name].where)
        for name, kind in shader.declared.items()
        if kind in _SHAPES and name in flat.samplers
    }
    textures = []
    for name, declared in (samplers | shader.samplers).items():
        keys = declared.keys
        wrap = _WRAPS[keys["Address"]]
        # Horde3D caps the default of 8 by an engine option that is 1 unless a game raises it.
        anisotropy = max(declared.written.get("MaxAnisotropy", 1), 1)
        texture = Texture(
            image=paths.asset_name(declared.texture) if declared.texture else None,
            sampler=Sampler((wrap, wrap, wrap), anisotropy=anisotropy, **_FILTERS[keys["Filter"]]),
            name=name,
            shape=_SHAPES[declared.type],
            where=declared.where,
        )
        given = flat.samplers.get(name)
        textures.append(_with_image(paths, texture, given) if given and given.frames else texture)
    return tuple(textures)


def _with_image(paths: Paths, texture: Texture, given: MaterialSampler) -> Texture:
    names = tuple(map(paths.asset_name, given.frames))
    animated = len(names) > 1 and given.frame_rate > 0
    return replace(
        texture,
        image=names[0] if names else None,
        sampler=texture.sampler if given.mipmaps else replace(texture.sampler, mipmap=None),
        srgb=given.srgb,
        frames=names if animated else (),
        frame_seconds=1 / given.frame_rate if animated else 0.0,
        where=given.where,
    )
