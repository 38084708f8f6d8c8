"""The road, which is laid through the gates when the game starts. Move a gate, and it follows."""

from itertools import pairwise

import numpy as np

import footlight as fl

STEPS, HALF_WIDTH = 24, 6.5


def curve(start: fl.Object, end: fl.Object) -> np.ndarray:
    """Return points on a Bézier curve that passes straight through two gates."""
    reach, t = start.distance(end) * 0.38, np.linspace(0, 1, STEPS, endpoint=False)[:, None]
    a, d = np.array(start.world_position), np.array(end.world_position)
    b, c = a + np.array(start.forward) * reach, d - np.array(end.forward) * reach
    return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d


class Track(fl.Terrain):
    def on_start(self) -> None:
        self.gates = self.scene.find("Gates").children
        curves = [curve(*pair) for pair in pairwise([*self.gates, self.gates[0]])]
        self.road = np.concatenate([*curves, curves[0][:1]])
        x, y, z = self.road.T
        self.flatten(x, z, HALF_WIDTH * 3.6, height=y, hardness=0.4)
        self.paint(x, z, HALF_WIDTH + 6, "verge", hardness=0.7)
        self.paint(x, z, HALF_WIDTH + 0.7, "road", hardness=0.8)

        sides = np.cross(np.gradient(self.road, axis=0), (0, 1, 0))
        sides /= np.linalg.norm(sides, axis=1, keepdims=True)
        for across in -HALF_WIDTH - 1, HALF_WIDTH + 1:
            places = (self.road + sides * across)[1::2]
            self.scene.spawn(fl.Mesh("models/post.obj"), places)
        self.draw_map()

    def draw_map(self) -> None:
        """Paint the land onto the plane that the map's camera sees, which spares it the forest."""
        chart = self.scene.find("Chart", fl.Mesh)
        z, x = np.mgrid[-0.5:0.5:256j, -0.5:0.5:256j] * chart.scale.x
        names, pixels = self.layer_at(x, z), np.zeros((*x.shape, 3))
        for layer in self.layers:
            pixels[names == layer.name] = fl.Color(layer.color)[:3]
        sunlight = np.dot(self.normal_at(x, z), (-0.6, 0.75, 0.5))
        pixels *= (0.2 + sunlight).clip(0.5, 1.2)[..., None]
        pixels[self.height_at(x, z) < self.scene.find("Lake").y] = 0.3, 0.58, 0.74
        image = fl.Image.from_array((pixels.clip(0, 1) * 255).astype(np.uint8))
        chart.material = fl.Material(texture=image, shading="unlit")

    def locate(self, point: fl.Vec3, gate: int) -> tuple[float, float]:
        """Return how far a point is along the road after a gate, 0 to 1, and how far off it."""
        stretch = self.road[gate % len(self.gates) * STEPS :][: STEPS + 1]
        pieces, offsets = np.diff(stretch, axis=0), np.array(point) - stretch[:-1]
        shares = ((offsets * pieces).sum(axis=1) / (pieces**2).sum(axis=1)).clip(0, 1)
        distances = np.linalg.norm(offsets - pieces * shares[:, None], axis=1)
        nearest = distances.argmin()
        return float(nearest + shares[nearest]) / STEPS, float(distances[nearest])
