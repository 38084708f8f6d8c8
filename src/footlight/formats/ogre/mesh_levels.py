"""The levels of detail that an OGRE mesh brings with it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from footlight.assets.model import Level, Model, Part
from footlight.core.diagnostics import Diagnostics, suggest
from footlight.formats.ogre.mesh_definition import LevelDefinition, MeshDefinition

STRATEGIES = ("distance_sphere", "distance_box", "pixel_count", "screen_ratio_pixel_count")
OLD_NAMES = {"default": "distance_sphere", "Distance": "distance_box", "PixelCount": "pixel_count"}
REFERENCE_PIXELS = 1920 * 1080
"""The screen of which `screen_ratio_pixel_count` gives a share."""


def lower_levels(
    mesh: MeshDefinition,
    model: Model,
    content: Callable[[LevelDefinition], Level | None],
    report: Diagnostics,
) -> tuple[Level, ...]:
    """Return the levels that can be reached, each with what `content` says it draws."""
    if not mesh.levels or (bounds := model.bounds()) is None:
        return ()
    strategy = OLD_NAMES.get(mesh.strategy, mesh.strategy)
    if strategy not in STRATEGIES:
        message = f"the level-of-detail strategy {strategy!r} is read as {STRATEGIES[0]}"
        fix = suggest(strategy, STRATEGIES)
        report.warning(mesh.levels[0].where, "unknown-value", message, fix=fix)
    radius = mesh.radius or max(
        float(np.linalg.norm(part.mesh.positions, axis=1).max()) for part in model.parts
    )
    levels = []
    for definition, value in _in_order(mesh.levels, descending="pixel" in strategy):
        if (level := content(definition)) is None:
            continue
        if strategy == "distance_box":
            # OGRE measures to the box; this is how far its sides are from the origin, on average.
            levels.append(replace(level, distance=value + float(np.abs(bounds).mean())))
        elif "pixel" not in strategy:
            levels.append(replace(level, distance=math.hypot(value, radius)))
        elif value > 0:
            pixels = value * (1 if strategy == "pixel_count" else REFERENCE_PIXELS)
            levels.append(replace(level, pixel_size=radius * math.sqrt(math.pi / pixels)))
    return tuple(levels)


def manual_level(model: Model, coarse: Model) -> Level:
    """Return a level that draws another mesh, which was lowered with the same skeleton."""
    skin = next((part.skin for part in model.parts if part.skin), None)

    def morph_node(part: Part) -> int:
        names = [morph.name for morph in part.mesh.morphs]
        same = (p for p in model.parts if names == [morph.name for morph in p.mesh.morphs])
        return next((each.node for each in same), -1)

    return Level(
        parts=tuple(
            replace(part, node=morph_node(part), skin=part.skin and (skin or part.skin))
            for part in coarse.parts
        )
    )


def _in_order(
    levels: Sequence[LevelDefinition], descending: bool
) -> Iterator[tuple[LevelDefinition, float]]:
    """OGRE stops at the first value that is not reached, so none starts before an earlier one."""
    value = math.inf if descending else 0.0
    for level in levels:
        value = min(value, level.value) if descending else max(value, level.value)
        yield level, value
