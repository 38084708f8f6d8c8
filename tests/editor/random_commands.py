"""Every command of the editor, each as a function of an editor and a source of random numbers."""

import json

from editor.street import components, files, png

from footlight.api.gizmos import Drag
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.data import EntityRef, retarget
from footlight.core.matrices import compose
from footlight.core.vectors import Quat, Vec3
from footlight.editor import (
    applying,
    commands,
    handles,
    materials,
    overrides,
    placing,
    scripts,
    sections,
)
from footlight.editor import asset_commands as assets
from footlight.editor.asset_import import import_files
from footlight.editor.brushes.scatter import ScatterBrush, ScatterStroke
from footlight.editor.brushes.terrain import TerrainBrush, TerrainStroke, terrains
from footlight.editor.brushes.tiles import PencilStroke, TileLayer, stamp_of, tile_maps
from footlight.editor.camera import ViewportCamera
from footlight.editor.dragging import TransformDrag
from footlight.editor.effective import IN_EFFECT
from footlight.editor.grouping import group
from footlight.editor.main_camera import make_main, window_cameras
from footlight.editor.project_settings import SettingsDraft, set_start_scene
from footlight.editor.sections import Part
from footlight.editor.tree import TOP, CommandError
from footlight.editor.unpacking import unpack

from support import write


def one_of(rng, items):
    if not (items := list(items)):
        raise CommandError("There is nothing to choose")
    return rng.choice(items)


def anyone(editor, rng):
    return rng.choice([*editor.tree.walk()] or [TOP])


def leader(editor):
    if not editor.selection:
        raise CommandError("Nothing is selected")
    return editor.selection[-1]


def a_file(editor, rng, *suffixes):
    return one_of(rng, sorted(n for n in files(editor.root) if n.endswith(suffixes or "")))


def a_prefab(editor, rng):
    return a_file(editor, rng, ".prefab.yaml")


def a_section(editor, rng):
    return one_of(rng, sections.sections(editor))


def a_script(editor, rng):
    return one_of(rng, (each.part.item for each in sections.sections(editor) if each.entry))


def a_point(rng):
    return Vec3(rng.uniform(-6, 6), 0, rng.uniform(-6, 6))


def change_setting(editor, rng):
    third = rng.randint(1, 3) / 3
    values = {
        "boolean": rng.random() < 0.5,
        "integer": rng.randint(1, 3),
        "float": rng.choice([1, 2, 4 / 7]),
        "text": "#1: 'é'",
        "vector": lambda old: [third, *old[1:]],
        "color": rng.choice(["red", "blue"]),
        "check_color": (0, rng.random(), 1),
        "entity": EntityRef(anyone(editor, rng) or 40),
    }
    shown = [(s.part, each) for s in sections.sections(editor) for each in s.settings]
    if shown := [(part, each) for part, each in shown if each.kind in values]:
        part, setting = rng.choice([p for p in shown if p[1].kind == "entity"] * 6 + shown)
        for _ in range(rng.choice([1, 2])):
            sections.change(editor, part, setting.identifier, values[setting.kind], merge="drag")
        [section] = (each for each in sections.sections(editor) if each.part == part)
        [after] = (each for each in section.settings if each.identifier == setting.identifier)
        assert setting.kind == "vector" or not after.mixed


def switch_on(editor, rng):
    section = a_section(editor, rng)
    setting = one_of(rng, (s for s in section.settings if s.kind == "optional" and s.value is None))
    sections.change(editor, section.part, setting.identifier, IN_EFFECT)


def forget(editor, rng):
    section = one_of(rng, (each for each in sections.sections(editor) if each.kept))
    sections.forget(editor, section.part, one_of(rng, section.kept))


def cut_and_paste(editor, rng):
    copied = commands.copy(editor)
    commands.delete(editor)
    if rng.random() < 0.3:
        editor.switch(rng.choice(editor.tabs))
    editor.select([anyone(editor, rng)])
    commands.paste(editor, copied)


def turn(editor, rng):
    placed = compose(a_point(rng), Quat.from_euler(10, 30, 0), (1, 2, 1))
    commands.set_world_matrices(
        editor, "Move", dict.fromkeys(editor.tree.tops(editor.selection), placed)
    )


def drag_gizmo(editor, rng):
    drag, snap, tool = TransformDrag(editor), rng.choice([0, 1]), rng.randrange(3)
    for far in 0.5, rng.uniform(1, 4):
        if tool == 0:
            drag.move((far, 0.3, 1), snap)
        elif tool == 1:
            drag.rotate((0, 0.6, 0.8), 40 * far, 15 * snap)
        else:
            drag.scale((1, far, 2), snap)
    drag.commit() if rng.random() < 0.85 else drag.cancel()


