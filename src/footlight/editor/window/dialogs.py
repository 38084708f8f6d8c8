"""Modal dialogs. Only one is open at a time."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import Location
from footlight.editor import commands, scripts
from footlight.editor.asset_index import SCRIPT_SUFFIXES
from footlight.editor.recovery import newest_of_each
from footlight.editor.tab import Tab
from footlight.editor.tree import ChangedOnDisk, CommandError
from footlight.editor.window import gui, theme, widgets
from footlight.editor.window.chooser import Chooser
from footlight.editor.window.shell import Dialog, Shell
from footlight.scene.scripts import ScriptEntry

Callback = Callable[[], object]
LANGUAGES = {"Python": "python", "Lua": "lua", "C++": "cpp"}


def draw(shell: Shell) -> None:
    if (dialog := shell.dialog) is None:
        return
    name = f"{dialog.title}##dialog"
    if not imgui.is_popup_open(name):
        imgui.open_popup(name)
    imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), pivot=(0.5, 0.52))
    room = imgui.get_main_viewport().size
    imgui.set_next_window_size((min(gui.em(dialog.width_em), room.x), 0))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (gui.em(1.3), gui.em(1.1)))
    flags = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_saved_settings
    opened = imgui.begin_popup_modal(name, None, flags)[0]
    imgui.pop_style_var()
    if opened:
        with gui.font(shell.fonts.bold, 1.2):
            gui.write(dialog.title)
        imgui.dummy((0, gui.em(0.4)))
        escaped = dialog.cancellable and pressed(imgui.Key.escape)
        if dialog.draw() or escaped:
            imgui.close_current_popup()
            shell.dialog = None
        imgui.end_popup()


def pressed(key: imgui.Key) -> bool:
    """Tell whether a key went down that is meant for the dialog, not for a list above it."""
    own = imgui.is_window_focused() and not imgui.is_window_appearing()
    return own and imgui.is_key_pressed(key, False)


def buttons(names: Sequence[str], enabled_if: object = True, *, enter: bool = True) -> str:
    """Draw the row of answers, and return the one given. Enter gives the first."""
    imgui.dummy((0, gui.em(0.6)))
    width, gap = gui.em(6.5), imgui.get_style().item_spacing.x
    imgui.dummy((0, 0))
    gui.right_aligned(len(names) * (width + gap) - gap)
    with gui.enabled(enabled_if):
        keys = imgui.Key.enter, imgui.Key.keypad_enter
        entered = enter and enabled_if and any(map(pressed, keys))
        answer = names[0] if gui.main_button(names[0], width) or entered else ""
    for name in names[1:]:
        imgui.same_line()
        answer = name if imgui.button(name, (width, 0)) else answer
    return answer


def name_field(title: str, text: str) -> str:
    widgets.label(title)
    if imgui.is_window_appearing():
        imgui.set_keyboard_focus_here()
    imgui.set_next_item_width(-1)
    return imgui.input_text(f"##{title}", text, imgui.InputTextFlags_.auto_select_all)[1]


def ask(
    shell: Shell, title: str, text: str, answers: dict[str, Callback], *, cancellable: bool = True
) -> None:
    def contents() -> bool:
        gui.write(text, wrap=True)
        answer = buttons([*answers, *["Cancel"] * cancellable])
        if answer in answers:
            shell.defer(answers[answer])
        return bool(answer)

    shell.dialog = Dialog(title, contents, cancellable)


def ask_name(shell: Shell, title: str, name: str, note: str, then: Callable[[str], object]) -> None:
    def contents() -> bool:
        nonlocal name
        name = name_field("Name", name)
        gui.write(note, theme.FAINT, wrap=True)
        if (answer := buttons(["Save", "Cancel"], name.strip())) == "Save":
            shell.defer(then, name.strip())
        return bool(answer)

    shell.dialog = Dialog(title, contents)


def save(shell: Shell, tab: Tab, then: Callback = tuple, path: Path | None = None) -> None:
    """Save a tab, asking for a name or for permission to overwrite if need be; then go on."""

    def write(overwrite: bool = True) -> None:
        shell.editor.save(path, overwrite=overwrite, tab=tab)
        then()

    if path is None and tab.path is None:
        save_as(shell, tab, then)
        return
    try:
        write(overwrite=False)
    except ChangedOnDisk as conflict:
        ask(shell, "Replace the file?", f"{conflict}. Saving replaces it.", {"Replace": write})


def save_as(shell: Shell, tab: Tab, then: Callback = tuple) -> None:
    prefab = ".prefab." in tab.name.lower()
    suffix = next(each for each in SceneReader.suffixes if (".prefab." in each) == prefab)

    def named(name: str) -> None:
        whole = name.lower().endswith(SceneReader.suffixes)
        save(shell, tab, then, Path(name if whole else name + suffix))

    shell.editor.switch(tab)
    note = f"Within {shell.editor.root}; {suffix} is added."
    ask_name(shell, "Save Scene As", tab.name.rsplit(".", 2)[0] or "level", note, named)


def save_all(shell: Shell, then: Callback = tuple, tabs: Sequence[Tab] = ()) -> None:
    """Save these tabs, by default all; then go on."""
    named_first = sorted(tabs or shell.editor.tabs, key=lambda tab: tab.path is None)
    if tab := next((tab for tab in named_first if tab.dirty), None):
        save(shell, tab, lambda: save_all(shell, then, tabs))
    else:
        then()


def after_saving(shell: Shell, tabs: Sequence[Tab], then: Callback) -> None:
    """Call `then` once the user has saved or discarded the unsaved work of each tab."""
    if not (unsaved := [tab for tab in tabs if tab.dirty]):
        then()
        return

    def go_on() -> None:
        after_saving(shell, unsaved[1:], then)

    shell.editor.switch(tab := unsaved[0])
    text = f"{tab.title} has changes that are not saved."
    ask(shell, "Save the scene?", text, {"Save": lambda: save(shell, tab, go_on), "Discard": go_on})


def open_scene(shell: Shell) -> None:
    editor, words = shell.editor, ""
    files = editor.library.listing(*SceneReader.suffixes)
    names = sorted(file.name for file in files if file.root.path == editor.root and not file.member)

    def contents() -> bool:
        nonlocal words
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        matches = gui.matching(names, words := gui.search("Search scenes", words))
        chosen = ""
        imgui.begin_child("scenes", (0, gui.em(12)))
        for index in gui.visible(len(matches)):
            if imgui.selectable(gui.plain(matches[index]), index == 0)[0]:
                chosen = matches[index]
        imgui.end_child()
        answer = buttons(["Open", "Cancel"], matches)
        if chosen := chosen or (matches[0] if answer == "Open" else ""):
            shell.defer(editor.open, Path(chosen))
        return bool(chosen or answer)

    shell.dialog = Dialog("Open Scene", contents)


def make_prefab(shell: Shell) -> None:
    editor = shell.editor
    note = f"It is written to {commands.PREFAB_FOLDER}/, and a use of it takes its place."
    name = editor.tree.label(editor.selection[-1])
    ask_name(shell, "Make Prefab", name, note, lambda name: commands.make_prefab(editor, name))


def recover(shell: Shell) -> None:
    """Offer the newest unsaved work on each file, and then any that is older."""
    editor = shell.editor
    if not (offered := newest_of_each(editor.leftovers)):
        return
    when = time.strftime("%d %B at %H:%M", time.localtime(offered[0].time))
    names = "".join(f"\n    {name or 'a new scene'}" for each in offered for name in each.names)
    text = (
        f"The editor ended on {when} with unsaved work on:{names}\n"
        "Recovering it changes no file until you save."
    )

    def restore() -> None:
        for recovery in reversed(offered):
            shell.attempt(partial(editor.restore, recovery))
        shell.focus = "Viewport" if any(recovery.text for recovery in offered) else "Code"

    def discard() -> None:
        for recovery in offered:
            editor.discard(recovery)
        recover(shell)

    answers: dict[str, Callback] = {"Recover": restore, "Discard": discard, "Later": tuple}
    ask(shell, "Recover unsaved work?", text, answers, cancellable=False)


def _radios(title: str, options: Sequence[str], chosen: int) -> int:
    widgets.label(title)
    for index, option in enumerate(options):
        if index:
            imgui.same_line(0, gui.em(0.8))
        chosen = index if imgui.radio_button(option, index == chosen) else chosen
    return chosen


def new_script(shell: Shell) -> None:
    editor, name, language, kind = shell.editor, "NewScript", 0, 0
    base = scripts.subclass_base(editor)

    def create(language: str, name: str, subclass: bool) -> None:
        files = scripts.new_script(editor, language, name, subclass=subclass)
        editor.notice = f"Wrote {' and '.join(files)}"

    def contents() -> bool:
        nonlocal name, language, kind
        name = name_field("Name", name)
        language = _radios("Language", list(LANGUAGES), language)
        word = list(LANGUAGES.values())[language]
        with gui.enabled(word != "lua"):
            kind = _radios("Kind", ["Subclass", "Script class"], kind)
        subclass = kind == 0 or word == "lua"
        imgui.spacing()
        try:
            files = list(scripts.planned(editor, word, name, subclass).files)
            role = f"is the {base} itself" if subclass else "only refers to its entity"
            note = "" if word == "lua" else f" The script {role}."
            gui.write(f"Writes {' and '.join(files)}.{note}", theme.FAINT, wrap=True)
        except CommandError as refusal:
            files = []
            gui.write(str(refusal), theme.ERROR, wrap=True)
        if (answer := buttons(["Create", "Cancel"], files)) == "Create":
            shell.defer(create, word, name, subclass)
        return bool(answer)

    shell.dialog = Dialog("New Script", contents)


def script_details(shell: Shell, index: int, entry: ScriptEntry) -> None:
    editor, chooser = shell.editor, Chooser()
    path, header, class_name = entry.path, entry.header, entry.class_name

    def file_row(title: str, name: str, suffixes: Sequence[str]) -> str:
        with gui.scope(title):
            widgets.label(title)
            if widgets.field_button(name or "None", widgets.free_width(2), faint=not name):
                chooser.open([(file.name, file.name) for file in editor.library.listing(*suffixes)])
            chosen = chooser.draw(typed=True)
            widgets.same_line()
            with gui.enabled(name):
                if gui.icon_button(fa.ICON_FA_FILE_CODE, "Open"):
                    shell.defer(shell.opening, Location(name, 1))
                widgets.same_line()
                cleared = gui.icon_button(fa.ICON_FA_XMARK, "Clear")
        return "" if cleared else chosen(name) if chosen else name

    def contents() -> bool:
        nonlocal path, header, class_name
        if (source := file_row("Source", path, SCRIPT_SUFFIXES)) != path:
            likely = scripts.entry_for(editor, source) if source else ScriptEntry()
            path, header, class_name = likely.path, likely.header, likely.class_name
        if header or path.lower().endswith(".cpp"):
            header = file_row("Header", header, (".h", ".hpp"))
        widgets.label("Class")
        imgui.set_next_item_width(widgets.free_width(1))
        class_name = imgui.input_text("##class", class_name)[1]
        widgets.same_line()
        with gui.enabled(path):
            if gui.icon_button(fa.ICON_FA_CHEVRON_DOWN, "Classes in the file"):
                chooser.open([(name, name) for name in editor.catalog.classes(header or path)])
        if chosen := chooser.draw():
            class_name = chosen(class_name)
        if (answer := buttons(["Apply", "Cancel"])) == "Apply":
            shell.defer(scripts.set_details, editor, index, path, header, class_name.strip())
        return bool(answer)

    shell.dialog = Dialog("Edit Script Details", contents)
