"""Carries out `scene.preload`: reads what is named and all that it names, and uploads it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from footlight.assets.image import Image
from footlight.assets.inline import Material
from footlight.assets.library import Contents, Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.core._native import Store
from footlight.core.diagnostics import Diagnostic, Location
from footlight.engine.named_assets import AssetName, NamedAssets, named_assets
from footlight.render.streaming import BUDGET_SECONDS
from footlight.scene.input import InputEvent
from footlight.scene.preloads import PreloadRequest, Preloads
from footlight.scene.renderables import Renderable, RenderableCache
from footlight.scene.world import World

if TYPE_CHECKING:
    from footlight.render.preloading import GpuPreload
    from footlight.render.renderer import Renderer

EVENT = "preload"
"""Progress is passed on as input is, so that recordings have it: the request's number, and it."""
_SAMPLE = "builtin:cube"
Task = Iterator[Future[Any] | None]
"""Yields whenever it must wait for a later frame; a job that it yields is kept until then."""


class Preloader:
    def __init__(
        self,
        preloads: Preloads,
        library: Library,
        new_world: Callable[[], World],
        modules_for: Callable[[World], list[str]],
    ) -> None:
        self.replaying = False
        """Whether progress comes only from the events of a recording."""
        self._preloads, self._library = preloads, library
        self._new_world, self._modules_for = new_world, modules_for
        self._loads: dict[PreloadRequest, _Load] = {}

    def update(self, queue: list[InputEvent]) -> list[InputEvent]:
        """Go on loading before a frame. Return the events of progress, taking any from `queue`."""
        requests = self._preloads.requests.values()
        if not (requests or self._loads or self.replaying):
            return []
        events = [event for event in queue if event[0] == EVENT]
        queue[:] = (event for event in queue if event[0] != EVENT)
        for request in self._loads.keys() - requests:
            self._loads.pop(request).close()
        for request in requests:
            if request not in self._loads:
                self._loads[request] = _Load(
                    request, self._library, self._new_world, self._modules_for
                )
            if (
                progress := self._loads[request].update()
            ) > request.progress and not self.replaying:
                events.append((EVENT, request.number, progress))
        told = {number: progress for _, number, progress in events}
        for request in requests:
            request.progress = told.get(request.number, request.progress)
        return events

    def upload(self, renderer: "Renderer") -> None:
        """Go on after a frame has been drawn."""
        for load in self._loads.values():
            load.upload(renderer)

    def reloaded(self) -> None:
        """Withdraw the faults of the missing files that are there now."""
        for load in self._loads.values():
            load.reloaded()


