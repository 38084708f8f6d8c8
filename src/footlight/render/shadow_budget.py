"""Chooses the lamps that get shadow maps when a view has more than there is room for."""

from dataclasses import dataclass, field

import numpy as np

from footlight.core.vectors import Vec3
from footlight.render.light_table import LightInstance, LightList
from footlight.render.shadow_views import lamp_map_count
from footlight.render.sources import MAX_LAMP_MAPS

FADE_FRAMES = 20
HYSTERESIS = 1.3
"""How much more important a lamp must be than another to take its maps."""


@dataclass
class LampBudget:
    """One view's. A lamp's shadows fade out before it gives its maps up, and the next fade in."""

    left_out: list[LightInstance] = field(default_factory=list)
    """By the last `choose`, most important first."""
    _strengths: dict[int, float] = field(default_factory=dict)
    """By row, for every lamp that was in view."""
    _frame: int = 0

    def choose(self, lamps: LightList, eye: Vec3, frame: int) -> dict[int, float]:
        """Return the strength of the shadows, up to 1, of each slot that gets maps."""
        lights, before = dict(zip(lamps.slots.tolist(), lamps, strict=True)), self._strengths
        counts = {slot: lamp_map_count(light) for slot, light in lights.items()}
        wanted, self.left_out = dict.fromkeys(lights, 1.0), []
        if sum(counts.values()) > MAX_LAMP_MAPS:
            held = np.array([before.get(light.row, 0) > 0 for light in lights.values()])
            importance = lamps.importance(eye) * np.where(held, HYSTERESIS, 1)
            ranked, room = lamps.slots[np.argsort(-importance, kind="stable")], MAX_LAMP_MAPS
            wanted = {}
            for slot in ranked.tolist():
                wanted[slot] = float(counts[slot] <= room)
                if wanted[slot]:
                    room -= counts[slot]
                else:
                    self.left_out.append(lights[slot])
        # A picture that is taken with no frame in between is the settled one.
        step = (frame - self._frame) / FADE_FRAMES if frame > self._frame else 1.0
        strengths, room = {}, MAX_LAMP_MAPS
        # Those that have maps, or that have just come into view, go before those that wait.
        for slot in sorted(wanted, key=lambda slot: before.get(lights[slot].row) == 0):
            old = before.get(lights[slot].row, wanted[slot])
            strength = min(max(wanted[slot], old - step), old + step)
            if strength > 1e-6 and counts[slot] <= room:
                strengths[slot], room = strength, room - counts[slot]
        self._strengths = {light.row: strengths.get(slot, 0) for slot, light in lights.items()}
        self._frame = frame
        return dict(sorted(strengths.items()))
