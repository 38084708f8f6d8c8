"""Renderables: each distinct pairing of a model with materials, shared between entities."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar
from weakref import WeakSet, ref

import numpy as np

from footlight.assets import inline
from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.shapes import SHAPES
from footlight.assets.texture import Texture, TextureStage
from footlight.core._native import Store
from footlight.core.diagnostics import NOWHERE, Location, caller
from footlight.core.events import ErrorHandler, Event
from footlight.core.render_state import Sampler
from footlight.scene.components import DEFAULT_LAYER
from footlight.scene.object_inputs import NO_INPUTS, InputLayout

T = TypeVar("T")
Source = str | Model | MeshData | inline.ModelSource
MaterialSource = str | MaterialAsset | inline.Material | None

# Unused renderables stay cached, or a bullet fired each second would reload each second.
MAX_IDLE = 32
UNBOUNDED = 1e30
# The bounding sphere of a model with a hook is scaled by this, since hooks may move vertices.
HOOK_BOUNDS_SCALE = 2.0

PLAIN = MaterialAsset((Pass(),), name="builtin:plain")
CHECKERS = Image.from_array(np.indices((8, 8)).sum(axis=0)[..., None] % 2 * (215, 0, 215) + 40)
_CHECKERED = TextureStage(Texture(CHECKERS, Sampler(magnify="nearest")))
PLACEHOLDER = MaterialAsset((Pass(Surface("unlit", stages=(_CHECKERED,))),), name="builtin:missing")


@dataclass(eq=False)
class Renderable:
    """A source and material as given and, once resolved, the model and each part's material."""

    id: int
    key: object
    source: Source | None
    material: MaterialSource
    cast_shadows: bool
    inputs: InputLayout
    tinted: bool
    """Whether its entities' own colour has an alpha below 1."""
    where: Location
    layer: str
    batched: bool
    """Whether it is for an `InstanceBatch`, and not for entities."""
    material_variant: str = ""
    users: int = 0
    resolved: tuple[Model, tuple[MaterialAsset, ...]] = field(
        default_factory=lambda: (Model(()), ())
    )
    loading: Callable[[], None] | None = None
    """While workers read its files: the function that waits for them."""
    fresh: bool = True
    """Whether the renderer has yet to take it up."""
    stand_in: "Renderable | None" = None
    """While it is fresh: what all its entities drew before, which they may go on drawing."""
    successors: "WeakSet[Renderable] | None" = None
    """Those that it has been the `stand_in` of."""
    sphere: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    handles: list[CacheHandle[Any]] = field(default_factory=list)
    watched: list[Event[...]] = field(default_factory=list)

    @property
    def model(self) -> Model:
        """Asking waits for its files, so that no answer depends on when they arrive."""
        if self.loading is not None:
            self.loading()
        return self.resolved[0]

    @property
    def materials(self) -> tuple[MaterialAsset, ...]:
        if self.loading is not None:
            self.loading()
        return self.resolved[1]


