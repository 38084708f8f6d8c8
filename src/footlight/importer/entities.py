"""Converting a document's entities, with its bundles and child scenes."""

from collections.abc import Callable
from dataclasses import replace

from footlight.core.data import resolved
from footlight.importer import (
    actions,
    bodies,
    interface,
    joints,
    meshes,
    particles,
    primitives,
    scenery,
    scripts,
    sky,
    sprites,
)
from footlight.importer.document import Fields
from footlight.importer.model import Data, Document, Entity, components_of
from footlight.importer.sprites import billboard

CONVERTERS: dict[str, Callable[[Document, Entity, Fields], None]] = {
    "camera": scenery.camera,
    "light": scenery.light,
    "sky": sky.sky,
    "fog": scenery.fog,
    "terrain": scenery.terrain,
    "sound": scenery.sound,
    "sprite": sprites.sprite,
    "tilemap": sprites.tilemap,
    "uilayout": interface.element,
    "body3d": bodies.body3d,
    "body2d": bodies.body2d,
    "joint3d": joints.joint3d,
    "joint2d": joints.joint2d,
    "lines": primitives.lines,
    "points": primitives.points,
    "meshpolygon": primitives.polygon_mesh,
    "action": actions.action,
    "particles": particles.emitter,
    "script": scripts.script,
    "button": interface.hover_scale,
}
CARRIED = {
    *CONVERTERS,
    *("transform", "mesh", "model", "instancedmesh", "bundle", "bone", "animation"),
    *("ui", "text", "image", "uicontainer", "spriteanimation", "timedaction"),
    *("polygon", "panel", *interface.CONTROLS),
    *actions.TIMED,
    *actions.TRACKS,
    "keyframetracks",
}
"""Doriax's components that some converter reads or reports."""
_LOST: dict[str, dict[str, tuple[object, str]]] = {
    "scene": {
        "ssaoEnabled": (False, "give the camera `pipeline: realistic`"),
        "ssrEnabled": (False, "give the camera `pipeline: realistic`"),
        "fixedResolutionEnabled": (False, "draw into a render texture of that size"),
        "postProcess": (None, "give the camera `effects`"),
    },
    "camera": {
        "renderToTexture": (False, "give the camera an `output`"),
        "up": ([0, 1, 0], "remove its `target`, and set its rotation"),
    },
    "light": {"spotMask": (None, "shape the cone with its angles")},
    **{
        key: {"customShader": ("", "write the shader as a material's `hook`")}
        for key in ("mesh", "ui", "sky", "points", "lines")
    },
    "instancedmesh": {"instancedBillboard": (False, "use `sprite3d` with `billboard`")},
    "body3d": {"buoyancy": (0, "apply the force from a script")},
    "sound": {"loopingPoint": (0, "split the file into an intro and a loop")},
    "panel": dict.fromkeys(("canMove", "canResize"), (False, "handle its `drag` in a script")),
    "terrain": {"foliageLayers": (None, "give the terrain a `scatter`")},
}
"""Options with no counterpart: the value at which they change nothing, and what to do instead."""
_LINKS = ("target", "actions", "label", "bar", "fill", "bodyA", "bodyB")


def report_options(key: str, fields: Fields) -> None:
    for option, (harmless, fix) in _LOST.get(key, {}).items():
        if resolved(fields.data.get(option)) not in (None, [], harmless):
            fields.lose(option, f"{option} of {key} is not imported", fix)


def _shape(document: Document, entity: Entity) -> None:
    """Convert what emitters need to know of their targets."""
    if (transform := entity.parts.get("transform")) is not None:
        entity.made = {"transform": meshes.transform(transform), **entity.made}
        # Doriax hides and shows an entity by setting the flag of each descendant.
        above = entity.parent.parts.get("transform") if entity.parent else None
        if above and not above.flag("visible", True):
            entity.made["transform"]["visible"] = True
    meshes.convert(document, entity)


def _convert(document: Document, entity: Entity) -> None:
    for key, convert in CONVERTERS.items():
        if key in entity.parts:
            convert(document, entity, entity.parts[key])
    for key, fields in entity.parts.items():
        report_options(key, fields)
        if key in ("sky", "fog") and document.is_bundle:
            fields.lose("", f"a bundle's {key} is not imported", "set the scene's `environment`")
        if key not in CARRIED:
            fix = "rebuild what it did with Footlight's components"
            fields.lose("", f"the component {key} of {entity.name!r} is not imported", fix)
    if billboard(entity) != "none" and (
        entity.children or not {"sprite3d", "text3d"} & entity.made.keys()
    ):
        entity.made["face_camera"] = {"upright": billboard(entity) == "upright"}
    if document.kind == "scene_ui" and (drawn := entity.parts.get("mesh")):
        message = "a mesh or sprite of a UI scene is placed in the world, where Y is up"
        drawn.lose("", message, "use a `picture` or a `sprite`")


