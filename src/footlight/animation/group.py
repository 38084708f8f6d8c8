"""Playback state of all the entities that share a model, advanced and posed as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from footlight.animation.components import (
    Animation,
    ClipEvent,
    ClipState,
    Layer,
    clip_weights,
    leading_clip,
)
from footlight.animation.playbacks import PLAYBACK, influence, root_motion
from footlight.animation.poses import ClipSample, PoseEvaluator, Variant
from footlight.animation.root_track import default_root
from footlight.assets.model import Model
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3

EMPTY_LAYER = Layer()
EPSILON = 1e-6
"""Tolerance for the rounding error that accumulates in a sum of frame times."""
MAX_LOOPS_PER_FRAME = 1000
"""Limits `animation_loop` events, so that an extreme speed cannot hang the game."""
_SAVED = ["layer", "seconds", "speed", "weight", "fade_rate", "loop", "current", "ended"]
_SAVED += ["share", "former_share"]


@dataclass
class AnimatedEntity:
    layers: tuple[Layer, ...] = ()
    root_node: str = ""
    indices: dict[tuple[int, int], int] = field(default_factory=dict)
    """Indices into `AnimationGroup.playbacks`, by layer and clip."""


class AnimationGroup:
    def __init__(self, model: Model) -> None:
        self.model, self.evaluator = model, PoseEvaluator(model)
        self.clips = {clip.name: index for index, clip in enumerate(model.skeleton.clips)}
        self.entities: dict[int, AnimatedEntity] = {}
        self.dirty: set[int] = set()
        """The rows whose poses may have changed since the last call of `palettes`."""
        self.posed: dict[int, Floats] = {}
        """The rows whose local poses `palettes` is to keep, with those."""
        self._lengths = np.array([clip.seconds for clip in model.skeleton.clips])
        self.playbacks = np.zeros(0, PLAYBACK)
        self.root_motion: dict[int, tuple[Vec3, float]] = {}
        """By row, from the last `advance`: a move in the model's space, and a turn in radians."""
        self._variants = [Variant()]
        self._variant_numbers: dict[tuple[tuple[str, ...], int], int] = {((), -1): 0}
        """By the names of the mask, and the root node."""
        self._free: list[int] = []
        self._morphs: dict[int, dict[int, float]] = {}

    def apply(self, row: int, animation: Animation) -> None:
        """Apply an entity's component, adding the entity if new. A playing clip continues."""
        entity = self.entities.setdefault(row, AnimatedEntity())
        before, entity.layers = entity.layers, (animation, *animation.layers)
        entity.root_node = animation.root_node
        pairs = zip_longest(before, entity.layers, fillvalue=EMPTY_LAYER)
        for layer_index, (old, new) in enumerate(pairs):
            if clip_weights(new).keys() != clip_weights(old).keys():
                self.crossfade(row, layer_index, new)
                continue
            if (new.loop and not old.loop) or new.speed * old.speed < 0:
                for index in self.current_indices(row, layer_index).values():
                    if (new.loop and not old.loop) or self.playbacks["speed"][index]:
                        self.playbacks["ended"][index] = False
            self._configure(row, layer_index, new)
            if new.start != old.start:
                self.seek(row, layer_index, new.start)
            elif new.sync and not old.sync:
                self._align(row, layer_index, self.current_index(row, layer_index))
        columns = self.evaluator.morph_columns
        self._morphs.pop(row, None)
        if weights := {c: w for name, w in animation.morphs.items() for c in columns.get(name, ())}:
            self._morphs[row] = weights
        self.dirty.add(row)

    def crossfade(self, row: int, layer_index: int, layer: Layer, restart: bool = False) -> None:
        """Crossfade a layer to its clips. A looping clip that is playing or fading out goes on."""
        indices = self.entities[row].indices
        clips = [self.clips[name] for name in clip_weights(layer) if name in self.clips]
        for key, index in list(indices.items()):
            if key[0] == layer_index and key[1] not in clips:
                self._fade_out(index, layer.fade)
        self.dirty.add(row)
        resumed = {}
        for clip in clips:
            resumes = (layer_index, clip) in indices and layer.loop and not restart
            if (layer_index, clip) not in indices:
                indices[layer_index, clip] = self._allocate()
            playback = self.playbacks[index := indices[layer_index, clip]]
            if resumes:
                resumed[index] = influence(playback, playback["weight"])
            else:
                backward = layer.speed < 0 and not layer.start
                playback["seconds"] = self._lengths[clip] if backward else layer.start
            playback["row"], playback["layer"], playback["clip"] = row, layer_index, clip
            playback["current"], playback["ended"] = True, False
            playback["former_share"] = influence(playback, playback["weight"])
            fades = layer.fade > EPSILON
            playback["weight"], playback["fade_rate"] = (0, 1 / layer.fade) if fades else (1, 0)
        self._configure(row, layer_index, layer)
        if len(clips) > 1:
            leader = self.current_index(row, layer_index)
            self._align(row, layer_index, max(resumed, key=resumed.__getitem__, default=leader))

    def _configure(self, row: int, layer_index: int, layer: Layer) -> None:
        """Give a layer's settings to its clips that are not fading out."""
        current, given = self.current_indices(row, layer_index), clip_weights(layer)
        clips, total, period, timed = self.model.skeleton.clips, 0.0, 0.0, 0.0
        for name in current:
            total += (weight := given[name])
            if seconds := clips[self.clips[name]].seconds:
                period, timed = period + seconds * weight, timed + weight
        period /= timed or 1
        scale = layer.weight / (max(total, 1) if layer_index else total or 1)
        variant, playbacks = self._variant(row, layer.mask, layer.root_motion), self.playbacks
        for name, index in current.items():
            speed = layer.speed
            if layer.sync and len(current) > 1:  # If only poses show, it holds the phase.
                speed *= clips[self.clips[name]].seconds / period if period else 0
            playbacks["speed"][index], playbacks["loop"][index] = speed, layer.loop
            playbacks["variant"][index] = variant
            playbacks["share"][index] = min(given[name] * scale, 1)

    def _align(self, row: int, layer_index: int, leader: int | None) -> None:
        """Put the clips of a synchronised blend in the phase of one of them."""
        playbacks, layers = self.playbacks, self.entities[row].layers
        others = [
            index for index in self.current_indices(row, layer_index).values() if index != leader
        ]
        if leader is not None and others and layers[layer_index].sync:
            lengths = self._lengths[playbacks["clip"][[leader, *others]]]
            phase = playbacks["seconds"][leader] / lengths[0] if lengths[0] else 0
            playbacks["seconds"][others], playbacks["ended"][others] = phase * lengths[1:], False

    def _variant(self, row: int, mask: tuple[str, ...], root_motion: bool) -> int:
        skeleton, root = self.model.skeleton, -1
        if root_motion:
            name = self.entities[row].root_node
            root = skeleton.numbers.get(name, -1) if name else self._default_root
        if (mask, root) not in self._variant_numbers:
            nodes = set[int]()
            for node, joint in enumerate(skeleton.joints):
                if joint.name in mask or joint.parent in nodes:
                    nodes.add(node)
            self._variant_numbers[mask, root] = len(self._variants)
            self._variants.append(Variant(frozenset(nodes) if mask else None, root))
        return self._variant_numbers[mask, root]

    @cached_property
    def _default_root(self) -> int:
        return default_root(self.model.skeleton)

    def remove(self, row: int) -> None:
        for index in list(self.entities[row].indices.values()):
            self._release(index)
        del self.entities[row]
        self._morphs.pop(row, None)
        self.dirty.discard(row)
        self.posed.pop(row, None)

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
            playback["seconds"], playback["ended"] = seconds, False
            self.dirty.add(row)
            self._align(row, layer_index, index)

    def copy_progress(self, row: int, previous: "AnimationGroup") -> None:
        """Copy an entity's playback times from its previous model, as after a reload."""
        for layer_index in range(len(previous.entities[row].layers)):
            before = previous.current_indices(row, layer_index)
            named = clip_weights(previous.entities[row].layers[layer_index])
            for name, new in self.current_indices(row, layer_index).items():
                if name in before:
                    fields = ["seconds", "ended"]
                    self.playbacks[fields][new] = previous.playbacks[fields][before[name]]
                    self.playbacks["weight"][new] = 1
                elif name in named and name in previous.clips:
                    self._release(new)  # The clip had already ended and faded out.
            self._align(row, layer_index, self.current_index(row, layer_index))

    def clip_states(self, row: int) -> tuple[ClipState, ...]:
        """Return the progress of every clip that contributes to the entity's pose."""
        states = []
        for (_, clip), index in sorted(self.entities[row].indices.items()):
            values = dict(zip(_SAVED, self.playbacks[_SAVED][index].item(), strict=True))
            mask, root = list(self._variant_numbers)[self.playbacks["variant"][index]]
            values |= {"mask": mask, "root_motion": root >= 0}
            states.append(ClipState(self.model.skeleton.clips[clip].name, **values))
        return tuple(states)

    def restore(self, row: int, states: Sequence[ClipState]) -> None:
        """Replace an entity's playback with saved states, on the layers where they still match."""
        entity = self.entities[row]
        for layer_index, layer in enumerate(entity.layers):
            saved = {s.clip: s for s in states if s.layer == layer_index and s.clip in self.clips}
            current = {state.clip for state in saved.values() if state.current}
            may_have_ended = layer_index and not layer.loop and not current
            if current != clip_weights(layer).keys() & self.clips.keys() and not may_have_ended:
                continue  # The file or the model was edited, so the layer restarts.
            for index in self.current_indices(row, layer_index).values():
                self._release(index)
            for name, state in saved.items():
                index = entity.indices[layer_index, self.clips[name]] = self._allocate()
                variant = self._variant(row, state.mask, state.root_motion)
                self.playbacks[["row", "clip", "variant"]][index] = row, self.clips[name], variant
                self.playbacks[_SAVED][index] = tuple(getattr(state, key) for key in _SAVED)
        self.dirty.add(row)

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
        changed = (seconds != playbacks["seconds"]) | (weights != playbacks["weight"])
        self.dirty.update(playbacks["row"][changed].tolist())
        self.root_motion = {}
        if dt and any(variant.root >= 0 for variant in self._variants):
            self.root_motion = root_motion(playbacks, self._variants, self.evaluator, seconds, dt)
        playbacks["seconds"], playbacks["weight"] = seconds, weights

        at_end = np.where(loops, lengths > 0, ~playbacks["ended"]) & (reached + EPSILON >= lengths)
        events: list[tuple[int, ClipEvent]] = []
        for index in np.flatnonzero(at_end & playbacks["current"] & (speeds != 0)).tolist():
            playback = playbacks[index]
            row, layer_index, clip = playback.item()[:3]
            name = self.model.skeleton.clips[clip].name
            leads = name == leading_clip(self.entities[row].layers[layer_index])
            if playback["loop"]:
                count = int(min(wraps[index], MAX_LOOPS_PER_FRAME)) * leads
                events += [(row, ClipEvent("animation_loop", name))] * count
                continue
            events += [(row, ClipEvent("animation_end", name))] * leads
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
        """Return the matrix palettes of the `dirty` entities, by row."""
        dirty, self.dirty = self.dirty, set()
        rows = np.sort(np.fromiter(dirty, np.intp))
        playbacks = self.playbacks[np.isin(self.playbacks["row"], rows)]
        pose_indices = rows.searchsorted(playbacks["row"])
        keys = playbacks["layer"] << 48 | playbacks["clip"] << 24 | playbacks["variant"]
        times, weights = playbacks["seconds"], influence(playbacks, playbacks["weight"])
        layers: dict[int, list[ClipSample]] = {}
        for key in np.unique(keys).tolist():
            layer_index, clip, variant = key >> 48, key >> 24 & 0xFFFFFF, key & 0xFFFFFF
            mask = keys == key
            sample = ClipSample(
                clip, pose_indices[mask], times[mask], weights[mask], self._variants[variant]
            )
            layers.setdefault(layer_index, []).append(sample)
        poses = self.evaluator.evaluate(len(rows), layers.values())
        for row, morphs in self._morphs.items():
            if row in dirty:
                poses[rows.searchsorted(row), list(morphs)] = list(morphs.values())
        for row in dirty & self.posed.keys():
            self.posed[row] = poses[rows.searchsorted(row)].copy()
        return dict(zip(rows.tolist(), self.evaluator.palettes(poses), strict=True))

    def current_index(self, row: int, layer_index: int) -> int | None:
        """Return the index in `playbacks` of a layer's leading clip, unless it is fading out."""
        entity = self.entities[row]
        if layer_index >= len(entity.layers):
            return None
        clip = self.clips.get(leading_clip(entity.layers[layer_index]), -1)
        index = entity.indices.get((layer_index, clip))
        return index if index is not None and self.playbacks["current"][index] else None

    def current_indices(self, row: int, layer_index: int) -> dict[str, int]:
        """Return the indices in `playbacks` of a layer's clips that are not fading out, by name."""
        return {
            self.model.skeleton.clips[clip].name: index
            for (layer, clip), index in sorted(self.entities[row].indices.items())
            if layer == layer_index and self.playbacks["current"][index]
        }

    def _fade_out(self, index: int, seconds: float) -> None:
        if seconds > EPSILON:
            playback = self.playbacks[index]
            playback["weight"] = influence(playback, playback["weight"])
            playback["share"], playback["former_share"] = 1, 0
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
        self.dirty.add(row)
