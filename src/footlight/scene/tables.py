"""Where the components of one type are kept, by row."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping
from typing import Any, Generic, TypeVar

from footlight.assets.inline import Material
from footlight.core._native import Placed, Store
from footlight.core.events import RowEvent
from footlight.core.fields import schema_of, with_values
from footlight.core.vectors import WHITE, Color
from footlight.scene.components import CameraComponent, Component, MeshComponent, Transform
from footlight.scene.object_inputs import NO_INPUTS, InputLayout, ObjectInputs
from footlight.scene.renderables import RenderableCache

C = TypeVar("C", bound=Component)
_IDENTITY, _PLAIN_MESH = Transform(), MeshComponent()
_EVERY_ROW = range(1 << 31)


class Table(Generic[C]):
    """`changed` is called with the row after a component is set or removed."""

    def __init__(self) -> None:
        self.rows: dict[int, C] = {}
        """Empty in the tables that keep their values in columns."""
        self.changed = RowEvent()
        self.in_rows = type(self).get is Table.get
        """Whether `rows` holds its components."""
        self.holders: Container[int] = self.rows if self.in_rows else _EVERY_ROW
        """At least the rows that have one."""
        self.has: Callable[[int], object] = (
            self.rows.__contains__ if self.in_rows else lambda row: self.get(row) is not None
        )
        """Tells whether a row has one, in less time than `get`."""

    def get(self, row: int) -> C | None:
        return self.rows.get(row)

    def replica(self, row: int) -> C | None:
        """Return what a copy of the entity gets."""
        return self.get(row)

    def encoded(
        self, kind: type[C], rows: Collection[int], *, copying: bool
    ) -> Iterator[tuple[int, object]]:
        """Yield those of the rows that have one, each with it, or its `replica`, as plain data."""
        get, encode = self.replica if copying else self.get, kind.kind().encode
        for row in self.rows.keys() & rows if type(self) is Table else rows:
            if (component := get(row)) is not None:
                yield row, encode(component)

    def set(self, row: int, component: C) -> None:
        self.rows[row] = component
        self.changed.send(row)

    def read(self, row: int, name: str) -> Any:
        """Return one field, or NotImplemented if the row has no such component."""
        return getattr(self.get(row), name, NotImplemented)

    def write(self, row: int, name: str, value: Any) -> bool:
        """Set one field to a value of its type. Return whether the row has such a component."""
        if (component := self.get(row)) is not None:
            self.set(row, with_values(component, {name: value}))
        return component is not None

    def remove(self, row: int) -> None:
        if self.rows.pop(row, None) is not None:
            self.changed.send(row)


class TransformTable(Table[Transform]):
    """Transforms live in the store, where scripts change them without an event."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._kept: dict[int, Mapping[str, object]] = {}
        self._cursor, self.has = Placed(), store.placed

    def get(self, row: int) -> Transform | None:
        if not self._store.placed(row):
            return None
        self._store.bind(at := self._cursor, row)
        values = {"position": at.position, "rotation": at.rotation, "scale": at.scale}
        return with_values(
            _IDENTITY, values | {"visible": at.visible, "kept": self._kept.get(row, {})}
        )

    def encoded(
        self, kind: type[Transform], rows: Collection[int], *, copying: bool
    ) -> Iterator[tuple[int, object]]:
        yield from super().encoded(kind, self._kept.keys() & rows, copying=copying)
        store, at = self._store, self._cursor
        fields = [(f.name, f.default, f.kind.encode) for f in schema_of(kind)]
        for row in rows:
            if store.placed(row) and row not in self._kept:
                store.bind(at, row)
                data = {}
                for name, default, encode in fields:
                    if (value := getattr(at, name)) != default:
                        data[name] = encode(value)
                yield row, data

    def set(self, row: int, component: Transform) -> None:
        self._store.bind(at := self._cursor, row)
        at.position, at.rotation = component.position, component.rotation
        at.scale, at.visible = component.scale, component.visible
        _keep(self._kept, row, component.kept)
        self.changed.send(row)

    def read(self, row: int, name: str) -> Any:
        if not self._store.placed(row):
            return NotImplemented
        self._store.bind(self._cursor, row)
        return getattr(self._cursor, name)

    def write(self, row: int, name: str, value: Any) -> bool:
        if row in self._kept or not self._store.placed(row):
            return super().write(row, name, value)
        self._store.bind(self._cursor, row)
        setattr(self._cursor, name, value)
        self.changed.send(row)
        return True

    def remove(self, row: int) -> None:
        self._store.unplace(row)
        self._kept.pop(row, None)
        self.changed.send(row)


