"""The components that drawing needs, and the environment. Other layers bring their own."""

from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import Field, FrozenInstanceError, dataclass, field
from functools import partial
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    cast,
    dataclass_transform,
    get_origin,
)
from weakref import WeakValueDictionary

from footlight.assets.image import Image
from footlight.assets.inline import MaterialSource, MeshSource
from footlight.assets.inputs import InputValue
from footlight.assets.material import LightType
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.assets.render_texture import RENDER_TEXTURE, RenderTexture
from footlight.assets.scene_file import MAX_ID
from footlight.core.annotations import annotations_of, type_hints_of
from footlight.core.conditions import Unless, When
from footlight.core.data import Scalar, referenced_id, resolved, with_file
from footlight.core.diagnostics import is_built_in, suggest
from footlight.core.fields import MISSING, Nested, Range, Record, declare, quick_init, schema_of
from footlight.core.kinds import (
    Asset,
    Boolean,
    Kind,
    Nullable,
    Number,
    ReadContext,
    String,
    ValidationError,
    Vector,
)
from footlight.core.vectors import WHITE, Color, Quat, Vec3, Vec4

ToneMap = Literal["default", "agx", "none"]
DEFAULT_LAYER = "default"
WHOLE_VIEWPORT = Vec4(0.0, 0.0, 1.0, 1.0)
_SHAPES = "cube", "sphere", "cylinder", "capsule", "cone", "torus", "plane", "grid", "quad"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Component(Record):
    """Data that an entity can have. Declare a `key`, and fields by annotation.

    It is an immutable value: `entity.KEY.field = value` replaces it with a changed copy.
    """

    key: ClassVar[str]
    """Its name in a scene file, as a constructor's keyword, and as an entity's attribute."""
    events: ClassVar[tuple[str, ...]] = ()
    """What its system may send to the entity; a script handles `click` with `on_click`."""
    icon: ClassVar[str] = ""
    """The name of a Font Awesome icon for the editor, such as `dove`."""
    presets: ClassVar[Mapping[str, Mapping[str, object]] | None] = None
    """The editor's Create menu: each entry's label and fields. None is one with the defaults."""
    created_with: ClassVar[tuple[str, ...]] = ()
    """The keys of the other components that those entries add, such as `camera`."""
    shared_name: ClassVar[bool] = False
    """Whether a script may use the key for a value of its own, as in `self.vehicle = car`."""
    declared: ClassVar[MutableMapping[str, type["Component"]]] = WeakValueDictionary()
    """The classes by key, which gives entities their keywords before there is an engine."""

    __restarts__: ClassVar[bool] = False
    """Whether its system must hear of a field that is set to the value that it has."""
    __nested__: ClassVar[Nested]
    __views__: ClassVar[dict[type, Any]]
    """For each class of view, the attributes that reach these fields."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__views__, cls.__nested__ = {}, Nested(cls)
        own = annotations_of(cls)
        for name, hint in type_hints_of(cls).items():
            if name not in own or ClassVar in (hint, get_origin(hint)):
                continue
            if hasattr(Component, name) or name in ("key", "kept", "entity", "change"):
                option = name in ("key", "shorthand", "events", "icon", "presets")
                fix = "remove its annotation, or for a field " * option + "choose another"
                raise TypeError(f"{cls.__name__}.{name}: components use that name; {fix}")
            if not isinstance(default := vars(cls).get(name, MISSING), Field):
                default = declare(name, hint, default).default
                mutable = isinstance(default, list | dict)
                copied = field(default_factory=partial(deepcopy, default), hash=False)
                setattr(cls, name, copied if mutable else default)
        generated = "__init__" not in vars(cls)
        dataclass(frozen=True)(cls)
        if generated:
            cls.__init__ = quick_init(cls.__init__)  # type: ignore[method-assign]
        del cls.__setattr__, cls.__delattr__  # Those below say what to do instead.
        if not is_built_in(cls):
            _check_options(cls)
        other = cls.declared.get(key := vars(cls).get("key", ""))
        if key and not (other and is_built_in(other)):
            cls.declared[key] = cls

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(
            f"a component is a value: write entity.{self.key}.{name} = ..., "
            f"or entity.set(component.changed({name}=...))"
        )

    @classmethod
    def kind(cls) -> Kind:
        """Return how the whole component is read and written."""
        return cls.__nested__


def _check_options(kind: type[Component]) -> None:
    name, schema = kind.__name__, schema_of(kind)
    if kind.shorthand and kind.shorthand not in schema.fields:
        fix = suggest(kind.shorthand, schema.fields)
        raise TypeError(f"{name}.shorthand must name a field, not {kind.shorthand!r}: {fix}")
    if isinstance(kind.events, str):
        raise TypeError(f"{name}.events must be a tuple: write ({kind.events!r},)")
    for values in (kind.presets or {}).values():
        kind().changed(**values)


@dataclass(frozen=True)
class Angles(Vector):
    """Degrees about X, then Y, then Z. Four numbers are read as a quaternion, x y z w."""

    rule = Vector.rule

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if not (isinstance(value, list | tuple) and len(value) == 4):
            return super().convert(value, reading)
        rotation = Vector(Quat, 4).convert(value)
        if max(map(abs, rotation)) < 1e-9:
            raise ValidationError("three angles, or a quaternion that is not zero", list(rotation))
        return rotation.euler()


class Enabled(Component):
    """False stops an entity's scripts, body, sound and drawing, and its descendants'."""

    key = "enabled"
    icon = "toggle-off"
    shorthand = "value"
    presets: ClassVar = {}
    events = ("enable", "disable")
    value: bool = True
    """What `entity.enabled` is."""

    @classmethod
    def kind(cls) -> Kind:
        return _BareValue(cls)


@dataclass(frozen=True)
class _BareValue(Nested):
    """A component that is written as its shorthand field alone."""

    def encode(self, value: Record) -> object:
        return super().encode(value) if value.kept else getattr(value, value.shorthand)


class Transform(Component):
    """A place within the parent."""

    key = "transform"
    icon = "up-down-left-right"
    presets: ClassVar = {"Empty": {}}
    position: Vec3 = Vec3()
    """Within the parent."""
    rotation: Annotated[Vec3, Angles(Vec3, 3)] = Vec3()
    """Degrees about X, then Y, then Z. Four numbers are a quaternion, x y z w."""
    scale: Annotated[Vec3, Vector(Vec3, 3, uniform=True)] = Vec3(1, 1, 1)
    """One number sets all three. A negative one mirrors."""
    visible: bool = True
    """False hides the descendants too."""


class MeshComponent(Component):
    """Draws a model. `color` and `inputs` are this object's own, and change no shared material."""

    key = "mesh"
    icon = "cube"
    presets: ClassVar = {shape.capitalize(): {"source": f"builtin:{shape}"} for shape in _SHAPES}
    shorthand = "source"
    events = (
        *("click", "right_click", "pointer_down", "pointer_up"),
        *("pointer_enter", "pointer_leave", "pointer_move"),
    )
    source: MeshSource = "builtin:cube"
    """A model's name, a `builtin:` shape, or `MeshData`."""
    material: MaterialSource = None
    """In place of all the model's own."""
    color: Color = WHITE
    """Multiplies this object's colour; an alpha below 1 makes it translucent."""
    cast_shadows: bool = True
    """Whether it casts shadows."""
    inputs: Mapping[str, InputValue] = field(default_factory=dict, hash=False)
    """This object's own values for its materials' inputs: numbers, or images."""
    layer: str = DEFAULT_LAYER
    """Only cameras with this among their `layers` draw it."""
    material_variant: str = ""
    """One of the model's named sets of materials, such as a colourway of a glTF file."""


