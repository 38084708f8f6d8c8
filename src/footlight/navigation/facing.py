"""Turning walkers the way that they go."""

import math
from collections.abc import Iterable

import numpy as np

from footlight.navigation.steering import Steering
from footlight.navigation.walker import Walker
from footlight.physics.api import TURN_RATE
from footlight.scene.world import World

SLOWEST = 0.3
"""Below this share of its speed, it is being jostled and does not turn."""


def turn_ahead(world: World, walkers: Iterable[Walker], steering: Steering, dt: float) -> None:
    """Turn those that have a `face` a little, about their own Y axes."""
    keys, ways = [], []
    for walker in walkers:
        if (
            not (face := walker.order.face or walker.agent.face)
            or walker.row not in steering.indices
        ):
            continue
        way = steering.characters[steering.indices[walker.row]].target_velocity
        if way and way.length() > SLOWEST * walker.speed:
            keys.append(world.store.key(walker.row))
            ways.append(math.atan2(way.x, way.z) + math.pi * (face == "-z"))
    if not keys:
        return
    rows, matrices, turns = (
        np.array(keys, np.uint64),
        np.empty((len(keys), 12)),
        np.empty((len(keys), 4)),
    )
    world.store.read("matrix", rows, matrices)
    world.store.read("orientation", rows, turns)
    errors = (ways - np.arctan2(matrices[:, 2], matrices[:, 10]) + math.pi) % math.tau - math.pi
    half = errors * (1 - math.exp(-TURN_RATE * dt)) / 2
    x, y, z, w = turns.T
    turns = turns * np.cos(half)[:, None] + np.column_stack([z, w, -x, -y]) * np.sin(half)[:, None]
    turning = abs(errors) > 0.01
    world.store.write("orientation", rows[turning], turns[turning])
