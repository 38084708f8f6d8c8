"""One store's looks as items for the native queue: a plan for each selection in use."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from footlight.assets.material import DEPTH, OPAQUE, PICK, SHADOW, TRANSLUCENT
from footlight.assets.model import Part
from footlight.assets.texture import SHADOW_MAPS
from footlight.assets.transparency import auto_blended
from footlight.core._native import Plan, Queue, Store
from footlight.gpu import drawlist
from footlight.gpu.gl import PRIMITIVES
from footlight.render.feeding import Planned
from footlight.render.meshes import STAND_INS, Meshes
from footlight.render.passes import Passes, PassKey
from footlight.render.selection import BARE, Choice, Selection, choose
from footlight.render.surfaces import Geometry
from footlight.scene.renderables import PLAIN, Renderable, RenderableCache

SHAPING = frozenset({"position", "joints", "weights"})


@dataclass(eq=False)
class Planning:
    selection: Selection
    pending: dict[Renderable, None]
    plan: Plan = field(default_factory=Plan)
    planned: dict[Renderable, list[tuple[int, Planned]]] = field(default_factory=dict)
    """Only the looks that have something to draw."""


class Drawables:
    def __init__(
        self, store: Store, renderables: RenderableCache, passes: Passes, meshes: Meshes
    ) -> None:
        self.store, self.renderables, self.queue = store, renderables, Queue(store)
        self.tokens: dict[int, Planned] = {}
        self.contexts = {"", OPAQUE, TRANSLUCENT, SHADOW, DEPTH, PICK}
        """All that any look has had passes for."""
        self.shadow_readers: set[Renderable] = set()
        """Those with a program that reads shadow maps of its own."""
        self._passes, self._meshes = passes, meshes
        self._plannings: dict[Selection, Planning] = {}
        self._free_tokens: list[int] = []
        self._retired: list[Planned] = []
        self._rests: dict[Renderable, object] = {}
        self._version = passes.library.version
        for renderable in renderables.by_id.values():
            self._changed(renderable)
        renderables.changed.add(self._changed, self)
        renderables.dropped.add(self._dropped, self)

    def refresh(self) -> None:
        """Take up all changes of looks and of the files that passes read."""
        self.renderables.resolve()
        if self._version != self._passes.library.version:
            self._version = self._passes.library.version
            for renderable in {
                planned.renderable for planned in self.tokens.values() if planned.ready.outdated
            }:
                self._changed(renderable)

    def planning(self, selection: Selection) -> Planning:
        """Return the plan for a selection, up to date."""
        planning = self._plannings.get(selection)
        if planning is None:
            planning = Planning(selection, dict.fromkeys(self.renderables.by_id.values()))
            self._plannings[selection] = planning
        if planning.pending:
            for renderable in planning.pending:
                self._plan(renderable, planning)
            planning.pending.clear()
        return planning

    def end_frame(self) -> None:
        """Let go of replaced items, which were kept so that their successors could share."""
        self._retired.clear()

    def close(self) -> None:
        self.renderables.changed.remove(self)
        self.renderables.dropped.remove(self)

    def _changed(self, renderable: Renderable) -> None:
        rest = self._meshes.rest(renderable.model)
        self._dropped(renderable)
        self._rests[renderable] = rest
        buffers = (
            t.buffer for m in renderable.materials for p in m.every_pass() for t in p.textures
        )
        if any(buffer and buffer[0] == SHADOW_MAPS for buffer in buffers):
            self.shadow_readers.add(renderable)
        for material in renderable.materials:
            self.contexts.update(material.contexts, *(far.contexts for _, far in material.distant))
        for planning in self._plannings.values():
            planning.pending[renderable] = None

    def _dropped(self, renderable: Renderable) -> None:
        self._rests.pop(renderable, None)
        self.shadow_readers.discard(renderable)
        for planning in self._plannings.values():
            planning.pending.pop(renderable, None)
            for token, planned in planning.planned.pop(renderable, ()):
                self._retired.append(planned)
                self._free_tokens.append(token)
                del self.tokens[token]
                planning.plan.set(renderable.id, b"")

    def _plan(self, renderable: Renderable, planning: Planning) -> None:
        selection = planning.selection
        if selection.casters and not renderable.cast_shadows:
            return
        items, planned = [], []
        for part, given in zip(renderable.model.parts, renderable.materials, strict=True):
            material = auto_blended(given, self._passes.library)
            for choice in (
                choose(material, renderable.tinted, selection) if part.mesh.triangles.size else ()
            ):
                token = self._free_tokens.pop() if self._free_tokens else len(self.tokens)
                item, self.tokens[token] = self._item(renderable, part, choice, selection, token)
                items.append(item.pack())
                planned.append((token, self.tokens[token]))
        if items:
            planning.plan.set(renderable.id, b"".join(items))
            planning.planned[renderable] = planned

    def _item(
        self, renderable: Renderable, part: Part, choice: Choice, selection: Selection, token: int
    ) -> tuple[drawlist.Item, Planned]:
        data, model, material = part.mesh, renderable.model, choice.material
        skinned = part.skin is not None and {"joints", "weights"} <= data.attributes.keys()
        geometry = Geometry(
            frozenset(data.attributes),
            skinned,
            len(data.morphs),
            data.primitive == "points",
            data.morphs_tangents,
        )
        key = PassKey(
            material, choice.drawing, choice.number, tuple(renderable.inputs.items()),
            geometry,
            choice.purpose, selection.setting,
        )  # fmt: skip
        if choice.drawing.surface is BARE:
            bare = replace(geometry, attributes=geometry.attributes & SHAPING)
            key = replace(key, material=PLAIN, inputs=(), geometry=bare)
        ready = self._passes.get(key, renderable.where)
        inputs = ready.inputs(data.attributes)
        mesh = self._meshes.mesh(
            data, frozenset(STAND_INS.keys() & {*inputs.values()} - data.attributes.keys())
        )
        corners = data.triangles.shape[1]
        everything = range(len(data.triangles))
        run = (
            everything
            if part.triangles is None
            else everything[part.triangles.start : part.triangles.stop]
        )
        first_index = mesh.first_index + run.start * corners
        rest = self._meshes.rest(model)
        centre = (0.0, 0.0, 0.0)
        if (choice.sorted or choice.distances[1]) and run:
            points = model.rest_positions(part)[data.triangles[run.start : run.stop].ravel()]
            centre = tuple((points.min(axis=0) + points.max(axis=0)) / 2)
        flags = drawlist.SORTED * choice.sorted | drawlist.FOLLOWS_EYE * material.follow_eye
        item = drawlist.Item(
            drawlist.sort_key(
                material.priority,
                choice.number,
                ready.shader.name,
                ready.id,
                mesh.number + run.start,
            ),
            ready.id,
            mesh.vertices.vertex_array(inputs),
            PRIMITIVES[data.primitive],
            first_index,
            len(run) * corners,
            mesh.base_vertex,
            token,
            flags | drawlist.SINGLE * (ready.single or part.order is not None),
            rest.row if rest else 0,
            -1 if skinned else part.node,
            model.slots[part.skin] if part.skin else 0,
            model.slots.get(part, 0),
            mesh.morphs,
            *centre,
            *choice.distances,
        )
        return item, Planned(renderable, part, ready, mesh, first_index, choice.sorted, rest)


def explain(drawables: Drawables) -> Iterator[tuple[int, str]]:
    """Yield the first row of each draw in the queue, and why it did not join the one before."""
    draws = [
        (drawables.tokens[token], row, mirrored)
        for _, token, row, _, mirrored in drawables.queue.draws()
    ]
    for before, (planned, row, mirrored) in zip([None, *draws], draws, strict=False):
        ready = planned.ready
        if ready.single:
            own = (name for name, auto in ready.fed.items() if auto and auto[0].per_object)
            yield row, f"its program reads {', '.join(own) or 'its id'} for each object"
        elif planned.part.order is not None:
            yield row, "its triangles are sorted for each object"
        elif before is None:
            yield row, "first of its step"
        elif before[0].ready is not ready:
            same = before[0].ready.key.material == ready.key.material
            inputs = before[0].ready.key.inputs != ready.key.inputs
            cause = (
                "another material"
                if not same
                else "inputs of its own"
                if inputs
                else "another pass"
            )
            yield row, cause + ", in the order of depth" * planned.sorted
        elif before[0].first_index != planned.first_index or before[2] == mirrored:
            yield row, "another mesh"
        else:
            yield row, "mirrored by a negative scale"
