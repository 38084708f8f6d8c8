"""Commands on whole entities. Each is one step of undo, and acts on the selection."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import MAX_DEPTH, Node, Prefab, renumber
from footlight.assets.render_texture import private_outputs, with_private_outputs
from footlight.assets.scene_file import scene_text
from footlight.core.atomic_files import case_variants
from footlight.core.fields import schema_of
from footlight.core.garbage import collection_paused
from footlight.core.matrices import Matrix, affine_inverse
from footlight.core.vectors import Numbers, Vec3
from footlight.editor.clipboard import Clipboard, clipboard_text
from footlight.editor.edits import (
    Edit,
    Insert,
    Move,
    Remove,
    Rename,
    SetComponents,
    SetToken,
)
from footlight.editor.file_edits import CreateFile
from footlight.editor.main_camera import deactivations
from footlight.editor.packing import divided
from footlight.editor.references import ids_in, name_for, pruned, renumbered
from footlight.editor.sections import Part, change, replicated, title_of
from footlight.editor.session import Editor
from footlight.editor.transforms import (
    local_matrix_edits,
    rounded,
    world_matrices,
    world_matrix_edits,
)
from footlight.editor.tree import TOP, CommandError, Components, new_token
from footlight.engine.previews import component_for
from footlight.navigation.components import NavAgent
from footlight.physics.components import Body, Body2D
from footlight.physics.joints.component import Joint
from footlight.scene.components import CameraComponent, Component, Enabled, Transform

PREFAB_FOLDER = "prefabs"


def create(
    editor: Editor,
    name: str,
    components: Components,
    parent: int = TOP,
    at: Numbers = (0, 0, 0),
    also: Iterable[Edit] = (),
) -> int:
    """Add an entity at a place within its parent, select it, and return its id.

    `also` has further edits for the same undo step.
    """
    tree, position = editor.tree, rounded(at)
    transform = {"position": list(position)} if position else {}
    name = next(unused_names(editor, [name]))
    node = Node(name, {"transform": transform, **components}, (), id := tree.new_id())
    check_depth(editor, parent, [node])
    editor.do(f"Create {name}", [Insert(node, parent, len(tree.children(parent))), *also], [id])
    return id


def presets(editor: Editor) -> list[tuple[type[Component], str]]:
    """Return the Create menu's entries: each one's component and label."""
    return [
        (kind, label)
        for kind in editor.engine.components.values()
        for label in ([title_of(kind.key)] if kind.presets is None else kind.presets)
    ]


def create_preset(
    editor: Editor, kind: type[Component], label: str, parent: int = TOP, at: Numbers = (0, 0, 0)
) -> int:
    """Like `create`, for one of the `presets`.

    A solid body or an agent gets a mesh to be seen by, and a joint outside any body a cube to hold.
    A camera rig becomes the game's camera.
    """
    values, fields = (kind.presets or {}).get(label, {}), schema_of(kind).fields
    made = kind().changed(**values)
    data = {name: fields[name].kind.encode(getattr(made, name)) for name in values}
    components: dict[str, Any] = {key: {} for key in kind.created_with}
    components |= {} if kind is Transform else {kind.key: data}
    if kind is Joint and not _in_body(editor, parent):
        components = {"mesh": "builtin:cube", "body": "dynamic", **components}
    elif kind is NavAgent or (kind is Body and data["type"] == "character"):
        components = {"mesh": "builtin:capsule", **components}
    elif kind is Body and data["type"] != "trigger":
        components = {"mesh": "builtin:cube", **components}
    rivals = deactivations(editor) if CameraComponent.key in kind.created_with else []
    id = create(editor, label, components, parent, at, rivals)
    if rivals:
        editor.notice = f"{label} is now the game's camera, and the other is no longer Active"
    return id


def _in_body(editor: Editor, id: int) -> bool:
    above = () if id == TOP else (id, *editor.tree.ancestors(id))
    return any({Body.key, Body2D.key} & editor.tree.components(each).keys() for each in above)


def place(
    editor: Editor,
    kind: type,
    name: str,
    parent: int = TOP,
    at: Numbers = (0, 0, 0),
    *,
    on_ground: bool = False,
) -> int:
    """Add an entity that shows a model, a prefab, or any asset that a component names.

    With `on_ground`, `at` is where a model's underside goes, and not its origin.
    """
    if (key := component_for(editor.engine, kind)) is None:
        raise CommandError(f"{name} cannot be placed by itself: drop it on an object or a field")
    # A handle, so that undoing this also retracts the model's diagnostics.
    model = editor.library.handle(Model, name).value if on_ground and kind is Model else None
    if model is not None and (box := model.bounds()) is not None:
        at = Vec3(*at) - Vec3(0, box[0][1], 0)
    field = editor.live.world.component_types[key].shorthand
    return create(editor, name_for(name), {key: {field: name}}, parent, at)


def apply_material(
    editor: Editor, id: int, material: str | MaterialAsset | Mapping[str, Any]
) -> None:
    """Give a mesh a material, and select it."""
    if "mesh" not in editor.tree.components(id):
        raise CommandError(f"{editor.tree.label(id)} has no mesh to put a material on")
    editor.select([id])
    change(editor, Part("mesh"), "material", material)


def rename(editor: Editor, id: int, name: str, merge: Hashable = None) -> None:
    if name != editor.tree.name(id):
        editor.do("Rename", [Rename(id, name)], merge=merge)


def enable(editor: Editor, enabled: bool) -> None:
    def switched(id: int) -> SetComponents:
        others = {k: v for k, v in editor.tree.components(id).items() if k != Enabled.key}
        return SetComponents(id, others if enabled else {Enabled.key: False, **others})

    editor.do("Enable" if enabled else "Disable", map(switched, editor.selection))


def delete(editor: Editor) -> None:
    editor.do("Delete", map(Remove, editor.tree.tops(editor.selection)), [])


@collection_paused()
def reparent(editor: Editor, ids: Iterable[int], parent: int, before: int | None = None) -> None:
    """Move entities to the end of a parent, or before one of its children. They stay in place."""
    tree, live = editor.tree, editor.live
    moving = tree.tops(ids)
    if not {parent, *tree.ancestors(parent)}.isdisjoint(moving):
        raise CommandError("An entity cannot go inside itself")
    check_depth(editor, parent, map(tree.node, moving))
    order, chosen = list(tree.children(parent)), set(moving)
    later = order[order.index(before) :] if before in order else []
    anchor = next((id for id in later if id not in chosen), None)
    inward = affine_inverse(live.world.matrix(live.row(parent)))
    placed = [
        id for id in moving if tree.parent(id) != parent and "transform" in tree.components(id)
    ]
    edits = local_matrix_edits(editor, placed, inward @ world_matrices(editor, placed))
    # Each goes just before the anchor, which is further on for those that have come before it.
    end = len(order) if anchor is None else order.index(anchor)
    earlier = set(order[:end])
    for id in moving:
        end += id not in earlier
        edits.append(Move(id, parent, end - 1))
    others = [id for id in order if id not in chosen]
    place = len(others) if anchor is None else others.index(anchor)
    if order != [*others[:place], *moving, *others[place:]]:
        editor.do("Reparent", edits, moving)


def set_world_matrices(
    editor: Editor, name: str, matrices: Mapping[int, Matrix], merge: Hashable = None
) -> None:
    """Set entities' world matrices. None may be a descendant of another."""
    if matrices:
        editor.do(name, world_matrix_edits(editor, matrices), merge=merge)