@dataclass(frozen=True)
class Viewport(Vector):
    """A rectangle within the unit square."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        with suppress(ValidationError):
            x, y, width, height = rect = super().convert(value, reading)
            if min(rect) >= 0 and max(x + width, y + height) <= 1.01:  # Thirds may be rounded up.
                return rect
        wanted = "x, y, width and height within the picture, which runs from 0 to 1"
        raise ValidationError(wanted, resolved(value), "for the right half, write [0.5, 0, 0.5, 1]")

    def zero(self) -> Vec4:
        return WHOLE_VIEWPORT


class CameraComponent(Component):
    """Looks along its own -Z, or at `target`."""

    key = "camera"
    icon = "video"
    fov: Annotated[float, Range(0.1, 179), When(size=None)] = 50.0
    """Vertical, in degrees."""
    near: Annotated[float, Range(1e-6)] = 0.1
    """The distance to the near clipping plane."""
    far: Annotated[float, Range(1e-5)] = 1000.0
    """The distance to the far clipping plane."""
    size: Annotated[float | None, Range(1e-6)] = None
    """The height of the view in units, which makes it orthographic."""
    target: Vec3 | None = None
    """A point of the world to look at."""
    pipeline: Annotated[str | Pipeline, Asset(Pipeline)] = "forward"
    """The render pipeline that draws the scene."""
    effects: tuple[Annotated[str | Pipeline, Asset(Pipeline)], ...] = ()
    """Post-processing pipelines, such as `bloom`, in order."""
    tone_map: ToneMap = "default"
    """The curve that fits a linear pipeline's light to the display; `none` only clips it."""
    max_samples: Annotated[int, Range(0, 64)] = 64
    """Caps the multisampling that its pipeline and effects ask for; 0 turns it off."""
    translucent_layers: Annotated[int, Range(1, 32)] = 8
    """How many translucent surfaces at a pixel are put in exact order; 1 only sorts objects."""
    lod_error: Annotated[float, Range(0)] = 1.0
    """The error in pixels that a level of detail may have; 0 turns automatic levels off."""
    active: bool = True
    """Whether it draws. Of those that would fill the window, only the lowest id does."""
    viewport: Annotated[Vec4 | None, Nullable(Viewport(Vec4, 4))] = None
    """The x, y, width and height of its part of the picture, from the top left and from 0 to 1."""
    output: Annotated[RenderTexture | None, Nullable(RENDER_TEXTURE)] = None
    """A texture that it draws into, in place of the window."""
    layers: tuple[str, ...] = (DEFAULT_LAYER,)
    """The layers that it draws. Without `default`, it draws over the cameras below it."""
    order: float = 0.0
    """Where viewports overlap, a higher one is in front; among equals, a smaller viewport."""
    mirror: Annotated[bool, When("output")] = False
    """Whether `output` shows the reflection in its entity's unit square, as each camera sees it."""


