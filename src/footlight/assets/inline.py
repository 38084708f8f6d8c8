"""Assets that Python, or a scene file, gives by value instead of by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Annotated, Any, Literal, Protocol, Self, runtime_checkable

from footlight.assets import material as neutral
from footlight.assets.image import Image
from footlight.assets.inputs import InputValue, split_inputs
from footlight.assets.mesh import KEYWORDS, MeshData
from footlight.assets.model import Model
from footlight.assets.program import ShaderSource
from footlight.assets.render_texture import RenderTexture, RenderTextureKind
from footlight.assets.texture import Texture, TextureStage
from footlight.core.conditions import Unless, When
from footlight.core.data import resolved
from footlight.core.diagnostics import caller
from footlight.core.events import Event
from footlight.core.fields import Nested, Range, Record, schema_of
from footlight.core.kinds import (
    Asset,
    ColorKind,
    Kind,
    ReadContext,
    ValidationError,
    Vector,
)
from footlight.core.render_state import ALPHA, REPLACE, Blend, RenderState, Sampler
from footlight.core.vectors import BLACK, WHITE, Vec2

_RENDER_TEXTURE = RenderTextureKind(RenderTexture, "the name of an image, or a render texture")
Picture = Annotated[str | Image | RenderTexture | None, Asset(Image, _RENDER_TEXTURE)]
AnyColor = Annotated[Sequence[float] | str, ColorKind()]
BLENDS = {
    "opaque": REPLACE,
    "cutout": REPLACE,
    "alpha": ALPHA,
    "add": Blend("src_alpha", "one"),
    "multiply": Blend("dst_color", "zero"),
}
EXTENSION_FIELDS = (
    *("transmission", "thickness", "ior", "specular_strength", "attenuation_color"),
    *("attenuation_distance", "specular_tint", "clearcoat", "sheen", "sheen_roughness"),
    "clearcoat_roughness",
)
"""The values of glTF's material extensions, in an order that packs them tightly."""
_PBR = When(shading="pbr")
_GLASS, _VARNISH = When("transmission", shading="pbr"), When("clearcoat", shading="pbr")
_TRANSPARENCY: dict[str, Any] = {"cutout": "cutout", "alpha": "blend", "add": "blend"}