@collection_paused()
def copy(editor: Editor) -> str:
    """Return the selection as text for the clipboard, which is a scene file."""
    tree = editor.tree
    nodes = list(map(tree.node, tree.tops(editor.selection)))
    # A part's id stays the prefab's, even when the part is cut.
    ids = {id: tree.new_id() for id in ids_in(n for n in nodes if tree.is_part(n.id or TOP))}
    return clipboard_text(editor, [renumbered(node, ids) for node in nodes] if ids else nodes)


@collection_paused()
def paste(editor: Editor, text: str) -> None:
    """Add copied entities beside the last selected one, or at the top.

    What was cut from this scene gets its ids back, and so the references to it. A reference to
    an entity that was neither copied nor is here is cleared.
    """
    tree, clipboard = editor.tree, Clipboard(editor, text)
    inside = set(ids_in(clipboard.nodes))
    nodes = [pruned(n, lambda id: id in inside or clipboard.resolves(id)) for n in clipboard.nodes]
    last = editor.selection[-1] if editor.selection else None
    parent, index = (TOP, len(tree.children(TOP)) - 1) if last is None else tree.place(last)
    check_depth(editor, parent, nodes)
    copies = _copies(editor, nodes, clipboard.cut_ids())
    edits = (Insert(node, parent, place) for place, node in enumerate(copies, index + 1))
    editor.do("Paste", edits, [node.id or TOP for node in copies])
    if tuple(nodes) != clipboard.nodes:
        editor.notice = "Pasted, and cleared the references to entities that are not in this scene"


