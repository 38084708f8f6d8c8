"""Opening the file of a prefab, and applying overrides to it. Its layout stays as it is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from footlight.assets.library import decode_text
from footlight.assets.prefab import Node, Prefab, mentioned_ids, renumber
from footlight.assets.scene_file import SceneReader
from footlight.assets.scene_source import spelled_like
from footlight.core.data import Scalar, references
from footlight.editor.document import SceneDocument
from footlight.editor.edits import Edit, Remove, SetComponents
from footlight.editor.expanded import ExpandedTree
from footlight.editor.file_edits import WriteFile
from footlight.editor.nesting import check_nesting, sources_in
from footlight.editor.override_data import (
    Override,
    override_at,
    with_override,
)
from footlight.editor.overrides import Change, changes_within, edits_without, expanded
from footlight.editor.part_keys import PrefabUsers, overridden_ids
from footlight.editor.references import (
    ids_in,
    renumbered,
    source_of,
    without_children,
)
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError
from footlight.scene.instances import PrefabParts, overridden
from footlight.scene.merging import is_removed, merge


def prefab_path(editor: Editor, use: int) -> Path:
    """Return the file of a use's prefab, or raise `CommandError` if the editor cannot change it."""
    source = source_of(editor.tree.components(use))
    if not isinstance(source, str) or (file := editor.library.find(source)) is None:
        raise CommandError(f"{editor.tree.label(use)} has no prefab file")
    if not file.name.lower().endswith(SceneReader.suffixes):
        raise CommandError(f"{file.name} is imported: change it in the program that made it")
    if not file.path.is_file() or not file.path.is_relative_to(editor.root):
        raise CommandError(f"{file.name} lies outside the project's own files")
    return file.path


def uses_around(editor: Editor, id: int) -> list[int]:
    """Return the uses whose prefabs have made a part, outermost first, or else a use itself."""
    if not isinstance(tree := editor.tree, ExpandedTree):
        return []
    return [link.instance.use_id for link in tree.links(id)] or [id] * bool(tree.instance(id))


def added_entities(editor: Editor, id: int) -> list[int]:
    """Return the scene's own entities that lie directly under a use, or under its parts."""
    tree = expanded(editor)
    inside = {id, *tree.walk(id)}
    return [each for each in tree.document.children(tree.address(id).owner) if each in inside]


def open_prefab(editor: Editor, id: int) -> None:
    """Open a use's prefab in a tab; for a part, the file that has it, with it selected."""
    tree = expanded(editor)
    links = [] if tree.instance(id) else tree.links(id)
    tab = editor.open(prefab_path(editor, links[-1].instance.use_id if links else id))
    if links and not tab.dirty:
        editor.select(islice(tab.document.walk(), links[-1].number, links[-1].number + 1))


def apply_all(editor: Editor, id: int) -> None:
    """Apply all that the scene changes in and under a use or a part to the outermost prefab."""
    use = expanded(editor).address(id).owner
    apply(editor, use, changes_within(editor, [id]), added_entities(editor, id))


def apply(editor: Editor, use: int, changes: Sequence[Change], added: Sequence[int] = ()) -> None:
    """Move overrides, and entities that were `added`, into a use's prefab, as one undo step.

    For a use within a prefab, that is its own file; the parts of its nested uses get overrides
    there. Whatever refers to an entity outside the prefab stays in the scene.
    """
    path = prefab_path(editor, use)
    if (tab := editor.find_tab(path)) is not None and tab.dirty:
        raise CommandError(f"Save {tab.name} first: its tab has unsaved work")
    editor.editing.reload()
    file = _PrefabFile(editor, use, path)
    moving = file.movable(added)
    changes = [c for c in changes if c.address.owner == file.address.owner]
    applied = list(filter(None, map(file.applicable, changes)))
    if not applied and not moving:
        cause = "refers to entities outside the prefab" if changes or added else "is unchanged"
        raise CommandError(f"There is nothing to apply: this {cause}")
    file.add(moving)
    for change in applied:
        file.change(change)
    edits = [file.edit(applied), *map(Remove, moving), *file.scene_edits(applied, moving)]
    editor.do("Apply to Prefab", edits)
    whole = applied == changes and len(moving) == len(added)
    kept = "" if whole else "; what refers to entities outside it stays in this scene"
    editor.notice = f"Applied to {file.name}{kept}"


