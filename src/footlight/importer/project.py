"""The whole conversion: `project.yaml`, its scenes and bundles, and the files that are copied."""

import json
import posixpath
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from footlight.assets.files import escapes
from footlight.assets.project import PROJECT_FILE
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.fields import schema_of
from footlight.importer import bodies, entities, interface, scenery, scripts
from footlight.importer.document import Fields
from footlight.importer.folders import DORIAX_FILE, Original, is_copied
from footlight.importer.model import Data, Document, Entity, Project
from footlight.importer.writing import Writer


def convert(root: Path, report: Diagnostics) -> Project:
    """Read a Doriax project, and return it with an `output` that is ready to be written.

    Faults go to `report`. `ContentError` is raised only if nothing can be made.
    """
    original = Original(root, report)
    if (name := original.lookup(DORIAX_FILE)) is None:
        message, fix = f"{root} has no {DORIAX_FILE}", "name the folder of a Doriax project"
        raise ContentError(Location(), "missing-asset", message, fix=fix)
    project = Project(original, settings := original.document(name))
    original.assets, project.lua_root = _folder(settings, "assetsDir"), _folder(settings, "luaDir")
    for file, path in original.files.items():
        if is_copied(file):
            project.output.put(file, path)
    scenes = _read_documents(project)
    if not scenes:
        fix = "add a scene in Doriax, or mend the faults above"
        raise ContentError(
            settings.at("scenes"), "missing-key", "there is no scene to import", fix=fix
        )
    documents = [*project.bundles.values(), *scenes]
    for scene in scenes:
        scene.environment = scenery.environment(scene)
        entities.report_options("scene", scene.fields["scene"])
        entities.add_child_scenes(scene)
    # A scene refers to what its children's entities have become.
    for document in sorted(documents, key=lambda document: bool(document.child_scenes)):
        entities.convert_entities(document)
    bodies.apply_masks(project)
    for document in documents:
        entities.use_bundles(document)
    for scene in scenes:
        _complete(scene)
    interface.order_elements(project, scenes)
    _break_cycles(documents)
    scripts.check_names(original)
    writer = Writer(report)
    for document in documents:
        project.output.put(document.target, writer.text(document).encode(errors="replace"))
    project.output.put(PROJECT_FILE, _settings(project, scenes).encode(errors="replace"))
    return project


def _folder(settings: Fields, key: str) -> str:
    folder = posixpath.normpath(settings.text(key, ".").replace("\\", "/"))
    if escapes(folder) or posixpath.isabs(folder):
        message, fix = f"{key} is outside the project", "move that folder inside, in Doriax"
        settings.report.error(settings.at(key), "outside-location", message, fix=fix)
        return ""
    return "" if folder == "." else folder


def _read_documents(project: Project) -> list[Document]:
    """Read every scene and bundle, listed or not, and return the scenes, the listed ones first."""
    original, scenes = project.original, []
    listed = (original.find(e.text("filepath"), e.where) for e in project.settings.each("scenes"))
    others = (name for name in original.files if name.lower().endswith((".scene", ".bundle")))
    for name in dict.fromkeys(filter(None, (*listed, *others))):
        folder, file = posixpath.split(name)
        stem, suffix = posixpath.splitext(file)
        try:
            fields = original.document(name)
            if suffix.lower() == ".bundle":
                target = project.output.reserve(folder, stem, ".prefab.yaml")
                project.output.put(target, b"format: 1\nentities: []\n")
                project.bundles[name] = Document(project, fields, target)
                continue
            # Scripts load a scene by its name, which need not be its file's.
            title = fields.text("name") or stem
            target = project.output.reserve(folder, title, ".scene.yaml")
            project.output.put(target, b"format: 1\nentities: []\n")
            scenes.append(scene := Document(project, fields, target))
        except ContentError as error:
            original.report.add(error.diagnostic)
            continue
        project.scenes.setdefault(fields.whole("id"), scene)
        if posixpath.basename(target) != f"{title}.scene.yaml":
            fields.lose("name", f"this scene's file is {target}", "load it by that name in scripts")
    return scenes


def _complete(scene: Document) -> None:
    """Add what Doriax gives a scene by default, and drop the child scenes that are not needed."""
    root = scene.root
    for holder in scene.child_scenes.values():
        if "enabled" in holder.made and "overrides" not in holder.made["prefab"]:
            root.children.remove(holder)
    is_child = any(scene in other.child_scenes for other in scene.project.scenes.values())
    cameras = [entity.made["camera"] for entity in root.walk() if "camera" in entity.made]
    if scene.kind == "scene_2d" and not is_child and not any(c["active"] for c in cameras):
        root.add("Default Camera", transform={"position": [0, 0, 1]}, **scenery.camera2d(scene))
    if (least := scene.project.doriax.least_canvas) and any(
        "uilayout" in e.parts for e in root.walk()
    ):
        theme = {"reference_size": list(least)}
        root.children.append(Entity("Canvas", root.where, made={"theme": theme}, parent=root))


def _break_cycles(documents: list[Document]) -> None:
    uses = {
        document.target: [entity for entity in document.root.walk() if "prefab" in entity.made]
        for document in documents
    }
    while True:
        graph = {name: {e.made["prefab"]["source"] for e in found} for name, found in uses.items()}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            inner, outer = error.args[1][:2]
            for entity in [e for e in uses[outer] if e.made["prefab"]["source"] == inner]:
                message, fix = f"{inner} would contain itself", "remove this use of it"
                documents[0].report.error(entity.where, "cycle", message, fix=fix)
                entity.made["prefab"]["source"] = None
                uses[outer].remove(entity)
        else:
            return


def _settings(project: Project, scenes: list[Document]) -> str:
    settings, doriax = project.settings, project.doriax
    width, height = project.size("window") or (doriax.canvas_width, doriax.canvas_height)
    start = project.scenes.get(settings.whole("startSceneId"), scenes[0])
    values = {
        "name": (settings.text("windowTitle") or settings.text("name"))[:200],
        "scene": start.target,
        "width": width,
        "height": height,
        "fullscreen": settings.text("windowMode") == "fullscreen",
        "lua_root": project.lua_root[:1000],
    }
    table = {field.name: getattr(doriax, field.name) for field in schema_of(type(doriax))}
    return f"{_toml(values)}\n[doriax]\n{_toml(table)}"


def _toml(values: Data) -> str:
    lines = (f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in values.items() if v)
    return "".join(lines).replace("\x7f", "\\u007f")
