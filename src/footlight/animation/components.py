"""Animation as it is saved in a scene file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from footlight.core.conditions import Unless, When
from footlight.core.fields import Range, Record
from footlight.core.kinds import Choice, Nullable, Vector
from footlight.core.vectors import Color, Vec3
from footlight.scene.components import Component
from footlight.scene.world import SavedState
from footlight.timing.easing import EASINGS

Seconds = Annotated[float, Range(0)]


@dataclass(frozen=True)
class Layer(Record):
    """An animation layer: a clip or a blend of clips, and how it plays."""

    shorthand = "clip"
    clip: Annotated[str, Unless("blend")] = ""
    """The name of one of the model's clips; empty plays nothing."""
    loop: bool = True
    """Whether it repeats."""
    speed: float = 1.0
    """0 pauses the clip; a negative speed plays it backward."""
    start: Seconds = 0.0
    """How far into the clip it begins."""
    fade: Seconds = 0.0
    """The duration of the crossfade from the previous clip."""
    blend: Mapping[str, Annotated[float, Range(0)]] = field(default_factory=dict, hash=False)
    """Several clips with their weights, in place of `clip`."""
    sync: Annotated[bool, When("blend")] = True
    """Whether the clips of `blend` are stretched to one length, and so kept in phase."""
    weight: Annotated[float, Range(0, 1)] = 1.0
    """How far it overrides the layers below it."""
    mask: tuple[str, ...] = ()
    """The only nodes that it moves, with their descendants; empty is all of them."""
    root_motion: bool = False
    """Whether the root node's level travel and turn move the entity, and not the model in it."""


def clip_weights(layer: Layer) -> Mapping[str, float]:
    """Return the clips that a layer plays, with their weights as given."""
    return layer.blend or ({layer.clip: 1.0} if layer.clip else {})


def leading_clip(layer: Layer) -> str:
    """Return the heaviest of a layer's clips, which gives its time and sends its events."""
    return max(layer.blend, key=layer.blend.__getitem__) if layer.blend else layer.clip


class Animation(Layer, Component):
    """Plays clips of the entity's model, which is its mesh or its prefab."""

    key = "animation"
    icon = "film"
    presets: ClassVar = {}
    events = ("animation_end", "animation_loop")
    layers: tuple[Layer, ...] = ()
    """Further clips. Each overrides those before it, for the nodes that it moves."""
    morphs: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Morph target weights by name, which override every clip."""
    root_node: str = ""
    """The node that has the root motion. Empty is the topmost one that a clip moves."""


class Bone(Component):
    """Keeps the entity at a node of its parent's model. Its children go with it."""

    key = "bone"
    shared_name = True
    icon = "bone"
    presets: ClassVar = {}
    shorthand = "node"
    node: str = ""
    """The name of one of the model's nodes or bones."""


@dataclass(frozen=True)
class ClipState(Record):
    """The playback state of one clip on one layer."""

    clip: str = ""
    layer: Annotated[int, Range(0)] = 0
    seconds: Seconds = 0.0
    speed: float = 1.0
    weight: Annotated[float, Range(0, 1)] = 1.0
    fade_rate: float = 0.0
    """Weight gained each second."""
    loop: bool = True
    current: bool = True
    """False while it fades out."""
    ended: bool = False
    share: Annotated[float, Range(0, 1)] = 1.0
    """Its part in the pose when `weight` is 1."""
    former_share: Annotated[float, Range(0, 1)] = 0.0
    """Its part in the pose when `weight` is 0."""
    mask: tuple[str, ...] = ()
    root_motion: bool = False


@dataclass(frozen=True)
class ClipEvent(Record):
    name: Literal["animation_end", "animation_loop"] = "animation_end"
    clip: str = ""


@dataclass(frozen=True)
class AnimationState(SavedState):
    """What a saved game keeps of an entity's clips."""

    key = "animation"
    clips: tuple[ClipState, ...] = ()
    pending_events: tuple[ClipEvent, ...] = ()
    posed: tuple[str, ...] = ()
    """The clips that have moved a prefab's parts, which return to rest if those have stopped."""


class TweenComponent(Component):
    """Animates the entity from its initial values to the given ones."""

    key = "tween"
    presets: ClassVar = {}
    events, __restarts__ = ("tween_end",), True
    position: Vec3 | None = None
    """The position to reach; None leaves it alone."""
    rotation: Vec3 | None = None
    """The rotation to reach, in degrees; None leaves it alone."""
    scale: Annotated[Vec3 | None, Nullable(Vector(Vec3, 3, uniform=True))] = None
    """The scale to reach; None leaves it alone."""
    color: Color | None = None
    """The colour for its mesh to reach; None leaves it alone."""
    seconds: Seconds = 1.0
    """How long it takes."""
    easing: Annotated[str, Choice({name: name for name in EASINGS})] = "linear"
    """The easing curve."""
    delay: Seconds = 0.0
    """Seconds before it starts."""
    loop: bool = False
    """Whether it repeats."""
    yoyo: bool = False
    """Then play in reverse, which takes the same time again."""


class Alarm(Component):
    """Sends `alarm` to the entity when the time is up."""

    key = "alarm"
    icon = "clock"
    presets: ClassVar = {}
    shorthand = "seconds"
    events, __restarts__ = ("alarm",), True
    seconds: Seconds = 1.0
    """How long it waits."""
    loop: bool = False
    """Whether it starts again each time."""
