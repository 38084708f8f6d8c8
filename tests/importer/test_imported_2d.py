import pytest
from doriax_files import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    box2d,
    entity,
    layout,
    lua,
    script,
    submesh,
    texture,
)

import footlight as fl
from footlight.scripting.cpp.build import find_compiler

BLACK = (0, 0, 0)
FRAMES = [{"name": "stand", "rect": [0, 0, 8, 4]}, {"name": "run", "rect": [0, 4, 8, 4]}]


def hero(doriax, at=(40, 20, 3), **components):
    """Red and green side by side when it stands, blue and white when it runs."""
    doriax.picture("hero.png", [[RED, GREEN], [BLUE, WHITE]], 4)
    mesh = {"submeshes": [submesh("hero.png", textureRect=[0, 0, 1, 0.5])], "receiveLights": False}
    sprite = {"width": 40, "height": 30, "framesRect": FRAMES}
    return entity(1, "Hero", at, mesh=mesh, sprite=sprite, **components)


def colors(game, *points):
    """At points of the canvas, from its bottom left."""
    picture = game.render(160, 120)
    return [tuple(picture[119 - y, x, :3]) for x, y in points]


def test_a_sprite_is_stretched_from_its_corner_and_animated(doriax, play):
    clip = {"loop": True, "frames": [0, 1], "framesTime": [100, 400]}
    running = entity(2, "Run", None, action={"state": "Running", "target": 1}, spriteanimation=clip)
    doriax.scene(hero(doriax), running, kind="scene_2d")
    game = play()
    corners = (40, 20), (79, 49), (39, 20), (80, 49), (79, 50)
    assert colors(game, *corners) == [RED, GREEN, BLACK, BLACK, BLACK]
    game.step(7)
    assert colors(game, *corners[:2]) == [BLUE, WHITE]
    game.step(24)
    assert colors(game, corners[0]) == [RED]


def test_scripts_name_frames_mirror_them_and_move_the_camera(doriax, play):
    lines = """local it = Sprite(self.scene, self.entity)
        it:setFrame("run")
        local r = it.textureRect
        it.textureRect = Rect(r.x + r.width, r.y, -r.width, r.height)
        it:setSize(it.width * 2, it.height)
        local camera = Camera(self.scene, self.scene.camera)
        camera:setPosition(30, 10, 1)
        camera:setTarget(30, 10, 0)"""
    doriax.scene(hero(doriax, script=lua(doriax, lines)), kind="scene_2d")
    assert colors(play(), (9, 10), (10, 10), (89, 39), (90, 39)) == [BLACK, WHITE, BLUE, BLACK]


@pytest.mark.parametrize(("x", "key"), [(40, "tilemap"), (47, "sprite3d")])
def test_tiles_on_a_grid_or_off_it(doriax, play, x, key):
    doriax.picture("tiles.png", [[RED, RED, BLACK, GREEN, GREEN]] * 2)
    rects = [{"rect": [0, 0, 2, 2]}, {"rect": [3, 0, 2, 2]}]
    places = [0, 0], [x, 20]
    tiles = [{"rectId": n, "position": p, "width": 20, "height": 20} for n, p in enumerate(places)]
    mesh, tilemap = {"submeshes": [submesh("tiles.png")]}, {"tilesRect": rects, "tiles": tiles}
    doriax.scene(entity(1, "Level", (10, 10, 0), mesh=mesh, tilemap=tilemap), kind="scene_2d")
    points = (10, 10), (29, 29), (30, 29), (x + 10, 30), (x + 29, 49), (x + 9, 30)
    assert colors(play(), *points) == [RED, RED, BLACK, GREEN, GREEN, BLACK]
    assert f"{key}: " in (doriax.output / "Main.scene.yaml").read_text("utf-8")


def test_bodies_fall_in_pixels_onto_the_shapes_that_their_masks_allow(doriax, play):
    shapes = [box2d(-99, 200, 99, 220, categoryBits=4), box2d(-99, 0, 99, 20)]
    falling = {"type": "dynamic", "shapes": [box2d(-9, 6, 9, 40, radius=6, maskBits=3)]}
    doriax.scene(
        entity(1, "Ground", body2d={"shapes": shapes}),
        entity(2, "Crate", (0, 300, 0), body2d=falling),
        kind="scene_2d",
        scene={"gravity2D": [0, -10]},
    )
    game = play()
    game.step(30)
    assert (crate := game.scene.find("Crate")).body2d.velocity.y == pytest.approx(-320)
    game.step(90)
    assert crate.y == pytest.approx(20, abs=0.2)


def test_a_sensor_moves_by_its_velocity(doriax, play):
    moved = lua(doriax, "Body2D(self.scene, self.entity).linearVelocity = Vector2(60, 0)")
    body = {"type": "kinematic", "shapes": [box2d(0, 0, 9, 9, sensor=True)]}
    doriax.scene(entity(1, "Slime", body2d=body, script=moved), kind="scene_2d")
    game = play()
    game.step(30)
    assert game.scene.find("Slime").x == pytest.approx(30, abs=1.01)