@collection_paused()
def duplicate(editor: Editor) -> None:
    """Put a copy after each selected entity."""
    tree = editor.tree
    originals = tree.tops(editor.selection)
    parents = set(map(tree.parent, originals))
    places = {id: (p, index) for p in parents for index, id in enumerate(tree.children(p), 1)}
    copies = _copies(editor, list(map(tree.node, originals)))
    # From the last, so that the earlier places stay right.
    edits = [Insert(node, *places[id]) for id, node in zip(originals, copies, strict=True)]
    editor.do("Duplicate", reversed(edits), [node.id or TOP for node in copies])


def make_prefab(editor: Editor, name: str) -> str:
    """Move the selected entity's tree to a new file, leaving a use of it; return its name."""
    tree = editor.tree
    if editor.game is not None or len(tops := tree.tops(editor.selection)) != 1:
        raise CommandError("Select one entity, while the game is stopped")
    if not re.fullmatch(r"\w[\w .\-]*", name):
        raise CommandError("A prefab's name takes letters, digits, spaces, dots and hyphens")
    file = f"{PREFAB_FOLDER}/{name}.prefab.yaml"
    if case_variants(editor.root / file) or editor.library.find(file, exact=True):
        raise CommandError(f"{file} exists already: choose another name")
    if tree.is_part(id := tops[0]):
        raise CommandError(f"{tree.label(id)} is a part of a prefab: use Open Prefab, or Unpack")
    saved, instance = divided(editor, tree.node(id), file)
    written = CreateFile(editor.root / file, scene_text(Prefab((saved,))).encode())
    edits = [written, Remove(id), Insert(instance, *tree.place(id)), SetToken(new_token())]
    editor.do("Make Prefab", edits, [instance.id or TOP])
    return file


def _copies(editor: Editor, nodes: Sequence[Node], cut: Collection[int] = ()) -> list[Node]:
    """Return copies with new ids and names, except for `cut` ids. References are remapped."""
    ids = {id: id if id in cut else editor.tree.new_id() for id in ids_in(nodes)}
    private = private_outputs([node.components for node in Prefab(tuple(nodes)).walk()])
    copy_id = max(ids.values(), default=0) or (editor.tree.new_id() if private else 0)

    def copied(node: Node, name: str) -> Node:
        components: Components = renumber(node.components, lambda id: ids.get(id, id))
        if node.id not in cut:
            components = with_private_outputs(components, private, copy_id)
            components = replicated(editor, components)
        id = editor.tree.new_id() if node.id is None else ids[node.id]
        return Node(name, components, tuple([copied(n, n.name) for n in node.children]), id)

    names = unused_names(editor, [node.name for node in nodes if node.id not in cut])
    return [copied(node, node.name if node.id in cut else next(names)) for node in nodes]


def unused_names(editor: Editor, names: Iterable[str]) -> Iterator[str]:
    used = set(editor.live.world.names)
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    suffix = re.compile(r" \d+$")
    for name in names:
        stem = suffix.sub("", name)
        while name and name in used:
            name = f"{stem} {next(numbers[stem])}"
        used.add(name)
        yield name


def check_depth(editor: Editor, parent: int, nodes: Iterable[Node]) -> None:
    depth = len([*editor.tree.ancestors(parent)]) + (parent != TOP)
    level = list(nodes)
    while level:
        depth, level = depth + 1, [child for node in level for child in node.children]
    if depth > MAX_DEPTH:
        raise CommandError(f"Entities cannot be nested more than {MAX_DEPTH} deep")
