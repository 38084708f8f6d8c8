"""The one material model that every format lowers to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from footlight.assets.program import Program, ShaderSource, Uniform
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.render_state import Compare, RenderState
from footlight.core.vectors import BLACK, WHITE, Color

Shading = Literal["unlit", "vertex", "blinn", "pbr"]
Term = Literal["ambient", "diffuse", "specular", "emissive", "alpha"]
LightType = Literal["directional", "point", "spot"]
GlassPass = Literal["surface", "opaque", "shadow", "exits", "refraction"]

# The contexts that the renderer derives from `MaterialAsset.passes`.
OPAQUE = "OPAQUE"
TRANSLUCENT = "TRANSLUCENT"
SHADOW = "SHADOW"
DEPTH = "DEPTH"
PICK = "PICK"
NORMALS = "NORMALS"
PREPASS = "PREPASS"
TRANSLUCENT_PREPASS = "TRANSLUCENT_PREPASS"
REFRACTION = "REFRACTION"
EXITS = "REFRACTION_EXITS"

MAPS = (
    *("normal_map", "metallic_roughness_map", "emissive_map", "transmission_map", "occlusion_map"),
    *("glossiness_map", "environment_map", "clearcoat_map", "sheen_map", "specular_strength_map"),
    *("specular_tint_map", "thickness_map", "clearcoat_normal_map", "clearcoat_roughness_map"),
    "sheen_roughness_map",
)
"""The fields of `Surface` that are textures, the most important first."""


@dataclass(frozen=True, slots=True)
class PassFog:
    """Distance fog: `linear` from start to end, or `exp` and `exp2` by density."""

    mode: Literal["none", "linear", "exp", "exp2"] = "none"
    color: Color = WHITE
    density: float = 0.01
    start: float = 0.0
    end: float = 100.0


@dataclass(frozen=True, slots=True)
class Surface:
    """A surface's shading parameters, for which the renderer generates programs. Colours are sRGB.

    `unlit` and `vertex` are computed in gamma space, as on fixed-function hardware, in every
    pipeline: lit = emissive + ambient × scene ambient + color × Σ light, clamped to `light_limit`;
    then the texture stages; then specular. `blinn` and `pbr` are lit per pixel in linear space.
    """

    shading: Shading = "pbr"
    color: Color = WHITE
    ambient: Color | None = None
    """None: the same as `color`."""
    specular: Color = BLACK
    shininess: float = 32.0
    emissive: Color = BLACK
    emissive_strength: float = 1.0
    metallic: float = 0.0
    roughness: float = 0.6
    stages: tuple[TextureStage, ...] = ()
    triplanar: tuple[float, float] | None = None
    """Its last three stages are one, weighted by the normal: (|component| - first) ** second."""
    normal_map: Texture | None = None
    normal_scale: float = 1.0
    normal_space: Literal["tangent", "object"] = "tangent"
    parallax: Literal["offset", "occlusion"] | None = None
    """How the height in the normal map's alpha shifts the textures that share its coordinates."""
    parallax_depth: float = 0.0
    """Of alpha 0 below the surface, in texture coordinates."""
    metallic_roughness_map: Texture | None = None
    glossiness_map: Texture | None = None
    """Its alpha multiplies 1 - `roughness`."""
    occlusion_map: Texture | None = None
    occlusion_strength: float = 1.0
    emissive_map: Texture | None = None
    environment_map: Texture | None = None
    """A cube that lights it in place of the sky. Its mip levels are for rising roughness."""
    environment_strength: float = 1.0
    # glTF's material extensions, for `pbr`. `inline.Material` describes them.
    transmission: float = 0.0
    transmission_map: Texture | None = None
    ior: float = 1.5
    thickness: float | None = None
    thickness_map: Texture | None = None
    attenuation_color: Color = WHITE
    attenuation_distance: float = 1.0
    specular_strength: float = 1.0
    specular_strength_map: Texture | None = None
    specular_tint: Color = WHITE
    specular_tint_map: Texture | None = None
    clearcoat: float = 0.0
    clearcoat_map: Texture | None = None
    clearcoat_roughness: float = 0.0
    clearcoat_roughness_map: Texture | None = None
    clearcoat_normal_map: Texture | None = None
    clearcoat_normal_scale: float = 1.0
    sheen: Color = BLACK
    sheen_map: Texture | None = None
    sheen_roughness: float = 0.5
    sheen_roughness_map: Texture | None = None
    solid: bool = False
    """Set by the renderer, as are the next two: whether its mesh encloses the volume."""
    glass_pass: GlassPass | None = None
    glass_blended: bool = False
    """Whether alpha is the share of a pixel that the glass covers."""
    vertex_color: frozenset[Term] = frozenset({"ambient", "diffuse"})
    """The terms that a mesh's colours multiply (they add to `emissive`); unlit has `diffuse`."""
    linear_vertex_color: bool = False
    alpha_test: tuple[Compare, float] | None = None
    """The comparison and reference value that a pixel's alpha must pass."""
    transparency: Literal["blend", "cutout"] | None = None
    """What the alpha of its stages' textures is for. Clear texels then give no colour, and a
    cutout's alpha test is antialiased. None: alpha is filtered and tested like any channel."""
    pixel_art: bool = False
    """Read textures only within each UV island."""
    pixel_snap: bool = False
    """With `pixel_art`: keep to whole pixels in an orthographic view."""
    uv_offset: tuple[float, ...] | None = None
    """Added to the coordinates of its textures, after their transforms."""
    per_fragment: bool = False
    """For `vertex`: solve its equation at each pixel, with the normal map if it has one."""
    flat: bool = False
    two_sided: bool = False
    """Light back faces by their own normal."""
    fog: PassFog | None = None
    """In place of the scene's."""
    point_size: float = 1.0
    """In pixels, clamped to `point_limits`."""
    point_limits: tuple[float, float] = (0.0, 1e4)
    point_falloff: tuple[float, ...] | None = None
    """Attenuation a, b, c: the size is then in viewport heights, divided by √(a + b·d + c·d²)."""
    point_sprites: bool = False
    """Each point shows the whole of its textures."""
    point_units: Literal["pixels", "world"] = "pixels"
    point_shape: Literal["square", "round"] | None = None
    """None: OpenGL's own square, which may vanish once its centre is out of view."""
    line_width: float = 1.0
    """In pixels, for lines and wireframes."""
    hook: str | ShaderSource | None = None
    """GLSL, or its file's name, defining `void vertex(inout Vertex v)`, `void fragment(inout
    Fragment f)` or both. Its uniforms take the material's inputs of the same names."""
    hook_only_shades: bool = False
    """Whether the hook moves no vertex and discards no fragment, so that depth needs none of it."""
    light_range: tuple[int, int] | None = None
    """Only this many lights (second), after skipping that many (first)."""
    light_zone: int = 0
    """Lights of another zone are left out; zone 0 matches every zone."""
    baked: bool = False
    """The mesh's colours already hold the lights that are marked `baked`."""
    light_scale: float = 1.0
    light_limit: float = 1.0
    light_space: Literal["world", "object", "object_origin"] = "world"
    """For `vertex`: where distances and directions to lights are measured, and from what."""

    @property
    def transmissive(self) -> bool:
        return self.transmission > 0 and self.shading == "pbr"

    @property
    def widens(self) -> bool:
        """Whether it draws points or lines at another size than one pixel."""
        return self.line_width != 1 or self.point_shape is not None

    def maps(self) -> dict[str, Texture]:
        """Return those of `MAPS` that it has."""
        return {name: texture for name in MAPS if (texture := getattr(self, name)) is not None}


