"""A Doriax project as it was read, and what each of its entities becomes."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from PIL import Image

from footlight.assets.prefab import MAX_DEPTH
from footlight.assets.project import DoriaxSettings
from footlight.assets.scene_file import MAX_ID
from footlight.core.diagnostics import ContentError, Location
from footlight.importer.document import Fields
from footlight.importer.folders import Original, Output

Data = dict[str, Any]
_SCALINGS = ("fitwidth", "fitheight", "letterbox", "native")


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

    def part(self, key: str) -> Fields:
        """Return one of Doriax's components, which is empty if it lacks it."""
        assert self.fields is not None
        return self.parts.get(key, Fields({}, self.where, self.fields.report))

    def expose(self, part: "Entity", document: "Document") -> Data:
        """Return a reference to a part of the prefab that this entity of a document uses."""
        overrides = self.made.setdefault("prefab", {}).setdefault("overrides", {})
        override = overrides.setdefault((part.absorbed_by or part).id, {})
        if "id" not in override:
            override["id"] = document.new_id()
        return {"entity": override["id"]}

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

    @cached_property
    def doriax(self) -> DoriaxSettings:
        """Call it once the scenes are read."""
        settings, loading = self.settings, self.settings["loading"]
        scaling = settings.choice("scalingMode", (*_SCALINGS, "crop", "stretch"))
        if scaling not in _SCALINGS:
            message = f"the whole canvas is shown, unstretched, in place of {scaling}"
            settings.lose("scalingMode", message, "choose a `scaling` in footlight.toml")
        elif scaling == "letterbox":
            message = "a window of another shape shows more of the world, in place of bars"
            settings.lose("scalingMode", message, "give the camera a `viewport`")
        screen = self.scenes.get(loading.whole("sceneId", -1))
        width, height = self.size("canvas") or (1280, 720)
        return DoriaxSettings().changed(
            canvas_width=width,
            canvas_height=height,
            scaling=scaling if scaling in _SCALINGS else "letterbox",
            loading_scene=screen.target.removesuffix(".scene.yaml") if screen else "",
            loading_delay=max(loading.number("delay"), 0),
        )

    def size(self, of: str) -> tuple[int, int] | None:
        """Return that of the `canvas` or the `window`, if it has a usable one."""
        size = self.settings.whole(f"{of}Width"), self.settings.whole(f"{of}Height")
        return size if 0 < min(size) <= max(size) <= 16384 else None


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
        self._uses = [entity for entity in self.root.walk() if "bundle" in entity.parts]
        self.has_lights = any("light" in entity.parts for entity in self.root.walk())
        if self.is_bundle and any("uilayout" in entity.parts for entity in self.root.children):
            self.kind = "scene_ui"

    def new_id(self) -> int:
        self._last_id = self._last_id % MAX_ID + 1
        return self.new_id() if self._last_id in self.by_id else self._last_id

    def entity(self, fields: Fields, key: str) -> Entity | None:
        return self.by_id.get(fields.whole(key))

    def bundle(self, fields: Fields, key: str) -> "Document | None":
        return self.project.bundles.get(self.original.find(fields.text(key), fields.at(key)) or "")

    def reference(self, id: int) -> Data | None:
        """Return one to an entity of this file, or to a member of a bundle that it uses.

        Doriax lets a member keep its id in the first use, if the file has no entity with it.
        """
        if own := self.by_id.get(id):
            return {"entity": (own.absorbed_by or own).id}
        for use in self._uses if id else ():
            bundle = self.bundle(use.parts["bundle"], "path")
            if bundle and (member := bundle.by_id.get(id)):
                return use.expose(member, self)
        return None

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
