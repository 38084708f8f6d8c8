"""A document with the parts of its prefabs, which look like any other entities."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from footlight.assets.prefab import Node, Prefab, overrides_of
from footlight.assets.scene_file import scene_text
from footlight.core.kinds import SILENT, ValidationError
from footlight.editor.document import SceneDocument
from footlight.editor.live import LiveTree
from footlight.editor.references import source_of, stem_of
from footlight.editor.tree import CommandError, Components, TreeView
from footlight.scene.components import Enabled, MeshComponent, PrefabComponent, Transform
from footlight.scene.instances import PrefabInstance
from footlight.scene.merging import fields_of
from footlight.scene.world import ROOT


class Link(NamedTuple):
    """One part of one use."""

    instance: PrefabInstance
    number: int
    key: str
    """What overrides call the part."""

    @property
    def id(self) -> int:
        return self.instance.ids[self.number]


class Address(NamedTuple):
    """Where a part's override is written: in a use of the document, under a key for each prefab."""

    owner: int
    keys: tuple[str, ...]


@dataclass(slots=True)
class _Index:
    instance: PrefabInstance
    numbers: dict[int, int]
    """By id."""
    keys: dict[int | None, str]
    """By number, those that overrides use already."""


class ExpandedTree(TreeView):
    """It only reads: `lowering` turns edits of it into edits of the document.

    A use lists its parts before its other children. An entity that an override puts under a part
    is that part's child.
    """

    def __init__(self, document: SceneDocument, live: LiveTree) -> None:
        self.document, self.world = document, live.world
        self._live = live
        self._indexes: dict[int, _Index] = {}
        self._children: dict[int, list[int]] = {}
        self._listed = -1

    @property
    def structure(self) -> int:
        return self.document.structure + self.world.structure

    def __contains__(self, id: int) -> bool:
        return id in self.document or self._link(id) is not None

    def __len__(self) -> int:
        return len(self._live)

    def is_part(self, id: int) -> bool:
        return id not in self.document and self._link(id) is not None

    def name(self, id: int) -> str:
        return self._live.name(id)

    def label(self, id: int) -> str:
        """One with no name is called after the file that it shows; a part, else, its component."""
        if id not in self or self.name(id):
            return super().label(id)
        components = self.components(id)
        mesh = fields_of(MeshComponent, components.get(MeshComponent.key)) or {}
        if isinstance(source := source_of(components) or mesh.get("source"), str):
            return stem_of(source) or source
        keys = (str(key) for key in components if key not in (Transform.key, Enabled.key))
        return next(keys, "part") if self.is_part(id) else super().label(id)

    def labels(self) -> tuple[list[int], list[str]]:
        """In the world's order, which takes no ranking of parts."""
        rows = self.world.store.descendants(ROOT)
        ids, names = self.world.ids, self.world.names
        return [ids[row] for row in rows], [names[row] or self.label(ids[row]) for row in rows]

    def components(self, id: int) -> Components:
        try:
            return self.document.components(id)
        except KeyError:
            link = self.links(id)[-1]
            return self._plain(link, link.instance.node(link.number))

    def parent(self, id: int) -> int:
        return self._live.parent(id)

    def children(self, id: int) -> Sequence[int]:
        if not (self.world.instances and self.holds_parts(id)):
            return self.document.children(id)
        if self._listed != self.structure:
            self._listed, self._children = self.structure, {}
        if id not in self._children:
            found = self._live.children(id)
            own = [child for child in found if child in self.document]
            if id in self.document:
                here = set(own)
                own = [child for child in self.document.children(id) if child in here]
            self._children[id] = [*sorted(filter(self.is_part, found), key=self._rank), *own]
        return self._children[id]

    def place(self, id: int) -> tuple[int, int]:
        return super().place(id) if self.holds_parts(self.parent(id)) else self.document.place(id)

    def new_id(self) -> int:
        return self.document.new_id()

    def node(self, id: int) -> Node:
        """Return an entity as a file would hold it: a part with its overrides made."""
        return self.document.node(id) if id in self.document else self._copy(id, False, False)

    def unpacked(self, id: int, *, completely: bool) -> Node:
        """Return a use with its parts in place of its prefab; `completely`, theirs too."""
        return self._copy(id, True, completely)

    def instance(self, id: int) -> PrefabInstance | None:
        """Return what fills a use."""
        return self.world.instances.get(self.world.rows.get(id, ROOT))

    def holds_parts(self, id: int) -> bool:
        """Tell whether an entity is a use or a part, whose children are not the document's."""
        return self.world.rows.get(id) in self.world.instances or self.is_part(id)

    def links(self, id: int) -> list[Link]:
        """Return the way to a part, from the document's use inwards. Other entities have none."""
        links: list[Link] = []
        while id not in self.document and (link := self._link(id)) is not None:
            links.insert(0, link)
            id = link.instance.use_id
        return links

    def link(self, instance: PrefabInstance, id: int) -> Link | None:
        """Return an entity as a part of a use. That has also those that its file gives an id."""
        index = self._indexes.get(instance.use_id)
        if index is None or index.instance is not instance:
            use = self.world.table(PrefabComponent).rows[self.world.rows[instance.use_id]]
            numbers = {part: number for number, part in enumerate(instance.ids)}
            keys = {instance.parts.numbers.get(key): key for key in use.overrides}
            index = self._indexes[instance.use_id] = _Index(instance, numbers, keys)
        if (number := index.numbers.get(id)) is None:
            return None
        return Link(instance, number, index.keys.get(number) or instance.parts.keys[number])

    def address(self, id: int) -> Address:
        """Return a part's address. An entity of the document is its own owner, with no keys."""
        links = self.links(id)
        return Address(links[0].instance.use_id if links else id, tuple(each.key for each in links))

    def inherited(self, id: int, level: int = 0) -> tuple[Node, Mapping[str, Any]]:
        """Return a part as it would be without the scene's overrides, and what the files override.

        With a `level`, that many of the outer prefabs' overrides are left out too.
        """
        node, overrides = Node(), dict[int, Mapping[str, Any]]()
        for link in self.links(id)[level:]:
            # An override that names another prefab has also dropped the overrides of the first.
            instance, given = link.instance, overrides_of(node.components)
            if given and source_of(node.components) != source_of(self.components(instance.use_id)):
                given = {}
            overrides = instance.parts.overrides(given)
            node = instance.node(link.number, overrides=overrides)
        plain = Node(node.name, self._plain(link, node), (), node.id, node.where)
        return plain, overrides.get(link.number, {})

    def _rank(self, id: int) -> tuple[int, int]:
        """The parts of an inner prefab come first, and each prefab's in the order of its file."""
        links = self.links(id)
        return -len(links), links[-1].number

    def _link(self, id: int) -> Link | None:
        world = self.world
        row = world.rows.get(id, ROOT)
        while row != ROOT:
            instance = world.instances.get(row := world.store.parent(row))
            link = instance and self.link(instance, id)
            if link and link.number < len(link.instance.parts.nodes):
                return link
        return None

    def _plain(self, link: Link, node: Node) -> Components:
        """An importer gives vectors and records, where a scene file has plain data."""
        if link.instance.parts.prefab.text:
            return node.components
        data = dict(node.components)
        for key in data.keys() & self.world.component_types.keys() - {PrefabComponent.key}:
            kind = self.world.component_types[key].kind()
            with suppress(ValidationError):
                data[key] = kind.encode(kind.convert(data[key], SILENT))
        return data

    def _copy(self, id: int, unpack: bool, completely: bool) -> Node:
        node = self._node(id, unpack, completely)
        try:
            scene_text(Prefab((node,)))
        except (TypeError, ValueError) as error:
            raise CommandError(f"A scene file cannot hold {self.label(id)}: {error}") from None
        return node

    def _node(self, id: int, unpack: bool, completely: bool) -> Node:
        components, children = self.components(id), iter(self.children(id))
        if self.instance(id) is not None:
            if unpack:
                components = {k: v for k, v in components.items() if k != PrefabComponent.key}
            else:
                children = self._written_under(id, id)
        nodes = [
            self.node(child)
            if child in self.document
            else self._node(child, completely, completely)
            for child in children
        ]
        return Node(self.name(id), components, tuple(nodes), id)

    def _written_under(self, use: int, id: int) -> Iterator[int]:
        """Yield the entities under a use or its parts that its prefab has not made."""
        for child in self.children(id):
            if any(link.instance.use_id == use for link in self.links(child)):
                yield from self._written_under(use, child)
            else:
                yield child