@dataclass(frozen=True, slots=True)
class Repeat:
    """Draw a pass `count` times; with `lights`, that often for each group of so many lights."""

    count: int = 1
    lights: int = 0
    light_type: LightType | None = None


@dataclass(frozen=True, slots=True)
class Pass:
    """One draw of a mesh, with its program if it has one, else with its surface.

    A program's samplers take the texture of their name, else the unit that their entry in
    `uniforms` gives. Its `surface` still sets the alpha test and the `surface_*` auto uniforms.
    """

    surface: Surface = field(default_factory=Surface)
    state: RenderState = field(default_factory=RenderState)
    program: Program | None = None
    uniforms: Mapping[str, Uniform] = field(default_factory=dict, hash=False)
    textures: tuple[Texture, ...] = ()
    repeat: Repeat | None = None


@dataclass(frozen=True, slots=True)
class MaterialAsset:
    """Passes to draw, by context, and the named inputs that feed them."""

    passes: tuple[Pass, ...] = ()
    """The default passes, from which OPAQUE or TRANSLUCENT, and the other contexts, derive."""
    contexts: Mapping[str, tuple[Pass, ...]] = field(default_factory=dict, hash=False)
    """Explicit passes, which win over those derived."""
    inputs: Mapping[str, tuple[float, ...]] = field(default_factory=dict, hash=False)
    textures: tuple[Texture, ...] = ()
    """By name, for the programs that this material feeds as a stage's link or a light's."""
    link: "MaterialAsset | None" = None
    """Its inputs and textures, and those of its own link, win over all others."""
    category: str = ""
    """Dotted words by which a pipeline step can select it."""
    distant: "tuple[tuple[float, MaterialAsset], ...]" = ()
    """Levels of detail: each material with the distance at which it starts, nearest first."""
    sort: bool | None = None
    """Draw far to near. None: if translucent."""
    priority: int = 0
    """From -128 to 127: within a step, lower priorities draw first."""
    cast_shadows: bool | None = None
    """None: unless translucent."""
    receive_shadows: bool = True
    follow_eye: bool = False
    """Placed relative to the camera, as a sky is."""
    auto_blend: bool = False
    """Its one alpha-tested pass is blended instead if its images have translucent areas."""
    name: str = ""
    where: Location = field(default=NOWHERE, compare=False)

    @property
    def translucent(self) -> bool:
        """Whether the first pass depends on what is already drawn."""
        if not self.passes:
            return False
        blend = self.passes[0].state.blend
        return blend.destination != "zero" or "dst" in blend.source or self.transmissive

    @property
    def transmissive(self) -> bool:
        """Whether light passes through it, as through glass."""
        return any(each.surface.transmissive and not each.program for each in self.passes[:1])

    def places(self) -> list[Location]:
        """Return where it and its textures are written, which equality leaves out."""
        return [self.where, *(texture.where for texture in self.every_texture())]

    def every_texture(self) -> list[Texture]:
        """Return its own textures, and those of `every_pass`."""
        textures = list(self.textures)
        for each in self.every_pass():
            surface = each.surface
            maps = surface.maps().values()
            textures += *each.textures, *maps, *(s.texture for s in surface.stages)
        return textures

    def every_pass(self) -> list[Pass]:
        """Return the passes of all contexts and distances."""
        own = [
            each_pass for passes in (self.passes, *self.contexts.values()) for each_pass in passes
        ]
        return own + [each_pass for _, far in self.distant for each_pass in far.every_pass()]
