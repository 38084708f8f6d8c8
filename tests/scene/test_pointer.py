import numpy as np
import pytest
from models.support import Gltf
from pytest import approx
from saved_games import save_and_load

import footlight as fl
from footlight.pointer.picking import Picker
from footlight.pointer.system import EVENTS, PointerSystem


@pytest.fixture
def game(tmp_path):
    with fl.Engine(fl.Scene(), root=tmp_path, size=(400, 200)) as engine:
        engine.scene.add(fl.Camera(z=5))
        yield engine
        assert engine.diagnostics == []


@pytest.fixture
def readbacks(game):
    calls, read = [], game.runtime.surface_at
    game.runtime.surface_at = lambda *given: calls.append(given) or read(*given)
    return calls


def listen(entity, *names):
    heard = []
    for name in names or set(EVENTS) - {"pointer_move"}:
        entity.event(name).add(lambda hit, name=name: heard.append((name, hit)))
    return heard


def names(heard):
    taken, heard[:] = [name for name, _ in heard], []
    return taken


def click(game, point, camera=None):
    game.input.click(*(camera or game.scene.camera).project(point))
    game.step()


def test_events_come_in_order_with_the_point(game, readbacks):
    heard = listen(cube := game.scene.add(fl.Mesh()))
    game.step()
    click(game, (0.3, -0.2, 0.5))
    hit = heard[-1][1]
    assert (hit.entity, hit.point, hit.normal) == (cube, approx((0.3, -0.2, 0.5)), (0, 0, 1))
    assert names(heard) == ["pointer_enter", "pointer_down", "pointer_up", "click"]
    for x, event in (3, "pointer_leave"), (0, "pointer_enter"):
        cube.x = x
        game.step(2)
        assert names(heard) == [event]
    game.input.queue.append(("mouse_leave",))
    game.step()
    assert names(heard) == ["pointer_leave"] and not readbacks


def test_it_agrees_with_the_picture(game):
    rng, scene = np.random.default_rng(3), game.scene
    heard = listen(top := scene.add(fl.Object()), "click")
    for shape in ["sphere", "capsule", "quad", "cylinder", "plane"] * 4:
        place = {"position": rng.uniform(-2, 2, 3), "rotation": rng.uniform(0, 360, 3)}
        scale = rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3)
        scene.add(fl.Mesh(f"builtin:{shape}", **place, scale=scale), top)
    drawn = game.buffers(400, 200)
    for x, y in rng.integers((100, 0), (300, 200), (150, 2)):
        game.input.click(x + 0.5, y + 0.5)
        game.step()
        hit = heard.pop()[1] if heard else None
        assert (hit.entity.id if hit else 0) == drawn.entity[y, x]
        assert hit is None or 5 - hit.point.z == approx(drawn.depth[y, x], abs=0.02)


def test_a_model_is_hit_in_its_pose(game):
    gltf = Gltf()
    gltf.mesh()
    gltf.add("nodes", mesh=0)
    gltf.clip("Slide", (0, "translation", [0, 1], [[2, 0, 0], [2, 0, 0]]))
    (game.root / "a.glb").write_bytes(gltf.binary())
    heard = listen(game.scene.add(fl.Mesh("a.glb", animation="Slide")), "click")
    game.step()
    for x in 0.2, 2.2:
        click(game, (x, 0.2, 0))
    assert [hit.point for _, hit in heard] == [approx((2.2, 0.2, 0), abs=1e-6)]


def test_holes_let_the_pointer_through_and_hovering_rarely_reads_back(game, readbacks):
    pixels = np.full((16, 16, 4), 255, np.uint8)
    pixels[:, :8, 3] = 0
    material = fl.Material(texture=fl.Image.from_array(pixels))
    front = listen(game.scene.add(fl.Mesh("builtin:quad", z=2, material=material)), "click")
    back = listen(game.scene.add(fl.Mesh(scale=(4, 4, 1))), "click", "pointer_move")
    click(game, (0.25, 0, 2))
    click(game, (-0.25, 0, 2))
    assert names(front) == ["click"] and back[-1][0] == "click"
    assert back[-1][1].point == approx((-0.375, 0, 0.5), abs=0.01)
    assert back[-1][1].normal == approx((0, 0, 1), abs=0.01)
    readbacks.clear()
    for frame in range(60):
        game.input.move_mouse(185 + frame / 2, 100)
        game.step()
    assert 8 <= len(readbacks) <= 14


def test_each_viewport_has_its_own_camera_and_layers(game):
    scene = game.scene
    scene.camera.viewport = 0, 0, 0.5, 1
    left = scene.camera
    right = scene.add(fl.Camera(z=-5, rotation=(0, 180, 0), viewport=(0.5, 0, 0.5, 1)))
    right.layers = "default", "ghosts"
    heard = listen(scene.add(fl.Mesh()), "click")
    scene.add(fl.Mesh(z=2, layer="ghosts"))
    click(game, (0, 0, 0), left)
    click(game, (0, 0, 0), right)
    assert [hit.point.z for _, hit in heard] == approx([0.5, -0.5])


