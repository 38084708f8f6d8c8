"""Keeps a store's renderables as draw items for the native queue, one plan per selection.

While streaming, a new renderable joins all the plans in use at once, when it is ready for each,
and a plan for other frame features takes over when it is complete.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from footlight.assets.material import (
    DEPTH,
    EXITS,
    NORMALS,
    OPAQUE,
    PICK,
    PREPASS,
    REFRACTION,
    SHADOW,
    TRANSLUCENT,
    TRANSLUCENT_PREPASS,
)
from footlight.assets.texture import SHADOW_MAPS
from footlight.core._native import Plan, Queue, Store
from footlight.render import surfaces
from footlight.render.draw_items import Item, ItemBuilder, from_file
from footlight.render.legacy.light_lists import LightReaders
from footlight.render.legacy.uniform_binder import PlannedDraw
from footlight.render.light_table import LightList
from footlight.render.lod import LodPlanner
from footlight.render.meshes import MeshCache
from footlight.render.passes import PassCache
from footlight.render.selection import PassSelection
from footlight.render.sources import MAX_SAMPLERS, UNITS
from footlight.render.streaming import NotReady
from footlight.scene.renderables import Renderable, RenderableCache

Draft = dict[int, list[Item] | NotReady]
"""By the number of a part: its items, or what they wait for."""


@dataclass(eq=False)
class CachedPlan:
    selection: PassSelection
    pending: dict[Renderable, None]
    plan: Plan = field(default_factory=Plan)
    planned: dict[Renderable, list[tuple[int, PlannedDraw]]] = field(default_factory=dict)
    """Only the renderables that have something to draw."""
    drafts: dict[Renderable, Draft] = field(default_factory=dict)
    by_distance: bool = False
    """Whether it has ever had levels of detail."""
    used: int = -2
    """The last frame that drew with it."""


class DrawPlanner:
    def __init__(
        self, store: Store, renderables: RenderableCache, passes: PassCache, meshes: MeshCache
    ) -> None:
        self.store, self.renderables, self.queue = store, renderables, Queue(store)
        self.frame = 0
        self.tokens: dict[int, PlannedDraw] = {}
        self.contexts = {
            "",
            OPAQUE,
            TRANSLUCENT,
            SHADOW,
            DEPTH,
            PICK,
            NORMALS,
            PREPASS,
            TRANSLUCENT_PREPASS,
        }
        """Every context that any renderable has had passes for."""
        self.shadow_readers: set[Renderable] = set()
        """Renderables with a user's program that samples per-light shadow maps."""
        self.read_back: tuple[str, ...] = ()
        """The contexts that a pick is likely to draw."""
        self.needed: Iterable[Renderable] | None = None
        """While it is set, `cached_plan` is up to date only for these."""
        self.light_readers = LightReaders()
        self._passes, self._meshes, self._streaming = passes, meshes, passes.streaming
        self._streams = renderables.streams and passes.library.workers.real_time
        self._builder = ItemBuilder(passes, meshes, self.light_readers)
        self._lod = LodPlanner(passes.library, meshes.lod_builder)
        self._plans: dict[PassSelection, CachedPlan] = {}
        self._arriving: dict[Renderable, Renderable | None] = {}
        """The fresh renderables, each with what is drawn in its place."""
        self._gaining: dict[Renderable, None] = {}
        """Those that are drawn without their new levels of detail until these are uploaded."""
        self._replanned: set[Renderable] = set()
        """In this frame."""
        self.revision = 0
        """Changes whenever any plan does."""
        self._free_tokens: list[int] = []
        self._retired: list[PlannedDraw] = []
        self._rest_poses: dict[Renderable, object] = {}
        self._version = passes.library.version, passes.textures.version
        for renderable in renderables.by_id.values():
            self._changed(renderable)
        renderables.changed.add(self._changed, self)
        renderables.loaded.add(self._changed, self)
        renderables.dropped.add(self._dropped, self)

    @property
    def in_use(self) -> list[CachedPlan]:
        """The plans that this frame or the last has drawn with."""
        return [plan for plan in self._plans.values() if plan.used >= self.frame - 1]

    @property
    def _deferring(self) -> bool:
        return self._streams and self._streaming.enabled

    def refresh(self) -> None:
        """Invalidate the plans of renderables that changed, or whose passes' files did."""
        self.renderables.resolve()
        if self._streams:
            self.renderables.take_loaded(wait=not self._deferring)
        if self._version != (now := (self._passes.library.version, self._passes.textures.version)):
            self._version = now
            outdated = {draw.renderable for draw in self.tokens.values() if draw.gpu_pass.outdated}
            drafted = (renderable for plan in self._plans.values() for renderable in plan.drafts)
            for renderable in outdated.union(drafted):
                self._changed(renderable)
        if self._arriving or self._gaining:
            self._take_up_arrivals()

    def count_lights(self, lights: LightList) -> None:
        """Invalidate the plans of renderables whose objects start or stop choosing among lights."""
        for renderable in self.light_readers.update(lights):
            self._replan(renderable)

    def update_levels(self) -> None:
        """Have heavy meshes simplified, and take up the levels of detail that are ready."""
        for renderable in self._lod.update():
            if renderable in self._arriving or not self._deferring:
                self._replan(renderable)
            else:
                self._gaining[renderable] = None
                for plan in self._plans.values():
                    plan.drafts.pop(renderable, None)

    def cached_plan(self, selection: PassSelection) -> CachedPlan:
        """Return the plan for a selection, up to date.

        While streaming, it may be one for other frame features, until the right one is ready.
        """
        plan = self._plans.get(selection) or self._plan_for(selection)
        if plan.pending and plan.used < self.frame - 1 and self._deferring:
            family = _family(selection)
            others = [other for other in self.in_use if _family(other.selection) == family]
            # With nothing to fall back on, only shadows and refraction can be left out for a while.
            optional = selection.casters or selection.context in (REFRACTION, EXITS)
            if (others or optional) and not self._work_on(plan, catch_up=True):
                if not others:
                    return plan
                general = self._plans.get(_general(selection))
                ready = general is not None and self._replanned.issuperset(general.pending)
                plan = general if general and ready else max(others, key=lambda other: other.used)
        if plan.pending:
            for renderable in list(plan.pending if self.needed is None else self.needed):
                if renderable in plan.pending:
                    self._plan(renderable, plan)
                    del plan.pending[renderable]
        plan.used = self.frame
        return plan

    def prepare(self, selections: Iterable[PassSelection]) -> int:
        """Plan for these without drawing, as time allows; return how many renderables are left."""
        self.renderables.resolve()
        self.renderables.take_loaded()
        plans = [self._plan_for(selection) for selection in selections]
        if not self._streams:
            for plan in plans:
                self.cached_plan(plan.selection)
        with self._streaming.deferred():
            for renderable in list(self._arriving):
                if not renderable.loading and self._join(
                    renderable, plans, self._streaming.enabled
                ):
                    self._arrived(renderable)
        return len(self._arriving)

    def end_frame(self) -> None:
        """Release replaced items, kept until now so that their successors reuse GPU objects."""
        if self._deferring:
            self._plan_ahead()
        elif self._arriving:
            for renderable in [each for each in self._arriving if not each.loading]:
                self._arrived(renderable)
        self._retired.clear()
        self._replanned.clear()
        self.frame += 1

    def close(self) -> None:
        for event in self.renderables.changed, self.renderables.loaded, self.renderables.dropped:
            event.remove(self)

    def _plan_for(self, selection: PassSelection) -> CachedPlan:
        plan = self._plans.get(selection)
        if plan is None:
            pending = dict.fromkeys(self.renderables.by_id.values())
            plan = self._plans[selection] = CachedPlan(selection, pending)
        return plan

    def _changed(self, renderable: Renderable) -> None:
        if renderable.fresh and self._streams:
            self._arriving.setdefault(renderable, None)
        else:
            renderable.fresh, renderable.stand_in = False, None
        if renderable.loading:
            return
        self._rest_poses[renderable] = self._meshes.palette.rest(renderable.model)
        self._lod.add(renderable)
        self.shadow_readers.discard(renderable)
        buffers = (
            t.buffer for m in renderable.materials for p in m.every_pass() for t in p.textures
        )
        if any(buffer and buffer[0] == SHADOW_MAPS for buffer in buffers):
            self.shadow_readers.add(renderable)
        for material in renderable.materials:
            self.contexts.update(material.contexts, *(far.contexts for _, far in material.distant))
            if material.transmissive:
                self.contexts.update((REFRACTION, EXITS))
        self._replan(renderable)

    def _replan(self, renderable: Renderable) -> None:
        self._unplan(renderable)
        self._invalidate(renderable, self._plans.values())

    def _invalidate(self, renderable: Renderable, plans: Iterable[CachedPlan]) -> None:
        self._replanned.add(renderable)
        for plan in plans:
            plan.pending[renderable] = None

    def _dropped(self, renderable: Renderable) -> None:
        self._rest_poses.pop(renderable, None)
        self._arriving.pop(renderable, None)
        self._replanned.discard(renderable)
        self._lod.remove(renderable)
        self.shadow_readers.discard(renderable)
        self._unplan(renderable)

    def _unplan(self, renderable: Renderable) -> None:
        self.light_readers.discard(renderable)
        self._gaining.pop(renderable, None)
        for plan in self._plans.values():
            plan.pending.pop(renderable, None)
            plan.drafts.pop(renderable, None)
            self._set_items(renderable, plan, ())

    def _take_up_arrivals(self) -> None:
        if not self._deferring:
            for renderable in (*self._arriving, *self._gaining):
                self._invalidate(renderable, self._plans.values())
            return
        plans = self.in_use
        # What code makes may be gone by the next frame, so it is not put off to save time. Nor
        # does it spend the budget, or a game that makes some in every frame would starve the files.
        # Once it has had to wait it takes its turn, or all that await a program would come at once.
        late = {each for plan in plans for each in plan.drafts}
        queued = {r: not r.loading and (r in late or from_file(r)) for r in self._arriving}
        for budgeted in False, True:
            with self._streaming.deferred(counted=budgeted):
                for renderable in (each for each in queued if queued[each] == budgeted):
                    if not renderable.loading and self._join(renderable, plans, budgeted):
                        self._arrived(renderable)
                    elif (shown := self._stand_in(renderable)) is not self._arriving[renderable]:
                        self._arriving[renderable] = shown
                        self._invalidate(renderable, self._plans.values())
        with self._streaming.deferred():
            for renderable in list(self._gaining):
                if self._join(renderable, plans, True):
                    del self._gaining[renderable]

    def _join(self, renderable: Renderable, plans: list[CachedPlan], budgeted: bool) -> bool:
        """Put a renderable into all these plans if it is ready for each, and tell if it was."""
        drafts = [self._draft(renderable, plan, budgeted) for plan in plans]
        if None in drafts:
            return False
        self._invalidate(renderable, self._plans.values())
        for plan, items in zip(plans, drafts, strict=True):
            self._set_items(renderable, plan, items or ())
            del plan.pending[renderable], plan.drafts[renderable]
        return True

    def _arrived(self, renderable: Renderable) -> None:
        del self._arriving[renderable]
        renderable.fresh, renderable.stand_in = False, None

    def _stand_in(self, renderable: Renderable) -> Renderable | None:
        old = renderable.stand_in
        if old is None or self.renderables.by_id.get(old.id) is not old:
            return None
        model = renderable.resolved[0]
        posed = model.skeleton.clips or any(part.mesh.morphs for part in model.parts)
        return None if posed and model is not old.model else old

    def _work_on(self, plan: CachedPlan, *, catch_up: bool) -> bool:
        """Plan what the budget has time for, and tell whether the plan is complete.

        What changes in every frame must not hold it back for ever; that is planned to `catch_up`.
        """
        with self._streaming.deferred():
            for renderable in list(plan.pending):
                recent = renderable in self._replanned
                if not (catch_up if recent else self._streaming.has_time):
                    continue
                if renderable in self._arriving:
                    shown = self._arriving[renderable]
                    items = self._draft(shown, plan, not recent) if shown else []
                elif catch_up or not _has_many_textures(renderable):
                    items = self._draft(renderable, plan, not recent)
                else:
                    continue
                if items is not None:
                    self._set_items(renderable, plan, items)
                    del plan.pending[renderable]
                    plan.drafts.pop(renderable, None)
        return not plan.pending

    def _plan_ahead(self) -> None:
        """Prepare programs for picking, and general ones for use while special ones compile."""
        # A software driver compiles once more at each program's first draw, which nothing hides.
        if not (self._passes.device.software or self._passes.programs.busy):
            drawn = [plan.selection for plan in self.in_use]
            seen = dict.fromkeys(each.layers for each in drawn if not each.casters)
            picked = (PassSelection(c, layers=layers) for c in self.read_back for layers in seen)
            for selection in (*map(_general, drawn), *picked):
                if (plan := self._plan_for(selection)).pending:
                    self._work_on(plan, catch_up=False)

    def _plan(self, renderable: Renderable, plan: CachedPlan) -> None:
        shown = self._arriving.get(renderable, renderable) if self._deferring else renderable
        self._set_items(renderable, plan, (shown and self._draft(shown, plan, False)) or ())
        if shown is not None:
            del plan.drafts[shown]

    def _draft(self, renderable: Renderable, plan: CachedPlan, budgeted: bool) -> list[Item] | None:
        """Return a renderable's items, or None if some are not ready or there is no time."""
        draft, selection = plan.drafts.setdefault(renderable, {}), plan.selection
        if selection.casters and not renderable.cast_shadows:
            return []
        if selection.layers is not None and renderable.layer not in selection.layers:
            return []
        streaming, items, complete = self._streaming, list[Item](), True
        parts = renderable.model.all_parts, renderable.materials, self._lod.levels(renderable)
        for number, (part, material, levels) in enumerate(zip(*parts, strict=True)):
            made = draft.get(number)
            if not isinstance(made, list) and not (
                streaming.deferring and made and not made.done()
            ):
                if budgeted and not streaming.has_time:
                    return None
                try:
                    made = self._builder.items(renderable, part, material, levels, selection)
                except NotReady as wait:
                    made = wait
                draft[number] = made
            if isinstance(made, list):
                items += made
            else:
                complete = False
        return items if complete else None

    def _set_items(self, renderable: Renderable, plan: CachedPlan, items: Iterable[Item]) -> None:
        replaced = plan.planned.pop(renderable, ())
        for token, draw in replaced:
            self._retired.append(draw)
            self._free_tokens.append(token)
            del self.tokens[token]
        packed, planned = [], []
        self.revision = (self.revision + 1) % 2**32
        for item, draw in items:
            token = self._free_tokens.pop() if self._free_tokens else len(self.tokens)
            self.tokens[token] = draw
            plan.by_distance |= item.farthest > 0 or item.most_error > 0
            packed.append(item._replace(token=token, revision=self.revision).pack())
            planned.append((token, draw))
        if planned:
            plan.planned[renderable] = planned
        if planned or replaced:
            plan.plan.set(renderable.id, b"".join(packed))


