"""Commands on the project's files and folders, which are named by their paths within it."""

import posixpath
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from footlight.assets.files import SKIPPED_FOLDERS, escapes, normalise
from footlight.assets.project import PROJECT_FILE
from footlight.core.atomic_files import case_variants, folded_name
from footlight.editor.asset_edits import MoveFiles, tab_texts, trash_folder
from footlight.editor.journal import Moves
from footlight.editor.session import Editor
from footlight.editor.starting import NEW_SCENE
from footlight.editor.tree import CommandError
from footlight.engine.references import Outcome, Renaming
from footlight.scripting import templates

MAX_NAME_BYTES = 200
# What some system forbids, and `#`, which starts the name of a part of a file.
_FORBIDDEN = re.compile(r'[<>:"|?*#\x00-\x1f]')
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_SHADER = """\
// A material's hook. Each uniform is set by the material's or the mesh's inputs.
uniform float ripple;

void vertex(inout Vertex v) {
    v.position.y += ripple * sin(4.0 * fl_time + 6.0 * v.position.x);
}

void fragment(inout Fragment f) {
    f.color.rgb *= 1.0;
}
"""
TEMPLATES = {
    "Scene": (".scene.yaml", NEW_SCENE),
    "Prefab": (".prefab.yaml", "format: 1\nentities:\n  - name: Root\n    id: 1\n"),
    "Material": (".material.yaml", "color: white\n"),
    "Shader": (".glsl", _SHADER),
}
LANGUAGES = {"Python Script": "python", "Lua Script": "lua", "C++ Script": "cpp"}
NEW_KINDS = ("Folder", *TEMPLATES, *LANGUAGES)


def checked_path(editor: Editor, name: str) -> Path:
    """Return the full path for a new name, or raise `CommandError` if it cannot be one."""
    if not name.strip() or name[0] in "/\\" or escapes(name) or normalise(name) == ".":
        raise CommandError("Give a name within the project")
    for part in (name := normalise(name)).split("/"):
        if forbidden := _FORBIDDEN.search(part):
            raise CommandError(f"A name cannot hold {forbidden[0]!r}")
        if part[0] in ". " or part[-1] in ". ~":
            raise CommandError("A name cannot start or end with a dot or a space, or end with ~")
        if _RESERVED.fullmatch(part) or part in SKIPPED_FOLDERS:
            raise CommandError(f"{part} is a reserved name")
        if len(part.encode(errors="replace")) > MAX_NAME_BYTES:
            raise CommandError(f"A name can have at most {MAX_NAME_BYTES} bytes")
    # A folder that exists in another letter case is that folder.
    path, *folders = editor.root, *name.split("/")[:-1]
    for folder in folders:
        variants = case_variants(path := path / folder)
        path = path if path in variants or not variants else variants[0]
        if variants and not path.is_dir():
            raise CommandError(f"{path.name} is a file, not a folder")
    return path / posixpath.basename(name)


def new_path(editor: Editor, name: str) -> Path:
    """Like `checked_path`, for a name that nothing may have yet."""
    if case_variants(path := checked_path(editor, name)):
        raise CommandError(f"{name} exists already")
    return path


def new_files(editor: Editor, kind: str, name: str) -> dict[Path, bytes | None]:
    """Return what `create` would write, with None for a folder, or raise `CommandError`."""
    path = checked_path(editor, name)
    if kind == "Folder":
        return {new_path(editor, name): None}
    if kind in TEMPLATES:
        suffix, text = TEMPLATES[kind]
        return {new_path(editor, name.removesuffix(suffix) + suffix): text.encode()}
    try:
        folder = posixpath.dirname(normalise(name))
        script = templates.new_script(LANGUAGES[kind], path.stem, "Object", folder)
    except ValueError as error:
        raise CommandError(str(error)) from None
    return {new_path(editor, file): text.encode() for file, text in script.files.items()}


def create(editor: Editor, kind: str, name: str) -> str:
    """Make one of `NEW_KINDS`, from a name without its suffix, and return its whole name."""
    files = new_files(editor, kind, name)
    add_files(editor, f"New {kind}", files)
    return [*files][-1].relative_to(editor.root).as_posix()


