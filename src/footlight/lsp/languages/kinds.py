"""The terms of fields, from their declarations."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PIL.ImageColor import colormap

from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.image import Image
from footlight.assets.inputs import InputKind
from footlight.assets.program import ShaderSource
from footlight.assets.yaml_data import inline_yaml
from footlight.core import kinds
from footlight.core.diagnostics import display_name
from footlight.core.fields import Field, Nested, Record, schema_of
from footlight.engine.declarations import field_doc
from footlight.lsp.syntax import UNKNOWN, Names, Term
from footlight.particles.components import Gradient
from footlight.terrain.maps import Grid

ENTITY_IDS = Names("entity", local=True, renamable=False)
ENTITY_KEYS = {"entity": Term("id", "The `id` of an entity of this file.", names=ENTITY_IDS)}


class FieldTerms:
    def __init__(self, special: Callable[[kinds.Kind], Term | None]) -> None:
        """`special` is asked first for the term of each kind."""
        self._special = special
        self._records: dict[type, Term] = {}

    def of_field(self, field: Field, doc: str = "") -> Term:
        term = self.of_kind(field.kind)
        detail = term.detail
        with suppress(TypeError, ValueError):
            if (default := field.kind.encode(field.default)) not in (None, "", [], {}):
                detail += f" = {inline_yaml(default)}"
        return replace(term, detail=detail, doc=doc or term.doc)

    def of_record(self, record: type[Record]) -> Term:
        if record not in self._records:
            keys: dict[str, Term] = {}
            doc = inspect.cleandoc(record.__doc__ or "")
            generated = doc.startswith(f"{record.__name__}(")  # A dataclass's own, its signature.
            term = self._records[record] = Term("mapping", "" if generated else doc, keys)
            for field in schema_of(record):
                keys[field.key] = self.of_field(field, field_doc(record, field.name))
            if main := keys.get(record.shorthand):
                term.detail = f"mapping, or its {record.shorthand}"
                term.choices, term.names, term.color = main.choices, main.names, main.color
                term.keys = {**(ENTITY_KEYS if "entity" in main.keys else {}), **keys}
        return self._records[record]

    def of_kind(self, kind: kinds.Kind) -> Term:
        if special := self._special(kind):
            return special
        match kind:
            case kinds.Boolean():
                return Term("true or false", choices=("true", "false"))
            case kinds.Number(whole, low, high):
                lower, upper = (
                    f" from {low:g}" * (low > -math.inf),
                    f" to {high:g}" * (high < math.inf),
                )
                return Term(f"{'whole ' * whole}number{lower}{upper}")
            case kinds.String():
                return Term("text")
            case kinds.Vector():
                return Term(f"{kind.size} numbers{', or one' * kind.uniform}")
            case kinds.ColorKind() | Gradient():
                return Term("colour", choices=colormap, color=True)
            case kinds.Choice():
                return Term(" | ".join(kind.options), choices=kind.options)
            case kinds.Reference():
                return Term("{entity: ID}", keys=ENTITY_KEYS)
            case InputKind():
                return Term("numbers, a colour or an image", names=Names(Image, files=True))
            case kinds.Asset():
                asset = Image if issubclass(kind.type, Grid) else kind.type
                names = Names(asset, True, GLSL_SUFFIXES if asset is ShaderSource else ())
                inline = self.of_kind(kind.inline).keys if kind.inline else {}
                return Term(display_name(asset), keys=inline, names=names)
            case kinds.Nullable():
                return self.of_kind(kind.item)
            case kinds.ListOf():
                item = self.of_kind(kind.item)
                return replace(item, detail=f"list: {item.detail}")
            case kinds.DictOf():
                item = self.of_kind(kind.item)
                return Term(f"by name: {item.detail or 'data'}", any_key=item)
            case Nested():
                return self.of_record(kind.type)
        return (
            UNKNOWN if type(kind) is kinds.Kind else replace(UNKNOWN, doc=type(kind).__doc__ or "")
        )
