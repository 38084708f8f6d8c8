"""Each object's own inputs and its material's values, kept in the store for the GPU to read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from footlight.assets.inline import Material
from footlight.assets.inputs import AnyImage, Numbers, split_inputs
from footlight.core._native import Store
from footlight.core.ranges import RangeAllocator
from footlight.scene.material_table import MaterialRow, MaterialTable


@dataclass(frozen=True)
class InputLayout:
    """Which inputs an object has. Objects that differ only in the numbers share a renderable."""

    sizes: tuple[tuple[str, int], ...] = ()
    """The name and number of texels of each that is numbers, in the order of the texels."""
    images: tuple[tuple[str, AnyImage], ...] = ()
    material_texels: int = 0
    """How many texels of its material's main values come before them."""

    @classmethod
    def of(cls, inputs: Mapping[str, Any], material_texels: int) -> "InputLayout":
        if not inputs:
            return _only_material(material_texels) if material_texels else NO_INPUTS
        numbers, images = split_inputs(inputs)
        sizes = ((name, _texels(value)) for name, value in numbers.items())
        return cls(tuple(sizes), tuple(images.items()), material_texels)

    @cached_property
    def slots(self) -> dict[str, tuple[int, int]]:
        """The first texel and the number of texels of each that is numbers."""
        slots, first = {}, self.material_texels
        for name, size in self.sizes:
            slots[name], first = (first, size), first + size
        return slots

    @cached_property
    def texels(self) -> int:
        return self.material_texels + sum(size for _, size in self.sizes)


NO_INPUTS = InputLayout()


@cache
def _only_material(texels: int) -> InputLayout:
    return InputLayout(material_texels=texels)


class ObjectInputs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ranges = RangeAllocator()
        self.material_table = MaterialTable(store, self._ranges)
        self.materials: dict[int, MaterialRow] = {}
        """By the row of each object that has an `fl.Material`."""
        self.rows: dict[int, tuple[dict[str, Any], int, Mapping[str, tuple[int, int]], int]] = {}
        """Each row's values, first texel, slots and size. A lone float stands for its tuple."""
        self.by_row: list[object] = []
        """The same, or None, for `change_input`. Indexing is quicker than hashing."""
        store.input_rows = self.by_row

    def get(self, row: int) -> dict[str, Any]:
        if row not in self.rows:
            return {}
        return {k: (v,) if type(v) is float else v for k, v in self.rows[row][0].items()}

    def set(
        self, row: int, inputs: Mapping[str, Any], layout: InputLayout, material: MaterialRow | None
    ) -> None:
        """Replace all of a row's inputs, and its material, which the caller has acquired."""
        if row in self.rows:
            _, first, _, texels = self.rows.pop(row)
            self._ranges.free(first, texels)
            self.by_row[row] = None
        if row in self.materials:
            self.material_table.release(self.materials.pop(row))
        if material is not None:
            self.materials[row] = material
        if inputs:
            first = self._ranges.allocate(layout.texels)
            self.by_row += [None] * (row + 1 - len(self.by_row))
            self.rows[row] = self.by_row[row] = dict(inputs), first, layout.slots, layout.texels
            self._store.reserve_inputs(self._ranges.end)
            self._store.use_inputs(row, first)
            self._store.set_input(first, material.values if material else ())
            for name, (slot, _) in layout.slots.items():
                self._store.set_input(first + slot, inputs[name])
        elif material is not None:
            self._store.use_inputs(row, material.first)

    def change(self, row: int, inputs: Mapping[str, Any]) -> bool:
        """Replace a row's inputs if only their numbers differ, and tell whether that is so."""
        if row not in self.rows:
            return False
        values, first, slots, _ = self.rows[row]
        if list(inputs) != list(values):
            return False
        changed = {name: new for name, new in inputs.items() if new is not values[name]}
        for name, new in changed.items():
            if not (isinstance(new, tuple) and name in slots and slots[name][1] == _texels(new)):
                return False
        for name, new in changed.items():
            values[name] = new
            self._store.set_input(first + slots[name][0], new)
        return True

    def restyle(self, row: int, material: Material) -> bool:
        """Change a row's material if only its values differ, and tell whether that is so."""
        old = self.materials.get(row)
        new = None if old is None else self.material_table.exchange(old, material)
        if new is None:
            return False
        self.materials[row] = new
        if row in self.rows:
            self._store.set_input(self.rows[row][1], new.values)
        else:
            self._store.use_inputs(row, new.first)
        return True


def _texels(value: Numbers) -> int:
    return (len(value) + 3) // 4
