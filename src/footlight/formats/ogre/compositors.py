"""Definitions of compositors."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple

from footlight.core.diagnostics import ContentError
from footlight.formats.ogre.compiler import Attribute, Compiler, Object
from footlight.formats.ogre.materials import DEFAULT_SCHEME, material_reference
from footlight.formats.ogre.pixel_formats import pixel_format
from footlight.formats.ogre.textures import Comparison
from footlight.formats.ogre.values import (
    HIDDEN,
    MAX_UINT,
    BadValue,
    Boolean,
    Definition,
    Name,
    Real,
    Rgba,
    UInt,
    Values,
    Vector,
    Word,
    choice,
    colour,
    count,
    fill,
    integer,
    is_integer,
    number,
    pick,
)

MAX_INPUTS = 16
_PASS_TYPES = ("clear", "stencil", "render_scene", "render_quad", "compute", "render_custom")
_BUFFERS = ("colour", "depth", "stencil")
_SIDES = ("target_width", "target_height")
_TEXTURE_WORDS = {
    **{word: ("scope", word) for word in ("local_scope", "chain_scope", "global_scope")},
    **{word: ("type", word) for word in ("cubic", "2d_array", "2darray", "2d_ms")},
    "pooled": ("pooled", True),
    "gamma": ("gamma", True),
    "no_fsaa": ("fsaa", 0),
}
_TEXTURE_CHOICES = (
    *(*_SIDES, "target_width_scaled", "target_height_scaled", "fsaa", "depth_pool"),
    *_TEXTURE_WORDS,
)
_CORNERS = ("camera_far_corners_view_space", "camera_far_corners_world_space")
StencilOperation = Annotated[
    str,
    choice(
        *("keep", "zero", "replace", "increment", "decrement"),
        *("increment_wrap", "decrement_wrap", "invert"),
    ),
]


@dataclass(eq=False)
class TextureDefinition(Definition):
    size: list[int] = field(default_factory=lambda: [0, 0])
    """0: that of the target, times `factor`."""
    factor: list[float] = field(default_factory=lambda: [1.0, 1.0])
    formats: list[str] = field(default_factory=list)
    type: str = "2d"
    layers: int = 1
    pooled: bool = False
    gamma: bool = False
    scope: str = "local_scope"
    fsaa: int = 1
    depth_pool: int = 1


@dataclass(eq=False)
class TextureReference(Definition):
    ref: tuple[str, str] = ("", "")
    """Another compositor and its texture."""


def _texture(values: Values) -> TextureDefinition:
    texture, sides = TextureDefinition(), set()
    words = iter(values)
    for word in words:
        if word.removesuffix("_scaled") in _SIDES:
            sides.add(side := _SIDES.index(word.removesuffix("_scaled")))
            texture.factor[side] = 1.0 if word in _SIDES else number(next(words, ""))
        elif word in _TEXTURE_WORDS:
            setattr(texture, *_TEXTURE_WORDS[word])
        elif word in ("fsaa", "depth_pool"):
            setattr(texture, word, integer(next(words, "")))
        elif not is_integer(word):
            texture.formats.append(pixel_format(word, _TEXTURE_CHOICES))
        elif len(sides) < 2:
            sides.add(side := int(0 in sides))
            texture.size[side] = integer(word)
        else:
            texture.layers = integer(word)
    if len(sides) < 2 or not texture.formats:
        fix = "write, say, texture NAME target_width target_height PF_A8R8G8B8"
        raise BadValue("needs a name, a width, a height and a format", fix)
    return texture


class PassInput(NamedTuple):
    texture: str
    buffer: int
    attribute: Attribute


def _buffers(values: Values) -> tuple[str, ...]:
    chosen = {pick(word, _BUFFERS) for word in values}
    return tuple(buffer for buffer in _BUFFERS if buffer in chosen)


def _clear_colour(values: Values) -> Rgba | str:
    return "auto" if values[0] == "auto" else colour(values)


@dataclass(eq=False)
class CompositorPass(Definition):
    IGNORED: ClassVar = {
        "identifier": "compositor listeners do not exist, so the material keeps its own parameters",
        "camera": "the scene is drawn from the camera that has the effect",
        "two_sided": "both faces share the stencil operations",
        "quad_normals": "the quad has no normals",
    }

    type: str = "render_quad"
    custom_type: str | None = None
    material: str | None = None
    inputs: dict[int, PassInput] = field(default_factory=dict, metadata=HIDDEN)
    identifier: UInt = 0
    first_render_queue: UInt = 0
    last_render_queue: UInt = 95
    material_scheme: Name = None
    camera: Annotated[str | None, lambda values: str(values[0])] = None
    quad_normals: Annotated[str | None, choice(*_CORNERS)] = None
    thread_groups: Vector = (0.0, 0.0, 0.0)
    buffers: Annotated[tuple[str, ...], _buffers] = ("colour", "depth")
    colour_value: Annotated[Rgba | str, _clear_colour] = (0.0, 0.0, 0.0, 0.0)
    depth_value: Real = 1.0
    stencil_value: UInt = 0
    check: Boolean = False
    comp_func: Comparison = "always_pass"
    ref_value: UInt = 0
    mask: UInt = MAX_UINT
    fail_op: StencilOperation = "keep"
    depth_fail_op: StencilOperation = "keep"
    pass_op: StencilOperation = "keep"
    two_sided: Boolean = False

    def link_material(self, attribute: Attribute, compiler: Compiler) -> None:
        self.material = material_reference(attribute, compiler)

    def link_input(self, attribute: Attribute, compiler: Compiler) -> None:
        values = attribute.values
        count(values, "a texture unit's number, a texture, and perhaps its buffer", 2, 3)
        if (unit := integer(values[0])) >= MAX_INPUTS:
            raise BadValue(f"cannot feed unit {unit}", f"use a unit below {MAX_INPUTS}")
        buffer = integer(values[2]) if len(values) == 3 else 0
        self.inputs[unit] = PassInput(str(values[1]), buffer, attribute)

    def to_json(self) -> dict[str, Any]:
        units = range(max(self.inputs, default=-1) + 1)
        names = [self.inputs[unit].texture if unit in self.inputs else "" for unit in units]
        return super().to_json() | {"inputs": names}


@dataclass(eq=False)
class TargetDefinition(Definition):
    IGNORED: ClassVar = {
        "visibility_mask": "objects have no visibility flags",
        "lod_bias": "levels of detail follow the camera alone",
    }

    name: str = ""
    """Empty for `target_output`."""
    input: Annotated[str, choice("none", "previous")] = "none"
    only_initial: Boolean = False
    visibility_mask: UInt = MAX_UINT
    lod_bias: Real = 1.0
    material_scheme: Word = DEFAULT_SCHEME
    shadows: Boolean = True
    passes: list[CompositorPass] = field(default_factory=list)


@dataclass(eq=False)
class CompositorTechnique(Definition):
    IGNORED: ClassVar = {"compositor_logic": "it names C++ code of an application"}

    name: str = ""
    scheme: Name = None
    compositor_logic: Name = None
    textures: dict[str, TextureDefinition | TextureReference] = field(default_factory=dict)
    targets: list[TargetDefinition] = field(default_factory=list)
    target_output: TargetDefinition = field(default_factory=TargetDefinition)

    def link_texture(self, attribute: Attribute, compiler: Compiler) -> None:
        self._declare(attribute, _texture(attribute.values[1:]))

    def link_texture_ref(self, attribute: Attribute, compiler: Compiler) -> None:
        values = attribute.values
        count(values, "a name, then another compositor and its texture", 3)
        self._declare(attribute, TextureReference(ref=(str(values[1]), str(values[2]))))

    def _declare(self, attribute: Attribute, texture: TextureDefinition | TextureReference) -> None:
        texture.where, wanted = attribute.where, str(attribute.values[0])
        if first := self.textures.get(wanted):
            message = f"texture {wanted!r} is already declared at {first.where}"
            raise ContentError(texture.where, "duplicate-name", message, fix="rename or remove one")
        self.textures[wanted] = texture


@dataclass(eq=False)
class CompositorDefinition(Definition):
    name: str = field(default="", metadata=HIDDEN)
    techniques: list[CompositorTechnique] = field(default_factory=list)


def translate_compositor(compiler: Compiler, node: Object) -> None:
    fill(compiler.define(node.name, CompositorDefinition(name=node.name), node), node, compiler)


def translate_target(compiler: Compiler, node: Object) -> None:
    if not node.name:
        fix = "write target TEXTURE, or target_output"
        raise ContentError(node.where, "missing-key", "target needs a texture's name", fix=fix)
    target = TargetDefinition(name=node.name)
    node.owner.targets.append(target)
    fill(target, node, compiler)


def translate_output(compiler: Compiler, node: Object) -> None:
    output = node.owner.target_output
    if output.passes or output.input != "none":
        message = f"this technique already has a target_output at {output.where}"
        compiler.error(node.where, "duplicate-name", message, fix="join the two")
    fill(output, node, compiler)


def translate_pass(compiler: Compiler, node: Object) -> None:
    kind, custom, *_ = *node.values, "", ""
    if kind not in _PASS_TYPES:
        message = f"pass has no type {kind!r}" if kind else "a compositor's pass needs a type"
        fix = compiler.suggest(kind, _PASS_TYPES)
        raise ContentError(node.where, "unknown-value", message, fix=fix)
    if kind == "render_custom" and not custom:
        fix = "write pass render_custom NAME"
        raise ContentError(node.where, "missing-key", "render_custom needs a name", fix=fix)
    definition = CompositorPass(type=kind, custom_type=custom if kind == "render_custom" else None)
    node.owner.passes.append(definition)
    fill(definition, node, compiler)
