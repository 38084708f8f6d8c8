"""Commands on an entity's scripts. Removing one is `sections.remove`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from footlight.core.atomic_files import case_variants
from footlight.core.settings import Form
from footlight.editor.component_data import script_entries, with_scripts
from footlight.editor.edits import Edit, SetComponents
from footlight.editor.file_edits import CreateFile
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.physics.components import Body, Body2D
from footlight.scene.scripts import ScriptEntry
from footlight.scripting import templates

FOLDER = "scripts"


def subclass_base(editor: Editor) -> str:
    """Return the narrowest wrapper that suits all the selected entities."""
    scene, live = editor.engine.scene, editor.live
    bases = {templates.base_for(scene, live.row(id)) for id in editor.selection}
    return (
        bases.pop() if len(bases) == 1 else "EntityHandle" if "EntityHandle" in bases else "Object"
    )


def planned(editor: Editor, language: str, name: str, subclass: bool) -> templates.NewScript:
    """Return the files that New Script would write, or raise `CommandError`."""
    base = subclass_base(editor) if subclass else "ScriptBase"
    world, rows = editor.live.world, list(map(editor.live.row, editor.selection))
    bodies = (world.get(row, Body) or world.get(row, Body2D) for row in rows)
    trigger = bool(rows) and all(body and body.type == "trigger" for body in bodies)
    try:
        script = templates.new_script(language, name, base, FOLDER, trigger=trigger)
    except ValueError as error:
        raise CommandError(str(error)) from None
    if language == "lua" and (lua_root := editor.editing.settings.lua_root):
        script = replace(script, files={f"{lua_root}/{n}": t for n, t in script.files.items()})
    for file in script.files:
        if case_variants(editor.root / file) or editor.library.find(file, exact=True):
            raise CommandError(f"{file} exists already: choose another name, or use Add Script")
    return script


def new_script(editor: Editor, language: str, name: str, *, subclass: bool = True) -> list[str]:
    """Write a script from a template and append it, as one step; return the files' names."""
    if editor.game is not None:
        raise CommandError("Stop the game first: what is added during Play does not last")
    script = planned(editor, language, name, subclass)
    files = [CreateFile(editor.root / file, text.encode()) for file, text in script.files.items()]
    step = object()
    editor.do("New Script", [*files, *_edits(editor, lambda e: e.append(script.entry))], merge=step)
    # Only now that the files exist can their properties be read.
    filled = _edits(editor, lambda entries: entries.append(_declared(editor, entries.pop())))
    editor.do("New Script", filled, merge=step)
    return list(script.files)


def add_script(editor: Editor, path: str = "") -> None:
    """Append an entry, which is empty unless a file is named. No file is written."""
    entry = _declared(editor, entry_for(editor, path)) if path else ScriptEntry()
    editor.do("Add Script", _edits(editor, lambda entries: entries.append(entry)))


def entry_for(editor: Editor, path: str) -> ScriptEntry:
    """Return the likeliest entry for a file: with its header, if it has one, and first class."""
    stem, _, suffix = path.rpartition(".")
    header = ""
    if suffix.lower() in ("cpp", "h", "hpp"):
        headers = (f"{stem}.{ending}" for ending in ("h", "hpp"))
        header = next((name for name in headers if editor.library.find(name, exact=True)), "")
        path = f"{stem}.cpp"
    classes = editor.catalog.classes(header or path)
    return ScriptEntry(path, header, classes[0] if classes else "")


def set_details(editor: Editor, index: int, path: str, header: str, class_name: str) -> None:
    """Point an entry at another file or class. Values that it does not declare are kept."""

    def edit(entries: list[ScriptEntry]) -> None:
        entry = replace(entries[index], path=path, header=header, class_name=class_name)
        entries[index] = _declared(editor, entry)

    editor.do("Edit Script Details", _edits(editor, edit))


def enable(editor: Editor, index: int, enabled: bool) -> None:
    def edit(entries: list[ScriptEntry]) -> None:
        entries[index] = entries[index].changed(enabled=enabled)

    editor.do("Enable Script" if enabled else "Disable Script", _edits(editor, edit))


def move(editor: Editor, index: int, by: int) -> None:
    """Move an entry up (-1) or down (1)."""

    def edit(entries: list[ScriptEntry]) -> None:
        if 0 <= index + by < len(entries):
            entries.insert(index + by, entries.pop(index))

    editor.do("Move Script Up" if by < 0 else "Move Script Down", _edits(editor, edit))


def _declared(editor: Editor, entry: ScriptEntry) -> ScriptEntry:
    """Return an entry with every property that its script declares, so that all are saved."""
    schema = editor.catalog.schema(entry) if entry.path else None
    if schema is None:
        return entry
    return replace(entry, properties=Form(schema, entry.properties, defaults=True).pack())


def _edits(editor: Editor, edit: Callable[[list[ScriptEntry]], object]) -> Iterable[Edit]:
    if not editor.selection:
        raise CommandError("Select an entity first")
    edits = []
    for id in editor.selection:
        components = editor.tree.components(id)
        if (entries := script_entries(components)) is None:
            raise CommandError(f"Fix or remove the scripts of {editor.tree.label(id)} first")
        edit(entries)
        edits.append(SetComponents(id, with_scripts(components, entries)))
    return edits
