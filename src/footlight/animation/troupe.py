"""All the entities that play clips of one model, advanced and posed together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from footlight.animation.components import Animation, ClipEvent, ClipState, Layer
from footlight.animation.poses import Poser, Take
from footlight.assets.model import Model
from footlight.core.matrices import Floats

SILENT = Layer()
NEARLY = 1e-6
"""Sums of sixtieths fall short of whole seconds by less than this."""
MAX_LAPS_A_FRAME = 1000
"""Of those that are announced: an absurd speed must not stop the game."""
# One clip on one layer of one entity. A row of 0 marks a free record.
PLAY = np.dtype(
    [
        *((name, np.intp) for name in ("row", "layer", "clip")),
        *((name, np.float64) for name in ("seconds", "speed", "weight", "fade_rate")),
        *((name, np.bool_) for name in ("loop", "current", "ended")),
    ],
    align=True,
)
_SAVED = ["layer", "seconds", "speed", "weight", "fade_rate", "loop", "current", "ended"]


@dataclass
class Member:
    layers: tuple[Layer, ...] = ()
    plays: dict[tuple[int, int], int] = field(default_factory=dict)
    """Its records by layer and clip."""


class Troupe:
    def __init__(self, model: Model) -> None:
        self.model, self.poser = model, Poser(model)
        self.clips = {clip.name: number for number, clip in enumerate(model.skeleton.clips)}
        self.members: dict[int, Member] = {}
        self.moved = False
        """Whether poses may differ from the last that `palettes` gave."""
        self._lengths = np.array([clip.seconds for clip in model.skeleton.clips])
        self._plays = np.zeros(0, PLAY)
        self._free: list[int] = []
        self._morphs: dict[int, dict[int, float]] = {}

    def direct(self, row: int, animation: Animation) -> None:
        """Have an entity play as the component says. A clip that is playing carries on."""
        member = self.members.setdefault(row, Member())
        before, member.layers = member.layers, (animation, *animation.layers)
        for number, (old, new) in enumerate(zip_longest(before, member.layers, fillvalue=SILENT)):
            if new.clip != old.clip:
                self.begin(row, number, new)
            elif (index := self._current(row, number)) is not None:
                play = self._plays[index]
                if (new.loop and not old.loop) or new.speed * play["speed"] < 0:
                    play["ended"] = False
                play["speed"], play["loop"] = new.speed, new.loop
                if new.start != old.start:
                    self.seek(row, number, new.start)
        named = self.poser.morph_columns
        self._morphs.pop(row, None)
        if weights := {c: w for name, w in animation.morphs.items() for c in named.get(name, ())}:
            self._morphs[row] = weights
        self.moved = True

    def begin(self, row: int, number: int, layer: Layer, restart: bool = False) -> None:
        """Fade a layer over to its clip, from the start unless it loops and has not faded yet."""
        plays, clip = self.members[row].plays, self.clips.get(layer.clip)
        for key, index in list(plays.items()):
            if key[0] == number and key[1] != clip:
                self._fade_out(index, layer.fade)
        self.moved = True
        if clip is None:
            return
        resumes = (number, clip) in plays and layer.loop and not restart
        if (number, clip) not in plays:
            plays[number, clip] = self._new_record()
        play = self._plays[plays[number, clip]]
        start = self._lengths[clip] if layer.speed < 0 and not layer.start else layer.start
        weight = play["weight"] if layer.fade > NEARLY else 1.0
        rate = (1 - weight) / max(layer.fade, NEARLY)
        seconds = play["seconds"] if resumes else start
        record = row, number, clip, seconds, layer.speed, weight, rate, layer.loop, True, False
        self._plays[plays[number, clip]] = record

    def leave(self, row: int) -> None:
        for index in list(self.members[row].plays.values()):
            self._release(index)
        del self.members[row]
        self._morphs.pop(row, None)

    def playing(self, row: int, number: int) -> bool:
        index = self._current(row, number)
        return index is not None and not self._plays["ended"][index]

    def seconds(self, row: int, number: int) -> float | None:
        """Return how far into its clip a layer is, if it has one."""
        index = self._current(row, number)
        return None if index is None else float(self._plays["seconds"][index])

    def seek(self, row: int, number: int, seconds: float) -> None:
        if (index := self._current(row, number)) is not None:
            play = self._plays[index]
            play["seconds"], play["ended"], self.moved = seconds, False, True

    def inherit(self, row: int, former: "Troupe") -> None:
        """Carry on from where the entity was in another model, or in this one before a reload."""
        for number, layer in enumerate(former.members[row].layers):
            old, new = former._current(row, number), self._current(row, number)
            if new is not None and self.members[row].layers[number].clip == layer.clip:
                if old is not None:
                    kept = ["seconds", "ended"]
                    self._plays[kept][new], self._plays["weight"][new] = former._plays[kept][old], 1
                elif layer.clip in former.clips:
                    self._release(new)  # It has played, and gone.

    def clip_states(self, row: int) -> tuple[ClipState, ...]:
        """Return the progress of every clip that has a part in the entity's pose."""
        states = []
        for (_, clip), index in sorted(self.members[row].plays.items()):
            values = dict(zip(_SAVED, self._plays[_SAVED][index].item(), strict=True))
            states.append(ClipState(self.model.skeleton.clips[clip].name, **values))
        return tuple(states)

    def restore(self, row: int, states: Sequence[ClipState]) -> None:
        """Put what `clip_states` gave in place of an entity's clips, as far as it still fits."""
        member = self.members[row]
        for number, layer in enumerate(member.layers):
            saved = {s.clip: s for s in states if s.layer == number and s.clip in self.clips}
            current = {state.clip for state in saved.values() if state.current}
            may_have_left = number and not layer.loop and not current
            if current != {layer.clip} & self.clips.keys() and not may_have_left:
                continue  # The file or the model was edited, and the layer starts anew.
            if (index := self._current(row, number)) is not None:
                self._release(index)
            for name, state in saved.items():
                index = member.plays[number, self.clips[name]] = self._new_record()
                self._plays[["row", "clip"]][index] = row, self.clips[name]
                self._plays[_SAVED][index] = tuple(getattr(state, key) for key in _SAVED)
        self.moved = True

    def advance(self, dt: float) -> list[tuple[int, ClipEvent]]:
        """Move every clip on; return the row and event of each end and each lap."""
        plays = self._plays
        lengths, speeds, loops = self._lengths[plays["clip"]], plays["speed"], plays["loop"]
        # A clip that plays backward is measured from its end, so that one rule serves both ways.
        backward, periods = speeds < 0, np.maximum(lengths, NEARLY)
        played = np.where(backward, lengths - plays["seconds"], plays["seconds"])
        played = np.where(loops & ((played < 0) | (played > lengths)), played % periods, played)
        reached = played + np.abs(speeds) * dt
        laps, into_lap = np.divmod(reached + NEARLY, periods)
        played = np.where(loops, np.maximum(into_lap - NEARLY, 0), reached.clip(0, lengths))
        seconds = np.where(backward, lengths - played, played)
        unclipped = plays["weight"] + plays["fade_rate"] * dt
        weights = unclipped.clip(0, 1)
        self.moved |= bool(
            (seconds != plays["seconds"]).any() or (weights != plays["weight"]).any()
        )
        plays["seconds"], plays["weight"] = seconds, weights

        due = np.where(loops, lengths > 0, ~plays["ended"]) & (reached + NEARLY >= lengths)
        events: list[tuple[int, ClipEvent]] = []
        for index in np.flatnonzero(due & plays["current"] & (speeds != 0)).tolist():
            play = plays[index]
            row, number, clip = play.item()[:3]
            name = self.model.skeleton.clips[clip].name
            if play["loop"]:
                count = int(min(laps[index], MAX_LAPS_A_FRAME))
                events += [(row, ClipEvent("animation_loop", name))] * count
                continue
            events.append((row, ClipEvent("animation_end", name)))
            play["ended"] = True
            if number:  # It began to fade when it ended, which may be early in a long frame.
                since = min(max((reached[index] - lengths[index]) / abs(play["speed"]), 0), dt)
                play["weight"] = min(unclipped[index] - play["fade_rate"] * since, 1)
                self._fade_out(index, self.members[row].layers[number].fade)
                play["weight"] = max(play["weight"] + play["fade_rate"] * since, 0)
        faded = (plays["weight"] < NEARLY) & ~plays["current"] & (plays["row"] > 0)
        for index in np.flatnonzero(faded).tolist():
            self._release(index)
        return events

    def palettes(self) -> dict[int, Floats]:
        """Return every member's palette by row."""
        self.moved = False
        rows = np.sort(np.fromiter(self.members, np.intp))
        plays = self._plays[self._plays["row"] > 0]
        places, kinds = rows.searchsorted(plays["row"]), plays["layer"] << 32 | plays["clip"]
        layers: dict[int, list[Take]] = {}
        for kind in np.unique(kinds).tolist():
            number, clip = divmod(kind, 1 << 32)
            own = kinds == kind
            take = Take(clip, places[own], plays["seconds"][own], plays["weight"][own])
            layers.setdefault(number, []).append(take)
        poses = self.poser.poses(len(rows), layers.values())
        for row, weights in self._morphs.items():
            poses[rows.searchsorted(row), list(weights)] = list(weights.values())
        return dict(zip(rows.tolist(), self.poser.palettes(poses), strict=True))

    def _current(self, row: int, number: int) -> int | None:
        member = self.members[row]
        clip = self.clips.get(member.layers[number].clip, -1) if number < len(member.layers) else -1
        index = member.plays.get((number, clip))
        return index if index is not None and self._plays["current"][index] else None

    def _fade_out(self, index: int, seconds: float) -> None:
        if seconds > NEARLY:
            play = self._plays[index]
            play["current"], play["fade_rate"] = False, -play["weight"] / seconds
        else:
            self._release(index)

    def _new_record(self) -> int:
        if not self._free:
            size = len(self._plays)
            self._plays = np.concatenate([self._plays, np.zeros(size + 2, PLAY)])
            self._free += reversed(range(size, len(self._plays)))
        return self._free.pop()

    def _release(self, index: int) -> None:
        row, number, clip = self._plays[index].item()[:3]
        del self.members[row].plays[number, clip]
        self._plays[index] = 0
        self._free.append(index)
        self.moved = True