def add_files(editor: Editor, step: str, files: Mapping[Path, bytes | Path | None]) -> None:
    """Add files as one step: each from bytes or as a copy of another, and a folder for None."""
    _check_stopped(editor)
    staging, moves = trash_folder(editor.root), {}
    try:
        for path, source in files.items():
            staged = staging / path.relative_to(editor.root)
            (staged if source is None else staged.parent).mkdir(parents=True, exist_ok=True)
            if isinstance(source, Path):
                shutil.copyfile(source, staged)
            elif source is not None:
                staged.write_bytes(source)
            if not any(folder in files for folder in path.parents):
                moves[staged] = path
        editor.do_in_project(step, [MoveFiles(editor, moves, creates=True)])
        editor.reload()
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def renames(editor: Editor, name: str, new_name: str) -> Moves:
    """Return the move that gives a file or folder another path."""
    [source], target = _sources(editor, [name]), checked_path(editor, new_name)
    if source.is_file() and (suffix := suffix_of(editor, name)).lower() != (
        suffix_of(editor, new_name).lower()
    ):
        raise CommandError(f"Its name must end in {suffix}" if suffix else "It takes no suffix")
    return _checked({source: target})


def moves_into(editor: Editor, names: Iterable[str], folder: str) -> Moves:
    """Return the moves that put files and folders into a folder; the project's own is ""."""
    targets = {
        source: checked_path(editor, posixpath.join(folder, "x")).with_name(source.name)
        for source in _sources(editor, names)
    }
    if len({folded_name(target.name) for target in targets.values()}) < len(targets):
        raise CommandError("Two of them have the same name")
    return _checked(targets)


def deletions(editor: Editor, names: Iterable[str]) -> Moves:
    """Return the moves that put files and folders into the trash."""
    trash = trash_folder(editor.root)
    return {source: trash / source.relative_to(editor.root) for source in _sources(editor, names)}


def consequences(editor: Editor, moves: Moves) -> Outcome:
    """Return the references that moves would change and break, in files and in unsaved tabs."""
    renaming, unsaved = Renaming(editor.editing, moves), Outcome()
    saved = renaming.on_disk()
    tab_texts(editor, renaming, unsaved)
    shown = {tab.path for tab in editor.tabs}
    saved.broken = [r for r in saved.broken if r.holder.path not in shown] + unsaved.broken
    saved.changed = [c for c in saved.changed if c[0].holder.path not in shown] + unsaved.changed
    return saved


def move(editor: Editor, step: str, moves: Moves) -> None:
    """Carry out `renames`, `moves_into` or `deletions`, as one step."""
    _check_stopped(editor)
    if moves:
        editor.do_in_project(step, [MoveFiles(editor, moves)])
        editor.reload()


def rename(editor: Editor, name: str, new_name: str) -> None:
    move(editor, f"Rename {posixpath.basename(name)}", renames(editor, name, new_name))


def delete(editor: Editor, *names: str) -> None:
    move(editor, "Delete Files", deletions(editor, names))


def suffix_of(editor: Editor, name: str) -> str:
    """Return the ending that says what a file is, such as `.scene.yaml`."""
    known = (suffix for reader in editor.library.readers for suffix in reader.suffixes)
    longest = max((len(suffix) for suffix in known if name.lower().endswith(suffix)), default=0)
    return name[-longest:] if longest else posixpath.splitext(name)[1]


def _check_stopped(editor: Editor) -> None:
    if editor.game is not None:
        raise CommandError("Stop the game first: it is using the project's files")


def _sources(editor: Editor, names: Iterable[str]) -> list[Path]:
    """Return those that do not lie within another of them."""
    settings = editor.editing.settings
    fixed = [root.path for root in editor.library.files.roots]
    fixed += (editor.root / name for name in (PROJECT_FILE, settings.lua_root))
    paths: dict[Path, None] = {}
    for name in names:
        path = editor.root / normalise(name)
        if escapes(name) or not (path.is_relative_to(editor.root) and path.exists()):
            raise CommandError(f"{name} is no file or folder of this project's own")
        if any(each.is_relative_to(path) for each in fixed):
            raise CommandError(f"{name or 'The project'} must stay, as {PROJECT_FILE} needs it")
        paths[path] = None
    return [path for path in paths if not any(folder in paths for folder in path.parents)]


def _checked(moves: Moves) -> Moves:
    moves = {source: target for source, target in moves.items() if source != target}
    for source, target in moves.items():
        if target.is_relative_to(source):
            raise CommandError(f"{source.name} cannot move into itself")
        if set(case_variants(target)) - {source}:
            raise CommandError(f"{target.name} exists already there")
    return moves
