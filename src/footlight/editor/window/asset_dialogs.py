"""The dialogs of the Assets panel."""

import os
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor import asset_commands, materials
from footlight.editor.asset_import import import_files
from footlight.editor.journal import Moves
from footlight.editor.sections import Part
from footlight.editor.tree import CommandError
from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.shell import Dialog, Shell

LISTED_LINES = 9


def _ask_name(
    shell: Shell,
    title: str,
    verb: str,
    name: str,
    describe: Callable[[str], str],
    then: Callable[[str], object],
) -> None:
    """`describe` says what a name would do, or raises `CommandError`."""
    checked, note, valid = None, "", False

    def contents() -> bool:
        nonlocal name, checked, note, valid
        if (name := dialogs.name_field("Name", name)) != checked:
            try:
                checked, valid = name, False
                note, valid = describe(name.strip()), True
            except (CommandError, OSError) as refusal:
                note = str(refusal)
        gui.write(note, theme.FAINT if valid else theme.ERROR, wrap=True)
        if (answer := dialogs.buttons([verb, "Cancel"], valid)) == verb:
            shell.defer(then, name.strip())
        return bool(answer)

    shell.dialog = Dialog(title, contents)


def new(shell: Shell, kind: str, folder: str, then: Callable[[str], object]) -> None:
    editor = shell.editor

    def describe(name: str) -> str:
        files = asset_commands.new_files(editor, kind, name and folder + name)
        return f"Makes {' and '.join(p.relative_to(editor.root).as_posix() for p in files)}"

    def create(name: str) -> None:
        editor.notice = f"Made {(made := asset_commands.create(editor, kind, folder + name))}"
        then(made)

    usual = "NewScript" if kind in asset_commands.LANGUAGES else kind.lower()
    _ask_name(shell, f"New {kind}", "Create", usual, describe, create)


def share_material(shell: Shell, part: Part, identifier: str) -> None:
    editor = shell.editor

    def whole(name: str) -> str:
        return name and f"{materials.FOLDER}/{name}"

    def describe(name: str) -> str:
        [path] = asset_commands.new_files(editor, "Material", whole(name))
        return f"Makes {path.relative_to(editor.root).as_posix()}, which others can use too"

    def share(name: str) -> None:
        editor.notice = f"Made {materials.share(editor, part, identifier, whole(name))}"

    usual = editor.tree.name(editor.selection[-1]).lower().replace(" ", "_") or "material"
    _ask_name(shell, "Share Material", "Save", usual, describe, share)


def rename(shell: Shell, name: str) -> None:
    editor, (folder, base) = shell.editor, posixpath.split(name)
    suffix = "" if (editor.root / name).is_dir() else asset_commands.suffix_of(editor, base)

    def whole(typed: str) -> str:
        return typed and posixpath.join(folder, typed.removesuffix(suffix) + suffix)

    def describe(typed: str) -> str:
        asset_commands.renames(editor, name, whole(typed))
        return f"It becomes {whole(typed)}, and references follow it."

    def go_on(typed: str) -> None:
        move(shell, "Rename", base, asset_commands.renames(editor, name, whole(typed)))

    _ask_name(
        shell, f"Rename {gui.plain(base)}", "Rename", base.removesuffix(suffix), describe, go_on
    )


def move_into(shell: Shell, names: Sequence[str], folder: str) -> None:
    move(shell, "Move", _caption(names), asset_commands.moves_into(shell.editor, names, folder))


def delete(shell: Shell, names: Sequence[str]) -> None:
    move(shell, "Delete", _caption(names), asset_commands.deletions(shell.editor, names))


def _caption(names: Sequence[str]) -> str:
    return posixpath.basename(names[0]) if len(names) == 1 else f"{len(names):,} files"


