"""Particle emitters."""

import math
from itertools import pairwise

import numpy as np

from footlight.importer.actions import easing
from footlight.importer.document import Fields
from footlight.importer.materials import texture
from footlight.importer.model import Data, Document, Entity
from footlight.timing.easing import EASINGS

_SAMPLES = 6
"""Of a particle's colour and size over its life."""


def _middle(fields: Fields, word: str, *default: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle and the extent of an initializer's range."""
    initializer = fields[f"{word.lower()}Initializer"]
    low, high = (np.atleast_1d(_value(initializer, end + word, default)) for end in ("min", "max"))
    return (low + high) / 2, np.abs(high - low)


def _value(fields: Fields, key: str, default: tuple[float, ...]) -> list[float]:
    return fields.vector(key, *default) if len(default) > 1 else [fields.number(key, *default)]


def _curve(fields: Fields, word: str, life: float, *default: float) -> np.ndarray:
    """Return a value at even times of a particle's life: its initializer's, then its modifier's."""
    curve = np.tile(_middle(fields, word, *default)[0], (_SAMPLES, 1)).astype(float)
    modifier = fields[f"{word.lower()}Modifier"]
    begin, end = modifier.number("fromTime"), modifier.number("toTime")
    first, last = (np.array(_value(modifier, side + word, default)) for side in ("from", "to"))
    for number, time in enumerate(np.linspace(0, life, _SAMPLES)):
        if begin < end and time >= begin:
            eased = EASINGS[easing(modifier, "function", modifier.text("function"))](
                min((time - begin) / (end - begin), 1)
            )
            curve[number] = first + (last - first) * eased
    return curve


def _colors(fields: Fields, life: float) -> list[list[float]]:
    colors, alphas = _curve(fields, "Color", life, 1, 1, 1), _curve(fields, "Alpha", life, 1)
    if stops := sorted(
        (s.number("time"), s.vector("color", 1, 1, 1))
        for s in fields["colorGradient"].each("stops")
    ):
        times, values = zip(*stops, strict=True)
        shares = np.linspace(0, 1, _SAMPLES)
        colors = np.column_stack([np.interp(shares, times, row) for row in np.transpose(values)])
    samples: list[list[float]] = np.hstack([colors, alphas]).clip(0, 1).round(3).tolist()
    return samples if any(a != b for a, b in pairwise(samples)) else samples[:1]


def _motion(fields: Fields) -> Data:
    """Approximate a box of velocities by a cone, and any volume by one around its axis."""
    velocity, spread = _middle(fields, "Velocity", 0, 0, 0)
    ahead = float(np.linalg.norm(velocity))
    direction = velocity / ahead if ahead else np.array([0, 1, 0])
    along = float(np.abs(direction) @ spread) / 2
    aside = float((spread * np.sqrt((1 - direction**2).clip(0))).max()) / 2
    speeds = [max(ahead - along, 0), math.hypot(ahead + along, aside)]
    start, (_, extent) = fields["positionInitializer"], _middle(fields, "Position", 0, 0, 0)
    shape, width = start.text("shape", "box").lower(), 2 * start.number("radius", 1)
    volumes = {"box": ("box", extent.tolist()), "circle": ("cylinder", [width, 0, width])}
    volumes["cone"] = "cylinder", [width, start.number("coneHeight", 1), width]
    kind, size = volumes.get(shape, ("sphere", [width] * 3))
    return {
        "direction": direction.round(3).tolist(),
        "spread": round(math.degrees(math.atan2(aside, ahead)) if ahead else 180, 1),
        "speed": [round(speed, 3) for speed in speeds],
        "gravity": _middle(fields, "Acceleration", 0, 0, 0)[0].tolist(),
        "shape": kind,
        "extent": size,
    }


def emitter(document: Document, entity: Entity, fields: Fields) -> None:
    """The emitter draws them itself, and so moves under the entity that drew them in Doriax."""
    state = entity.part("action")
    target = document.entity(state, "target") or entity
    lives = sorted(fields["lifeInitializer"].number(end, 10) for end in ("minLife", "maxLife"))
    life, rate, capacity = (
        sum(lives) / 2,
        fields.number("rate", 5),
        fields.whole("maxParticles", 100),
    )
    mesh, points = target.particle_mesh, target.parts.get("points")
    sizes = (
        _curve(fields, "Scale", life, 1, 1, 1)[:, 0]
        if mesh
        else _curve(fields, "Size", life, 1)[:, 0]
    )
    largest, bursts = float(sizes.max()), fields.each("bursts")
    count = sum(burst.whole("minCount") + burst.whole("maxCount") for burst in bursts) // 2
    entity.made["particles"] = {
        "emitting": state.text("state").lower() == "running" and fields.flag("emitter", True),
        "rate": rate,
        "count": count or None,
        "duration": capacity / rate if rate > 0 and not fields.flag("loop", True) else None,
        "capacity": capacity,
        "lifetime": lives,
        **_motion(fields),
        "size": round(largest, 4),
        "growth": (sizes / (largest or 1)).clip(0).round(3).tolist(),
        "color": _colors(fields, life),
        "texture": texture(document, points["texture"]) if points else None,
        "model": mesh.get("source"),
        "blend": None if mesh else "alpha",
        "local": fields.flag("localSpace"),
    }
    for word in ("position", "velocity", "acceleration", "sprite", "rotation"):
        if (modifier := fields[f"{word}Modifier"]).number("toTime") > modifier.number("fromTime"):
            fix = "use the emitter's `gravity`, `drag` or `spin`"
            fields.lose(f"{word}Modifier", f"{word}Modifier is not imported", fix)
    if any(burst.number("time") for burst in bursts):
        fields.lose("bursts", "all bursts come at the start", "call `burst` from a script")
    middle = _middle(fields, "Position", 0, 0, 0)[0].tolist()
    if target is not entity and entity not in target.ancestors():
        entity.made["transform"] = {"position": middle}
        document.moves.append((entity, target))
    entity.made.setdefault("transform", {})
