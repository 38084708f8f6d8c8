"""Ripples made by an animation control of one's own. Run it with `python pond.py`."""

import numpy as np

import footlight as fl

SIDE = 64


def ripple(time, rest):
    x, _, z = rest["positions"].T
    distance = np.hypot(x, z) + 1e-6
    phase = 4 * distance - 3 * time
    slope = 0.4 * np.cos(phase) / distance
    normals = np.column_stack([-slope * x, np.ones_like(x), -slope * z])
    return {
        "positions": np.column_stack([x, 0.1 * np.sin(phase), z]),
        "normals": normals / np.linalg.norm(normals, axis=1, keepdims=True),
    }


def build():
    x, z = np.meshgrid(*[np.linspace(-4, 4, SIDE)] * 2)
    corners = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
    water = fl.genmesh.Factory(
        np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()]),
        (corners + np.array([0, SIDE, 1, 1, SIDE, SIDE + 1])).ravel(),
        material=fl.Material(color=(0.1, 0.35, 0.55), roughness=0.2),
        animation=ripple,
    )
    buoy = fl.genmesh.Factory.sphere(0.4, rimvertices=24)
    scene = fl.Scene()
    scene.add(fl.Mesh(source=water))
    scene.add(fl.Mesh(source=buoy, color=(1, 0.3, 0.2), position=(0, 0.2, 0)))
    scene.add(fl.Camera(position=(0, 3.5, 7), target=(0, 0, 0)))
    return scene


if __name__ == "__main__":
    fl.run(build())