def test_child_scenes_are_referred_to_shown_and_hidden(doriax, play):
    lines = """self.score.text = "7"
        Engine.onKeyDown = function() SceneManager.addChildScene("Pause") SceneManager.removeChildScene("HUD") end"""
    director = entity(1, "Director", script=lua(doriax, lines, score=("EntityReference", 1, 2)))
    doriax.scene(director, childScenes=[{"id": 2}, {"id": 3, "startActive": False}])
    score = entity(1, "Score", (5, 6, 0), uilayout=layout(9, 9), text={"text": "0"})
    doriax.scene(score, name="HUD", kind="scene_ui")
    label = entity(3, "Label", uilayout=layout(9, 9, (0.5, 0.5)), text={"text": "Go"})
    placed = layout(60, 20, (1, 1), (-4, -2))
    button = entity(2, "Resume", children=[label], uilayout=placed, image={}, button={"label": 3})
    doriax.picture("frame.png", [[RED]], 9)
    frame = {"ui": {"texture": texture("frame.png")}, "image": {"patchMarginLeft": 3}}
    panel = entity(1, "Panel", children=[button], uilayout=layout(100, 80, (0.5, 0.5)), **frame)
    doriax.scene(panel, name="Pause", kind="scene_ui")
    game = play()
    score = game.scene.find("Score")
    assert score.text == "7" and score.rect[:2] == pytest.approx((5, 6))
    assert colors(game, (40, 90)) == [BLACK]
    game.input.tap("p")
    game.step(2)
    resume = game.scene.find("Resume")
    assert (resume.text, tuple(resume.rect)) == ("Go", (66, 78, 60, 20))
    assert colors(game, (40, 90)) == [RED] and not game.scene.find("HUD").enabled


@pytest.mark.parametrize("kind", ["scene_2d", "scene_3d"])
@pytest.mark.parametrize(("mode", "zoom"), [("fitwidth", 2.5), ("fitheight", 2), ("letterbox", 2)])
def test_scripts_keep_the_canvass_pixels_in_a_larger_window(doriax, capfd, kind, mode, zoom):
    lines = "Engine.onMouseDown = function(_, x, y) print(Engine.canvasWidth, x, y) end"
    doriax.settings["scalingMode"] = mode
    dot = entity(2, "Dot", uilayout=layout(8, 4, (1, 1)), image={})
    doriax.scene(entity(1, "Game", script=lua(doriax, lines)), dot, kind=kind)
    assert ["bars" in fault.message for fault in doriax.convert()] == [True] * (mode == "letterbox")
    with fl.Engine(doriax.output, size=(400, 240)) as game:
        game.input.click(100, 60)
        game.step()
        assert game.scene.find("Dot").rect.width == 8 * zoom
    assert list(map(float, capfd.readouterr().out.split())) == [400 / zoom, 100 / zoom, 60 / zoom]


CPP = """
#include "Sprite.h"
#include "Action.h"
#include "Body2DComponent.h"
using namespace doriax;

class Probe : public Sprite {
public:
    DPROPERTY("Pop")
    Animation* pop = nullptr;

    Probe(Scene* scene, Entity entity) : Sprite(scene, entity) { REGISTER_ENGINE_EVENT(onUpdate); }
    void onUpdate() {
        SpriteComponent& sprite = getComponent<SpriteComponent>();
        setFrame(sprite.framesRect[sprite.numFramesRect - 1].name);
        Ray down(Vector3(0, 500, 0), Vector3(0, -900, 0));
        RayReturn hit = down.intersects(getScene(), RayFilter::BODY_2D, false, 2, 64, getEntity());
        Body2DComponent* body = getScene()->findComponent<Body2DComponent>(hit.body);
        const Shape2D& shape = body->shapes[hit.shapeIndex];
        System::instance().setIntegerForKey("best", 5);
        SceneManager::setLoadingDelay(0.5f);
        ScriptEntry own = getScene()->findComponent<ScriptComponent>(getEntity())->scripts[0];
        printf("%g %d %g %d %.0f %d %g %d %d\\n", getTextureRect().getY(),
               Body2D(getScene(), hit.body).getCategoryBitsFilter(hit.shapeIndex),
               shape.vertices[2].y, b2Body_IsValid(body->body), hit.point.y,
               UserSettings::getIntegerForKey("best"), SceneManager::getLoadingDelay(),
               own.type != ScriptType::LUA, int(Input::getTouches().size()));
        pop->restart();
    }
};
"""


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_cpp_reads_frames_shapes_and_categories(doriax, capfd):
    doriax.write("scripts/Probe.cpp", CPP)
    shapes = [box2d(-9, 90, 9, 99), box2d(-9, 0, 9, 20, categoryBits=64)]
    probe = hero(doriax, script=script("scripts/Probe.cpp", "cpp", pop=(9, 3)))
    pop = entity(3, "Pop", None, action={"state": "Stopped"}, animation={"duration": 1})
    doriax.scene(probe, entity(2, "Ground", body2d={"shapes": shapes}), pop, kind="scene_2d")
    assert ["touches" in fault.message for fault in doriax.convert()] == [True]
    with fl.Engine(doriax.output) as game:
        game.step()
        assert game.scene.find("Pop").get(fl.Action).playing and not game.diagnostics
    assert capfd.readouterr().out == "0.5 64 20 1 20 5 0.5 1 0\n"
