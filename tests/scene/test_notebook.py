"""The pictures that notebooks show."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import footlight as fl

from support import write

RED = fl.Material(color="red", shading="unlit")
TRIANGLE = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write(tmp_path, {"footlight.toml": "width = 64\nheight = 36", "peak.obj": TRIANGLE})
    monkeypatch.chdir(tmp_path)


def shown(thing):
    return np.asarray(Image.open(io.BytesIO(thing._repr_png_()[0])))


def is_red(pixels):
    return (pixels[..., 0] > 200) & (pixels[..., 1] < 60)


def test_a_scene_shows_as_an_engine_would_draw_it_and_is_left_unchanged(tmp_path):
    class Loud(fl.Mesh):
        def on_start(self):
            started.append(self)

    started, scene = [], fl.Scene(background="navy")
    loud = scene.add(Loud("peak.obj", material=RED, body="dynamic"))
    scene.add(fl.Text("Hi", size=10, anchor="top_left", margin=1))
    scene.save("before.yaml")
    shown(scene)
    scene.save("after.yaml")
    assert (
        Path("before.yaml").read_text("utf-8") == Path("after.yaml").read_text("utf-8")
        and not started
    )
    scene.add(fl.Mesh(x=9, color="lime"))  # The first picture has not fixed the framing.
    picture = shown(scene)
    with fl.Engine(scene, root=tmp_path) as game:
        assert started == [loud] and is_red(picture).any()
        assert (picture == game.render(64, 36)).all()


def test_prefabs_and_references_show_once_before_and_after_a_run(tmp_path):
    glass = "entities: [{transform: {}, mesh: {material: {color: '#ff000080'}}}]"
    write(tmp_path, {"glass.prefab.yaml": glass})
    scene = fl.Scene(background="white")
    scene.add(fl.Camera(z=3, follow=scene.add(fl.Object(prefab="glass.prefab.yaml"))))
    before = shown(scene)
    with fl.Engine(scene, root=tmp_path) as game:
        expected = game.render(64, 36)
    assert expected.std() > 5 and (before == expected).all() and (shown(scene) == expected).all()


def test_a_running_game_shows_as_it_is_now(tmp_path):
    with fl.Engine(root=tmp_path) as game:
        game.scene.add(fl.Mesh(x=-50, color="lime"))
        assert not is_red(shown(game.scene)).any()
        game.scene.add(fl.Mesh(x=50, scale=30, material=RED))
        picture = shown(game)
        assert is_red(picture).any() and (picture == game.render(64, 36)).all()
        assert game.scene.time == 0
    assert game._repr_png_() is None


def test_a_mesh_shows_alone_with_its_children(tmp_path):
    assert is_red(shown(fl.Mesh("peak.obj", material=RED))[18, 32])
    with fl.Engine(root=tmp_path) as game:
        game.scene.add(fl.Mesh(scale=100, color="lime"))
        car = game.scene.add(fl.Mesh(scale=0.1))
        game.scene.add(fl.Mesh(scale=10, material=RED), car)
        game.scene.add(fl.Camera(z=-90), car)
        assert is_red(shown(car)[18, 32])
        car.destroy()
        assert car._repr_png_() is None
    red, green, *_ = shown(fl.MeshData.from_voxels([[[1]]], ["red"]))[18, 32]
    assert red > 2.0 * green


def test_an_image_shows_its_own_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (32, 64, 4))
    assert (shown(fl.Image.from_array(pixels)) == pixels.repeat(2, 0).repeat(2, 1)).all()
    linear = fl.Image.from_array([[(0.2, 9.0, np.nan)]])
    assert shown(linear)[0, 0].tolist() == [124, 255, 0, 255]
    assert shown(fl.Image(np.zeros((6, 500, 500, 4), "uint8"), "cube")).shape == (213, 1280, 4)


CELLS = [
    "import footlight as fl\nscene = fl.Scene()",
    """
class Mover(fl.Mesh):
    def on_update(self, dt):
        self.x += dt

red = fl.Material(color="red", shading="unlit")
mover = scene.add(Mover("peak.obj", material=red))
scene""",
    "game = fl.Engine(scene)\ngame.step(60)\nassert round(mover.x, 3) == 1\ngame",
    "mover",
    "assert not game.diagnostics\ngame.close()\nscene",
]


def test_in_a_real_kernel(tmp_path, monkeypatch):
    from jupyter_client.manager import KernelManager

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    manager, messages = KernelManager(connection_file=str(tmp_path / ".kernel.json")), []
    manager.start_kernel(cwd=tmp_path)
    (client := manager.client()).start_channels()
    try:
        client.wait_for_ready(120)
        for cell in CELLS:
            client.execute_interactive(cell, timeout=120, output_hook=messages.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert [m["content"] for m in messages if m["msg_type"] in ("error", "stream")] == []
    results = [m["content"]["data"] for m in messages if m["msg_type"] == "execute_result"]
    assert len(results) == 4
    for result in results:
        picture = np.asarray(Image.open(io.BytesIO(base64.b64decode(result["image/png"]))))
        assert is_red(picture[18, 32])
