"""Turns edits of an `ExpandedTree` into edits of its document, where those of parts are overrides.

The history holds only the latter, so undo needs no prefab and restores the very bytes.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from footlight.assets.prefab import Node, mentioned_ids
from footlight.assets.scene_file import MAX_ID
from footlight.editor.edits import (
    Edit,
    Insert,
    Move,
    Remove,
    Rename,
    SetComponents,
    SetTransforms,
    written_components,
)
from footlight.editor.expanded import Address, ExpandedTree
from footlight.editor.override_data import Differ, Override, OverrideChange, put, with_overrides
from footlight.editor.references import pruned, renumbered, without_children
from footlight.editor.tree import CommandError, Components


class Lowering:
    """`edits` do to the document what the given ones would do to the tree. Nothing is applied."""

    def __init__(self, tree: ExpandedTree, differ: Differ, edits: Iterable[Edit]) -> None:
        self.edits: list[Edit] = []
        self.new_ids: dict[int, int] = {}
        """For the parts that something now refers to, and which so need an id in the file."""
        self._tree, self._document, self._differ = tree, tree.document, differ
        self._changes: dict[int, list[OverrideChange]] = {}
        """What to do to the overrides of each use. One edit does it all, so it is filled once."""
        self._shown: dict[int, list[int]] = {}
        """The document's entities directly under a use or a part, after the edits so far."""
        self._written: dict[int, list[int]] = {}
        """A use's children in the document, after the edits so far."""
        self._parents: dict[int, int | None] = {}
        for edit in edits:
            self._lower(edit)
        # First of all, or meanwhile a part would take in whatever gets a leaving entity's id.
        for owner in self._written:
            old = self._document.components(owner)
            if (new := without_children(old, self._parents)) is not old:
                self.edits.insert(0, SetComponents(owner, new))
        for parent, children in self._shown.items():
            if tree.is_part(parent):
                self._list_children(parent, children)
        self._write_overrides()
        self._give_ids()
        self.edits = list(map(self._respelled, self.edits))

    def _lower(self, edit: Edit) -> None:
        tree = self._tree
        if isinstance(edit, SetComponents | Rename | Remove | Move) and tree.is_part(edit.id):
            self._lower_part(edit)
            return
        if isinstance(edit, Remove | Move):
            self._leave(edit.id)
        if isinstance(edit, Move | Insert):
            id = edit.id if isinstance(edit, Move) else edit.node.id
            assert id is not None
            self._parents[id] = edit.parent
            if tree.holds_parts(edit.parent):
                parent, index = self._enter(id, edit.parent, edit.index)
                edit = replace(edit, parent=parent, index=index)
        self.edits.append(edit)

    def _lower_part(self, edit: SetComponents | Rename | Remove | Move) -> None:
        tree, base = self._tree, self._tree.inherited(edit.id)[0]
        address = tree.address(edit.id)
        if isinstance(edit, SetComponents):
            change = partial(self._differ.override, base=base.components, new=edit.components)
            self._change(address, change)
        elif isinstance(edit, Rename):
            self._set(address, "name", None if edit.name == base.name else edit.name)
        elif isinstance(edit, Remove):
            # What the scene or an outer prefab has put under it would otherwise stay.
            for id in tree.walk(edit.id):
                depth = len(tree.links(id))
                if depth < min(len(address.keys), len(tree.links(tree.parent(id)))):
                    self._lower(Remove(id))
            self._set(address, "removed", True)
        else:
            raise CommandError(
                f"{tree.label(edit.id)} has its place from a prefab: use Open Prefab, or Unpack"
            )

    def _change(self, address: Address, change: Callable[[Override], Override]) -> None:
        self._changes.setdefault(address.owner, []).append((address.keys, change))

    def _set(self, address: Address, key: str, value: object) -> None:
        self._change(address, lambda override: put(override, key, value))

    def _siblings(self, parent: int) -> tuple[list[int], int, list[int]]:
        """Return a use's or a part's `_shown`, the use in the document, and its `_written`."""
        tree, owner = self._tree, self._tree.address(parent).owner
        if parent not in self._shown:
            self._shown[parent] = [id for id in tree.children(parent) if id in self._document]
        if owner not in self._written:
            self._written[owner] = list(self._document.children(owner))
        return self._shown[parent], owner, self._written[owner]

    def _leave(self, id: int) -> None:
        tree = self._tree
        parent = self._parents.get(id, tree.parent(id) if id in tree else None)
        self._parents[id] = None
        if parent is not None and tree.holds_parts(parent):
            shown, _, written = self._siblings(parent)
            shown.remove(id)
            written.remove(id)

    def _enter(self, id: int, parent: int, index: int) -> tuple[int, int]:
        """Return the place in the document for an entity that goes under a use or a part."""
        shown, owner, written = self._siblings(parent)
        index = max(index - sum(map(self._tree.is_part, self._tree.children(parent))), 0)
        place = written.index(shown[index]) if index < len(shown) else len(written)
        shown.insert(index, id)
        written.insert(place, id)
        return owner, place

    def _list_children(self, part: int, children: list[int]) -> None:
        # The list replaces any that a prefab's own override has for this part.
        inherited = self._tree.inherited(part)[1].get("children", [])
        listed = [*inherited, *({"entity": id} for id in children)]
        self._set(self._tree.address(part), "children", listed if children else None)

    def _write_overrides(self) -> None:
        if not self._changes:
            return
        latest: dict[int, Components] = {}
        for edit in self.edits:
            if isinstance(edit, SetComponents):
                latest[edit.id] = edit.components
            elif isinstance(edit, SetTransforms):
                latest |= edit.components
        for owner, changes in self._changes.items():
            old = latest.get(owner, self._document.components(owner))
            if (new := with_overrides(old, changes)) != old:
                self.edits.append(SetComponents(owner, new))
        self._changes.clear()

    def _give_ids(self) -> None:
        """Give ids to the parts that the edits refer to, and clear references to lost parts."""
        tree = self._tree
        wanted = {
            id: None
            for components in written_components(self.edits)
            for id in mentioned_ids(components)
            if id > MAX_ID
        }
        for id in filter(tree.is_part, wanted):
            # The outermost prefab that has an id for the part passes it on to the others.
            owner, keys = tree.address(id)
            for depth, step in enumerate(tree.links(id)):
                if (link := tree.link(step.instance, id)) is not None:
                    self.new_ids[id] = tree.new_id()
                    self._set(Address(owner, (*keys[:depth], link.key)), "id", self.new_ids[id])
                    break
        if wanted:
            self._write_overrides()
            self.edits = list(map(self._renumbered, self.edits))

    def _respelled(self, edit: Edit) -> Edit:
        """A use that loses its last override is written as it was before its first."""
        if not (isinstance(edit, SetComponents) and "prefab" in edit.components):
            return edit
        document, use = self._document, edit.components["prefab"]
        if edit.id in document and isinstance(document.components(edit.id).get("prefab"), str):
            document.shorthand_uses.add(edit.id)
        if edit.id in document.shorthand_uses and isinstance(use, dict) and [*use] == ["source"]:
            return SetComponents(edit.id, {**edit.components, "prefab": use["source"]})
        return edit

    def _renumbered(self, edit: Edit) -> Edit:
        def node(old: Node) -> Node:
            return pruned(renumbered(old, self.new_ids), lambda id: id <= MAX_ID)

        if isinstance(edit, SetComponents):
            return SetComponents(edit.id, node(Node("", edit.components)).components)
        return replace(edit, node=node(edit.node)) if isinstance(edit, Insert) else edit
