"""Posing a model that is used as a prefab, where each node is an entity."""

from footlight.animation.components import Animation
from footlight.animation.poses import PoseEvaluator
from footlight.api.objects import Object
from footlight.assets.model import ModelPrefab
from footlight.core.matrices import Floats
from footlight.core.vectors import Quat
from footlight.scene.world import World


class PrefabPoser:
    """Poses the parts of one use of a prefab, but not those that were taken out of it."""

    def __init__(
        self,
        world: World,
        use: int,
        prefab: ModelPrefab,
        evaluator: PoseEvaluator,
        clips: tuple[str, ...],
    ) -> None:
        self._world, self._use, self._prefab, self._evaluator = world, use, prefab, evaluator
        self.clips = clips
        """Those of the last `move`."""
        ids = world.instances[use].ids
        self._placed = dict(zip(prefab.nodes, ids, strict=False))
        skinned = zip(prefab.skinned, ids[len(prefab.nodes) :], strict=True)
        self._drawn = self._placed | dict(skinned)

    def move(self, clips: tuple[str, ...], pose: Floats) -> None:
        """Set what these clips animate or the last ones did. Scripts and physics keep the rest."""
        names, self.clips = {*clips, *self.clips}, clips
        part, every = Object(), self._prefab.model.skeleton.clips
        for track in (track for clip in every if clip.name in names for track in clip.tracks):
            if track.target != "weights" and (row := self._row(self._placed.get(track.node, 0))):
                self._world.store.bind(part, row)
                value = pose[self._evaluator.columns(track)].tolist()
                if track.target != "rotation":
                    setattr(part, track.target, value)
                elif any(value):  # A cubic track can pass through zero.
                    part.orientation = Quat(*value)

    def deform(self, palette: Floats | None) -> None:
        """Give skinned and morphing meshes their rows of the model's palette; None is at rest."""
        world = self._world
        for node, rows in self._prefab.palette_rows.items():
            if (row := self._row(self._drawn[node])) and not world.get(row, Animation):
                drawn = world.renderable(row)  # It may have been given another mesh.
                if palette is not None and drawn and drawn.model.slots[None] == len(rows):
                    world.render.poses[row] = palette[rows]
                else:
                    world.render.poses.pop(row, None)

    def reset(self) -> None:
        """Return the parts to the rest pose."""
        self.move((), self._evaluator.rest)
        self.deform(None)

    def _row(self, id: int) -> int:
        row = self._world.rows.get(id, 0)
        return row if self._world.descends(row, self._use) else 0