def drag_handle(editor, rng):
    found = ((id, handle) for id in editor.tree.walk() for handle in editor.gizmos(id).handles)
    (id, handle), eye = one_of(rng, found), Vec3(23, 31, 17)
    for _ in range(2):
        way = (handle.position + a_point(rng) / 4 - eye).normalized()
        handles.drag(editor, id, handle, Drag(eye, way, rng.choice([0, 0.5])))


def sweep(editor, rng, stroke):
    for seconds in 0, 0.01, 0.13:
        stroke.move(a_point(rng), seconds)
    if rng.random() < 0.15:
        editor.history.cancel_merge()


def sculpt(editor, rng):
    mode = rng.choice(["raise", "lower", "smooth", "flatten", "paint", "erase"])
    brush = TerrainBrush(mode, 5, layer=rng.randrange(2))
    sweep(editor, rng, TerrainStroke(editor, one_of(rng, terrains(editor)), brush))


def scatter(editor, rng):
    source = rng.choice([("builtin:cube", Model), (a_prefab(editor, rng), Prefab)])
    brush = ScatterBrush(*source, radius=3, density=0.03, lean=0.5, erase=rng.random() < 0.3)
    sweep(editor, rng, ScatterStroke(editor, brush))


def paint_tiles(editor, rng):
    layer = TileLayer(editor, one_of(rng, tile_maps(editor)), rng.choice(["", "tiles 2"]))
    stamp, tool = stamp_of(rng.choice([-1, 2, [[0, 1]]])), rng.randrange(4)
    first, last = ((rng.randint(-2, 5), rng.randint(-1, 3)) for _ in range(2))
    if tool == 0:
        (stroke := PencilStroke(layer, stamp)).move(first)
        stroke.move(last)
    elif tool == 1:
        layer.rectangle(first, last, stamp)
    elif tool == 2:
        layer.fill(first, stamp)
    else:
        layer.add_layer()


def some_changes(editor, rng):
    if rng.random() < 0.3:
        return overrides.changes_within(editor, editor.selection)
    section = a_section(editor, rng)
    choices = (
        overrides.changes_of(editor, editor.selection, section.part, setting)
        for setting in [None, *(each.identifier for each in section.settings)]
    )
    return one_of(rng, filter(None, choices))


def subtree(editor, id):
    """Return an entity's descendants in a fixed order, and without their references."""
    found = [[editor.tree.name(each), components(editor, each)] for each in editor.tree.walk(id)]
    alike = json.loads(json.dumps(retarget(found, lambda _: 0), sort_keys=True), parse_int=float)
    for _, data in alike:  # An applied script goes before those that stay overrides.
        data.get("scripts", []).sort(key=repr)
    return sorted(alike, key=repr)


def on_an_override(command):
    def run(editor, rng):
        changed = [id for id in editor.tree.walk() if overrides.override_of(editor, id)]
        editor.select([rng.choice(changed)] if changed else editor.selection)
        command(editor, rng)

    return run


def apply(editor, rng):
    use = one_of(rng, uses := applying.uses_around(editor, leader(editor)))
    whole, before = rng.random() < 0.5, subtree(editor, uses[0])
    changes = overrides.changes_within(editor, [use]) if whole else some_changes(editor, rng)
    applying.apply(editor, use, changes, applying.added_entities(editor, use) * whole)
    if use == uses[0] and not editor.document.children(use):
        assert subtree(editor, use) == before


def revert_unshown(editor, rng):
    found = (c for id in editor.tree.walk() for _, c in overrides.without_section(editor, id))
    overrides.revert(editor, [one_of(rng, found)])


def unpack_use(editor, rng):
    editor.select(applying.uses_around(editor, leader(editor))[:1])
    unpack(editor, completely=rng.random() < 0.3)


def a_folder(rng):
    return rng.choice(["", "art", "x", "x/y"])


def rename_file(editor, rng):
    name = a_file(editor, rng)
    new = f"{a_folder(rng)}/{rng.choice(['a', 'wood', 'É b'])}{assets.suffix_of(editor, name)}"
    assets.rename(editor, name, new.lstrip("/"))


def import_file(editor, rng):
    outside = {"wood.png": png(rng.choice(["red", "blue"])), "a.material.yaml": "texture: wood.png"}
    folder = write(editor.root.parent / "downloads", outside)
    import_files(editor, [folder / rng.choice(["", *outside])], a_folder(rng))


