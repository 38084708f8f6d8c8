"""All the entities that play clips of one model, advanced and posed together."""

from collections.abc import Iterator
from dataclasses import field
from itertools import zip_longest

import numpy as np

from footlight.animation.components import Animation, Layer
from footlight.animation.poses import Poser, Take
from footlight.assets.model import Model
from footlight.core.classes import dataclass
from footlight.core.matrices import Floats

SILENT = Layer()
NEARLY = 1e-6
"""Sums of sixtieths fall short of whole seconds by less than this."""
# One clip on one layer of one entity. A row of 0 marks a free record.
PLAY = np.dtype(
    [
        *((name, np.intp) for name in ("row", "layer", "clip")),
        *((name, np.float64) for name in ("seconds", "speed", "weight", "fade_rate")),
        *((name, np.bool_) for name in ("loop", "current", "ended")),
    ],
    align=True,
)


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

    def advance(self, dt: float) -> Iterator[tuple[int, str, str]]:
        """Move every clip on; return the row, event and clip of each that ends or loops."""
        plays = self._plays
        lengths, speeds, loops = self._lengths[plays["clip"]], plays["speed"], plays["loop"]
        reached = plays["seconds"] + speeds * dt
        past = np.where(speeds < 0, reached < NEARLY, reached > lengths - NEARLY)
        wrapped = np.maximum((reached + NEARLY) % np.maximum(lengths, NEARLY) - NEARLY, 0)
        seconds = np.where(loops, wrapped, reached.clip(0, lengths))
        weights = (plays["weight"] + plays["fade_rate"] * dt).clip(0, 1)
        self.moved |= bool(
            (seconds != plays["seconds"]).any() or (weights != plays["weight"]).any()
        )
        plays["seconds"], plays["weight"] = seconds, weights

        lapped = (np.abs(reached - wrapped) > lengths / 2) & (lengths > 0)
        due = np.where(loops, lapped, past & ~plays["ended"]) & plays["current"] & (speeds != 0)
        news = plays[due][["row", "layer", "clip", "loop"]].tolist()
        plays["ended"] |= due & ~loops
        for row, number, clip, loop in news:
            if number and not loop:
                member = self.members[row]
                self._fade_out(member.plays[number, clip], member.layers[number].fade)
        for index in np.flatnonzero((weights < NEARLY) & ~plays["current"] & (plays["row"] > 0)):
            self._release(int(index))
        clips = self.model.skeleton.clips
        return (
            (row, "animation_loop" if loop else "animation_end", clips[clip].name)
            for row, _, clip, loop in news
        )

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
