"""Playback state of all the entities that share a model, advanced and posed as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from footlight.animation.components import Animation, ClipEvent, ClipState, Layer
from footlight.animation.poses import ClipSample, PoseEvaluator
from footlight.assets.model import Model
from footlight.core.matrices import Floats

EMPTY_LAYER = Layer()
EPSILON = 1e-6
"""Tolerance for the rounding error that accumulates in a sum of frame times."""
MAX_LOOPS_PER_FRAME = 1000
"""Limits `animation_loop` events, so that an extreme speed cannot hang the game."""
# One clip on one layer of one entity. A row of 0 marks a free record.
PLAYBACK = np.dtype(
    [
        *((name, np.intp) for name in ("row", "layer", "clip")),
        *((name, np.float64) for name in ("seconds", "speed", "weight", "fade_rate")),
        *((name, np.bool_) for name in ("loop", "current", "ended")),
    ],
    align=True,
)
_SAVED = ["layer", "seconds", "speed", "weight", "fade_rate", "loop", "current", "ended"]


@dataclass
class AnimatedEntity:
    layers: tuple[Layer, ...] = ()
    indices: dict[tuple[int, int], int] = field(default_factory=dict)
    """Indices into `AnimationGroup.playbacks`, by layer and clip."""


class AnimationGroup:
    def __init__(self, model: Model) -> None:
        self.model, self.evaluator = model, PoseEvaluator(model)
        self.clips = {clip.name: index for index, clip in enumerate(model.skeleton.clips)}
        self.entities: dict[int, AnimatedEntity] = {}
        self.dirty = False
        """Whether poses may have changed since the last call of `palettes`."""
        self._lengths = np.array([clip.seconds for clip in model.skeleton.clips])
        self.playbacks = np.zeros(0, PLAYBACK)
        self._free: list[int] = []
        self._morphs: dict[int, dict[int, float]] = {}

    def apply(self, row: int, animation: Animation) -> None:
        """Apply an entity's component, adding the entity if new. A playing clip continues."""
        entity = self.entities.setdefault(row, AnimatedEntity())
        before, entity.layers = entity.layers, (animation, *animation.layers)
        pairs = zip_longest(before, entity.layers, fillvalue=EMPTY_LAYER)
        for layer_index, (old, new) in enumerate(pairs):
            if new.clip != old.clip:
                self.crossfade(row, layer_index, new)
            elif (index := self.current_index(row, layer_index)) is not None:
                playback = self.playbacks[index]
                if (new.loop and not old.loop) or new.speed * playback["speed"] < 0:
                    playback["ended"] = False
                playback["speed"], playback["loop"] = new.speed, new.loop
                if new.start != old.start:
                    self.seek(row, layer_index, new.start)
        columns = self.evaluator.morph_columns
        self._morphs.pop(row, None)
        if weights := {c: w for name, w in animation.morphs.items() for c in columns.get(name, ())}:
            self._morphs[row] = weights
        self.dirty = True

    def crossfade(self, row: int, layer_index: int, layer: Layer, restart: bool = False) -> None:
        """Crossfade a layer to its clip. A looping clip that is still fading out resumes."""
        indices, clip = self.entities[row].indices, self.clips.get(layer.clip)
        for key, index in list(indices.items()):
            if key[0] == layer_index and key[1] != clip:
                self._fade_out(index, layer.fade)
        self.dirty = True
        if clip is None:
            return
        resumes = (layer_index, clip) in indices and layer.loop and not restart
        if (layer_index, clip) not in indices:
            indices[layer_index, clip] = self._allocate()
        playback = self.playbacks[indices[layer_index, clip]]
        start = self._lengths[clip] if layer.speed < 0 and not layer.start else layer.start
        weight = playback["weight"] if layer.fade > EPSILON else 1.0
        rate = (1 - weight) / max(layer.fade, EPSILON)
        seconds = playback["seconds"] if resumes else start
        record = row, layer_index, clip, seconds, layer.speed, weight, rate, layer.loop, True, False
        self.playbacks[indices[layer_index, clip]] = record

    def remove(self, row: int) -> None:
        for index in list(self.entities[row].indices.values()):
            self._release(index)
        del self.entities[row]
        self._morphs.pop(row, None)

    def playing(self, row: int, layer_index: int) -> bool:
        index = self.current_index(row, layer_index)
        return index is not None and not self.playbacks["ended"][index]

    def seconds(self, row: int, layer_index: int) -> float | None:
        """Return how far into its clip a layer is, if it has one."""
        index = self.current_index(row, layer_index)
        return None if index is None else float(self.playbacks["seconds"][index])

    def seek(self, row: int, layer_index: int, seconds: float) -> None:
        if (index := self.current_index(row, layer_index)) is not None:
            playback = self.playbacks[index]
            playback["seconds"], playback["ended"], self.dirty = seconds, False, True

    def copy_progress(self, row: int, previous: "AnimationGroup") -> None:
        """Copy an entity's playback times from its previous model, as after a reload."""
        for layer_index, layer in enumerate(previous.entities[row].layers):
            old = previous.current_index(row, layer_index)
            new = self.current_index(row, layer_index)
            if new is not None and self.entities[row].layers[layer_index].clip == layer.clip:
                if old is not None:
                    fields = ["seconds", "ended"]
                    self.playbacks[fields][new] = previous.playbacks[fields][old]
                    self.playbacks["weight"][new] = 1
                elif layer.clip in previous.clips:
                    self._release(new)  # The clip had already ended and faded out.

    def clip_states(self, row: int) -> tuple[ClipState, ...]:
        """Return the progress of every clip that contributes to the entity's pose."""
        states = []
        for (_, clip), index in sorted(self.entities[row].indices.items()):
            values = dict(zip(_SAVED, self.playbacks[_SAVED][index].item(), strict=True))
            states.append(ClipState(self.model.skeleton.clips[clip].name, **values))
        return tuple(states)

    def restore(self, row: int, states: Sequence[ClipState]) -> None:
        """Replace an entity's playback with saved states, on the layers where they still match."""
        entity = self.entities[row]
        for layer_index, layer in enumerate(entity.layers):
            saved = {s.clip: s for s in states if s.layer == layer_index and s.clip in self.clips}
            current = {state.clip for state in saved.values() if state.current}
            may_have_ended = layer_index and not layer.loop and not current
            if current != {layer.clip} & self.clips.keys() and not may_have_ended:
                continue  # The file or the model was edited, so the layer restarts.
            if (index := self.current_index(row, layer_index)) is not None:
                self._release(index)
            for name, state in saved.items():
                index = entity.indices[layer_index, self.clips[name]] = self._allocate()
                self.playbacks[["row", "clip"]][index] = row, self.clips[name]
                self.playbacks[_SAVED][index] = tuple(getattr(state, key) for key in _SAVED)
        self.dirty = True

    def advance(self, dt: float) -> list[tuple[int, ClipEvent]]:
        """Advance every clip; return the row and event for each that ends or loops."""
        playbacks = self.playbacks
        lengths = self._lengths[playbacks["clip"]]
        speeds = playbacks["speed"]
        loops = playbacks["loop"]
        # A clip that plays backward is measured from its end, so that one rule serves both ways.
        backward, periods = speeds < 0, np.maximum(lengths, EPSILON)
        played = np.where(backward, lengths - playbacks["seconds"], playbacks["seconds"])
        played = np.where(loops & ((played < 0) | (played > lengths)), played % periods, played)
        reached = played + np.abs(speeds) * dt
        wraps, wrapped = np.divmod(reached + EPSILON, periods)
        played = np.where(loops, np.maximum(wrapped - EPSILON, 0), reached.clip(0, lengths))
        seconds = np.where(backward, lengths - played, played)
        unclamped = playbacks["weight"] + playbacks["fade_rate"] * dt
        weights = unclamped.clip(0, 1)
        self.dirty |= bool(
            (seconds != playbacks["seconds"]).any() or (weights != playbacks["weight"]).any()
        )
        playbacks["seconds"], playbacks["weight"] = seconds, weights

        at_end = np.where(loops, lengths > 0, ~playbacks["ended"]) & (reached + EPSILON >= lengths)
        events: list[tuple[int, ClipEvent]] = []
        for index in np.flatnonzero(at_end & playbacks["current"] & (speeds != 0)).tolist():
            playback = playbacks[index]
            row, layer_index, clip = playback.item()[:3]
            name = self.model.skeleton.clips[clip].name
            if playback["loop"]:
                count = int(min(wraps[index], MAX_LOOPS_PER_FRAME))
                events += [(row, ClipEvent("animation_loop", name))] * count
                continue
            events.append((row, ClipEvent("animation_end", name)))
            playback["ended"] = True
            if layer_index:  # It began to fade when it ended, which may be early in a long frame.
                overshoot = (reached[index] - lengths[index]) / abs(playback["speed"])
                overshoot = min(max(overshoot, 0), dt)
                playback["weight"] = min(unclamped[index] - playback["fade_rate"] * overshoot, 1)
                self._fade_out(index, self.entities[row].layers[layer_index].fade)
                playback["weight"] = max(playback["weight"] + playback["fade_rate"] * overshoot, 0)
        faded = (playbacks["weight"] < EPSILON) & ~playbacks["current"] & (playbacks["row"] > 0)
        for index in np.flatnonzero(faded).tolist():
            self._release(index)
        return events

    def palettes(self) -> dict[int, Floats]:
        """Return each entity's matrix palette, by row."""
        self.dirty = False
        rows = np.sort(np.fromiter(self.entities, np.intp))
        playbacks = self.playbacks[self.playbacks["row"] > 0]
        pose_indices = rows.searchsorted(playbacks["row"])
        keys = playbacks["layer"] << 32 | playbacks["clip"]
        times, weights = playbacks["seconds"], playbacks["weight"]
        layers: dict[int, list[ClipSample]] = {}
        for key in np.unique(keys).tolist():
            layer_index, clip = divmod(key, 1 << 32)
            mask = keys == key
            sample = ClipSample(clip, pose_indices[mask], times[mask], weights[mask])
            layers.setdefault(layer_index, []).append(sample)
        poses = self.evaluator.evaluate(len(rows), layers.values())
        for row, morphs in self._morphs.items():
            poses[rows.searchsorted(row), list(morphs)] = list(morphs.values())
        self._rows, self._poses = rows, poses
        return dict(zip(rows.tolist(), self.evaluator.palettes(poses), strict=True))

    def pose(self, row: int) -> Floats:
        """Return an entity's pose at the last call of `palettes`."""
        return np.asarray(self._poses[self._rows.searchsorted(row)])

    def current_index(self, row: int, layer_index: int) -> int | None:
        """Return the index in `playbacks` of a layer's clip, unless it is fading out."""
        entity = self.entities[row]
        if layer_index >= len(entity.layers):
            return None
        clip = self.clips.get(entity.layers[layer_index].clip, -1)
        index = entity.indices.get((layer_index, clip))
        return index if index is not None and self.playbacks["current"][index] else None

    def _fade_out(self, index: int, seconds: float) -> None:
        if seconds > EPSILON:
            playback = self.playbacks[index]
            playback["current"], playback["fade_rate"] = False, -playback["weight"] / seconds
        else:
            self._release(index)

    def _allocate(self) -> int:
        if not self._free:
            size = len(self.playbacks)
            self.playbacks = np.concatenate([self.playbacks, np.zeros(size + 2, PLAYBACK)])
            self._free += reversed(range(size, len(self.playbacks)))
        return self._free.pop()

    def _release(self, index: int) -> None:
        row, layer_index, clip = self.playbacks[index].item()[:3]
        del self.entities[row].indices[layer_index, clip]
        self.playbacks[index] = 0
        self._free.append(index)
        self.dirty = True
