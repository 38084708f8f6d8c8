"""How much memory each call makes the engine hold, for Lua's quota.

These are estimates, so that a script is refused at the same call on every machine.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from footlight.api.entity import EntityHandle
from footlight.api.objects import Mesh
from footlight.assets.particles import ParticleEffect
from footlight.core import kinds
from footlight.core.fields import Record, schema_of
from footlight.core.kinds import Form, Kind
from footlight.particles.components import ParticlesComponent
from footlight.physics.components import Body
from footlight.scene.components import PrefabComponent
from footlight.scripting.doriax.bridge import Flat
from footlight.scripting.doriax.components import ComponentRef, inner_kind, item_kind, to_script
from footlight.scripting.doriax.effects import particle_count, point_count
from footlight.scripting.doriax.model import Class, Function
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.shapes import lines_of
from footlight.scripting.faults import LimitError
from footlight.text.typesetting import MAX_CHARACTERS
from footlight.ui.components import DropdownComponent

MAX_RECORDS = 256
"""In one list, such as a body's shapes."""
MAX_ITEMS = 10_000
"""In any other list, such as the cells of a sprite's animation."""

ENTITY_BYTES = 2000
COMPONENT_BYTES = 4000
RECORD_BYTES = 1000
POINT_BYTES = 400
PARTICLE_BYTES = 200
SHAPE_BYTES = 150_000
GLYPH_BYTES = 200
ITEM_BYTES = 40
MORPH_BYTES = 200
LIGHTWEIGHT = ("transform", "mesh", "camera", "light", "prefab", "properties", "scripts")
"""The components that `ENTITY_BYTES` allows for."""


class Cost(NamedTuple):
    held: Mapping[Hashable, int]
    """What the call's entity will hold afterwards, in bytes. Each replaces its earlier figure."""
    names: tuple[str, ...] = ()
    """Of assets and inputs, which the library will remember."""


_FREE = Cost({})
_FIXED_SIZE = {Form.NUMBER, Form.WHOLE, Form.VECTOR, Form.COLOR, Form.CHOICE}
Estimator = Callable[[Session, Flat], Cost]


def estimator(kind: Class, function: Function) -> Estimator | None:
    """Return what gives a call's cost from its flat arguments, or None if it has none."""
    if found := _ESTIMATORS.get(f"{kind.name}.{function.name}"):
        return found
    changes = not (function.static or function.name.startswith(("get", "is")))
    if changes and kind.name in ("Body3D", "Body2D", "Joint3D", "Joint2D"):
        cost = Cost({kind.needs[0].key: COMPONENT_BYTES})
        return lambda s, flat: cost
    return None


def _shapes(s: Session, flat: Flat) -> Cost:
    body = s.wrap(flat[0], EntityHandle).get(Body)
    if (count := 1 + (len(body.shapes) if body else 0)) > MAX_RECORDS:
        raise LimitError(f"a body would have more than {MAX_RECORDS} shapes", "use several bodies")
    return Cost({(Body.key, "shapes"): count * RECORD_BYTES})


def _points(more: int) -> Estimator:
    return lambda s, flat: Cost({"Points": max(point_count(s, flat[0]) + more, 0) * POINT_BYTES})


def _lines(more: int) -> Estimator:
    def cost(s: Session, flat: Flat) -> Cost:
        return Cost({"Lines": max(len(lines_of(s.wrap(flat[0], Mesh))) + more, 0) * POINT_BYTES})

    return cost


def _particles(s: Session, flat: Flat) -> Cost:
    return Cost({"Particles": particle_count(s, flat[0], flat[1]) * PARTICLE_BYTES})


def _cells(s: Session, flat: Flat) -> Cost:
    if not (count := abs(flat[2] - flat[1]) + 1) <= MAX_ITEMS:
        raise LimitError(f"an animation has more than {MAX_ITEMS:,} cells", "name fewer")
    return Cost({("sprite", "frames"): int(count) * ITEM_BYTES})


def _text_bytes(text: bytes | str) -> int:
    return len(text) + min(len(text), MAX_CHARACTERS) * GLYPH_BYTES


def _component(s: Session, flat: Flat) -> ComponentRef:
    ref = ComponentRef(s, int(flat[0]), flat[1].decode(errors="replace"))
    if ref.type is PrefabComponent:
        # Its entities appear later, uncounted, and its overrides can start Python scripts.
        raise LimitError("Lua cannot change a prefab component", "use BundleManager")
    return ref


def _set(s: Session, flat: Flat) -> Cost:
    ref, texts = _component(s, flat), (text.decode(errors="replace") for text in flat[2:])
    rule = ref.schema.rules.get(flat[2].decode(errors="replace"))
    if rule is not None and rule.form in _FIXED_SIZE and ref.type is not ParticlesComponent:
        return _FREE
    return _fields(ref, dict([ref.parse_field(*texts)]), {})


