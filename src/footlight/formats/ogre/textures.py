"""Definitions of samplers and texture units."""

import posixpath
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar, NamedTuple

from footlight.core.diagnostics import Location
from footlight.formats.ogre.compiler import Attribute, Compiler, Object
from footlight.formats.ogre.pixel_formats import pixel_format
from footlight.formats.ogre.values import (
    BLACK,
    HIDDEN,
    BadValue,
    Boolean,
    Colour,
    Definition,
    Pair,
    Real,
    UInt,
    Values,
    choice,
    count,
    fill,
    integer,
    is_integer,
    name,
    number,
    numbers,
    optional_values,
    pick,
    uint,
)

MAX_FRAMES = 4096
COMPARISONS = (
    *("always_fail", "always_pass", "less", "less_equal", "equal", "not_equal"),
    *("greater_equal", "greater"),
)
FACTORS = (
    *("one", "zero", "dest_colour", "src_colour", "one_minus_dest_colour", "one_minus_src_colour"),
    *("dest_alpha", "src_alpha", "one_minus_dest_alpha", "one_minus_src_alpha"),
)
BLENDS = {
    "add": ("one", "one"),
    "modulate": ("dest_colour", "zero"),
    "colour_blend": ("src_colour", "one_minus_src_colour"),
    "alpha_blend": ("src_alpha", "one_minus_src_alpha"),
    "replace": ("one", "zero"),
}
_ADDRESS_MODES = ("wrap", "clamp", "mirror", "border")
_FILTERS = ("none", "point", "linear", "anisotropic")
_FILTERINGS = {
    "none": ("point", "point", "none"),
    "bilinear": ("linear", "linear", "point"),
    "trilinear": ("linear", "linear", "linear"),
    "anisotropic": ("anisotropic", "anisotropic", "linear"),
}
_TEXTURE_TYPES = {
    **{word: word for word in ("1d", "2d", "3d", "cubic", "2d_array")},
    "2darray": "2d_array",
}
_TEXTURE_OPTIONS = (*_TEXTURE_TYPES, "unlimited", "alpha", "gamma")
_OPERATIONS = (
    *("source1", "source2", "modulate", "modulate_x2", "modulate_x4", "add", "add_signed"),
    *("add_smooth", "subtract", "blend_diffuse_alpha", "blend_texture_alpha"),
    *("blend_current_alpha", "blend_manual", "dotproduct", "blend_diffuse_colour"),
)
_SOURCES = ("src_current", "src_texture", "src_diffuse", "src_specular", "src_manual")
_SHORT_OPERATIONS = {
    "replace": "source1",
    "add": "add",
    "modulate": "modulate",
    "alpha_blend": "blend_texture_alpha",
}
_WAVE_TARGETS = ("scroll_x", "scroll_y", "scale_x", "scale_y", "rotate")
_WAVE_SHAPES = ("sine", "triangle", "square", "sawtooth", "inverse_sawtooth")

Comparison = Annotated[str, choice(*COMPARISONS)]


def blend(values: Values) -> tuple[str, str]:
    count(values, "a mode such as alpha_blend, or two factors", 1, 2)
    if len(values) == 1:
        return BLENDS[pick(values[0], BLENDS)]
    return pick(values[0], FACTORS), pick(values[1], FACTORS)


def _address_mode(word: str) -> str:
    return pick(word, _ADDRESS_MODES)


def _filtering(values: Values) -> tuple[str, ...]:
    count(values, "a preset such as trilinear, or three filters", 1, 3)
    if len(values) == 1:
        return _FILTERINGS[pick(values[0], _FILTERINGS)]
    return tuple(pick(word, _FILTERS) for word in values)


class Operation(NamedTuple):
    """A `colour_op_ex` (manual values have three numbers) or an `alpha_op_ex` (one)."""

    op: str = "modulate"
    source1: str = "src_texture"
    source2: str = "src_current"
    factor: float = 0.0
    manual1: Any = None
    manual2: Any = None


_MODULATE = Operation()


