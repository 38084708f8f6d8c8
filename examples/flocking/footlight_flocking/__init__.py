"""Flocking by Reynolds's three rules: separation, alignment and cohesion."""

from typing import Annotated

import numpy as np

import footlight as fl

Weight = Annotated[float, fl.Range(0, 20)]


class Boid(fl.Component):
    """Flies with the boids that it sees."""

    key = "boid"
    icon = "dove"
    speed: Annotated[float, fl.Range(0, 50)] = 5.0
    sight: Annotated[float, fl.Range(0.1, 50)] = 3.0
    """How far away a neighbour can be."""
    separation: Weight = 4.0
    alignment: Weight = 1.5
    cohesion: Weight = 1.0
    goal: fl.Object | None = None
    """What it is drawn to; with none, the world's origin."""


def flock(scene: fl.Scene, dt: float) -> None:
    members = list(scene.each(Boid))
    if not members:
        return
    birds = [bird for bird, _ in members]
    places = np.array([tuple(bird.position) for bird in birds])
    headings = np.array([tuple(bird.forward) for bird in birds])
    goals = np.array([tuple(b.goal.world_position) if b.goal else (0, 0, 0) for _, b in members])
    rules = [(b.speed, b.sight, b.separation, b.alignment, b.cohesion) for _, b in members]
    speed, sight, separation, alignment, cohesion = np.array(rules).T[:, :, None]

    offsets = places[None] - places[:, None]
    distances = np.linalg.norm(offsets, axis=2)
    seen = (distances > 0) & (distances < sight)
    mean = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    crowding = seen / np.maximum(distances, 0.1) ** 3
    steering = (
        alignment * (mean @ headings)
        + cohesion * np.einsum("ij,ijk->ik", mean, offsets) / sight
        - separation * np.einsum("ij,ijk->ik", crowding, offsets) / sight
        + (goals - places) * 0.6
    )
    for bird, heading, step in zip(birds, headings + steering * dt, speed[:, 0] * dt, strict=True):
        bird.orientation = fl.Quat.facing(fl.Vec3(*heading))
        bird.position += bird.forward * step


def draw_sight(bird: fl.Object, boid: Boid, gizmos: fl.Gizmos) -> None:
    place = bird.world_position
    gizmos.sphere(place, boid.sight)
    gizmos.line(place, place + bird.forward * boid.speed / 2, color="gold")
    gizmos.radius_handles("sight", place)
    gizmos.length_handle("speed", place, bird.forward / 2)


def setup(engine: fl.Engine) -> None:
    engine.add_component(Boid)
    engine.add_system(flock, after="physics")
    engine.add_gizmo(Boid, draw_sight)
