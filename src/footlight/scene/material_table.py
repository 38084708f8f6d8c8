"""The values of objects' `fl.Material`s, kept apart from what decides how they are drawn."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import cast
from weakref import WeakValueDictionary

from footlight.assets.inline import EXTENSION_FIELDS, Material, names_files
from footlight.assets.material_values import FIELDS, extensions, material_texels
from footlight.assets.render_texture import RenderTexture
from footlight.core._native import Store
from footlight.core.ranges import RangeAllocator
from footlight.core.vectors import Color

_VALUES = *FIELDS, *EXTENSION_FIELDS
_structure = attrgetter(
    *(f.name for f in fields(Material) if f.compare and f.hash is None and f.name not in _VALUES),
)


@dataclass(eq=False, slots=True)
class MaterialRow:
    material: Material
    template: Material
    """The first that differed from it only in values. Its renderables draw this one too."""
    values: tuple[float, ...]
    key: object
    """What all materials with its template have in common."""
    first: int
    """Where `values` are among the store's inputs."""
    users: int = 0

    @property
    def texels(self) -> int:
        return len(self.values) // 4


class MaterialTable:
    """One reference-counted row for each distinct material."""

    def __init__(self, store: Store, ranges: RangeAllocator) -> None:
        self._store, self._ranges = store, ranges
        self._rows: dict[Material, MaterialRow] = {}
        self._templates = WeakValueDictionary[object, Material]()

    def acquire(self, material: Material) -> MaterialRow:
        row = self._rows.get(material)
        if row is None:
            values, key = material_texels(material), _template_key(material)
            template = self._templates.setdefault(key, material)
            first = self._ranges.allocate(len(values) // 4)
            row = MaterialRow(material, template, values, key, first)
            self._store.reserve_inputs(self._ranges.end)
            self._store.set_input(row.first, values)
            self._rows[material] = row
        row.users += 1
        return row

    def exchange(self, row: MaterialRow, material: Material) -> MaterialRow | None:
        """Release a row and acquire a material's, if that has the same template; else None."""
        new = self._rows.get(material)
        if (_template_key(material) if new is None else new.key) != row.key:
            return None
        if new is None and row.users == 1:
            del self._rows[row.material]
            self._rows[material], row.material = row, material
            row.values = material_texels(material)
            self._store.set_input(row.first, row.values)
            return row
        new = self.acquire(material)
        self.release(row)
        return new

    def release(self, row: MaterialRow) -> None:
        row.users -= 1
        if not row.users:
            del self._rows[row.material]
            self._ranges.free(row.first, row.texels)


def _template_key(material: Material) -> object:
    """Materials written in different places stay apart, if they can have faults there."""
    where = material.where if names_files(material) else None
    blended, highlights = cast("Color", material.color).a < 1, material.specular[:3] != (0, 0, 0)
    used = extensions(material)
    volume = used and material.thickness != 0
    # A render texture is clamped unless it is scrolled.
    scrolled = isinstance(material.texture, RenderTexture) and any(material.offset)
    flags = volume, blended, highlights, scrolled
    return _structure(material), where, used, flags, *material.inputs.items()
