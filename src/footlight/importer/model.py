"""A Doriax project as it was read, and what each of its entities becomes."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from footlight.assets.prefab import MAX_DEPTH
from footlight.assets.scene_file import MAX_ID
from footlight.core.diagnostics import ContentError, Location
from footlight.importer.document import Fields
from footlight.importer.folders import Original, Output

Data = dict[str, Any]


@dataclass(eq=False)
class Entity:
    """`made` holds Footlight's components, with their defaults, so that two can be compared."""

    name: str
    where: Location
    id: int | None = None
    fields: Fields | None = None
    """None for one that the importer adds."""
    parts: dict[str, Fields] = field(default_factory=dict)
    """Doriax's components."""
    made: Data = field(default_factory=dict)
    parent: "Entity | None" = None
    children: "list[Entity]" = field(default_factory=list)
    particle_mesh: Data = field(default_factory=dict)
    """The `mesh` of an instanced one, for an emitter that has it as its target."""
    absorbed_by: "Entity | None" = None
    """The entity whose component does its work, as a button does its label's."""

    def add(self, name: str, **made: Any) -> "Entity":
        child = Entity(name, self.where, made={"transform": {}, **made}, parent=self)
        self.children.append(child)
        return child

    def walk(self) -> "Iterator[Entity]":
        """Yield its descendants, depth first."""
        pending = self.children[::-1]
        while pending:
            yield (entity := pending.pop())
            pending += entity.children[::-1]

    def ancestors(self) -> "Iterator[Entity]":
        entity = self
        while entity.parent is not None:
            yield (entity := entity.parent)

    def move_to(self, parent: "Entity") -> None:
        assert self.parent is not None
        self.parent.children.remove(self)
        self.parent = parent
        parent.children.append(self)


@dataclass(eq=False)
class Project:
    original: Original
    settings: Fields
    output: Output = field(default_factory=Output)
    lua_root: str = ""
    scenes: "dict[int, Document]" = field(default_factory=dict)
    bundles: "dict[str, Document]" = field(default_factory=dict)
    categories: set[int] = field(default_factory=set)
    masks: list[tuple[Data, int]] = field(default_factory=list)
    """Each 2D body whose mask is still to be turned into layers."""
    _sizes: dict[str, tuple[int, int]] = field(default_factory=dict)

    def picture(self, name: str | None, where: Location) -> Image.Image | None:
        """Return the picture in a file of the new project. One that is broken is reported."""
        if name is None:
            return None
        content = self.output.files[name]
        try:
            with Image.open(io.BytesIO(content) if isinstance(content, bytes) else content) as file:
                return file.convert("RGBA")
        except (OSError, ValueError, Image.DecompressionBombError):
            message, fix = f"{name!r} is no picture that can be read", "save it as PNG"
            self.original.report.error(where, "unreadable-file", message, fix=fix)
            return None

    def image_size(self, name: str | None, where: Location) -> tuple[int, int]:
        """Return zeros where there is no picture."""
        if name is not None and name not in self._sizes:
            picture = self.picture(name, where)
            self._sizes[name] = picture.size if picture else (0, 0)
        return self._sizes.get(name or "", (0, 0))

    @property
    def canvas(self) -> tuple[int, int]:
        width, height = self.settings.whole("canvasWidth"), self.settings.whole("canvasHeight")
        return (
            (width, height)
            if min(width, height) > 0 and max(width, height) <= 16384
            else (1280, 720)
        )


class Document:
    """A scene or a bundle."""

    def __init__(self, project: Project, fields: Fields, target: str) -> None:
        self.project, self.fields, self.target = project, fields, target
        self.original, self.output, self.report = project.original, project.output, fields.report
        self.kind = fields.choice("sceneType", ("scene_3d", "scene_2d", "scene_ui"))
        self.is_bundle = target.endswith(".prefab.yaml")
        self.name = fields.text("name") or target
        self.root = Entity("", fields.where)
        self.by_id: dict[int, Entity] = {}
        self.environment: Data = {}
        self.child_scenes: dict[Document, Entity] = {}
        self.moves: list[tuple[Entity, Entity]] = []
        """Entities, and the parents that they get once all are converted."""
        tops = fields.each("members") + fields.each("entities")
        for top in [fields] if fields.text("type") == "Entity" else tops:
            self._read(top, self.root, 1)
        self._last_id = max(self.by_id, default=0)
        self.has_lights = any("light" in entity.parts for entity in self.root.walk())
        if self.is_bundle and any("uilayout" in entity.parts for entity in self.root.children):
            self.kind = "scene_ui"

    def new_id(self) -> int:
        self._last_id = self._last_id % MAX_ID + 1
        return self.new_id() if self._last_id in self.by_id else self._last_id

    def entity(self, fields: Fields, key: str) -> Entity | None:
        return self.by_id.get(fields.whole(key))

    def _read(self, fields: Fields, parent: Entity, depth: int) -> None:
        if depth > MAX_DEPTH - 10:
            message = f"entities are nested more than {MAX_DEPTH - 10} deep"
            raise ContentError(fields.where, "limit", message, fix="flatten the hierarchy")
        entity = Entity(fields.text("name"), fields.where, None, fields, components_of(fields))
        entity.parent = parent
        parent.children.append(entity)
        if 0 < (id := fields.whole("entity")) <= MAX_ID and id not in self.by_id:
            entity.id, self.by_id[id] = id, entity
        elif id:
            fields.refuse("entity", f"a number up to {MAX_ID} that no other entity has")
        # What a model makes as it loads leaves an entry with no entity in it.
        local = [entry for entry in fields.each("bundleLocalEntities") if "entity" in entry]
        for child in fields.each("children") + local:
            self._read(child, entity, depth + 1)


def components_of(fields: Fields) -> dict[str, Fields]:
    components = fields["components"]
    return {str(key): components[key] for key in components.data}
