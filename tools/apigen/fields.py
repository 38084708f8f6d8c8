"""The types that a schema's fields give, and the wider ones that they take."""

import json
import math
from typing import Any, get_type_hints

from footlight.assets import inline
from footlight.core import kinds
from footlight.core.fields import Field, Nested, Record, schema_of
from footlight.core.vectors import Color
from footlight.graphics2d.tilemaps.components import PlainData, SolidTiles, TextRows
from footlight.graphics2d.tilemaps.grids import EditsKind, TileGridKind
from footlight.particles.components import Gradient, RandomRange
from footlight.scene.components import Overrides
from footlight.terrain.maps import GridKind, PatchesKind
from footlight.ui.lengths import Lengths, OneLength
from tools.apigen.members import Member, read_members
from tools.apigen.names import Names, union

ALIASES = {
    "ColorLike": "Numbers | str",
    "Fields": "Mapping[str, object]",
    "EntityLike": "EntityHandle | ScriptBase",
}
"""Names for what many fields take. They exist only in the stub and the reference."""


def read_fields(record: type[Record], names: Names) -> dict[str, Member]:
    """Return a record's fields, in the order of its constructor's parameters."""
    hints, docs = get_type_hints(record), dict[str, str]()
    for base in reversed(record.__mro__):
        docs |= {m.name: m.doc for m in read_members(base, set(), Names()).values() if m.doc}
    return {
        field.name: Member(
            field.name,
            docs.get(field.name, ""),
            type="Any"
            if isinstance(field.kind, kinds.Reference)
            else names.hint(hints[field.name]),
            accepts=accepted(field.kind, names),
            default=_default(field),
            limits=_limits(field.kind),
        )
        for field in schema_of(record)
    }


def accepted(kind: kinds.Kind, names: Names) -> str:
    """Return the type of the values that a kind's `convert` takes from Python."""
    match kind:
        case kinds.Boolean():
            return "bool"
        case kinds.Number():
            return "int" if kind.whole else "float"
        case kinds.String():
            return "str"
        case kinds.Vector():
            return "Numbers | float" if kind.uniform else "Numbers"
        case kinds.ColorKind():
            return "ColorLike"
        case kinds.Choice():
            return names.literal(kind.options)
        case kinds.Reference():
            return "EntityLike | None"
        case GridKind():
            return "PathLike | ArrayLike | Image | None"
        case PatchesKind():
            return "Mapping[str, str]"
        case kinds.Asset():
            spelled_out = [] if kind.inline is None else [accepted(kind.inline, names)]
            return union(["PathLike", names.hint(kind.type), *spelled_out, "None"])
        case kinds.Nullable():
            return union([accepted(kind.item, names), "None"])
        case TextRows():
            return "Sequence[str]"
        case SolidTiles():
            return "bool | int | Sequence[int | str]"
        case PlainData() | TileGridKind() | EditsKind():
            return "Any"
        case kinds.ListOf():
            item = accepted(kind.item, names)
            alone = isinstance(kind.item, kinds.Number | kinds.Choice)
            several = "Numbers" if item == "float" else f"Sequence[{item}]"
            return union([several, item]) if alone else several
        case kinds.DictOf():
            return f"Mapping[str, {accepted(kind.item, names)}]"
        case Nested():
            main = schema_of(kind.type).fields.get(kind.type.shorthand)
            shorthand = [] if main is None else [accepted(main.kind, names)]
            return union([names.hint(kind.type), "Fields", *shorthand])
        case inline.InlineMesh():
            return f"MeshData | {names.hint(inline.ModelSource)} | Fields"
        case OneLength():
            return "float | str"
        case Lengths():
            return "Sequence[float | str]" + (" | float" if kind.count > 2 else "")
        case RandomRange():
            return "float | Numbers"
        case Gradient():
            return "ColorLike | Sequence[ColorLike]"
        case Overrides():
            return "Mapping[Any, Fields]"
    raise TypeError(f"say in {__file__} what a field of the kind {type(kind).__name__} takes")


def _default(field: Field) -> str:
    def text(value: Any) -> str:
        if isinstance(value, str):
            return json.dumps(value)
        if isinstance(value, float):
            return f"{value:g}"
        if isinstance(field.kind, kinds.Vector | Lengths) or isinstance(value, Color):
            parts = value if not isinstance(value, Color) or value.a != 1 else value[:3]
            return f"({', '.join(f'{part:g}' for part in parts)})"
        return repr(value)

    return text(field.default)


def _limits(kind: kinds.Kind) -> str:
    if isinstance(kind, kinds.Nullable | kinds.ListOf):
        return _limits(kind.item)
    if not isinstance(kind, kinds.Number) or kind.low == -math.inf:
        return ""
    return f"{kind.low:g} to {kind.high:g}" if kind.high < math.inf else f"{kind.low:g} or more"
