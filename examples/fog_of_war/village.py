"""The example's scripts."""

import math

import footlight as fl


class Scout(fl.Mesh):
    """Walks around the island."""

    radius: float = 5.0
    degrees_per_second: float = 25.0

    def on_update(self, dt: float) -> None:
        x, _, z = self.position
        angle = math.atan2(z, x) - math.radians(self.degrees_per_second) * dt
        ahead = self.radius * math.cos(angle), 0.0, self.radius * math.sin(angle)
        self.look_at(ahead)
        self.position = ahead


class Blueprint(fl.Mesh):
    """Pulses through the input that its material exposes."""

    age: float = 0.0

    def on_update(self, dt: float) -> None:
        self.age += dt
        self.set_input("presence", (0, 0, 0, 0.4 + 0.15 * math.sin(3 * self.age)))