def _general(selection: PassSelection) -> PassSelection:
    """Return the selection whose programs are right whatever the lights, shadows and fog."""
    if selection.casters or selection.context in (SHADOW, DEPTH, PICK, NORMALS, REFRACTION, EXITS):
        return selection
    features = selection.features._replace(
        shadows=True, lamp_shadows=True, fog=True, few_lights=False
    )
    return selection._replace(features=features)


def _family(selection: PassSelection) -> object:
    """Return what selections have in common if one's programs can draw for the other."""
    return selection[0], selection.features.linear, selection[2:]


def _has_many_textures(renderable: Renderable) -> bool:
    """Tell whether programs with every feature might have too many samplers for it."""
    counts = (
        len(material.textures) + len(each.textures) + len(surfaces.textures(each.surface))
        for material in renderable.materials
        for each in material.every_pass()
    )
    return max(counts, default=0) + len(renderable.inputs.images) + len(UNITS) > MAX_SAMPLERS


def explain(planner: DrawPlanner) -> Iterator[tuple[int, str]]:
    """Yield each draw's first row, and why it was not batched with the previous draw."""
    draws = [
        (planner.tokens[token], row, mirrored) for token, row, mirrored in planner.queue.draws()
    ]
    for before, (planned, row, mirrored) in zip([None, *draws], draws, strict=False):
        gpu_pass = planned.gpu_pass
        if gpu_pass.single:
            uniforms = ", ".join(gpu_pass.per_object) or "its id"
            yield row, f"its program reads {uniforms} for each object"
        elif planned.part.order is not None:
            yield row, "its triangles are sorted for each object"
        elif planner.light_readers.single(planned.light_query):
            yield row, "its pass has room for only some of the lights, chosen for each object"
        elif before is None:
            yield row, "first of its step"
        elif before[0].gpu_pass.state is not gpu_pass.state:
            cause = "another pass"
            if before[0].gpu_pass.key.material != gpu_pass.key.material:
                cause = "another material"
            elif before[0].gpu_pass.key.inputs != gpu_pass.key.inputs:
                cause = "inputs of its own"
            yield row, cause + ", in the order of depth" * planned.sorted
        elif gpu_pass.reads_own_inputs:
            yield row, "inputs of its own, which its program takes as uniforms"
        elif before[0].part is planned.part and before[0].level is not planned.level:
            yield row, "another level of detail"
        elif before[0].first_index != planned.first_index or before[2] == mirrored:
            yield row, "another mesh"
        else:
            yield row, "mirrored by a negative scale"
