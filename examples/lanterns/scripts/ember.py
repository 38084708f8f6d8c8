import math

from fox import Fox
from quest import Quest

import footlight as fl


class Ember(fl.Mesh):
    def on_update(self, dt: float) -> None:
        self.rotate(y=120 * dt)
        self.y = 0.1 * math.sin(3 * self.scene.time + self.id)

    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Fox):
            self.scene.find("Quest", Quest).gather()
            sparks = {"source": "builtin:sparks", "count": 24, "destroy_at_end": True}
            self.scene.add(fl.Object(position=self.world_position, particles=sparks))
            self.destroy()