def share_material(editor, rng):
    editor.select(
        [one_of(rng, (id for id in editor.tree.walk() if "mesh" in components(editor, id)))]
    )
    commands.apply_material(editor, leader(editor), {"color": "red", "roughness": rng.random()})
    materials.share(editor, Part("mesh"), "material", f"materials/m{rng.randrange(99)}")


def change_material(editor, rng):
    name = a_file(editor, rng, materials.SUFFIX)
    for _ in range(rng.choice([1, 3])):
        materials.change(editor, name, "roughness", rng.randint(1, 9) / 10, merge="drag")


def change_project(editor, rng):
    draft = SettingsDraft(editor.root)
    if rng.random() < 0.5:
        draft.set_setting("width", rng.randint(100, 999))
    elif rng.random() < 0.7:
        draft.bind(rng.choice([*draft.actions]), rng.choice(["k", "-j"]))
    else:
        draft.add_action("dash")
    draft.save(editor)


ENTITIES = [
    lambda e, r: commands.create_preset(e, *r.choice(commands.presets(e)), anyone(e, r)),
    lambda e, r: commands.create(e, "New", {"scripts": ["switch.py"]}, leader(e)),
    lambda e, r: commands.place(e, Model, "builtin:cone", at=a_point(r), on_ground=True),
    lambda e, r: commands.rename(e, leader(e), r.choice(["Door", "7", "a/b: #é", ""])),
    lambda e, r: commands.enable(e, r.random() < 0.5),
    lambda e, r: commands.delete(e),
    lambda e, r: commands.duplicate(e),
    lambda e, r: commands.paste(e, commands.copy(e)),
    cut_and_paste,
    lambda e, r: group(e),
    lambda e, r: make_main(e, one_of(r, window_cameras(e))),
    lambda e, r: commands.reparent(e, e.selection, TOP, anyone(e, r)),
    lambda e, r: commands.reparent(e, e.selection, anyone(e, r), anyone(e, r)),
    lambda e, r: commands.reparent(e, [one_of(r, e.document.walk())], leader(e)),
]
SECTIONS = [
    *[change_setting] * 6,
    switch_on,
    forget,
    lambda e, r: sections.add_component(e, one_of(r, sections.missing_components(e))),
    lambda e, r: sections.add_property(e, "pick"),
    lambda e, r: sections.remove(e, a_section(e, r).part),
    lambda e, r: scripts.add_script(e, r.choice(["", a_file(e, r, "switch.py", "spin.py")])),
    lambda e, r: scripts.new_script(e, r.choice(["python", "lua", "cpp"]), f"S{r.randrange(99)}"),
    lambda e, r: scripts.move(e, a_script(e, r), r.choice([-1, 1])),
    lambda e, r: scripts.enable(e, a_script(e, r), r.random() < 0.5),
    lambda e, r: scripts.set_details(e, a_script(e, r), "switch.py", "", "Switch"),
]
VIEWPORT = [
    *[drag_gizmo, drag_handle, sculpt, scatter, paint_tiles] * 2,
    turn,
    lambda e, r: placing.drop_to_floor(e),
    lambda e, r: placing.align_to_view(e, ViewportCamera(yaw=r.randrange(360))),
]
PREFABS = [
    *[on_an_override(apply)] * 3,
    on_an_override(lambda e, r: overrides.revert(e, some_changes(e, r))),
    revert_unshown,
    unpack_use,
    lambda e, r: commands.make_prefab(e, f"Made {r.randrange(99)}"),
    lambda e, r: commands.place(e, Prefab, a_prefab(e, r), anyone(e, r)),
    lambda e, r: sections.change(e, Part("prefab"), "source", a_prefab(e, r)),
    lambda e, r: applying.open_prefab(e, leader(e)),
]
ASSETS = [
    *[rename_file] * 3,
    lambda e, r: assets.move(e, "Move", assets.moves_into(e, [a_file(e, r)], a_folder(r))),
    lambda e, r: assets.delete(e, a_file(e, r)),
    lambda e, r: assets.create(e, r.choice(assets.NEW_KINDS), f"{a_folder(r)}/New".lstrip("/")),
    import_file,
    lambda e, r: commands.create(e, "Sign", {"sprite3d": a_file(e, r, ".png")}),
    lambda e, r: commands.apply_material(e, leader(e), a_file(e, r, materials.SUFFIX)),
    share_material,
    change_material,
    change_project,
    lambda e, r: set_start_scene(e),
]
GROUPS = ENTITIES, SECTIONS, VIEWPORT, PREFABS, ASSETS