def _operation(values: Values, size: int) -> Operation:
    if len(values) < 3:
        raise BadValue(
            "needs an operation and two sources", "write, say, add src_texture src_current"
        )
    op = pick(values[0], _OPERATIONS)
    sources = pick(values[1], _SOURCES), pick(values[2], _SOURCES)
    needed = (op == "blend_manual") + size * sources.count("src_manual")
    if len(values) < 3 + needed:
        fix = f"give the factor of blend_manual first, then {size} for each src_manual"
        raise BadValue(f"needs {needed} numbers after its sources", fix)
    rest = map(number, values[3 : 3 + needed])
    factor = next(rest) if op == "blend_manual" else 0.0
    manual = [
        tuple(next(rest) for _ in range(size)) if source == "src_manual" else None
        for source in sources
    ]
    first, second = (value[0] if value and size == 1 else value for value in manual)
    return Operation(op, *sources, factor, first, second)


class AnimTexture(NamedTuple):
    frames: tuple[str, ...]
    duration: float


class WaveTransform(NamedTuple):
    target: str
    shape: str
    base: float
    frequency: float
    phase: float
    amplitude: float


@dataclass(eq=False)
class SamplerDefinition(Definition):
    tex_address_mode: tuple[str, ...] = ("wrap", "wrap", "wrap")
    tex_border_colour: Colour = BLACK
    filtering: Annotated[tuple[str, ...], _filtering] = _FILTERINGS["bilinear"]
    max_anisotropy: UInt = 1
    mipmap_bias: Real = 0.0
    compare_test: Boolean = False
    comp_func: Comparison = "greater_equal"

    def read_tex_address_mode(self, values: Values) -> None:
        first = _address_mode(values[0])
        with optional_values() as optional:
            others = [optional(_address_mode, word, first) for word in values[1:3]]
            self.tex_address_mode = (first, *others, first, first)[:3]

    def read_compare_func(self, values: Values) -> None:
        self.comp_func = choice(*COMPARISONS)(values)


