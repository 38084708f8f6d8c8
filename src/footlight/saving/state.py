"""The `state` of a saved game's file. A `Value` is a Python value in the format of `codec`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from footlight.assets.scene_file import MAX_ID
from footlight.core.fields import Range, Record
from footlight.core.kinds import Kind

Data = Annotated[Any, Kind()]
Value = Data
Id = Annotated[int, Range(0, MAX_ID)]
"""An entity's id; 0 is the scene."""


class UnsavableError(Exception):
    """A value is of a kind that a saved game cannot hold."""


@dataclass(frozen=True)
class DestroyedEntity(Record):
    """One that a script's start looked up. Loading recreates it while that start runs again."""

    id: Id = 0
    parent: Id = 0
    name: str = ""
    components: Mapping[str, Data] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedScript(Record):
    checks_itself = True  # Only Footlight makes one, and a game has thousands to write.
    entity: Id = 0
    script: str = ""
    """Its file's name. `nth` tells apart an entity's scripts that have the same one."""
    nth: int = 0
    made: Mapping[str, tuple[Id, ...]] = field(default_factory=dict)
    """The entities that its start made, by the names that they were made with."""
    destroyed: tuple[DestroyedEntity, ...] = ()
    attributes: Mapping[str, Value] = field(default_factory=dict)
    deleted: tuple[str, ...] = ()
    """The attributes that its start set, and that have since been deleted."""
    data: Data = None
    """What a language other than Python keeps."""


@dataclass(frozen=True)
class SavedCall(Record):
    """A timer, tween, task, subscription or event's callback."""

    checks_itself = True
    entity: Id = 0
    value: Value = None
    """None if it could not be saved. Loading then uses one of this `name` that a start makes."""
    name: str = ""
    place: str = ""
    """Where the function of an unsaved call is defined, as FILE:LINE."""
    event: str = ""
    tag: Value = None
    script: int | None = None
    """The index in `scripts` of the script whose end cancels this job."""
    progress: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedGame(Record):
    time: float = 0.0
    time_scale: Annotated[float, Range(0, 100)] = 1.0
    paused: bool = False
    unscaled_time: float = 0.0
    accumulator: Annotated[float, Range(-1, 1)] = 0.0
    even: bool = True
    next_id: Id = 0
    random: Value = None
    systems: Mapping[str, Mapping[str, Data]] = field(default_factory=dict)
    """Each system's saved states, by entity id."""
    unsaved: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By entity id, the fields, as in `mesh.material`, that only a start can recreate."""
    shared_meshes: tuple[tuple[Id, ...], ...] = ()
    """Entities whose `source` is the same `MeshData` object."""
    scene_class: Value = None
    scene: Mapping[str, Value] = field(default_factory=dict)
    """The attributes that the game has given the scene."""
    variables: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    """The module and class variables that have changed, by file."""
    incomplete: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of the variables that could not be saved completely."""
    unchanged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    global_random: Mapping[str, Value] = field(default_factory=dict)
    digests: Mapping[str, int] = field(default_factory=dict)
    """Of the game's Python files, to tell whether they have been edited since."""
    starts: Mapping[str, int] = field(default_factory=dict)
    """Digests of what the scripts' starts do, by file and class."""
    actions: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    """The controls of each action's x and y."""
    rebound: tuple[str, ...] = ()
    """The actions that have been bound since the scene started."""
    languages: Mapping[str, Data] = field(default_factory=dict)
    scripts: tuple[SavedScript, ...] = ()
    """In the order in which they started."""
    jobs: tuple[SavedCall, ...] = ()
    listeners: tuple[SavedCall, ...] = ()
    objects: tuple[Data, ...] = ()
    """The object table: the mutable values, which are referred to as `{object: N}`."""