def _add(s: Session, flat: Flat) -> Cost:
    ref, texts = _component(s, flat), (text.decode(errors="replace") for text in flat[2:])
    own = 0 if ref.key in LIGHTWEIGHT else COMPONENT_BYTES
    return _fields(ref, ref.parse_fields(*texts), {ref.key: own})


def _remove(s: Session, flat: Flat) -> Cost:
    ref = _component(s, flat)
    held: list[Hashable] = [ref.key, *((ref.key, name) for name in ref.schema.fields)]
    return Cost(dict.fromkeys(held + ["Particles"] * (ref.type is ParticlesComponent), 0))


def _fields(ref: ComponentRef, values: dict[str, Any], held: dict[Hashable, int]) -> Cost:
    names: list[str] = []
    for name, value in values.items():
        held[ref.key, name] = sum(_sizes(ref.schema.fields[name].kind, value, names))
    if ref.type is ParticlesComponent and values.keys() & {"rate", "count", "capacity"}:
        new: Any = (ref.current or ref.type()).changed(**values)
        wanted = min((new.rate or 0) + (new.count or 0), ParticleEffect.capacity)
        held["Particles"] = int(new.capacity or wanted) * PARTICLE_BYTES
    return Cost(held, tuple(names))


def _sizes(kind: Kind, value: Any, names: list[str]) -> Iterator[int]:
    """Yield the bytes of each part of a value, and append the names that it holds."""
    if isinstance(value, Record):
        yield RECORD_BYTES
        for declared in schema_of(type(value)):
            if (part := getattr(value, declared.name)) is not declared.default:
                yield from _sizes(declared.kind, part, names)
    elif isinstance(value, str) and isinstance(kind, kinds.Asset):
        names.append(value)
    elif isinstance(value, str):
        yield 0 if isinstance(inner_kind(kind), kinds.Choice) else _text_bytes(value)
    elif isinstance(kind, kinds.Asset) and value is not None:
        yield from _sizes(Kind(), to_script(kind, value), names)
    elif isinstance(value, list | tuple | Mapping):
        items = list(value.values() if isinstance(value, Mapping) else value)
        names += value if isinstance(value, Mapping) else ()
        assets = isinstance(item_kind(kind), kinds.Asset) and not isinstance(value, Mapping)
        heavy = assets or any(isinstance(item, Record) for item in items[:1])
        if len(items) > (most := MAX_RECORDS if heavy else MAX_ITEMS):
            raise LimitError(f"a list would have more than {most:,} items", "give it fewer")
        for item in items:
            yield ITEM_BYTES
            yield from _sizes(item_kind(kind), item, names)


def _option(s: Session, flat: Flat) -> Cost:
    dropdown = s.world.get(s.row(flat[0]), DropdownComponent)
    if (count := len(dropdown.options) if dropdown else 0) >= MAX_ITEMS:
        raise LimitError(f"a list would have more than {MAX_ITEMS:,} items", "give it fewer")
    return Cost({("option", count): ITEM_BYTES + _text_bytes(flat[1])})


_ESTIMATORS: dict[str, Estimator] = {
    **dict.fromkeys(
        ("Scene.setEntityName", "EntityHandle.setName"),
        lambda s, flat: Cost({"Name": len(flat[1])}),
    ),
    "Text.setText": lambda s, flat: Cost({("text", "text"): _text_bytes(flat[1])}),
    "Button.setLabel": lambda s, flat: Cost({("button", "text"): _text_bytes(flat[1])}),
    "Checkbox.setLabel": lambda s, flat: Cost({("checkbox", "text"): _text_bytes(flat[1])}),
    "TextEdit.setText": lambda s, flat: Cost({("text_input", "value"): _text_bytes(flat[1])}),
    "Dropdown.setValue": lambda s, flat: Cost({("dropdown", "value"): _text_bytes(flat[1])}),
    "Dropdown.addOption": _option,
    "Sprite.startAnimation": _cells,
    "Points.addPoint": _points(1),
    "Points.removePoint": _points(-1),
    "Points.clearPoints": lambda s, flat: Cost({"Points": 0}),
    "Lines.addLine": _lines(1),
    "Lines.removeLine": _lines(-1),
    "Lines.clearLines": lambda s, flat: Cost({"Lines": 0}),
    **{
        f"Shape.create{word}": lambda s, flat: Cost({"Shape": SHAPE_BYTES})
        for word in ("Sphere", "Cylinder", "Torus")
    },
    "Particles.burst": _particles,
    "Particles.setRate": _particles,
    "Model.setMorphWeight": lambda s, flat: Cost({("Morph", flat[1]): MORPH_BYTES + len(flat[1])}),
    **{f"Body3D.create{word}Shape": _shapes for word in ("Box", "Sphere", "Capsule", "Cylinder")},
    "Component.set": _set,
    "Component.add": _add,
    "Component.remove": _remove,
}