@dataclass(eq=False)
class TextureUnit(SamplerDefinition):
    IGNORED: ClassVar = {
        "colour_op_multipass_fallback": "all units are drawn in one pass",
        "unordered_access_mip": "programs cannot write to textures",
    }

    name: str = ""
    texture: str | None = None
    texture_type: str = "2d"
    gamma: bool = False
    alpha: bool = False
    mipmaps: int | None = None
    format: str | None = None
    faces: tuple[str, ...] = ()
    """Of a cube that is given as six files: +X, -X, +Y, -Y, +Z, -Z."""
    anim_texture: AnimTexture | None = None
    tex_coord_set: UInt = 0
    colour_op_ex: Annotated[Operation, lambda values: _operation(values, 3)] = _MODULATE
    alpha_op_ex: Annotated[Operation, lambda values: _operation(values, 1)] = _MODULATE
    colour_op_multipass_fallback: Annotated[tuple[str, str], blend] = BLENDS["modulate"]
    scroll: Pair = (0.0, 0.0)
    scale: Pair = (1.0, 1.0)
    rotate: Real = 0.0
    scroll_anim: Pair = (0.0, 0.0)
    rotate_anim: Real = 0.0
    wave_xform: tuple[WaveTransform, ...] = ()
    transform: Annotated[tuple[float, ...] | None, numbers(16)] = None
    env_map: Annotated[
        str, choice("off", "spherical", "planar", "cubic_reflection", "cubic_normal")
    ] = "off"
    content_type: str = "named"
    compositor: tuple[str, str, int] | None = None
    """For `content_type compositor`: the compositor, its texture and the buffer of that."""
    unordered_access_mip: Annotated[int | None, uint] = None
    rtshader_system: Definition | None = None
    """A `rtss.UnitShading`."""
    skipped: tuple[Object, ...] = field(default=(), metadata=HIDDEN)

    def read_texture(self, values: Values) -> None:
        count(values, "a file, in quotes if it has spaces, and up to four options", 1, 2, 3, 4, 5)
        kind, mipmaps, format, options = "2d", None, None, values[1:]
        with optional_values() as optional:
            for word in options:
                if word in _TEXTURE_TYPES:
                    kind = _TEXTURE_TYPES[word]
                elif is_integer(word):
                    mipmaps = optional(integer, word)
                elif word not in _TEXTURE_OPTIONS:
                    format = optional(lambda each: pixel_format(each, _TEXTURE_OPTIONS), word)
            self._show(str(values[0]), kind)
            self.mipmaps, self.format = mipmaps, format
            self.gamma, self.alpha = "gamma" in options, "alpha" in options

    def read_cubic_texture(self, values: Values) -> None:
        count(values, "one file or six, then combinedUVW", 2, 7)
        if len(values) == 2:
            self._show(str(values[0]), "cubic")
        else:
            front, back, left, right, up, down = map(str, values[:6])
            self._show(right, "cubic")
            self.faces = right, left, up, down, front, back

    def read_anim_texture(self, values: Values) -> None:
        if len(values) < 3:
            fix = "give a file, a count and seconds, or several files and seconds"
            raise BadValue("needs at least three values", fix)
        if values[1].isascii() and values[1].isdigit():
            self._animate(_frames(values[0], integer(values[1])), number(values[2]))
        else:
            self._animate(tuple(map(str, values[:-1])), number(values[-1]))

    def read_texture_alias(self, values: Values) -> None:
        self.name = name(values)

    def read_colour_op(self, values: Values) -> None:
        self.colour_op_ex = Operation(_SHORT_OPERATIONS[choice(*_SHORT_OPERATIONS)(values)])

    def read_wave_xform(self, values: Values) -> None:
        count(values, "a target, a shape, base, frequency, phase and amplitude", 6)
        target, shape = pick(values[0], _WAVE_TARGETS), pick(values[1], _WAVE_SHAPES)
        wave = WaveTransform(target, shape, *map(number, values[2:]))
        self.wave_xform = (*(old for old in self.wave_xform if old.target != target), wave)

    def read_content_type(self, values: Values) -> None:
        kind = pick(values[0], ("named", "shadow", "compositor"))
        with optional_values("warning") as optional:
            if kind == "compositor":
                count(values, "compositor, its name, its texture and perhaps a buffer number", 3, 4)
                buffer = optional(integer, values[3], 0) if len(values) == 4 else 0
                self.compositor = str(values[1]), str(values[2]), buffer
            self.content_type = kind

    def link_sampler_ref(self, attribute: Attribute, compiler: Compiler) -> None:
        self.take_sampler(name(attribute.values), attribute.where, compiler)

    def take_sampler(self, wanted: str, where: Location, compiler: Compiler) -> None:
        if (sampler := compiler.find(SamplerDefinition, wanted)) is None:
            raise compiler.missing(SamplerDefinition, "sampler", wanted, where)
        for each in fields(SamplerDefinition):
            if each.metadata != HIDDEN:
                setattr(self, each.name, getattr(sampler, each.name))

    def take_alias(self, alias: Attribute) -> None:
        """Use the texture of a `set_texture_alias`."""
        texture, animation = str(alias.values[1]), self.anim_texture
        if animation and len(animation.frames) > 1:
            self._animate(_frames(texture, len(animation.frames)), animation.duration)
        else:
            self._show(texture, self.texture_type)
        self.written["texture"] = alias

    def _show(self, texture: str, kind: str) -> None:
        self.texture, self.texture_type, self.content_type = texture, kind, "named"
        self.anim_texture, self.faces = None, ()

    def _animate(self, frames: tuple[str, ...], duration: float) -> None:
        self._show(frames[0], "2d")
        self.anim_texture = AnimTexture(frames, duration)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"wave_xform": [list(wave) for wave in self.wave_xform]}


def _frames(texture: str, amount: int) -> tuple[str, ...]:
    if not 0 < amount <= MAX_FRAMES:
        raise BadValue(f"cannot have {amount} frames", f"give from 1 to {MAX_FRAMES}")
    stem, extension = posixpath.splitext(texture)
    return tuple(f"{stem}_{frame}{extension}" for frame in range(amount))


def translate_sampler(compiler: Compiler, node: Object) -> None:
    fill(compiler.define(node.name, SamplerDefinition(), node), node, compiler)
