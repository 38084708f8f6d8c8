"""The Assets panel, run by test_window.py: assets_tour.py PROJECT [FOLDER FOR PICTURES]."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from driver import driving

import glfw  # isort: skip
from PIL import Image

from footlight.core.data import resolved

project = Path(sys.argv[1])


def files():
    own = (path for path in project.rglob("*") if not {".footlight", "__pycache__"} & {*path.parts})
    return {path: path.is_file() and path.read_bytes() for path in own}


with TemporaryDirectory() as downloads, driving(project) as user:
    editor, shell = user.editor, user.app.shell
    Image.radial_gradient("L").save(Path(downloads, "spot.png"))
    Path(downloads, "sign.mtl").write_text("newmtl a\nmap_Kd spot.png\n")
    Path(downloads, "sign.obj").write_text(
        "mtllib sign.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n"
    )
    Path(downloads, "notes.txt").write_text("Use spot.png on the ground\n")
    before = files()

    def look(name):
        if sys.argv[2:]:
            user.frames(12)
            user.screenshot(Path(sys.argv[2], f"{name}.png"))

    def answer(text):
        user.type(text)
        user.key("Return")
        user.frames(4)
        assert not shell.error_message, shell.error_message

    def mesh(id):
        return resolved(editor.tree.components(id))["mesh"]

    def ground():
        x, y = user.seen((-4, 0, 3))
        user.app._paint, idle = user._paint, user.app._paint
        pixel = user.app.pixels()[round(y), round(x)]
        user.app._paint = idle
        return pixel.astype(int)

    # A folder, a model with what it needs, and a file dropped on the window.
    user.click("###new asset")
    look("new")
    user.click("Folder…")
    answer("art")
    user.click("###import")
    user.type(f"{downloads}/sign.obj")
    look("import")
    user.key("Return")
    assert all((project / name).exists() for name in ("sign.obj", "sign.mtl", "spot.png"))
    on_drop = glfw.set_drop_callback(user.app.window.handle, None)
    on_drop(user.app.window.handle, 1, [f"{downloads}/notes.txt".encode()])
    user.until(lambda: "notes.txt" in user.places)

    # Moving and renaming keep references, and list first those that they cannot keep.
    user.drag(user.find("spot.png"), user.seen((-4, 0, 3)))
    user.drag(user.find("spot.png"), user.find("###/art/"))
    user.until(lambda: "art/spot.png" in user.places)
    user.click("art/spot.png")
    user.key("F2")
    look("rename")
    answer("dot")
    look("listed")
    assert (project / "art/spot.png").exists()
    user.key("Return")
    assert mesh(3)["material"] == {"texture": "dot.png"}
    assert (project / "sign.mtl").read_text() == "newmtl a\nmap_Kd art/dot.png\n"

    user.drag(user.find("###/scripts/"), user.find("###/art/"))
    assert resolved(editor.tree.components(4))["scripts"][0]["path"] == "art/scripts/player.py"

    # Delete is for the file, and not for the selected entity.
    user.until(lambda: "art/dot.png" in user.places)
    user.click("art/dot.png", button=3)
    look("menu")
    user.key("Escape")
    user.click("art/dot.png")
    user.key("Delete")
    look("delete")
    user.key("Return")
    assert not (project / "art/dot.png").exists() and 3 in editor.tree
    user.key("ctrl+z")
    assert (project / "art/dot.png").exists()

    # The scene follows a shared material while its value is dragged.
    user.click("Save it for others")
    look("share")
    answer("turf")
    assert mesh(3)["material"] == "materials/turf.material.yaml"
    look("shared")
    user.click("Edit this shared material")
    look("material")
    plain, (x, y) = ground(), user.find("turf.material.yaml/metallic/")
    user.move((x, y))
    user.send("mousedown", 1)
    for way in 20, 60, 300:
        user.move((x + way / 3, y))
    assert abs(ground() - plain).max() > 5
    user.send("mouseup", 1)
    look("metal")
    user.key("ctrl+z")
    assert (project / mesh(3)["material"]).read_text() == "texture: dot.png\n"

    while editor.to_undo.done:
        user.key("ctrl+z")
    assert {path: data for path, data in files().items() if path.name != "materials"} == before
    assert not editor.dirty and not editor.diagnostics, editor.diagnostics