class CameraTable(Table[CameraComponent]):
    """The store knows which rows have a camera, since one may look at a target."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.changed.add(lambda row: store.mark_camera(row, row in self.rows))


class MeshTable(Table[MeshComponent]):
    """A mesh is a renderable, a colour and inputs in the store, which change without an event."""

    def __init__(self, store: Store, renderables: RenderableCache) -> None:
        super().__init__()
        self._store, self._renderables = store, renderables
        self.inputs, self.has = ObjectInputs(store), store.renderable
        self.kept: dict[int, Mapping[str, object]] = {}
        """Of the rows that have any."""

    def get(self, row: int) -> MeshComponent | None:
        renderable = self._renderables.by_id.get(self._store.renderable(row))
        if renderable is None:
            return None
        material = self.inputs.materials.get(row)
        values = {
            "source": renderable.source,
            "material": renderable.material if material is None else material.material,
            "color": self._store.color(row),
            "cast_shadows": renderable.cast_shadows,
            "inputs": self.inputs.get(row),
            "layer": renderable.layer,
            "material_variant": renderable.material_variant,
            "kept": self.kept.get(row, {}),
            "where": renderable.where,
        }
        return with_values(_PLAIN_MESH, values)

    def encoded(
        self, kind: type[MeshComponent], rows: Collection[int], *, copying: bool
    ) -> Iterator[tuple[int, object]]:
        """Meshes that differ only in colour are encoded once, unless they hold further mappings."""
        store, inputs, encode = self._store, self.inputs, kind.kind().encode
        color_data, templates = schema_of(kind).fields["color"].kind.encode, dict[object, Any]()
        for row in filter(store.renderable, rows):
            key = store.renderable(row), (color := store.color(row)) == WHITE
            shared = not (row in self.kept or row in inputs.rows or row in inputs.materials)
            if shared and (template := templates.get(key)) is not None:
                yield row, template | ({} if key[1] else {"color": color_data(color)})
                continue
            data: Any = encode(self.get(row))
            if shared and not any(isinstance(value, dict) for value in data.values()):
                templates[key] = dict(data)
            yield row, data

    def read(self, row: int, name: str) -> Any:
        renderable = self._renderables.by_id.get(self._store.renderable(row))
        if renderable is None:
            return NotImplemented
        if name == "material" and (material := self.inputs.materials.get(row)):
            return material.material
        if name == "color":
            return self._store.color(row)
        return self.inputs.get(row) if name == "inputs" else getattr(renderable, name)

    def write(self, row: int, name: str, value: Any) -> bool:
        renderable = self._renderables.by_id.get(self._store.renderable(row))
        if renderable is None or row in self.kept:
            return super().write(row, name, value)
        if name == "color" and (value[3] < 1) == renderable.tinted:
            self._store.set_color(row, value)
            return True
        if name == "inputs" and self.inputs.change(row, value):
            return True
        if name == "material" and type(value) is Material and self.inputs.restyle(row, value):
            return True
        return super().write(row, name, value)

    def set(self, row: int, component: MeshComponent) -> None:
        mesh = component
        # A subclass may lower its values in a way of its own.
        given = mesh.material
        material = self.inputs.material_table.acquire(given) if type(given) is Material else None
        tinted = mesh.color.a < 1
        layout = InputLayout.of(mesh.inputs, material.texels if material else 0)
        renderable = self._renderables.acquire(
            mesh.source,
            given if material is None else material.template,
            mesh.cast_shadows,
            layout,
            tinted,
            mesh.where,
            mesh.layer,
            material_variant=mesh.material_variant,
        )
        if renderable.fresh:
            old = self._renderables.by_id.get(self._store.renderable(row))
            self._renderables.offer_stand_in(renderable, old)
        self._swap(row, renderable.id, mesh.color)
        self.inputs.set(row, mesh.inputs, layout, material)
        _keep(self.kept, row, mesh.kept)
        self.changed.send(row)

    def remove(self, row: int) -> None:
        if self._store.renderable(row):
            self._swap(row, 0, WHITE)
            self.inputs.set(row, {}, NO_INPUTS, None)
            self.kept.pop(row, None)
            self.changed.send(row)

    def _swap(self, row: int, renderable: int, color: Color) -> None:
        if old := self._store.renderable(row):
            self._renderables.release(self._renderables.by_id[old])
        self._store.set_renderable(row, renderable)
        self._store.set_color(row, color)


def _keep(store: dict[int, Mapping[str, object]], row: int, kept: Mapping[str, object]) -> None:
    if kept:
        store[row] = kept
    elif store:
        store.pop(row, None)
