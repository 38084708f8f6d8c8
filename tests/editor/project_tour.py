"""Works the Project menu, and stops an endless loop, with mouse and keys.

Pictures go to the folder in argv[2], if there is one.
"""

import subprocess
import sys
import threading
import tomllib
from pathlib import Path

from driver import driving

from footlight.editor import commands, export_job, watchdog
from footlight.editor.window.stall_prompt import SIZE, TITLE, StallPrompt

project = Path(sys.argv[1])
watchdog.STALL_SECONDS = 1.0
export_job.COMMAND = sys.executable, "-c", "import sys; sys.exit(f'No room for {sys.argv[2:]}')"
(project / "glow.py").write_text(
    "import footlight as fl\nclass Glow(fl.Component):\n    key = 'glow'\n"
    "def setup(engine):\n    engine.add_component(Glow)\n"
)


def stop_when_asked(*action):
    def xdotool(*words):
        return subprocess.run(["xdotool", *map(str, words)], capture_output=True, text=True).stdout

    def answer():
        search = "--onlyvisible", "--name", TITLE
        window = xdotool("search", "--sync", *search).strip()
        while xdotool("search", *search):
            xdotool("mousemove", "--window", window, SIZE[0] - 180, SIZE[1] - 28, "sleep", 0.2)
            xdotool(*action)

    (thread := threading.Thread(target=answer, daemon=True)).start()
    return thread


properties = project / "properties.py"
sound = properties.read_text()
properties.write_text(f"{sound}while True: pass\n")
asked = stop_when_asked("click", 1)
with driving(project, (1000, 640), StallPrompt()) as user:
    editor, shell = user.editor, user.app.shell
    asked.join()
    assert "was stopped" in editor.diagnostics[0].message
    properties.write_text(sound)
    user.until(lambda: not editor.diagnostics)

    user.click("Project")
    user.click("Settings…")
    user.click("name/##value")
    user.key("ctrl+a")
    user.type("Garden")
    user.click("modules/", "Add")
    user.click("modules/1/item/##value")
    user.type("glow.py")
    user.shot("settings")

    user.click("Input")
    user.click("##new")
    user.type("dash")
    user.key("Return")
    user.click("dash/", "Bind")
    user.key("Escape")
    user.click("dash/", "Bind")
    user.click("Up")
    user.shot("binding")
    user.click("Choose…")
    user.type("pad_y")
    user.key("Return")
    user.shot("bindings")
    user.click("Save")
    saved = tomllib.loads((project / "footlight.toml").read_text())
    assert saved["name"] == "Garden", saved
    assert saved["input"] == {"dash": {"x": ["escape"], "y": ["pad_y"]}}, saved
    assert "glow" in editor.editing.components and shell.dialog is None
    user.until(lambda: editor.engine.stats.triangles and shell.asset_index.items)

    commands.rename(editor, 3, "Floor")
    user.click("Project")
    user.click("Export…")
    assert not editor.dirty
    user.click("##Options")
    user.type('--exclude "a b"')
    user.shot("export")
    user.key("Return")
    user.until(lambda: any("Copy" in key for key in user.places))
    user.key("Escape")
    assert shell.dialog is None and not shell.error_message

    spin = project / "scripts/spin.py"
    spin.write_text(spin.read_text() + "        while True: pass\n")
    editor.play()
    asked = stop_when_asked("key", "F8")
    user.until(lambda: editor.game is None)
    asked.join()
    user.frames(3)
    [fault] = editor.diagnostics
    assert str(fault.where) == f"scripts/spin.py:{len(spin.read_text().splitlines())}", fault
    user.shot("stopped")