@dataclass(frozen=True)
class Material(Record):
    """A material of one pass. Equal ones batch together, however many are made."""

    checks_itself = True
    color: AnyColor = WHITE
    """The base colour, which multiplies the texture."""
    texture: Picture = None
    """The base colour's image."""
    shading: neutral.Shading = "pbr"
    """`pbr` is glTF's metallic-roughness model; `vertex` is lit per vertex."""
    metallic: Annotated[float, Range(0, 1), _PBR] = 0.0
    """For `pbr`: 0 is a dielectric and 1 a metal."""
    roughness: Annotated[float, Range(0, 1), _PBR] = 0.6
    """For `pbr`: 0 is a mirror."""
    specular: Annotated[AnyColor, When(shading=("vertex", "blinn"))] = BLACK
    """The colour of highlights, for `vertex` and `blinn`."""
    shininess: Annotated[float, Range(0), When(shading=("vertex", "blinn"))] = 32.0
    """The specular exponent, for `vertex` and `blinn`."""
    emissive: AnyColor = BLACK
    """The colour that it gives off."""
    emissive_strength: Annotated[float, Range(0), Unless(emissive=BLACK)] = 1.0
    """Multiplies `emissive`; above 1 it blooms."""
    normal_map: Annotated[Picture, When(shading=("pbr", "blinn"))] = None
    """A tangent-space normal map, with green up."""
    tiling: Annotated[Sequence[float], Vector(Vec2, 2, uniform=True)] = Vec2(1.0, 1.0)
    """How many times its images repeat, across and down."""
    filter: Literal["smooth", "pixels"] = "smooth"
    """`smooth` filters its images; `pixels` keeps texels sharp and atlas cells apart."""
    blend: Literal["auto", "opaque", "cutout", "alpha", "add", "multiply"] = "auto"
    """`auto` is `alpha` if the colour or an area of the texture is translucent, else `cutout`."""
    two_sided: bool = False
    """Whether back faces are drawn."""
    wireframe: bool = False
    """Whether only the triangles' edges are drawn."""
    hook: Annotated[str | None, Asset(ShaderSource)] = None
    """A GLSL file whose functions change its vertices or fragments."""
    inputs: Annotated[Mapping[str, InputValue], When("hook")] = field(
        default_factory=dict, hash=False
    )
    """Values for the hook's inputs, by name: numbers, or images."""
    wrap: Literal["repeat", "clamp", "mirror"] = "repeat"
    """What its images show beyond their edges."""
    offset: Annotated[Sequence[float], Vector(Vec2, 2)] = Vec2(0.0, 0.0)
    """Added to the texture coordinates after `tiling`. It is cheap to change in every frame."""
    transmission: Annotated[float, Range(0, 1), _PBR] = 0.0
    """For `pbr`, as are all that follow: 1 is glass, which `color` tints and `roughness` frosts."""
    transmission_map: Annotated[Picture, _GLASS] = None
    """Its red channel multiplies `transmission`."""
    ior: Annotated[float, Range(1), _PBR] = 1.5
    """The index of refraction, which also sets how much a dielectric reflects. Water's is 1.33."""
    thickness: Annotated[float | None, Range(0), _GLASS] = None
    """0 makes glass a thin wall. Otherwise a closed mesh is solid, and an open one this deep."""
    thickness_map: Annotated[Picture, _GLASS] = None
    """Its green channel multiplies `thickness`."""
    attenuation_color: Annotated[AnyColor, _GLASS] = WHITE
    """What white light turns into after `attenuation_distance` inside the glass."""
    attenuation_distance: Annotated[float, Range(0), _GLASS] = 1.0
    """In the world's units."""
    specular_strength: Annotated[float, Range(0, 1), _PBR] = 1.0
    """Scales a dielectric's reflections; 0 is wholly matte."""
    specular_strength_map: Annotated[Picture, _PBR] = None
    """Its alpha multiplies `specular_strength`."""
    specular_tint: Annotated[AnyColor, _PBR] = WHITE
    """Tints a dielectric's reflections where it is seen head-on."""
    specular_tint_map: Annotated[Picture, _PBR] = None
    """Multiplies `specular_tint`."""
    clearcoat: Annotated[float, Range(0, 1), _PBR] = 0.0
    """The strength of a clear varnish over the surface, as on a car."""
    clearcoat_map: Annotated[Picture, _VARNISH] = None
    """Its red channel multiplies `clearcoat`."""
    clearcoat_roughness: Annotated[float, Range(0, 1), _VARNISH] = 0.0
    """The varnish's own roughness."""
    clearcoat_roughness_map: Annotated[Picture, _VARNISH] = None
    """Its green channel multiplies `clearcoat_roughness`."""
    clearcoat_normal_map: Annotated[Picture, _VARNISH] = None
    """The varnish's own normal map. `normal_map` leaves it smooth."""
    sheen: Annotated[AnyColor, _PBR] = BLACK
    """The colour of the glow along the edges of cloth such as velvet."""
    sheen_map: Annotated[Picture, _PBR, Unless(sheen=BLACK)] = None
    """Multiplies `sheen`."""
    sheen_roughness: Annotated[float, Range(0, 1), _PBR, Unless(sheen=BLACK)] = 0.5
    """How far that glow spreads from the edges."""
    sheen_roughness_map: Annotated[Picture, _PBR, Unless(sheen=BLACK)] = None
    """Its alpha multiplies `sheen_roughness`."""
    line_width: Annotated[float, Range(1, 1000)] = 1.0
    """In pixels, for a mesh of lines or a `wireframe`, with any shading."""
    point_size: Annotated[float, Range(0)] = 1.0
    """For a mesh of points, in `point_units`. A point covers at least one pixel."""
    point_units: Literal["pixels", "world"] = "pixels"
    """Points that are sized in the `world` shrink with distance."""
    point_shape: Literal["square", "round"] = "square"
    """The outline of each point."""

    def __post_init__(self) -> None:
        if "__dataclass_fields__" not in (own := vars(type(self))) and (
            lost := own.keys() & self.__dataclass_fields__.keys()
        ):
            raise TypeError(
                f"{type(self).__name__}.{min(lost)} would have no effect: annotate it, "
                "and write @dataclass(frozen=True) above the class"
            )
        if not self.where.file:
            object.__setattr__(self, "where", caller())
        schema = schema_of(Material)
        for name, declared in schema.fields.items():
            if (value := getattr(self, name)) is not declared.default:
                object.__setattr__(self, name, schema.convert(name, value))

    def changed(self, **values: object) -> Self:
        """Return a copy with these fields checked and replaced."""
        if type(self) is not Material or self.kept:
            return super().changed(**values)
        schema, own = schema_of(Material), self.__dict__.copy()
        for name, value in values.items():
            own[name] = schema.convert(name, value)
        own["_hash"] = None
        object.__setattr__(twin := object.__new__(type(self)), "__dict__", own)
        return twin

    def __hash__(self) -> int:
        own = self.__dict__
        if (known := own.get("_hash")) is None:
            known = own["_hash"] = hash((_hashed(self), *sorted(self.inputs.items())))
        return known

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached hash, since string hashes differ between processes."""
        return {name: value for name, value in vars(self).items() if name != "_hash"}

    def lower(self) -> neutral.MaterialAsset:
        """Return it in the form that every format's materials share."""

        def texture(image: str | Image | RenderTexture, *, as_stored: bool = False) -> Texture:
            tiled = (self.tiling[0], 0.0, 0.0, 0.0, self.tiling[1], 0.0)
            return Texture(
                image,
                _sampler(self, image),
                transform=tiled,
                as_stored=as_stored,
                where=self.where,
            )

        color, specular, emissive = map(
            ColorKind().convert, (self.color, self.specular, self.emissive)
        )
        blend = self.blend
        if blend == "auto":
            blend = "alpha" if color.a < 1 else "cutout" if self.texture else "opaque"
        extended = {name: getattr(self, name) for name in EXTENSION_FIELDS}
        for name, image in zip(_MAPS, _maps(self), strict=True):
            extended[name] = texture(image, as_stored=True) if image else None
        sized = (self.point_size, self.point_units) != (1, "pixels")
        surface = neutral.Surface(
            shading=self.shading,
            color=color,
            specular=specular,
            shininess=self.shininess,
            emissive=emissive,
            emissive_strength=self.emissive_strength,
            metallic=self.metallic,
            roughness=self.roughness,
            stages=(TextureStage(texture(self.texture)),) if self.texture else (),
            alpha_test=("greater_equal", 0.5) if blend == "cutout" else None,
            transparency=_TRANSPARENCY.get(blend),
            pixel_art=self.filter == "pixels",
            pixel_snap=self.filter == "pixels",
            uv_offset=tuple(self.offset),
            two_sided=self.two_sided,
            hook=self.hook,
            line_width=self.line_width,
            point_size=self.point_size,
            point_units=self.point_units,
            point_shape=self.point_shape if sized else None,
            **extended,
        )
        state = RenderState(
            blend=BLENDS[blend],
            depth_write=BLENDS[blend] == REPLACE,
            cull="none" if self.two_sided else "back",
            polygons="wireframe" if self.wireframe else "solid",
        )
        numbers, images = split_inputs(self.inputs)
        return neutral.MaterialAsset(
            (neutral.Pass(surface, state),),
            inputs=numbers,
            textures=tuple(replace(texture(image), name=name) for name, image in images.items()),
            auto_blend=(self.blend, blend) == ("auto", "cutout"),
            where=self.where,
        )