def convert_entities(document: Document) -> None:
    for entity in list(document.root.walk()):
        if model := entity.parts.get("model"):
            actions.absorb_clips(document, entity, model)
        interface.absorb_parts(document, entity)
    entities = list(document.root.walk())
    for step in _shape, _convert:
        for entity in entities:
            if entity.absorbed_by is None:
                step(document, entity)
    emitting = {parent for _, parent in document.moves}
    for entity in entities:
        points = entity.parts.get("points")
        if (
            points
            and "texture" in points
            and entity not in emitting
            and "particles" not in entity.parts
        ):
            message = "the texture of points with no emitter is not imported"
            points.lose("texture", message, "call setTexture in the script")
    for entity, parent in document.moves:
        if entity not in parent.ancestors():
            entity.move_to(parent)


def add_child_scenes(document: Document) -> None:
    """Give each child scene an entity, which is disabled if it starts inactive."""
    fields = document.fields
    for item in fields.items("childScenes"):
        entry = Fields(
            item if isinstance(item, dict) else {"id": item},
            fields.at("childScenes"),
            fields.report,
        )
        if (child := document.project.scenes.get(entry.whole("id"))) is None:
            entry.refuse("id", "the id of one of the project's scenes")
            continue
        holder = document.root.add(child.name, prefab={"source": child.target})
        holder.where, document.child_scenes[child] = entry.at("id"), holder
        if not entry.flag("startActive", True):
            holder.made["enabled"] = False
        if child.kind != "scene_ui":
            message = (
                f"the child scene {child.name!r} shares this scene's camera, light and physics"
            )
            entry.lose("id", message, "for a view of its own, give it a camera with `layers`")


def _difference(new: Data, old: Data) -> Data:
    changes: Data = {}
    for key, value in new.items():
        before = old.get(key)
        if key == "scripts":
            earlier = {entry["path"]: entry for entry in before or ()}
            entries = ((e["path"], _difference(e, earlier.pop(e["path"], {}))) for e in value)
            listed = [{"path": path, **entry} for path, entry in entries if entry]
            listed += [{"path": path, "removed": True} for path in earlier]
            changes |= {key: listed} if listed else {}
        elif value != before and isinstance(value, dict) and isinstance(before, dict):
            own = {name: part for name, part in value.items() if part != before.get(name)}
            changes |= {key: own} if own else {}
        elif value != before:
            changes[key] = value
    return changes


def _override(use: Data, bundle: Document, fields: Fields, key: str) -> tuple[Data, Entity] | None:
    """Return the override of the part that an entry names, and that part."""
    if (
        "bundlePath" in fields
        and (inner := bundle.bundle(fields, "bundlePath"))
        and (root := bundle.entity(fields, "bundleRootRegistryEntity")) is not None
    ):
        nested = use.setdefault("overrides", {}).setdefault(root.id, {})
        use, bundle = nested.setdefault("prefab", {}), inner
    if (part := bundle.entity(fields, key)) is None or part.absorbed_by is not None:
        if fields.whole(key):
            message = f"{bundle.target} has no entity {fields.whole(key)} of its own to change"
            fields.lose(key, message, "make the change again in the editor")
        return None
    return use.setdefault("overrides", {}).setdefault(part.id, {}), part


def _changes(document: Document, bundle: Document, part: Entity, entry: Fields) -> Data:
    """Convert a bundle's member with and without an override, and return what differs."""
    changed = components_of(entry)
    for key, fields in changed.items():
        # Its links to other members are by ids that no file records, so the bundle's stand.
        own = part.parts[key].data if key in part.parts else {}
        links = {name: own[name] for name in _LINKS if name in own}
        changed[key] = fields if key == "camera" else replace(fields, data={**fields.data, **links})
    script = changed.pop("script", None)
    old, new = (
        Entity(part.name, entry.where, part.id, part.fields, part.parts | parts)
        for parts in ({}, changed)
    )
    for version in old, new:
        _shape(bundle, version)
        _convert(bundle, version)
    if script is not None:
        new.made["scripts"] = []
        scripts.script(document, new, script)
        interface.hover_scale(bundle, new, new.part("button"))
    bodies.apply_masks(document.project)
    if [child.made for child in old.children] != [child.made for child in new.children]:
        message = "an override of tiles, instances or further shapes is not imported"
        entry.lose("components", message, "make the change again in the editor")
    return _difference(new.made, old.made)


def use_bundles(document: Document) -> None:
    """Make each use of a bundle a `prefab`. All documents' own entities are converted by now."""
    for entity in list(document.root.walk()):
        fields = entity.parts.get("bundle")
        if (
            fields is None
            or entity.fields is None
            or not (bundle := document.bundle(fields, "path"))
        ):
            continue
        use = {"source": bundle.target, **entity.made.pop("prefab", {})}
        entity.made = {"transform": {}, **entity.made, "prefab": use}
        for entry in entity.fields.each("bundleOverrides"):
            if found := _override(use, bundle, entry, "registryEntity"):
                found[0].update(_changes(document, bundle, found[1], entry))
        for child in entity.children:
            if (
                child.fields
                and child.id
                and child.fields.whole("parentRegistryEntity")
                and (found := _override(use, bundle, child.fields, "parentRegistryEntity"))
            ):
                found[0].setdefault("children", []).append({"entity": child.id})