class LightComponent(Component):
    """At intensity 1, a white light shows a surface that faces it in its own colour."""

    key = "light"
    icon = "lightbulb"
    presets: ClassVar = {
        "Point Light": {"type": "point"},
        "Spot Light": {"type": "spot", "direction": [0, -1, 0]},
        "Sun": {"type": "directional", "direction": [-1, -2, -1]},
    }
    shorthand = "type"
    type: LightType = "point"
    """The kind of light."""
    color: Color = WHITE
    """Of its light."""
    intensity: Annotated[float, Range(0)] = 1.0
    """Multiplies its colour."""
    direction: Annotated[Vec3, Unless(type="point")] = Vec3(0, 0, -1)
    """The way the light travels, in the entity's own axes."""
    range: Annotated[float, Range(0), Unless(type="directional")] = 10.0
    """The distance at which a point or spot light ends."""
    inner_angle: Annotated[float, Range(0, 180), When(type="spot")] = 20.0
    """From the axis of a spot to where it starts to fade, in degrees."""
    outer_angle: Annotated[float, Range(0, 180), When(type="spot")] = 30.0
    """From the axis of a spot to its edge, in degrees."""
    shadows: bool | None = None
    """None: yes for a directional light, no for the others."""
    falloff: Annotated[Literal["smooth", "linear", "polynomial"], Unless(type="directional")] = (
        "smooth"
    )
    """Its attenuation with distance; `smooth` is (1 - (d / range)²)²."""
    falloff_terms: Annotated[
        tuple[float, ...], Unless(type="directional"), Unless(falloff="smooth")
    ] = ()
    """`linear`: the distance at which it ends. `polynomial`: a, b, c of 1 / (a + b·d + c·d²)."""
    zone: int = 0
    """The genmesh sector that it is confined to; 0 lights all."""
    baked: bool = False
    """Whether it is already in the vertex colours of baked genmeshes."""
    bake_channel: Annotated[int, Range(0, 4), When("baked")] = 0
    """Which of a baked mesh's `light_weights` its present colour is multiplied by; 0: none."""
    material: MaterialSource = None
    """For pipelines that loop over lights: the material that shades with it."""
    lighting_context: str = ""
    """The context that a light loop draws for it."""
    shadow_context: Annotated[str, Unless(shadows=False)] = ""
    """The context that a light loop draws into its shadow map."""
    shadow_maps: Annotated[int, Range(0, 4), Unless(shadows=False)] = 1
    """In a light loop, the number of shadow cascades."""
    shadow_bias: Annotated[float, Unless(shadows=False)] = 0.005
    """In a light loop, the depth bias of its shadow map."""

    @property
    def casts_shadows(self) -> bool:
        """`shadows`, with None resolved."""
        return self.type == "directional" if self.shadows is None else self.shadows


