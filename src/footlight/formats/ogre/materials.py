"""Definitions of materials, techniques and passes."""

from dataclasses import dataclass, field
from itertools import repeat
from typing import Annotated, Any, ClassVar, NamedTuple

from footlight.formats.ogre.compiler import Attribute, Compiler, Object
from footlight.formats.ogre.programs import ProgramReference
from footlight.formats.ogre.rtss import PassShading
from footlight.formats.ogre.textures import COMPARISONS, Comparison, TextureUnit, blend
from footlight.formats.ogre.values import (
    BLACK,
    BOOLEANS,
    HIDDEN,
    MAX_UINT,
    WHITE,
    BadValue,
    Boolean,
    Definition,
    Name,
    Real,
    Rgba,
    UInt,
    Values,
    Word,
    boolean,
    choice,
    colour,
    count,
    fill,
    integer,
    is_integer,
    name,
    number,
    optional_values,
    parse_bool,
    pick,
    to_json,
)

STOCK_MATERIALS = {"BaseWhite": True, "BaseWhiteNoLighting": False}
"""What OGRE has without any script, and whether each is lit."""
DEFAULT_SCHEME = "Default"
_ONLY_FOR_SPEED = "it changes the cost in OGRE, not the picture"
_TERMS = ("ambient", "diffuse", "specular", "emissive")
_EQUATIONS = ("add", "subtract", "reverse_subtract", "min", "max")
_LIGHT_TYPES = ("point", "directional", "spot")
_LOD_STRATEGIES = (
    *("distance_sphere", "distance_box", "pixel_count", "screen_ratio_pixel_count"),
    *("Distance", "PixelCount"),
)


class FogOverride(NamedTuple):
    type: str = "none"
    colour: tuple[float, ...] = (1.0, 1.0, 1.0)
    density: float = 0.001
    start: float = 0.0
    end: float = 1.0


class Iteration(NamedTuple):
    count: int = 1  # type: ignore[assignment]
    per_lights: int = 0
    light_type: str | None = None


_ONCE = Iteration()
_FALLOFF = 0.0, 1.0, 0.0


def _fog_type(word: str) -> str:
    return pick(word, ("none", "linear", "exp", "exp2"))


