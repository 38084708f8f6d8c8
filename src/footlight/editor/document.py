"""A scene file in memory. It holds data as it was read, so what is not edited is not changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from footlight.assets.prefab import Node, Prefab, part_ids
from footlight.assets.scene_file import MAX_ID, SceneWriter, parse_scene
from footlight.assets.scene_source import SceneText
from footlight.core.data import references
from footlight.core.garbage import collection_paused
from footlight.editor.live import LiveTree
from footlight.editor.poses import Poses, keys_of
from footlight.editor.references import placed_children
from footlight.editor.tree import TOP, Components, EntityTree


class SceneDocument(EntityTree):
    """Raises `ContentError` if the text cannot be read whole. Entities without an id get one."""

    @collection_paused()
    def __init__(self, text: str, file: str, reserved: Iterable[int] = ()) -> None:
        prefab = parse_scene(text, file)
        self.file = file
        """The name that the locations of its data have."""
        self.digest = ""
        """The hash of the file version it was loaded from. Saving overwrites no other."""
        self.mirror: LiveTree | None = None
        """The drawn world, to which every change is forwarded."""
        self.shorthand_uses: set[int] = set()
        """The entities whose `prefab` was only a name, before they were given overrides."""
        self.written_ids: set[int] = set()
        """Those that other files name, and that are written even if its own left them out."""
        self._names = {TOP: ""}
        self._components = {TOP: prefab.settings}
        self._parents: dict[int, int] = {}
        self._children: dict[int, list[int]] = {TOP: []}
        self._nodes: dict[int, Node] = {}
        """What `node` has returned. It has the descendants of each, and none that has changed."""
        self._writer = SceneWriter()
        self._structure = self._last_index = 0
        self.reserved_ids = {*reserved, *(node.id for node in prefab.walk() if node.id)}
        # Reserve the ids of dangling references, or a new entity would become their target.
        for node in prefab.walk() if "entity" in text else ():
            self.reserved_ids.update(references(dict(node.components)))
        for node in prefab.walk() if "overrides" in text else ():
            self.reserved_ids.update(part_ids(node.components))
        highest = max(self.reserved_ids, default=0)
        self._last_id = highest if highest < MAX_ID // 2 else 0
        entities = tuple(
            numbered(node, lambda n: n.id or self.new_id()) for node in prefab.entities
        )
        self._children[TOP] = [self._add_node(node, TOP) for node in entities]
        self.source = SceneText(prefab, list(self._parents))

    def prefab(self) -> Prefab:
        return Prefab(tuple(map(self.node, self._children[TOP])), self._components[TOP])

    @collection_paused()
    def text(self) -> str:
        """Return what saving writes."""
        return self.source.rewritten(self.prefab(), self._writer, named=self.written_ids)

    @collection_paused()
    def prepare_text(self) -> None:
        """Do now what the first `text` would do for the entities that no edit has touched."""
        self.source.as_usual(self.prefab(), self._writer)

    @collection_paused()
    def reread(self, file: str) -> Prefab:
        """Return a copy with the source locations of `text()`, and an id on every node."""
        return self.with_ids(parse_scene(self.text(), file))

    def with_ids(self, prefab: Prefab) -> Prefab:
        """Return what was read from `text()`, with an id on every node."""
        ids = self.walk()
        entities = tuple([numbered(node, lambda _: next(ids)) for node in prefab.entities])
        return Prefab(entities, prefab.settings, prefab.where)

    @property
    def structure(self) -> int:
        return self._structure

    def __contains__(self, id: int) -> bool:
        return id in self._names

    def __len__(self) -> int:
        return len(self._parents)

    def name(self, id: int) -> str:
        return self._names[id]

    def components(self, id: int) -> Components:
        return self._components[id]

    def parent(self, id: int) -> int:
        return self._parents[id]

    def children(self, id: int) -> Sequence[int]:
        return self._children[id]

    def node(self, id: int) -> Node:
        """Return the same object until the entity or a descendant changes."""
        if (node := self._nodes.get(id)) is None:
            node = self._nodes[id] = super().node(id)
        return node

    def place(self, id: int) -> tuple[int, int]:
        siblings = self._children[parent := self._parents[id]]
        # Commands go through a selection in order, so the next one is found at once.
        try:
            self._last_index = siblings.index(id, max(self._last_index - 1, 0))
        except ValueError:
            self._last_index = siblings.index(id)
        return parent, self._last_index

    def new_id(self) -> int:
        self._last_id += 1
        while self._last_id in self.reserved_ids:
            self._last_id += 1
        return self._last_id

    def rename(self, id: int, name: str) -> None:
        self._names[id] = name
        self._changed(id)
        self._structure += 1
        if self.mirror is not None:
            self.mirror.rename(id, name)

    def set_components(self, id: int, components: Components) -> None:
        old, self._components[id] = self._components[id], components
        self._changed(id)
        if "prefab" in components:
            self.reserved_ids.update(part_ids(components))
        if self.mirror is not None:
            self.mirror.change(id, old, components)
            if "prefab" in old and (any(placed_children(old)) or any(placed_children(components))):
                self.mirror.arrange(id, self._children[id])

    def plain_transforms(self, ids: Iterable[int]) -> set[int]:
        """Return those of the entities whose transforms are written here, and have no fault."""
        faulty = () if self.mirror is None else self.mirror.faulty
        written = self._components.keys() & ids
        return {
            id
            for id in written.difference(faulty)
            if isinstance(self._components[id].get("transform"), dict)
        }

    def set_transforms(self, components: Mapping[int, Components], poses: Poses) -> None:
        """Set the components of `plain_transforms`, which differ only in having these poses."""
        self._components.update(components)
        for id in components:
            self._changed(id)
        if self.mirror is not None:
            store = self.mirror.world.store
            poses.write(store, keys_of(store, map(self.mirror.row, components)))

    def insert(self, node: Node, parent: int, index: int) -> None:
        last = index >= len(self._children[parent])
        self._children[parent].insert(index, id := self._add_node(node, parent))
        self._changed(parent)
        if self.mirror is not None:
            self.mirror.fill([node], parent)
            if not last or "prefab" in self._components[parent]:
                self._order(self.mirror, id, parent, index)

    def remove(self, id: int) -> None:
        del self._children[self._parents[id]][self.place(id)[1]]
        for gone in [id, *self.walk(id)]:
            self._changed(gone)
            del self._names[gone], self._components[gone], self._parents[gone], self._children[gone]
        self._structure += 1
        if self.mirror is not None:
            self.mirror.remove(id)

    def move(self, id: int, parent: int, index: int) -> None:
        del self._children[self._parents[id]][self.place(id)[1]]
        self._children[parent].insert(index, id)
        self._changed(self._parents[id])
        self._changed(parent)
        self._parents[id] = parent
        self._structure += 1
        if self.mirror is not None:
            self._order(self.mirror, id, parent, index)

    def _changed(self, id: int) -> None:
        while self._nodes.pop(id, None) is not None:
            id = self._parents.get(id, TOP)

    def _order(self, mirror: LiveTree, id: int, parent: int, index: int) -> None:
        siblings, components = self._children[parent], self._components[parent]
        later = index + 1
        if "prefab" in components:
            if id in placed_children(components):
                mirror.arrange(parent, siblings)
                return
            # An override may have put some of the siblings under parts of the parent's prefab.
            while later < len(siblings) and mirror.parent(siblings[later]) != parent:
                later += 1
        before = siblings[later] if later < len(siblings) else TOP
        mirror.world.set_parent(mirror.row(id), mirror.row(parent), mirror.row(before))

    def _add_node(self, node: Node, parent: int) -> int:
        assert node.id is not None
        id = node.id
        self._names[id], self._components[id] = node.name, node.components
        self._parents[id] = parent
        self._children[id] = [self._add_node(child, id) for child in node.children]
        self._structure += 1
        return id


def numbered(node: Node, id_for: Callable[[Node], int]) -> Node:
    """Return a copy of a tree with the ids from `id_for`, which is called depth first."""
    id = id_for(node)
    if id == node.id and not node.children:
        return node
    children = tuple([numbered(child, id_for) for child in node.children])
    return Node(node.name, node.components, children, id, node.where)
