"""Unpacking a use of a prefab, whose parts become the scene's own entities."""

from collections.abc import Callable

from footlight.assets.prefab import Node
from footlight.core.data import references, resolved
from footlight.editor.edits import Edit, Insert, Remove
from footlight.editor.overrides import expanded
from footlight.editor.references import savable
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError


def unpack(editor: Editor, *, completely: bool = False) -> None:
    """Unpack the selected uses. Those within their prefabs stay uses, unless `completely`.

    Overrides are made, and references follow.
    """
    tree = expanded(editor)
    uses = tree.tops(id for id in editor.selection if tree.instance(id) is not None)
    if not uses:
        raise CommandError("Select a use of a prefab")
    if inner := next(filter(tree.is_part, uses), None):
        outer = tree.label(tree.address(inner).owner)
        raise CommandError(f"{tree.label(inner)} is a part of {outer}: unpack that first")
    named = {id for each in (TOP, *tree.walk()) for id in references(dict(tree.components(each)))}
    edits: list[Edit] = []
    selection = []
    for id in uses:
        node = _joined(tree.unpacked(id, completely=completely), named, tree.is_part)
        node = savable(node, tree.new_id)
        edits += Remove(id), Insert(node, *tree.place(id))
        selection.append(node.id or TOP)
    editor.do("Unpack", edits, selection)


def _joined(use: Node, named: set[int], is_part: Callable[[int], bool]) -> Node:
    """Return one entity for a use that only places a single root, as Make Prefab leaves it."""
    if len(use.children) != 1 or use.components.keys() != {"transform"}:
        return use
    [root] = use.children
    if (
        not is_part(root.id or TOP)
        or resolved(root.components.get("transform")) != {}
        or {use.id, root.id} <= named
    ):
        return use
    id = root.id if root.id in named else use.id
    return Node(use.name or root.name, {**root.components, **use.components}, root.children, id)
