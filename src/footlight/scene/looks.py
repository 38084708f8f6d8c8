"""Looks: each distinct pairing of a model with materials, shared by all entities that have it."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property, partial
from typing import Any, TypeVar
from weakref import ref

import numpy as np

from footlight.assets import inline
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import Material, Pass, Surface
from footlight.assets.memo import Handle
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.shapes import SHAPES
from footlight.assets.texture import Texture, TextureStage
from footlight.core._native import Store
from footlight.core.classes import dataclass
from footlight.core.diagnostics import NOWHERE, Location, caller
from footlight.core.events import ErrorHandler, Event
from footlight.core.fields import NOTHING
from footlight.core.state import Sampler

T = TypeVar("T")
Source = str | Model | MeshData | inline.ModelSource
MaterialSource = str | Material | inline.Material | None

# Looks that nothing has are kept a while, or a bullet fired each second would reload each second.
MAX_IDLE = 32
BOUNDLESS = 1e30
# A hook may move vertices this far, in radii of the model, and not be culled while in view.
HOOK_SLACK = 2.0

PLAIN = Material((Pass(),), name="builtin:plain")
CHECKERS = Image.from_array(np.indices((8, 8)).sum(axis=0)[..., None] % 2 * (215, 0, 215) + 40)
_CHECKERED = TextureStage(Texture(CHECKERS, Sampler(magnify="nearest")))
PLACEHOLDER = Material((Pass(Surface("unlit", stages=(_CHECKERED,))),), name="builtin:missing")


@dataclass(eq=False)
class Look:
    """What was asked for, and, once resolved, the model and a material for each of its parts."""

    id: int
    key: object
    source: Source | None
    material: MaterialSource
    cast_shadows: bool
    inputs: Mapping[str, tuple[float, ...]]
    tinted: bool
    """Whether its entities' own colour has an alpha below 1."""
    where: Location
    users: int = 0
    model: Model = field(default_factory=lambda: Model(()))
    materials: tuple[Material, ...] = ()
    handles: list[Handle[Any]] = field(default_factory=list)
    watched: list[Event[...]] = field(default_factory=list)


class Looks:
    """The looks of one store, by id."""

    def __init__(self, store: Store) -> None:
        self.by_id: dict[int, Look] = {}
        self.changed: Event[[Look]] = Event()
        self.dropped: Event[[Look]] = Event()
        self.animated: dict[Look, Callable[[float], None]] = {}
        self.lit_from_afar: set[Look] = set()
        """Those that a light can change even where its own reach is out of view."""
        self._store = store
        self._library: Library | None = None
        self._version = 0
        self._by_key: dict[object, Look] = {}
        self._free_ids: list[int] = []
        self._idle: dict[Look, None] = {}
        self._pending: dict[Look, bool] = {}

    def attach(self, library: Library | None) -> None:
        """Resolve names by this library from now on, or by none."""
        self._library = library
        for look in self.by_id.values():
            self._unwatch(look)
            look.handles, self._pending[look] = [], True

    def acquire(
        self,
        source: Source | None,
        material: MaterialSource = None,
        cast_shadows: bool = True,
        inputs: Mapping[str, tuple[float, ...]] = NOTHING,
        tinted: bool = False,
        where: Location = NOWHERE,
    ) -> Look:
        """Return the look, counting one more user of it."""
        key = source, material, cast_shadows, tinted, *inputs.items()
        look = self._by_key.get(key)
        if look is None:
            number = self._free_ids.pop() if self._free_ids else len(self.by_id) + 1
            where = where if where.file else caller()
            look = Look(number, key, source, material, cast_shadows, dict(inputs), tinted, where)
            self.by_id[number] = self._by_key[key] = look
            self._pending[look] = True
        elif not look.users:
            del self._idle[look]
        look.users += 1
        return look

    def release(self, look: Look) -> None:
        look.users -= 1
        if not look.users:
            self._idle[look] = None
            if len(self._idle) > MAX_IDLE:
                self._drop(next(iter(self._idle)))

    def drop_idle(self) -> None:
        for look in list(self._idle):
            self._drop(look)

    def resolve(self) -> None:
        """Bring every look up to date with its assets."""
        library = self._library
        if library is None:
            return
        if self._version != library.version:
            self._version = library.version
            for look in self.by_id.values():
                self._pending.setdefault(look, False)
        while self._pending:
            pending, self._pending = self._pending, {}
            for look, forced in pending.items():
                self._resolve(look, library, forced)

    def animate(self, time: float, on_error: ErrorHandler | None) -> None:
        """Let each model that moves its own meshes do so, once. One that fails is left alone."""
        self.resolve()
        for animate in dict.fromkeys(self.animated.values()):
            try:
                animate(time)
            except Exception as error:
                if on_error is None:
                    raise
                self.animated = {look: a for look, a in self.animated.items() if a != animate}
                on_error(error)

    @cached_property
    def _placeholder(self) -> Model:
        return Model((Part(SHAPES["builtin:cube"](), PLACEHOLDER),))

    def _drop(self, look: Look) -> None:
        del self._idle[look], self._by_key[look.key], self.by_id[look.id]
        self._pending.pop(look, None)
        self._free_ids.append(look.id)
        self._unwatch(look)
        self.dropped(look)

    def _unwatch(self, look: Look) -> None:
        self.animated.pop(look, None)
        self.lit_from_afar.discard(look)
        while look.watched:
            look.watched.pop().remove((id(self), look.id))

    def _resolve(self, look: Look, library: Library, forced: bool) -> None:
        handles: list[Handle[Any]] = []

        def fetch(kind: type[T], name: str, where: Location) -> T | None:
            handles.append(library.handle(kind, name, where if where.file else look.where))
            asset: T | None = handles[-1].value
            return asset

        def material_of(part: Part) -> Material:
            given = look.material or part.material
            if isinstance(given, str):
                return (
                    fetch(Material, given, NOWHERE if look.material else part.where) or PLACEHOLDER
                )
            if isinstance(given, inline.Material):
                return given.lower()
            return given or PLAIN

        source = look.source
        if isinstance(source, str):
            model = fetch(Model, source, NOWHERE) or self._placeholder
        elif isinstance(source, MeshData):
            model = look.model if look.model.parts else Model((Part(source),))
        elif source is not None:
            model = source if isinstance(source, Model) else source.model
        else:
            model = look.model
        materials = tuple(map(material_of, model.parts))
        look.handles = handles
        if not forced and model is look.model and materials == look.materials:
            return
        look.model, look.materials = model, materials
        self._unwatch(look)
        look.watched += {part.mesh.changed for part in model.parts}
        if not isinstance(source, str | Model | MeshData | None):
            look.watched.append(source.changed)
        for event in look.watched:
            # Weakly: a mesh may outlive the scene and its engine.
            event.add(partial(_mark_changed, ref(self), look.id), (id(self), look.id))
        if model.animate is not None:
            self.animated[look] = model.animate
        (x, y, z, radius), slack = model.sphere(), 1.0
        follows = any(material.follow_eye for material in materials)
        for drawing in (drawing for material in materials for drawing in material.passes):
            if drawing.surface.shading == "vertex" or drawing.program is not None:
                self.lit_from_afar.add(look)
            slack = HOOK_SLACK if drawing.surface.hook else slack
        self._store.set_bounds(look.id, x, y, z, BOUNDLESS if follows else radius * slack)
        self.changed(look)


def _mark_changed(owner: ref[Looks], number: int, *_: object) -> None:
    if (looks := owner()) is not None:
        looks._pending[looks.by_id[number]] = True