class RenderableCache:
    """The reference-counted renderables of one store."""

    def __init__(self, store: Store, *, streams: bool = True) -> None:
        self.streams = streams
        """Whether, in real time, workers read its files."""
        self.by_id: dict[int, Renderable] = {}
        self.changed: Event[[Renderable]] = Event()
        self.loaded: Event[[Renderable]] = Event()
        """Called when one that was `loading` is so no more. Only drawing may depend on when."""
        self.dropped: Event[[Renderable]] = Event()
        self.animated: dict[Renderable, Callable[[float], None]] = {}
        self.pixel_margin = 0.0
        """How far, in pixels, wide lines and points may reach beyond their bounds."""
        self._store = store
        self._library: Library | None = None
        self._version = 0
        self._by_key: dict[object, Renderable] = {}
        self._layer_numbers: dict[str, int] = {}
        self._free_ids: list[int] = []
        self._idle: dict[Renderable, None] = {}
        self.pending: dict[Renderable, bool] = {}
        """Those that `resolve` has yet to look at, unless files have changed: then it is all."""
        self._loading: dict[Renderable, list[Future[Any]]] = {}

    @property
    def any_loading(self) -> bool:
        """Whether workers are reading the files of some, whose bounds are not known yet."""
        return bool(self._loading)

    def attach(self, library: Library | None) -> None:
        """Resolve names by this library from now on, or by none."""
        self._library, self._loading = library, {}
        for renderable in self.by_id.values():
            self._unwatch(renderable)
            renderable.handles, renderable.loading, self.pending[renderable] = [], None, True

    def acquire(
        self,
        source: Source | None,
        material: MaterialSource = None,
        cast_shadows: bool = True,
        inputs: InputLayout = NO_INPUTS,
        tinted: bool = False,
        where: Location = NOWHERE,
        layer: str = DEFAULT_LAYER,
        batched: bool = False,
        material_variant: str = "",
    ) -> Renderable:
        """Return the matching renderable, and add a reference to it."""
        key = source, material, cast_shadows, tinted, layer, inputs, batched, material_variant
        renderable = self._by_key.get(key)
        if renderable is None:
            number = self._free_ids.pop() if self._free_ids else len(self.by_id) + 1
            where = where if where.file else caller()
            options = cast_shadows, inputs, tinted, where, layer, batched, material_variant
            renderable = Renderable(number, key, source, material, *options)
            self.by_id[number] = self._by_key[key] = renderable
            self.pending[renderable] = True
        elif not renderable.users:
            del self._idle[renderable]
        renderable.users += 1
        return renderable

    def layer_bits(self, layers: Iterable[str]) -> int:
        """Return the store's mask for some layers. Past 64 layers, some share a bit."""
        bits, numbers = 0, self._layer_numbers
        for layer in layers:
            bits |= 1 << numbers.setdefault(layer, len(numbers)) % 64
        return bits

    def release(self, renderable: Renderable, *, reusable: bool = True) -> None:
        """Remove a reference. One that is not `reusable` takes no place among the idle ones."""
        renderable.users -= 1
        if not renderable.users:
            self._idle[renderable] = None
            if not reusable:
                self._drop(renderable)
            # Two tries, so that the cache shrinks again after stand-ins have made it grow.
            for _ in range(min(len(self._idle) - MAX_IDLE, 2)):
                oldest = next(iter(self._idle))
                if any(new.users and new.stand_in is oldest for new in oldest.successors or ()):
                    self._idle[oldest] = self._idle.pop(oldest)
                else:
                    self._drop(oldest)

    def offer_stand_in(self, new: Renderable, old: Renderable | None) -> None:
        """Note what an entity drew before it acquired a fresh renderable."""
        if new is not old and self._library is not None and self._library.workers.real_time:
            old = old.stand_in if old is not None and old.fresh else old
            # The entity now has the new one's inputs, which the old one must be able to read.
            fits = old is not None and old.inputs in (NO_INPUTS, new.inputs)
            new.stand_in = old if fits and (new.users == 1 or new.stand_in is old) else None
            if old is not None and new.stand_in is old:
                old.successors = old.successors or WeakSet()
                old.successors.add(new)

    def invalidate(self, renderable: Renderable) -> None:
        """Make the next `resolve` report it as changed."""
        self.pending[renderable] = True

    def drop_idle(self) -> None:
        for renderable in list(self._idle):
            self._drop(renderable)

    def resolve(self) -> None:
        """Bring every renderable up to date with its assets."""
        library = self._library
        if library is None:
            return
        if self._version != library.version:
            self._version = library.version
            for renderable in self.by_id.values():
                self.pending.setdefault(renderable, False)
        while self.pending:
            pending, self.pending = self.pending, {}
            for renderable, forced in pending.items():
                if not renderable.loading and (jobs := self._prefetch(renderable, library)):
                    self._loading[renderable] = jobs
                    renderable.loading = partial(self._finish_loading, renderable, library)
                    old = renderable.stand_in or renderable
                    self._store.set_bounds(renderable.id, *old.sphere)
                if forced if renderable.loading else self._resolve(renderable, library, forced):
                    self.changed(renderable)

    def take_loaded(self, *, wait: bool = False) -> None:
        """Resolve the renderables whose files have been read; with `wait`, all that are loading."""
        for renderable, jobs in list(self._loading.items()):
            if renderable.loading and (wait or all(job.done() for job in jobs)):
                assert self._library is not None
                if not wait and (more := self._prefetch(renderable, self._library)):
                    self._loading[renderable] = [*jobs, *more]
                else:
                    renderable.loading()

    def animate(self, time: float, on_error: ErrorHandler | None) -> None:
        """Run each model's vertex animation callback once. One that raises is not run again."""
        self.resolve()
        for animate in dict.fromkeys(self.animated.values()):
            try:
                animate(time)
            except Exception as error:
                if on_error is None:
                    raise
                self.animated = {
                    renderable: a for renderable, a in self.animated.items() if a != animate
                }
                on_error(error)

    @cached_property
    def _placeholder(self) -> Model:
        return Model((Part(SHAPES["builtin:cube"](), PLACEHOLDER),))

    def _drop(self, renderable: Renderable) -> None:
        del self._idle[renderable], self._by_key[renderable.key], self.by_id[renderable.id]
        self.pending.pop(renderable, None)
        self._loading.pop(renderable, None)
        renderable.loading = renderable.stand_in = None
        self._free_ids.append(renderable.id)
        self._unwatch(renderable)
        self.dropped(renderable)

    def _unwatch(self, renderable: Renderable) -> None:
        self.animated.pop(renderable, None)
        while renderable.watched:
            renderable.watched.pop().remove((id(self), renderable.id))

    def _prefetch(self, renderable: Renderable, library: Library) -> list[Future[Any]]:
        """Have workers read the next files that a new renderable needs, and return those jobs."""
        if not (self.streams and library.workers.real_time) or renderable.resolved[1]:
            return []
        source, names = renderable.source, [renderable.material]
        jobs = [library.prefetch(Model, source) if isinstance(source, str) else None]
        if not jobs[0] and not isinstance(source, MeshData | None):
            if isinstance(source, str):
                model = library.peek(Model, source)
            else:
                model = source if isinstance(source, Model) else source.model
            if model is not None and model.animate is not None:  # It must run from this frame on.
                return []
            if model is not None and not renderable.material:
                names = [part.material for part in model.all_parts]
        jobs += (library.prefetch(MaterialAsset, name) for name in names if isinstance(name, str))
        return [job for job in jobs if job]

    def _finish_loading(self, renderable: Renderable, library: Library) -> None:
        renderable.loading = None
        self._resolve(renderable, library, True)
        del self._loading[renderable]
        self.loaded(renderable)

    def _resolve(self, renderable: Renderable, library: Library, forced: bool) -> bool:
        """Look its assets up, and tell whether it has changed."""
        handles: list[CacheHandle[Any]] = []

        def fetch(kind: type[T], name: str, where: Location) -> T | None:
            handles.append(library.handle(kind, name, where if where.file else renderable.where))
            asset: T | None = handles[-1].value
            return asset

        def material_of(part: Part) -> MaterialAsset:
            given = renderable.material or part.variants.get(variant) or part.material
            if isinstance(given, str):
                return (
                    fetch(MaterialAsset, given, NOWHERE if renderable.material else part.where)
                    or PLACEHOLDER
                )
            if isinstance(given, inline.Material):
                return given.lower()
            return given or PLAIN

        source, variant = renderable.source, renderable.material_variant
        if isinstance(source, str):
            model = fetch(Model, source, NOWHERE) or self._placeholder
        elif isinstance(source, MeshData):
            model = renderable.model if renderable.model.parts else Model((Part(source),))
        elif source is not None:
            model = source if isinstance(source, Model) else source.model
        else:
            model = renderable.model
        materials = tuple(map(material_of, model.all_parts))
        if variant and variant not in model.variants and model is not self._placeholder:
            handles.append(library.hold_fault(model.missing_variant(variant, renderable.where)))
        renderable.handles = handles
        # A faulty material may have moved in its file, which planning it again takes up.
        forced |= any(m.name and library.report.has_faults_in(m.where.file) for m in materials)
        if not forced and model is renderable.model and materials == renderable.materials:
            return False
        renderable.resolved = model, materials
        self._unwatch(renderable)
        renderable.watched += {part.mesh.changed for part in model.all_parts}
        if not isinstance(source, str | Model | MeshData | None):
            renderable.watched.append(source.changed)
        for event in renderable.watched:
            # Weakly: a mesh may outlive the scene and its engine.
            event.add(partial(_mark_changed, ref(self), renderable.id), (id(self), renderable.id))
        if model.animate is not None:
            self.animated[renderable] = model.animate
        (x, y, z, radius), scale = model.sphere(), 1.0
        follows = any(material.follow_eye for material in materials)
        for material_pass in (
            material_pass for material in materials for material_pass in material.passes
        ):
            if material_pass.surface.hook and not material_pass.surface.hook_only_shades:
                scale = HOOK_BOUNDS_SCALE
        margin = self._margin(materials)
        renderable.sphere = x, y, z, UNBOUNDED if follows else radius * scale + margin
        rigid = scale == 1 and not (model.skeleton.clips or any(p.skin for p in model.parts))
        rigid &= not margin
        box = model.bounds() if rigid and len(model.parts) == len(model.all_parts) else None
        half_size = (renderable.sphere[3],) * 3 if box is None else ((box[1] - box[0]) / 2).tolist()
        layer = self.layer_bits([renderable.layer])
        self._store.set_bounds(renderable.id, *renderable.sphere, layer, half_size)
        return True

    def _margin(self, materials: Iterable[MaterialAsset]) -> float:
        """Return how far points reach beyond a model's bounds, and update `pixel_margin`."""
        sizes = {"pixels": 2 * self.pixel_margin, "world": 0.0}
        for surface in (each.surface for material in materials for each in material.passes):
            if surface.widens:
                sizes[surface.point_units] = max(sizes[surface.point_units], surface.point_size)
                sizes["pixels"] = max(sizes["pixels"], surface.line_width)
        self.pixel_margin = sizes["pixels"] / 2
        return sizes["world"]


def _mark_changed(owner: ref[RenderableCache], number: int, *_: object) -> None:
    if (renderables := owner()) is not None:
        renderables.invalidate(renderables.by_id[number])