def _channels(values: Values) -> tuple[bool, ...]:
    count(values, "on or off, once or for each of the four channels", 1, 4)
    return tuple(map(parse_bool, values)) * (4 // len(values))


def _sorting(values: Values) -> bool | str:
    word = choice(*BOOLEANS, "force")(values)
    return BOOLEANS.get(word, word)


@dataclass(eq=False)
class PassDefinition(Definition):
    IGNORED: ClassVar = {
        "cull_software": _ONLY_FOR_SPEED,
        "light_scissor": _ONLY_FOR_SPEED,
        "light_clip_planes": _ONLY_FOR_SPEED,
        "illumination_stage": "passes are not split for additive shadows",
        "light_mask": "lights have no masks",
        "iteration_depth_bias": "every iteration has the same depth_bias",
    }

    name: str = ""
    ambient: Rgba = WHITE
    diffuse: Rgba = WHITE
    specular: Rgba = BLACK
    shininess: float = 0.0
    emissive: Rgba = BLACK
    vertexcolour: tuple[str, ...] = ()
    scene_blend: tuple[str, str] = ("one", "zero")
    scene_blend_alpha: tuple[str, str] = ("one", "zero")
    scene_blend_op: tuple[str, str] = ("add", "add")
    depth_check: Boolean = True
    depth_write: Boolean = True
    depth_func: Comparison = "less_equal"
    depth_bias: tuple[float, float] = (0.0, 0.0)
    iteration_depth_bias: Real = 0.0
    alpha_rejection: tuple[str, int] = ("always_pass", 0)
    alpha_to_coverage: Boolean = False
    cull_hardware: Annotated[str, choice("clockwise", "anticlockwise", "none")] = "clockwise"
    cull_software: Annotated[str, choice("back", "front", "none")] = "back"
    lighting: Boolean = True
    normalise_normals: Boolean = False
    shading: Annotated[str, choice("flat", "gouraud", "phong")] = "gouraud"
    polygon_mode: Annotated[str, choice("solid", "wireframe", "points")] = "solid"
    polygon_mode_overrideable: Boolean = True
    colour_write: Annotated[tuple[bool, ...], _channels] = (True, True, True, True)
    transparent_sorting: Annotated[bool | str, _sorting] = True
    fog_override: FogOverride | None = None
    illumination_stage: Annotated[str | None, choice("ambient", "per_light", "decal")] = None
    max_lights: UInt = 8
    start_light: UInt = 0
    light_mask: UInt = MAX_UINT
    light_scissor: Boolean = False
    light_clip_planes: Boolean = False
    iteration: Iteration = _ONCE
    point_size: Real = 1.0
    point_sprites: Boolean = False
    point_size_attenuation: tuple[float, ...] | None = None
    point_size_min: Real = 0.0
    point_size_max: Real = 0.0
    line_width: Real = 1.0
    texture_units: list[TextureUnit] = field(default_factory=list)
    programs: dict[str, ProgramReference] = field(default_factory=dict, metadata=HIDDEN)
    """By keyword, such as `vertex_program_ref`."""
    rtshader_system: PassShading | None = None
    skipped: tuple[Object, ...] = field(default=(), metadata=HIDDEN)
    """Blocks that are valid, and that Footlight does not act on."""

    def read_ambient(self, values: Values) -> None:
        self._term("ambient", values)

    def read_diffuse(self, values: Values) -> None:
        self._term("diffuse", values)

    def read_emissive(self, values: Values) -> None:
        self._term("emissive", values)

    def read_specular(self, values: Values) -> None:
        if values[0] != "vertexcolour":
            count(values, "red green blue, perhaps alpha, then the shininess", 4, 5)
        if len(values) == 4:
            number(values[3])  # OGRE reads it with the colour, so it is not optional.
        self._term("specular", values[:-1] or values)
        with optional_values() as optional:
            if len(values) > 1:
                self.shininess = optional(number, values[-1], self.shininess)

    def _term(self, term: str, values: Values) -> None:
        if values[0] == "vertexcolour":
            self.vertexcolour = tuple(t for t in _TERMS if t == term or t in self.vertexcolour)
        elif len(values) == 1 and values[0][:1].isalpha():
            pick(values[0], ("vertexcolour",))
        else:
            setattr(self, term, colour(values))

    def read_scene_blend(self, values: Values) -> None:
        self.scene_blend = self.scene_blend_alpha = blend(values)

    def read_separate_scene_blend(self, values: Values) -> None:
        count(values, "two modes or four factors", 2, 4)
        half = len(values) // 2
        self.scene_blend, self.scene_blend_alpha = blend(values[:half]), blend(values[half:])

    def read_scene_blend_op(self, values: Values) -> None:
        equation = choice(*_EQUATIONS)(values)
        self.scene_blend_op = equation, equation

    def read_separate_scene_blend_op(self, values: Values) -> None:
        count(values, "one operation for colour and one for alpha", 2)
        self.scene_blend_op = pick(values[0], _EQUATIONS), pick(values[1], _EQUATIONS)

    def read_depth_bias(self, values: Values) -> None:
        count(values, "a constant, and perhaps a slope", 1, 2)
        with optional_values("warning") as optional:
            slope = optional(number, values[1], 0.0) if len(values) == 2 else 0.0
            self.depth_bias = number(values[0]), slope

    def read_fog_override(self, values: Values) -> None:
        count(values, "true or false, then type, colour, density, start and end", 1, 2, 5, 6, 7, 8)
        with optional_values() as optional:
            kind = optional(_fog_type, values[1], "none") if len(values) > 1 else "none"
            rest = tuple(map(number, values[2:]))
            fog = FogOverride(kind, rest[:3], *rest[3:]) if rest else FogOverride(kind)
            self.fog_override = fog if parse_bool(values[0]) else None

    def read_point_size_attenuation(self, values: Values) -> None:
        count(values, "on or off, and perhaps constant, linear and quadratic terms", 1, 4)
        with optional_values() as optional:
            terms = tuple(map(optional, repeat(number), values[1:], _FALLOFF)) or _FALLOFF
            self.point_size_attenuation = terms if parse_bool(values[0]) else None

    def read_alpha_rejection(self, values: Values) -> None:
        count(values, "a comparison, and a level from 0 to 255", 1, 2)
        level = integer(values[1]) & 255 if len(values) == 2 else self.alpha_rejection[1]
        self.alpha_rejection = pick(values[0], COMPARISONS), level

    def read_iteration(self, values: Values) -> None:
        times, lights, kind = self.iteration
        first, *rest = values
        if is_integer(first):
            times = integer(first)
            first, *rest = rest or [""]
            if first:
                pick(first, ("per_light", "per_n_lights"))
        else:
            pick(first, ("once", "once_per_light"))
        if first == "once":
            lights, kind = 0, None
        elif first == "per_n_lights":
            if not rest or not (lights := integer(rest.pop(0))):
                raise BadValue("needs a number after per_n_lights", "give one from 1 up")
        elif first:
            lights = lights or 1
        if first and lights:
            kind = pick(rest[0], _LIGHT_TYPES) if rest else None
        self.iteration = Iteration(times, lights, kind)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | dict(to_json(self.programs))


class GpuRule(NamedTuple):
    include: bool
    pattern: str
    case_sensitive: bool = False


@dataclass(eq=False)
class TechniqueDefinition(Definition):
    IGNORED: ClassVar = {
        "shadow_receiver_material": "shadows are received in the material's own passes",
        "gpu_vendor_rule": "a technique for certain GPUs is used only if there is no other",
        "gpu_device_rule": "a technique for certain GPUs is used only if there is no other",
    }

    name: str = ""
    scheme: Word = DEFAULT_SCHEME
    lod_index: UInt = 0
    shadow_caster_material: Name = None
    shadow_receiver_material: Name = None
    gpu_vendor_rules: tuple[GpuRule, ...] = ()
    gpu_device_rules: tuple[GpuRule, ...] = ()
    passes: list[PassDefinition] = field(default_factory=list)

    def read_gpu_vendor_rule(self, values: Values) -> None:
        count(values, "include or exclude, and a vendor", 2)
        self.gpu_vendor_rules += (_rule(values),)

    def read_gpu_device_rule(self, values: Values) -> None:
        count(values, "include or exclude, a pattern, and perhaps whether case counts", 2, 3)
        self.gpu_device_rules += (_rule(values),)


def _rule(values: Values) -> GpuRule:
    include = pick(values[0], ("include", "exclude")) == "include"
    return GpuRule(include, str(values[1]), len(values) == 3 and boolean(values[2:]))


@dataclass(eq=False)
class MaterialDefinition(Definition):
    name: str = field(default="", metadata=HIDDEN)
    receive_shadows: Boolean = True
    transparency_casts_shadows: Boolean = False
    lod_strategy: Annotated[str, choice(*_LOD_STRATEGIES)] = "distance_sphere"
    lod_values: tuple[float, ...] = ()
    techniques: list[TechniqueDefinition] = field(default_factory=list)
    aliases: dict[str, Attribute] = field(default_factory=dict, metadata=HIDDEN)

    def read_lod_values(self, values: Values) -> None:
        with optional_values() as optional:
            given = (optional(number, word) for word in values)
            self.lod_values = tuple(value for value in given if value is not None)

    def read_lod_distances(self, values: Values) -> None:
        self.lod_strategy = "distance_sphere"
        self.read_lod_values(values)

    def link_set_texture_alias(self, attribute: Attribute, compiler: Compiler) -> None:
        count(attribute.values, "a unit's name or alias, and a texture", 2)
        self.aliases.setdefault(attribute.values[0], attribute)


def material_reference(attribute: Attribute, compiler: Compiler) -> str:
    """Return the name of a material that must exist by now."""
    wanted = name(attribute.values)
    if wanted not in STOCK_MATERIALS and not compiler.exists(MaterialDefinition, wanted):
        raise compiler.missing(MaterialDefinition, "material", wanted, attribute.where)
    return wanted


def stock_definition(kind: type, wanted: str) -> MaterialDefinition | None:
    """Return a material that OGRE has without any script."""
    if kind is not MaterialDefinition or wanted not in STOCK_MATERIALS:
        return None
    technique = TechniqueDefinition(passes=[PassDefinition(lighting=STOCK_MATERIALS[wanted])])
    return MaterialDefinition(name=wanted, techniques=[technique])


def translate_material(compiler: Compiler, node: Object) -> None:
    material = compiler.define(node.name, MaterialDefinition(name=node.name), node)
    fill(material, node, compiler)
    for technique in material.techniques if material.aliases else ():
        for unit in (unit for each in technique.passes for unit in each.texture_units):
            if unit.name in material.aliases:
                unit.take_alias(material.aliases[unit.name])


def skip_block(compiler: Compiler, node: Object) -> None:
    node.owner.skipped += (node,)