def move(shell: Shell, verb: str, what: str, moves: Moves) -> None:
    """Carry out moves, but first list the references that they break. A deletion always asks."""
    editor, deleting = shell.editor, verb == "Delete"
    if not moves:
        return
    outcome = asset_commands.consequences(editor, moves)
    broken, changed = outcome.broken, len(outcome.changed)

    def go_on() -> None:
        asset_commands.move(editor, f"{verb} {what}", moves)
        editor.notice = f"{verb}d {what}"
        if changed:
            editor.notice += f", and updated {changed:,} reference{'s' * (changed != 1)}"

    def contents() -> bool:
        count = f"{len(broken):,} reference{'s' * (len(broken) != 1)}"
        if not broken:
            gui.write("No reference to it was found.")
        else:
            fate = "will lead nowhere:" if deleting else "cannot be updated for you:"
            gui.write(f"{count} {fate}", theme.WARNING, wrap=True)
            height = imgui.get_text_line_height_with_spacing() * min(len(broken), LISTED_LINES)
            imgui.begin_child("references", (0, height + gui.em(0.3)))
            for index in gui.visible(len(broken)):
                where, name = broken[index].where, broken[index].mention.name
                gui.write(f"{where.file}:{where.line}")
                imgui.same_line(0, gui.em())
                gui.write(gui.shortened(name, imgui.get_content_region_avail().x), theme.FAINT)
            imgui.end_child()
        if deleting:
            gui.write("Undo brings it back. It stays in .footlight/trash.", theme.FAINT, wrap=True)
        elif changed:
            gui.write(f"{changed:,} more will be updated.", theme.FAINT)
        if (answer := dialogs.buttons([verb, "Cancel"])) == verb:
            shell.defer(go_on)
        return bool(answer)

    if broken or deleting:
        shell.dialog = Dialog(f"{verb} {gui.plain(what)}?", contents)
    else:
        go_on()


class ImportDialog:
    """A file browser. It opens where it was last."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._typed = shell, str(shell.editor.root.parent)
        self._folder = shell.editor.root.parent
        self._entries: list[tuple[bool, str]] = []
        """Whether each is a file, and its name."""
        self._chosen: list[str] = []

    def open(self, into: str) -> None:
        self._show(str(self._folder))
        self._shell.dialog = Dialog("Import", lambda: self._draw(into))

    def _show(self, typed: str) -> None:
        """List a folder, or the folder of a file with that chosen."""
        self._typed, path = typed, Path(os.path.expanduser(typed.strip().strip('"')))
        is_file = os.path.isfile(path)
        self._chosen, folder = ([path.name], path.parent) if is_file else ([], path)
        try:
            names = [name for name in os.listdir(folder) if name[0] != "."]
        except (OSError, ValueError):
            self._entries = []
            return
        self._folder, entries = folder, [(os.path.isfile(folder / name), name) for name in names]
        self._entries = sorted(entries, key=lambda entry: (entry[0], entry[1].casefold()))

    def _draw(self, into: str) -> bool:
        going, opened = None, False
        if gui.icon_button(fa.ICON_FA_ARROW_UP, "The folder above"):
            going = str(self._folder.parent)
        imgui.same_line()
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        changed, typed = imgui.input_text("##path", self._typed)
        going = typed if changed else going
        imgui.begin_child("entries", (0, gui.em(15)))
        for index in gui.visible(len(self._entries)):
            is_file, name = self._entries[index]
            icon = fa.ICON_FA_FILE if is_file else fa.ICON_FA_FOLDER
            if imgui.selectable(f"{icon}  {gui.plain(name)}##{index}", name in self._chosen)[0]:
                self._chosen = gui.clicked([each for _, each in self._entries], self._chosen, name)
            if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
                going, opened = (None, True) if is_file else (str(self._folder / name), False)
        imgui.end_child()
        note = f"Copies go into {into or 'the project'}, with the files that they need."
        gui.write(note, theme.FAINT, wrap=True)
        answer = dialogs.buttons(["Import", "Cancel"], self._chosen)
        if answer == "Import" or opened:
            paths = [self._folder / name for name in self._chosen]
            self._shell.defer(import_files, self._shell.editor, paths, into)
        if going is not None:
            self._show(going)
        return bool(answer) or opened
