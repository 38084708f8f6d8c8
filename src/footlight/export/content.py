"""Copying a project's chosen files into an export."""

import json
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from footlight.assets.files import File, Root
from footlight.assets.project import PROJECT_FILE, ProjectSettings
from footlight.core.fields import schema_of
from footlight.engine.engine import Engine
from footlight.export.selection import ExportSelection
from footlight.user_data.folders import stamp_export


def copy_content(engine: Engine, selection: ExportSelection, project: Path) -> None:
    """Write the project to a folder, and outside locations beside that."""
    project.mkdir(parents=True)
    places: dict[Path, str] = {}
    for number, root in enumerate(engine.library.files.roots):
        if root.path.is_relative_to(engine.root):
            places[root.path] = root.path.relative_to(engine.root).as_posix()
        else:
            places[root.path] = f"../{number}-{root.path.name}"
        if root.path.is_dir():
            (project / places[root.path]).mkdir(parents=True, exist_ok=True)
    for folder in selection.folders:
        (project / folder).mkdir(parents=True, exist_ok=True)
    # A zip that is a location must be there, even with nothing left in it.
    sources: dict[Path, tuple[Root, list[File]]] = {
        root.path: (root, []) for root in engine.library.files.roots if root.path.is_file()
    }
    for file in selection.files:
        sources.setdefault(file.path, (file.root, []))[1].append(file)
    for source, (root, files) in sources.items():
        target = project / places[root.path] / source.relative_to(root.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if all(file.member for file in files):
            _copy_zip(root.archive(source), files, target)
        else:
            shutil.copyfile(source, target)
    # Written anew, since its locations have moved.
    settings = replace(engine.settings, assets=tuple(places.values())[1:])
    data = schema_of(ProjectSettings).encode(settings)
    lines = (f"{key} = {_toml(value)}\n" for key, value in data.items())
    (project / PROJECT_FILE).write_text("".join(lines), "utf-8")
    stamp_export(engine.settings, engine.root, project)


def _copy_zip(source: zipfile.ZipFile, members: Sequence[File], target: Path) -> None:
    """Pack these members anew, so that nothing else of the zip goes along."""
    with zipfile.ZipFile(target, "w") as copy:
        for file in members:
            entry = source.getinfo(file.member)
            blank = zipfile.ZipInfo(file.member, entry.date_time)
            copy.writestr(blank, file.read_untracked(), entry.compress_type)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
