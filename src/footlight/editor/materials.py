"""Commands on shared materials, which are `.material.yaml` files."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from footlight.assets.inline import Material
from footlight.assets.library import decode_text
from footlight.assets.material_file import MaterialReader, material_data
from footlight.assets.scene_source import patched_yaml, spelled_like
from footlight.core.fields import schema_of
from footlight.core.settings import Form
from footlight.editor import sections
from footlight.editor.asset_commands import new_path
from footlight.editor.component_data import respelled
from footlight.editor.effective import IN_EFFECT, neutral_value
from footlight.editor.file_edits import CreateFile, WriteFile
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError

FOLDER = "materials"
[SUFFIX] = MaterialReader.suffixes


def is_shared(name: object) -> bool:
    """Tell whether a field's value is the name of a material that can be edited."""
    return isinstance(name, str) and name.lower().endswith(SUFFIX)


def share(editor: Editor, part: sections.Part, identifier: str, name: str) -> str:
    """Move the selection's own material into a file, as one step, and return the file's name."""
    if editor.game is not None:
        raise CommandError("Stop the game first: what is changed during Play does not last")
    found = (s for each in sections.sections(editor) if each.part == part for s in each.settings)
    setting = next((each for each in found if each.identifier == identifier), None)
    if setting is None or setting.mixed or not isinstance(setting.value, Material):
        raise CommandError("Select entities that have the same material of their own")
    path = new_path(editor, name.removesuffix(SUFFIX) + SUFFIX)
    data = schema_of(Material).encode(setting.value, setting.value.kept)
    written = editor.tree.components(sections.targets(editor)[-1]).get(part.key)
    if isinstance(written, dict) and isinstance(own := written.get(identifier), dict):
        data = own  # It has the user's spelling, such as a colour's name.
    name, step = path.relative_to(editor.root).as_posix(), object()
    text = patched_yaml("", {}, data)
    editor.do("Share Material", [CreateFile(path, text.encode())], merge=step)
    sections.change(editor, part, identifier, name, merge=step)
    return name


def form(editor: Editor, name: str) -> Form:
    """Return a shared material's fields as they are saved, or raise `ContentError`."""
    text = decode_text(_path(editor, name).read_bytes(), name, strict=True)
    return Form(schema_of(Material), material_data(text, name))


def change(editor: Editor, name: str, identifier: str, value: Any, merge: Hashable = None) -> None:
    """Set a field and save the file. A function is given the old value; see `sections.change`."""
    path = _path(editor, name)
    if (draft := editor.texts.files.get(path)) and draft.dirty:
        raise CommandError(f"{name} has unsaved changes in the Code panel")
    text = decode_text(old := path.read_bytes(), name, strict=True)
    fields = Form(schema := schema_of(Material), written := material_data(text, name))
    if identifier not in fields.values:
        raise CommandError(f"There is no setting {identifier!r} here")
    before = fields.pack()
    if (new := value(fields.values[identifier]) if callable(value) else value) is IN_EFFECT:
        new = neutral_value(schema.fields[identifier].kind)
    try:
        fields.set_setting(identifier, new)
        data: Any = respelled(written, before, fields.pack())
        changed = spelled_like(old, patched_yaml(text, written, data))
    except (ValueError, TypeError) as error:
        raise CommandError(str(error)) from None
    if data is not written:
        step = f"Change {sections.title_of(identifier)} of {path.name.removesuffix(SUFFIX)}"
        editor.do_in_project(
            step, [WriteFile(path, old, changed, optional=True)], merge and (path, merge)
        )
        # Of a drag, only the first version is needed.
        edits: list[Any] = editor.project_history.done[-1].edits
        edits[:] = [replace(edits[0], old=changed)]
        editor.reload_assets()


def _path(editor: Editor, name: str) -> Path:
    if not is_shared(name):
        raise CommandError(f"Only a material in a {SUFFIX} file can be edited here")
    return editor.texts.locate(name)