class Overrides(Kind):
    """Changes to parts of a prefab, by part. Each is shaped like an entity in a scene file."""

    def convert(self, value: object, reading: ReadContext | None = None) -> dict[str, Any]:
        if not isinstance(value, Mapping) and resolved(value) is None:
            return {}
        if not (isinstance(value, Mapping) and all(isinstance(o, Mapping) for o in value.values())):
            raise ValidationError(
                "changes by part, such as {7: {mesh: {color: red}}}", resolved(value)
            )
        for override in value.values():
            if "name" in override or "removed" in override:
                String().convert(override.get("name", ""))
                Boolean().convert(override.get("removed", False))
            # A prefab hands its nested uses the world's ids, which no file has to hold.
            if not (type(id := override.get("id", 1)) is int and id > 0):
                Number(whole=True, low=1, high=MAX_ID).convert(id)
            children = override.get("children", [])
            if not isinstance(children, list) or None in map(referenced_id, children):
                fix = "write the entity under the use's own `children`, and {entity: ID} here"
                raise ValidationError("`children` such as [{entity: 9}]", resolved(children), fix)
        data = {Scalar(k) if isinstance(k, int) else k: dict(o) for k, o in value.items()}
        return cast("dict[str, Any]", with_file(data, reading.where) if reading else data)

    def zero(self) -> dict[str, Any]:
        return {}


class PrefabComponent(Component):
    """Fills the entity with another file's entities while it runs, and follows that file."""

    key = "prefab"
    icon = "cubes"
    presets: ClassVar = {}
    shorthand = "source"
    source: Annotated[str | Prefab | None, Asset(Prefab)] = None
    """The file whose entities fill it."""
    overrides: Annotated[Mapping[str, Any], Overrides()] = field(default_factory=dict, hash=False)
    """How this use differs from the file."""


@dataclass(frozen=True)
class Fog(Record):
    """Fog: `linear` from start to end, or `exp` and `exp2` by density."""

    mode: Literal["linear", "exp", "exp2"] = "exp2"
    """How it thickens with distance."""
    color: Color | None = None
    """None: the background's, or the sky's at the horizon."""
    density: Annotated[float, Range(0), Unless(mode="linear")] = 0.02
    """For `exp` and `exp2`."""
    start: Annotated[float, When(mode="linear")] = 0.0
    """For `linear`: the distance at which it begins."""
    end: Annotated[float, When(mode="linear")] = 100.0
    """For `linear`: the distance at which it hides everything."""


@dataclass(frozen=True)
class Environment(Record):
    """What surrounds the entities."""

    background: Color | None = None
    """None shows the sky. An alpha below 1 leaves it clear in pictures that are read back."""
    ambient: Color | None = None
    """None lights the scene by the sky."""
    sky: Annotated[str | Image | None, Asset(Image)] = None
    """A panorama, such as an .hdr file. None is the built-in sky, which follows the sun."""
    sky_intensity: Annotated[float, Range(0)] = 1.0
    """Multiplies the sky, and its light."""
    exposure: Annotated[float, Range(0)] = 1.0
    """Multiplies the picture before tone mapping."""
    fog: Fog | None = None
    """The fog, or None."""
    gravity: Vec3 = Vec3(0, -9.81, 0)
    """The acceleration of bodies, in units a second squared."""
    inputs: Mapping[str, tuple[float, ...]] = field(default_factory=dict, hash=False)
    """Values for all materials that read an input of that name and do not set it."""

    @property
    def has_clear_background(self) -> bool:
        """Whether pictures keep an alpha channel."""
        return self.background is not None and self.background.a < 1