class _Load:
    def __init__(
        self,
        request: PreloadRequest,
        library: Library,
        new_world: Callable[[], World],
        modules_for: Callable[[World], list[str]],
    ) -> None:
        self._library, self._new_world, self._modules_for = library, new_world, modules_for
        self._store = Store()
        self._renderables = RenderableCache(self._store)
        self._renderables.attach(library)
        self._held: dict[AssetName, object] = {}
        self._missing: dict[str, list[Diagnostic]] = {}
        self._found: list[NamedAssets] = []
        self._images: dict[tuple[Image, bool], None] = {}
        """Those that no material shows, each with whether it is decoded from sRGB."""
        self._tasks = deque(self._any_kind(name, request.where) for name in request.names)
        self._finished = 0
        self._gpu: GpuPreload | None = None
        self._drawn = False

    def update(self) -> float:
        """Return how far it has got, as far as it knows by now what there is to do."""
        real_time, waiting = self._library.workers.real_time, list[Task]()
        deadline = perf_counter() + BUDGET_SECONDS if real_time else inf
        self._renderables.take_loaded()
        while self._tasks and perf_counter() < deadline:
            if next(task := self._tasks.popleft(), self) is self:
                self._finished += 1
            else:
                waiting.append(task)
        self._tasks += waiting
        drawn, self._drawn = self._drawn, False
        if self._tasks:
            return round(0.8 * self._finished / (self._finished + len(self._tasks) + 1), 3)
        # With no frames being drawn, as in a minimised window, the GPU is not waited for.
        if not (drawn and real_time):
            return 1.0
        return round(0.8 + 0.2 * (self._gpu.progress if self._gpu else 0), 3)

    def upload(self, renderer: "Renderer") -> None:
        self._drawn = True
        if self._gpu is None and not self._tasks:
            from footlight.render.preloading import GpuPreload, likely_features

            scenes = (found.environment for found in self._found if found.environment)
            lights = [light for found in self._found for light in found.lights]
            features = likely_features(scene, lights) if (scene := next(scenes, None)) else None
            drawables = self._store, self._renderables, list(self._images)
            self._gpu = GpuPreload(renderer.geometry, *drawables, features)
        if self._gpu is not None:
            self._gpu.update()

    def reloaded(self) -> None:
        for name in [name for name in self._missing if self._library.find(name) is not None]:
            self._library.report.retract(self._missing.pop(name))

    def close(self) -> None:
        for faults in self._missing.values():
            self._library.report.retract(faults)
        self._renderables.attach(None)

    def _read(self, kind: type, name: str) -> Task:
        while job := self._library.prefetch(kind, name):
            yield job

    def _import(self, modules: list[str], scripts: Iterable[str]) -> Task:
        if any(name.lower().endswith(".lua") for name in scripts):
            modules = [*modules, "footlight.scripting.lua.language"]
        job = self._library.workers.import_ahead(modules)
        while job and not job.done():
            yield job

    def _any_kind(self, name: str, where: Location) -> Task:
        library = self._library
        yield from self._import([], [name])
        yield from self._read(Contents, name)
        self._held[AssetName(Contents, name)] = handle = library.peek_handle(Contents, name)
        contents = handle.value.assets if handle.value else ()
        if not contents:
            kinds = Model, MaterialAsset, ParticleEffect, Pipeline
            contents = tuple((kind, name) for kind in kinds if name in library.names(kind))
        if not contents and library.find(name) is None:
            with library.report.capture() as faults:
                library.report.add(library.missing_file(name, where, what="asset"))
            self._missing.setdefault(name, []).extend(faults)
        for kind, held in contents:
            self._add(AssetName(kind, held), where)
            if kind is Model:
                self._draw(held, where=where)
            elif kind in (MaterialAsset, Image):
                self._draw(_SAMPLE, Material(texture=held) if kind is Image else held, where=where)

    def _add(self, asset: AssetName, where: Location, show: bool | None = None) -> None:
        """Load an asset, once. An image that is to `show` as sRGB, or not, is uploaded so."""
        if asset not in self._held or show is not None:
            self._held.setdefault(asset, None)
            self._tasks.append(self._asset(asset, where, show))

    def _asset(self, named: AssetName, where: Location, show: bool | None) -> Task:
        yield from self._read(*named)
        textured = named.kind is Image and show is None
        handle = self._library.handle(*named, where, "warning" if textured else "error")
        self._held[named], asset = handle, handle.value
        if isinstance(asset, Prefab):
            yield from self._prefab(asset)
        elif isinstance(asset, ParticleEffect):
            source, tinted = asset.model or "builtin:quad", asset.model is not None
            self._draw(source, asset.material, False, tinted=tinted, where=where, batched=True)
        elif isinstance(asset, Image) and show is not None:
            self._images[asset, show] = None

    def _prefab(self, prefab: Prefab) -> Task:
        scan = partial(named_assets, prefab, world := self._new_world())
        job = self._library.workers.submit(scan) if self._library.workers.real_time else None
        while job and not job.done():
            yield job
        self._found.append(found := job.result() if job else scan())
        scripts = [path for path, _ in world.scripts.by_class]
        self._tasks.append(self._import(self._modules_for(world), scripts))
        for r in found.renderables:
            options = r.cast_shadows, r.inputs, r.tinted, r.where, r.layer
            self._draw(r.source, r.material, *options, material_variant=r.material_variant)
        sky = found.environment and found.environment.sky
        for named, where in found.others.items():
            self._add(named, where, named.name == sky if named.kind is Image else None)
        for text, where in found.overriding.items():
            if self._library.files.candidates(text):
                self._tasks.append(self._any_kind(text, where))

    def _draw(self, *arguments: Any, **keywords: Any) -> None:
        """Prepare a renderable, given as for `RenderableCache.acquire`."""
        renderable = self._renderables.acquire(*arguments, **keywords)
        if renderable.users == 1:
            self._tasks.append(self._renderable(renderable))

    def _renderable(self, renderable: Renderable) -> Task:
        self._renderables.resolve()
        while renderable.loading:
            yield None
        for material in renderable.materials:
            for texture in material.every_texture():
                where = texture.where if texture.where.file else material.where
                for image in texture.frames or (texture.image,):
                    if isinstance(image, str):
                        self._add(
                            AssetName(Image, image), where if where.file else renderable.where
                        )
