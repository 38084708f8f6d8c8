"""What plain data refers to: finding and clearing references to entities, and naming assets."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from footlight.assets.prefab import Node, Prefab, mentioned_ids, overrides_of, part_ids, renumber
from footlight.assets.scene_file import MAX_ID
from footlight.core.data import referenced_id, references
from footlight.editor.tree import Components
from footlight.scene.components import PrefabComponent
from footlight.scene.merging import fields_of


def ids_in(nodes: Iterable[Node]) -> Iterator[int]:
    """Yield the ids that trees use, those that they give to parts of prefabs included."""
    for node in Prefab(tuple(nodes)).walk():
        if node.id is not None:
            yield node.id
        if "prefab" in node.components:
            yield from part_ids(node.components)


def source_of(components: Components) -> object:
    """Return the prefab that an entity names, or None."""
    use = components.get("prefab")
    return None if use is None else (fields_of(PrefabComponent, use) or {}).get("source")


def stem_of(source: str) -> str:
    """Return an asset's name without its folder and suffixes."""
    return PurePosixPath(source.removeprefix("builtin:")).name.partition(".")[0]


def name_for(source: str) -> str:
    """Return the name of a new entity that shows an asset."""
    return (stem := stem_of(source))[:1].upper() + stem[1:]


def renumbered(node: Node, ids: Mapping[int, int]) -> Node:
    """Return a tree with these ids replaced, also in its references."""
    components = renumber(node.components, lambda id: ids.get(id, id))
    children = tuple([renumbered(child, ids) for child in node.children])
    return Node(node.name, components, children, node.id and ids.get(node.id, node.id))


def savable(node: Node, new_id: Callable[[], int]) -> Node:
    """Return a tree of parts with new ids in place of those that no file can hold."""
    return renumbered(node, {id: new_id() for id in ids_in([node]) if id > MAX_ID})


def pruned(node: Node, keep: Callable[[int], bool]) -> Node:
    """Return a tree whose references are cleared, except those to ids that `keep` accepts."""

    def cleared(data: object) -> Any:
        if (target := referenced_id(data)) is not None:
            return data if keep(target) else None
        if isinstance(data, dict):
            return {key: cleared(value) for key, value in data.items()}
        return list(map(cleared, data)) if isinstance(data, list) else data

    if not node.children and all(map(keep, mentioned_ids(node.components))):
        return node
    gone = {id for id in placed_children(node.components) if not keep(id)}
    components = {
        key: cleared(data) for key, data in without_children(node.components, gone).items()
    }
    children = tuple(pruned(child, keep) for child in node.children)
    return replace(node, components=components, children=children)


def placed_children(components: Components) -> Iterator[int]:
    """Yield the entities that an entity's overrides put under parts of its prefab."""
    for override in overrides_of(components).values():
        yield from references(override.get("children"))
        yield from placed_children(override)


def without_children(components: Components, ids: Container[int]) -> Components:
    """Return components whose overrides no longer put these entities under any part."""
    if not any(id in ids for id in placed_children(components)):
        return components
    use: Any = components["prefab"]
    overrides = dict(use["overrides"])
    for key, override in overrides_of(components).items():
        overrides[key] = changed = dict(without_children(override, ids))
        if isinstance(children := changed.get("children"), list):
            changed["children"] = [item for item in children if referenced_id(item) not in ids]
    return {**components, "prefab": {**use, "overrides": overrides}}