def _sampler(material: Material, image: str | Image | RenderTexture) -> Sampler:
    wrap = material.wrap
    # Repeating would show a line of the opposite edge along each side of a screen.
    whole = (*material.tiling, *material.offset) == (1, 1, 0, 0)
    if isinstance(image, RenderTexture) and whole:
        wrap = "clamp"
    if material.filter == "smooth":
        return Sampler((wrap, wrap, wrap), anisotropy=8.0)
    return Sampler((wrap, wrap, wrap), "nearest", "nearest")


def names_files(material: Material) -> bool:
    """Tell whether a material has anything that may be missing or at fault when it is drawn."""
    return bool(material.texture or material.hook or material.inputs or any(_maps(material)))


_MAPS = tuple(f.name for f in fields(Material) if f.name in neutral.MAPS)
_maps = attrgetter(*_MAPS)
_hashed = attrgetter(*(f.name for f in fields(Material) if f.compare and f.hash is None))


@runtime_checkable
class ModelSource(Protocol):
    """Anything that provides a model, and fires `changed` when it replaces that."""

    @property
    def model(self) -> Model: ...
    @property
    def changed(self) -> Event[[]]: ...


class InlineMesh(Kind):
    """A `MeshData`, saved as its constructor's keywords."""

    def convert(self, value: object, reading: ReadContext | None = None) -> object:
        if isinstance(value, MeshData | ModelSource):
            return value
        wanted = "the name of a model, or a mesh with positions and triangles"
        if not isinstance(value, Mapping):
            raise ValidationError(wanted, value)
        keywords: Any = resolved(value)
        try:
            return MeshData(**keywords)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValidationError(wanted, "this", f"correct it: {error}") from None

    def encode(self, value: MeshData | ModelSource) -> object:
        if not isinstance(value, MeshData) or value.morphs:
            return value
        # Converting through text keeps a float32's shortest decimal form.
        arrays = {k: v.astype(str).astype(float).tolist() for k, v in value.attributes.items()}
        if not value.has_own_normals:
            del arrays["normal"]
        data = {word: arrays.pop(name) for word, name in KEYWORDS.items() if name in arrays}
        data["triangles"] = value.triangles.tolist()
        if arrays:
            data["attributes"] = arrays
        if value.primitive != "triangles":
            data["primitive"] = value.primitive
        return data


MeshSource = Annotated[str | Model | MeshData | ModelSource | None, Asset(Model, InlineMesh())]
MaterialSource = Annotated[
    str | neutral.MaterialAsset | Material | None, Asset(neutral.MaterialAsset, Nested(Material))
]
