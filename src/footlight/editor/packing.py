"""Dividing a tree of entities into a new prefab and a use of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from footlight.assets.prefab import Node, Prefab
from footlight.core.data import Scalar, references
from footlight.editor.override_data import Override, all_overrides, own_changes, put, with_override
from footlight.editor.references import ids_in, pruned, without_children
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, Components


def divided(editor: Editor, node: Node, file: str) -> tuple[Node, Node]:
    """Return a tree as a prefab holds it, and the use that stands for it with the same references.

    One from outside still means the same entity, now a part, which an override gives its id.
    One to the outside is cleared in the prefab, and set again by an override.
    """
    document, inside = editor.document, set(ids_in([node]))
    holders = (id for id in (TOP, *document.walk()) if id not in inside)
    named = {
        id
        for holder in holders
        for id in references(dict(without_children(document.components(holder), inside)))
    }
    # References to the scene would mean whatever has their id in the scenes that use the prefab.
    saved = pruned(node, inside.__contains__)
    kept = pruned(node, lambda id: id in editor.tree)
    overrides: dict[int, Override] = {}
    for base, part in zip(*(Prefab((each,)).walk() for each in (saved, kept)), strict=True):
        if base.components != part.components:
            change = editor.differ.override({}, base.components, part.components)
            change = put(change, "prefab", _outward(part.components, inside))
            overrides[base.id or TOP] = change
    for id in sorted(inside & named.union(references([*overrides.values()]))):
        overrides[id] = {"id": id, **overrides.get(id, {})}
    use = put({"source": file}, "overrides", {Scalar(id): o for id, o in overrides.items() if o})
    own = {"transform": node.components["transform"]} if "transform" in node.components else {}
    kept_size: dict[str, object] = {}
    if isinstance(pose := own.get("transform"), Mapping) and "scale" in pose:
        # A wall made of a cube must be a wall wherever it is used.
        own["transform"] = {key: value for key, value in pose.items() if key != "scale"}
        kept_size["scale"] = pose["scale"]
    saved = replace(saved, components={**saved.components, **dict.fromkeys(own, kept_size)})
    use_id = editor.tree.new_id() if "id" in overrides.get(node.id or TOP, ()) else node.id
    return saved, Node(node.name, {**own, "prefab": use}, (), use_id)


def _outward(components: Components, inside: set[int]) -> Override:
    """Return those of a use's overrides that refer to entities outside a tree, by component."""
    found: Override = {}
    for keys, override in all_overrides(components):
        changes = own_changes(override).items()
        outward = {key: data for key, data in changes if set(references(data)) - inside}
        found = with_override(found, keys, outward)
    return cast("Override", found.get("prefab", {}))