class _PrefabFile:
    """A use's prefab while it is being changed."""

    def __init__(self, editor: Editor, use: int, path: Path) -> None:
        self._editor, self._tree, self._use, self._path = editor, expanded(editor), use, path
        self.name, self._bytes = path.relative_to(editor.root).as_posix(), path.read_bytes()
        self.address = self._tree.address(use)
        self._users = PrefabUsers(editor.library, path)
        text = decode_text(self._bytes, self.name, strict=True)
        self._file = SceneDocument(
            text, self.name, overridden_ids(editor.library, editor.tabs, path)
        )
        if (instance := self._tree.instance(use)) is None:
            raise CommandError(f"{self.name} cannot be read: see the Console")
        self._parts, self._types = instance.parts, instance.types
        self._by_number = [*self._file.walk(), *self._parts.file_ids[len(self._file) :]]
        self._ids = {
            id: own
            for id, own in zip(instance.ids, self._by_number, strict=True)
            if own is not None
        }
        """The file's id for each entity of the scene that it can refer to."""
        self._sources: list[str] = []

    def movable(self, added: Sequence[int]) -> list[int]:
        """Return the added entities that can go into the file, and give them ids there.

        The children of one parent go together, as one list of them would replace the other.
        """
        tree = self._tree
        nodes = {id: tree.node(id) for id in added}
        while True:
            known = {*self._ids, *ids_in(nodes.values())}
            stuck = {
                tree.parent(id)
                for id, top in nodes.items()
                if any(set(mentioned_ids(n.components)) - known for n in Prefab((top,)).walk())
            }
            if not stuck:
                break
            nodes = {id: node for id, node in nodes.items() if tree.parent(id) not in stuck}
        self._ids |= {id: self._file.new_id() for id in ids_in(nodes.values())}
        return list(nodes)

    def applicable(self, change: Change) -> Change | None:
        """Return as much of a change as names a part, and refers to nothing outside the prefab."""
        depth, keys = len(self.address.keys), change.address.keys
        if keys[:depth] != self.address.keys or len(keys) == depth:
            return None
        if self._parts.numbers.get(keys[depth], len(self._by_number)) >= len(self._parts.nodes):
            return None
        outward = {k for k, data in change.data.items() if set(references(data)) - self._ids.keys()}
        whole = override_at(self._tree.document.components(change.address.owner), keys)
        data = {key: item for key, item in change.data.items() if key not in outward}
        self._check_not_overridden(keys, data)
        rest = {**change.rest, **{key: whole[key] for key in outward}}
        return replace(change, data=data, rest=rest) if data else None

    def add(self, ids: Iterable[int]) -> None:
        tree, file = self._tree, self._file
        for id in sorted(ids, key=lambda id: tree.place(id)[1]):
            node = renumbered(tree.node(id), self._ids)
            self._sources += sources_in(each.components for each in Prefab((node,)).walk())
            keys = tree.address(tree.parent(id)).keys[len(self.address.keys) :]
            parent = self._part(keys[0]) if keys else TOP
            file.insert(node, parent, len(file.children(parent)))
            if keys[1:]:
                level = len(self.address.keys) + 1
                inherited = tree.inherited(tree.parent(id), level)[1].get("children", [])
                old = override_at(components := file.components(parent), keys[1:])
                listed = {"children": [*old.get("children", inherited), {"entity": node.id}]}
                if any(each not in file for each in references(listed)):
                    raise CommandError(f"Apply {tree.label(id)} to the inner prefab instead")
                file.set_components(parent, with_override(components, keys[1:], {**old, **listed}))

    def change(self, change: Change) -> None:
        file, (key, *inner) = self._file, change.address.keys[len(self.address.keys) :]
        if (id := self._part(key)) not in file:
            return
        data = renumber(change.data, lambda each: self._ids.get(each, each))
        self._sources += sources_in([data])
        old = file.components(id)
        if inner:
            was = override_at(old, inner)
            new = _ordered(was, merge(self._types, was, data, keep_removals=True))
            file.set_components(id, with_override(old, inner, new))
        elif is_removed(data):
            parent = file.parent(id)
            file.remove(id)
            file.set_components(parent, without_children(file.components(parent), [id]))
        else:
            file.rename(id, str(data.get("name", file.name(id))))
            new = overridden(Node("", old), data, self._types)
            file.set_components(id, _ordered(old, new))

    def edit(self, applied: Sequence[Change]) -> Edit:
        """Return the edit that writes the file."""
        check_nesting(self._editor.library, self._path, self._sources)
        self._check_paths(applied)
        return WriteFile(self._path, self._bytes, spelled_like(self._bytes, self._file.text()))

    def scene_edits(self, applied: Sequence[Change], moved: Sequence[int]) -> list[SetComponents]:
        """Return the edits that drop what was applied, and keep references to what has moved."""
        document, (owner, keys) = self._tree.document, self.address
        emptied = [edit.components for edit in edits_without(self._editor, applied)]
        components = emptied[0] if emptied else document.components(owner)
        gone = set(ids_in(map(document.node, moved)))
        holders = (document.components(id) for id in (TOP, *document.walk()) if id not in gone)
        holders = (each for each in holders if each is not document.components(owner))
        own = without_children(components, gone)
        for id in gone & {id for each in (own, *holders) for id in references(dict(each))}:
            components = with_override(components, (*keys, Scalar(self._ids[id])), {"id": id})
        return [SetComponents(owner, components)]

    def _part(self, key: str) -> int:
        return self._by_number[self._parts.numbers[key]] or TOP

    def _check_not_overridden(self, keys: Sequence[str], data: Override) -> None:
        """A change to an inner prefab would not show here, if an outer one overrides the same."""
        if not self.address.keys:
            return
        outer = self._tree.inherited(self._use)[0].components
        for key, theirs in override_at(outer, keys[len(self.address.keys) :]).items():
            mine = data.get(key)
            apart = isinstance(mine, Mapping) and isinstance(theirs, Mapping)
            if mine is not None and not (apart and mine.keys().isdisjoint(theirs)):
                source = source_of(self._tree.components(self.address.owner))
                raise CommandError(f"{source} overrides this {key} too: apply it there")

    def _check_paths(self, applied: Sequence[Change]) -> None:
        """Overrides name a part with no id by its path, which a new name or a removal changes."""
        new = PrefabParts(self._file.prefab())
        lost = {
            key
            for key, number in self._parts.numbers.items()
            if key not in new.numbers or new.file_ids[new.numbers[key]] != self._by_number[number]
            if not key.isdigit()
        }
        for name, entities in self._scenes(applied) if lost else ():
            if paths := lost & self._users.keys(entities):
                raise CommandError(
                    f"{name} overrides the part {str(min(paths))!r} by its path, which this would "
                    f"change: make that change in {self.name}'s own tab"
                )

    def _scenes(self, applied: Sequence[Change]) -> Iterator[tuple[str, Iterable[Override]]]:
        """Yield the project's scenes with their entities, as they will be after applying."""
        editor = self._editor
        after = {edit.id: edit.components for edit in edits_without(editor, applied)}
        for tab in editor.tabs:
            changed = after if tab is editor.tab else {}
            document = tab.document
            yield tab.title, [changed.get(id, document.components(id)) for id in document.walk()]
        for file, scene in self._users.files():
            if editor.find_tab(file.path) is None:
                yield file.name, (node.components for node in scene.walk())


def _ordered(old: Any, new: Any) -> Any:
    """Return new data, with the keys that the old has in their old order."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return new
    kept = {key: _ordered(item, new[key]) for key, item in old.items() if key in new}
    return kept | {key: item for key, item in new.items() if key not in kept}
