"""Particle emitters."""

import math
from typing import Any

import numpy as np

from footlight.importer.actions import easing
from footlight.importer.document import Fields, srgb
from footlight.importer.materials import texture
from footlight.importer.model import Data, Document, Entity
from footlight.timing.easing import EASINGS

_SHARES = np.linspace(0, 1, 21)
"""Where a curve is sampled."""
_RANDOM_TURN = 179
"""A range of starting angles this wide looks like any angle."""


def _range(fields: Fields, word: str, *default: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle of an initializer's range, and how far its ends lie from that."""
    initializer = fields[f"{word.lower()}Initializer"]
    low, high = (_value(initializer, end + word, default) for end in ("min", "max"))
    return (low + high) / 2, np.abs(high - low) / 2


def _value(fields: Fields, key: str, default: tuple[float, ...]) -> np.ndarray:
    value = fields.vector(key, *default) if len(default) > 1 else [fields.number(key, *default)]
    return np.array(value, float)


def _end(fields: Fields, word: str) -> float | None:
    """Return the age in seconds at which a modifier ends, if it does anything."""
    modifier = fields[f"{word.lower()}Modifier"]
    end = modifier.number("toTime")
    return end if end > max(modifier.number("fromTime"), 0) else None


def _curve(fields: Fields, word: str, *default: float, keeps_range: bool = False) -> np.ndarray:
    """Return a value at even times until its modifier ends. It starts as its initializer's."""
    (start, variance), end = _range(fields, word, *default), _end(fields, word)
    modifier = fields[f"{word.lower()}Modifier"]
    begin = modifier.number("fromTime")
    if variance.any() and (begin > 0 if end else not keeps_range):
        message = f"all particles start with the middle of this range of {word.lower()}s"
        fields.lose(f"{word.lower()}Initializer", message, "use several emitters")
    if end is None:
        return start[None]
    first, last = (_value(modifier, side + word, default) for side in ("from", "to"))
    ease = EASINGS[easing(modifier, "function", modifier.text("function"))]
    shares = (_SHARES * end - begin) / (end - begin)
    return np.array([start if s < 0 else first + (last - first) * ease(s) for s in shares])


def _keys(curve: np.ndarray) -> list[Any]:
    """Return a curve's rows: one if it is constant, two if it is straight."""
    line = np.linspace(curve[0], curve[-1], len(curve))
    if np.allclose(curve, line, atol=1e-4):
        curve = curve[:1] if np.allclose(curve[0], curve[-1]) else curve[[0, -1]]
    return list(curve.round(3).tolist())


def _color(fields: Fields, tint: list[float]) -> Data:
    """A gradient spans a particle's life, and a modifier its own seconds."""
    source, seconds = fields["colorGradient"], None
    if stops := sorted(
        (s.number("time"), s.vector("color", 1, 1, 1)) for s in source.each("stops")
    ):
        times, values = zip(*stops, strict=True)
        colors = np.column_stack([np.interp(_SHARES, times, row) for row in np.transpose(values)])
    else:
        colors, seconds = _curve(fields, "Color", 1, 1, 1), _end(fields, "Color")
        source = fields["colorModifier" if seconds else "colorInitializer"]
    if not source.flag("useSRGB", True):
        colors = np.array([srgb(color) for color in colors.tolist()])
    return {
        "color": _keys((colors * tint[:3]).clip(0, 1)),
        "color_seconds": seconds,
        "opacity": _keys(_curve(fields, "Alpha", 1)[:, 0].clip(0, 1) * min([*tint, 1][3], 1)),
        "opacity_seconds": _end(fields, "Alpha"),
    }


def _size(fields: Fields, word: str, *default: float) -> Data:
    curve, seconds = _curve(fields, word, *default, keeps_range=True), _end(fields, word)
    if not np.allclose(curve, curve[:, :1]):
        key = "scaleModifier" if seconds else "scaleInitializer"
        fields.lose(key, "a particle has its X scale on every axis", "stretch its model")
    largest, variance = float(curve[:, 0].max()), float(_range(fields, word, *default)[1][0])
    ends = {largest} if seconds else {largest - variance, largest + variance}
    return {
        "size": [round(end, 4) for end in sorted(ends)],
        "growth": _keys((curve[:, 0] / (largest or 1)).clip(0)) if seconds else None,
        "growth_seconds": seconds,
    }


def _spin(fields: Fields) -> float | None:
    """Return 0, which starts each particle at a random angle, if Doriax about does."""
    turns = fields["rotationInitializer"]
    low, high = (np.array(turns.vector(end, 1, 0, 0, 0)) for end in ("minRotation", "maxRotation"))
    cosine = abs(low @ high) if turns.flag("shortestPath") else low @ high
    if 2 * math.degrees(math.acos(np.clip(cosine, -1, 1))) >= _RANDOM_TURN:
        return 0
    if low[1:].any() or high[1:].any():
        fix = "set `spin: 0` for a random angle"
        fields.lose("rotationInitializer", "particles start upright", fix)
    return None


def _region(start: Fields, half_extent: np.ndarray) -> Data:
    shape = start.choice("shape", ("box", "sphere", "circle", "hemisphere", "cone"))
    if shape == "box":
        return {"shape": "box", "extent": (2 * half_extent).tolist(), "hollow": 0}
    radius, is_round = start.number("radius", 1), "sphere" in shape
    height = 2 * radius if is_round else start.number("coneHeight", 1) * (shape == "cone")
    made: Data = {"shape": "sphere" if is_round else "cylinder"}
    if shape in ("hemisphere", "cone"):
        message = f"particles start in a {made['shape']}, in place of a {shape}"
        start.lose("shape", message, "adjust the emitter's `extent`")
    hollow = min(max(start.number("innerRadius") / (radius or 1), 0), 1)
    return made | {"extent": [2 * radius, height, 2 * radius], "hollow": hollow}


def _motion(fields: Fields) -> Data:
    made: Data = {"speed": 0}
    for ours, theirs in ("velocity", "Velocity"), ("gravity", "Acceleration"):
        middle, variance = _range(fields, theirs, 0, 0, 0)
        made |= {ours: middle.tolist(), f"{ours}_variance": variance.tolist()}
    for word in ("position", "velocity", "acceleration", "sprite", "rotation"):
        if _end(fields, word):
            fix = "use the emitter's `gravity`, `drag` or `spin`"
            fields.lose(f"{word}Modifier", f"{word}Modifier is not imported", fix)
    return made | {"spin": _spin(fields), "local": fields.flag("localSpace")}


def _timing(fields: Fields) -> Data:
    rate, capacity = fields.number("rate", 5), fields.whole("maxParticles", 100)
    bursts, loops = fields.each("bursts"), fields.flag("loop", True)
    least, most = (sum(burst.whole(end) for burst in bursts) for end in ("minCount", "maxCount"))
    count = (least + most + 1) // 2
    if bursts and (loops or any(burst.number("time") for burst in bursts)):
        fields.lose("bursts", "all bursts come once, at the start", "call `burst` from a script")
    return {
        "rate": rate,
        "count": count or None,
        "count_variance": abs(most - least) // 2,
        "duration": max(capacity - count, 0) / rate if rate > 0 and not loops else None,
        "capacity": capacity,
        "lifetime": sorted(fields["lifeInitializer"].number(e, 10) for e in ("minLife", "maxLife")),
    }


def emitter(document: Document, entity: Entity, fields: Fields) -> None:
    """The emitter draws them itself, and so moves under the entity that drew them in Doriax."""
    state = entity.part("action")
    target = document.entity(state, "target") or entity
    mesh, points = target.particle_mesh, target.parts.get("points")
    middle, half_extent = _range(fields, "Position", 0, 0, 0)
    entity.made["particles"] = made = {
        "emitting": state.text("state").lower() == "running" and fields.flag("emitter", True),
        **_timing(fields),
        **_motion(fields),
        **_region(fields["positionInitializer"], half_extent),
        **(_size(fields, "Scale", 1, 1, 1) if mesh else _size(fields, "Size", 1)),
        **_color(fields, mesh.get("color", [1, 1, 1])),
        "texture": texture(document, points["texture"]) if points else None,
        "material": mesh.get("material"),
        "model": mesh.get("source"),
        "blend": None if mesh else "alpha",
    }
    if made["size"] == [0] and made["texture"]:  # Doriax then takes the texture's.
        made["size"] = [max(document.project.image_size(made["texture"], fields.where))]
    if fields["spriteInitializer"].items("frames"):
        message = "particles show their whole texture, and no frame of it"
        fields.lose("spriteInitializer", message, "give the emitter one frame as its `texture`")
    if state.number("speed", 1) != 1:
        fix = "scale the emitter's `rate`, `lifetime` and `velocity`"
        state.lose("speed", "an emitter runs at normal speed", fix)
    if target is not entity and entity not in target.ancestors():
        centre = middle.tolist() if made["shape"] == "box" else [0, 0, 0]
        entity.made["transform"] = {"position": centre}
        document.moves.append((entity, target))
    entity.made.setdefault("transform", {})