@pytest.mark.parametrize("cause", ["panel", "mesh", "paused", "hidden", "disabled"])
def test_what_takes_the_pointer_away(game, cause):
    scene = game.scene
    heard = listen(cube := scene.add(fl.Mesh()))
    game.input.move_mouse(200, 100)
    game.step()
    if cause == "panel":
        scene.add(fl.Panel(anchor="center", width=50, height=50))
    elif cause == "mesh":
        scene.add(fl.Mesh(z=2))
    scene.paused = cause == "paused"
    cube.visible, cube.enabled = cause != "hidden", cause != "disabled"
    click(game, (0, 0, 0))
    assert names(heard) == ["pointer_enter", "pointer_leave"]


def test_a_drag_is_no_click_and_a_captured_pointer_clicks_the_middle(game):
    heard = listen(game.scene.add(fl.Mesh()), "click")
    game.input.move_mouse(190, 100)
    game.input.hold("mouse_left")
    game.input.move_mouse(210, 100)
    game.input.release("mouse_left")
    game.step()
    assert not heard
    game.input.mouse_locked = True
    game.input.click(9000, 0)
    game.step()
    assert heard[0][1].point == approx((0, 0, 0.5))


def test_a_handler_may_destroy_what_was_hit(game):
    heard = listen(cube := game.scene.add(fl.Mesh()))
    cube.event("pointer_down").add(lambda hit: hit.entity.destroy())
    click(game, (0, 0, 0))
    assert names(heard) == ["pointer_enter", "pointer_down"]


def test_nothing_is_searched_for_without_need(game, monkeypatch):
    monkeypatch.setattr(Picker, "pick", lambda *_, **__: pytest.fail("it searched"))
    cube = game.scene.add(fl.Mesh())
    click(game, (0, 0, 0))
    assert not game.scene.world.systems[PointerSystem].awake
    game.scene.add(fl.Button("Go", anchor="top_left", on_click=print))
    click(game, (0, 0, 0))
    listen(cube, "click")
    game.input.move_mouse(201, 100)
    game.step()


def test_loading_a_game_enters_nothing_twice(game):
    code = "import footlight as fl\nclass A(fl.Mesh):\n def on_pointer_enter(s, hit): s.z -= 1\n"
    (game.root / "a.py").write_text(code, "utf-8")
    game.scene.add(fl.Mesh(name="A", scripts=["a.py"]))
    game.input.move_mouse(200, 100)
    game.step()
    scene = save_and_load(game)
    game.step(2)
    assert scene.find("A").z == -1


def test_lua_hears_clicks(game):
    (game.root / "A.lua").write_text(
        "local A = {}\nfunction A:init()\n local mesh = Mesh(self.scene, self.entity)\n"
        " mesh:getMeshComponent().onClick = function(point, normal)\n"
        " mesh.position = point + normal end\nend\nreturn A"
    )
    cube = game.scene.add(fl.Mesh(scripts=["A.lua"]))
    click(game, (0, 0, 0))
    assert cube.z == approx(1.5)


def test_terrain_is_clicked_and_hides_what_is_behind_it(game):
    scene = game.scene
    ground = scene.add(fl.Terrain(np.tile([0, 0.5, 1, 0.5, 0], (5, 1)).T, size=(8, 2, 8)))
    hidden = listen(scene.add(fl.Mesh(z=-3)), "click")
    scene.camera.position = 0, 3, 9
    heard = listen(ground, "click")
    click(game, (0, 0, -3))
    [(_, hit)] = heard
    assert not hidden and hit.point.y == approx(ground.height_at(*hit.point[::2]), abs=0.05)


def test_a_sprite_in_the_world_is_clicked(game):
    image = fl.Image.from_array(np.full((8, 8, 4), 255, np.uint8))
    heard = listen(game.scene.add(fl.Sprite3D(image, z=1)), "click")
    click(game, (0.01, 0.01, 1))
    assert [hit.point for _, hit in heard] == [approx((0.01, 0.01, 1), abs=0.02)]


def test_cpp_hears_clicks(game):
    (game.root / "Hop.cpp").write_text(
        """#include "Mesh.h"
        using namespace doriax;
        class Hop : public Mesh {
        public:
            Hop(Scene* scene, Entity entity) : Mesh(scene, entity) {
                REGISTER_COMPONENT_EVENT(MeshComponent, onClick, hop);
            }
            void hop(Vector3 point, Vector3 normal) { setPosition(normal); }
        };"""
    )
    cube = game.scene.add(fl.Mesh(scripts=["Hop.cpp"]))
    click(game, (0, 0, 0))
    assert cube.z == approx(1)
