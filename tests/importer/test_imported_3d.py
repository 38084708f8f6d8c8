import math

import numpy as np
import pytest
from doriax_files import BLUE, GREEN, RED, WHITE, entity, quad, script, submesh, texture

import footlight as fl

CAMERA = entity(9, "Eye", (0, 0, 2), camera={"yfov": math.pi / 2, "useTarget": False})
UNLIT = {"lightState": "off", "backgroundColor": [0, 0, 0, 1]}


def near(pixel, color, within=3):
    return np.abs(pixel[:3].astype(int) - color).max() <= within


def test_a_mesh_keeps_its_texture_the_right_way_up(doriax, play):
    doriax.picture("Four.png", [[RED, GREEN], [BLUE, WHITE]], 4)
    wall = entity(1, "Wall", mesh=quad(submesh("four.PNG")))
    doriax.scene(wall, CAMERA, mainCamera=9, scene=UNLIT)
    picture = play().render(80, 80)
    for y, x, color in (30, 30, RED), (30, 50, GREEN), (50, 30, BLUE), (10, 40, (0, 0, 0)):
        assert near(picture[y, x], color)


def test_submeshes_have_their_own_linear_colours(doriax, play):
    parts = (submesh(color=c, vertexCount=3) for c in ((0.2159, 0, 0, 1), (0, 1, 0, 1)))
    doriax.scene(entity(1, "Wall", mesh=quad(*parts)), CAMERA, mainCamera=9, scene=UNLIT)
    picture = play().render(80, 80)
    assert near(picture[50, 50], (128, 0, 0)) and near(picture[30, 30], GREEN)


def test_an_emissive_map_goes_into_the_model(doriax, play):
    doriax.picture("glow map.png", [[GREEN]])
    part = submesh(color=(0, 0, 0, 1))
    part["material"] |= {"emissiveFactor": [1, 1, 1], "emissiveTexture": texture("glow map.png")}
    scene = {"lightState": "on", "globalIlluminationIntensity": 0}
    dark = entity(2, "Sun", light={"intensity": 0})
    doriax.scene(entity(1, "Wall", mesh=quad(part)), dark, CAMERA, mainCamera=9, scene=scene)
    assert near(play().render(80, 80)[40, 40], GREEN)


@pytest.mark.parametrize(("kind", "intensity"), [("directional", 0.2), ("point", 0.8)])
def test_a_light_gives_doriaxs_brightness(doriax, play, kind, intensity):
    light = {"type": kind, "direction": [0, 0, -1], "intensity": intensity * math.pi, "range": 99}
    wall, lamp = entity(1, "Wall", mesh=quad()), entity(2, "Lamp", (0, 0, 2), light=light)
    doriax.scene(wall, lamp, CAMERA, mainCamera=9, scene={"globalIlluminationIntensity": 0})
    assert near(play().render(80, 80)[40, 40], [255 * fl.Color.from_linear(0.2, 0, 0).r] * 3, 8)


@pytest.mark.parametrize(("turn", "ahead", "right"), [(0, BLUE, RED), (90, RED, GREEN)])
def test_a_cube_map_becomes_a_panorama(doriax, play, turn, ahead, right):
    none, gray = (0, 0, 0), (99, 99, 99)
    cross = [[none, WHITE, none, none], [gray, GREEN, RED, BLUE], [none] * 4]
    doriax.picture("sky.png", cross, 16)
    sky = entity(1, "Sky", None, sky={"texture": texture("sky.png"), "rotation": turn})
    doriax.scene(sky, CAMERA, mainCamera=9)
    game = play()
    for rotation, color in ((0, 0, 0), ahead), ((0, -90, 0), right), ((80, 0, 0), WHITE):
        game.scene.camera.rotation = rotation
        assert near(game.render(16, 16)[8, 8], color)


def test_a_ball_rolls_under_its_unchanged_script(doriax, play):
    lua = """local Ball = { properties = { { name = "push" } } }
        function Ball:init() RegisterEngineEvent(self, "onFixedUpdate") end
        function Ball:onFixedUpdate()
            local body = Body3D(self.scene, self.entity)
            body:applyForce(Vector3(body.mass * self.push, 0, 0))
        end
        return Ball"""
    doriax.write("lua/Ball.lua", lua)
    doriax.settings["luaDir"] = "lua"
    floor = {"shapes": [{"type": "box", "width": 50, "height": 2, "depth": 50}]}
    ball = {"type": "dynamic", "shapes": [{"type": "sphere", "radius": 0.5, "density": 6}]}
    pushed = script("Ball.lua", push=(2, 1.4))
    doriax.scene(
        entity(1, "Floor", body3d=floor), entity(2, "Ball", (0, 1.5, 0), body3d=ball, script=pushed)
    )
    game = play()
    game.step(60)
    body = game.scene.find("Ball").body
    assert body.mass == pytest.approx(math.pi, rel=0.01)
    assert body.velocity == pytest.approx((1, 0, 0), abs=0.05)  # 5/7 of the push, as it rolls
    assert (doriax.output / "lua/Ball.lua").read_text("utf-8") == lua


def test_bundles_keep_overrides_local_entities_and_references(doriax, play):
    lua = """local Lamp = { properties = { {name="n", type="int"}, {name="bulb", type="Light"} } }
        function Lamp:init() self.bulb.range = self.n end
        return Lamp"""
    doriax.write("Lamp.lua", lua)
    bulb = entity(102, "Bulb", (0, 2, 0), light={"type": "point"})
    own = script("Lamp.lua", n=("Int", 3), bulb=("EntityReference", 102))
    doriax.bundle("bundles/Lamp.bundle", entity(101, "Post", (0, 1, 0), [bulb], script=own))
    use = {"path": "bundles/Lamp.bundle"}
    changed = entity(0, "", script=script("Lamp.lua", n=("Int", 7), bulb=("EntityReference", 55)))
    extra = {
        "bundleOverrides": [{"registryEntity": 101, "components": changed["components"]}],
        "bundleLocalEntities": [entity(3, "Moth", extra={"parentRegistryEntity": 102})],
    }
    doriax.scene(entity(1, "A", bundle=use), entity(2, "B", (5, 0, 0), extra=extra, bundle=use))
    scene = play().scene
    a, b = (scene.find("Bulb", under=scene.find(name)) for name in "AB")
    assert (a.range, a.world_position) == (3, (0, 3, 0))
    assert (b.range, b.world_position) == (7, (5, 2, 0)) and scene.find("Moth").parent == b


def test_a_spawned_bundle_has_a_root_above_its_members(doriax, play):
    lua = """return { init = function(self)
        local root = BundleManager.createBundle("bundles/Rock", self.scene)
        Object(self.scene, root):setPosition(4, 0, 0)
        Object(self.scene, self.scene:findEntity("Stone", root)).name = "Found"
    end }"""
    doriax.write("Spawner.lua", lua)
    doriax.documents["bundles/Rock.bundle"] = entity(1, "Stone", (0, 1, 0))
    doriax.scene(entity(1, "Spawner", script=script("Spawner.lua")))
    assert play().scene.find("Found").world_position == (4, 1, 0)


def test_two_actions_move_one_target_at_uneven_frame_times(doriax, play):
    running = {"state": "Running", "target": 1}
    spin = {"spin": True, "axis": [0, 1, 0], "angle": 360}
    bob = {"startPosition": [0, 1, 0], "endPosition": [0, 3, 0]}
    timed = {"duration": 1, "loop": True, "pingPong": True, "function": "QUAD_IN"}
    doriax.scene(
        entity(1, "Coin"),
        entity(2, "Spin", None, action=running, timedaction={"duration": 9}, rotationaction=spin),
        entity(3, "Bob", None, action=running, timedaction=timed, positionaction=bob),
    )
    game = play()
    for dt in (0.05, 0.1, 0.03, 0.07) * 6:
        game.advance(dt)
    coin = game.scene.find("Coin")
    assert (coin.y, coin.rotation.y) == pytest.approx((1.5, 60), abs=1e-3)


def test_a_script_starts_a_timeline_of_keyframes(doriax, play):
    lua = """return { properties = { { name = "pop", type = "Animation" } },
        init = function(self) self.pop:start() end }"""
    doriax.write("Flag.lua", lua)
    idle = {"state": "Stopped", "target": 1}
    keys = {"times": [0, 0.5, 2], "easings": ["QUAD_IN"], "relative": True}
    hop = {"values": [[0, 0, 0], [0, 4, 0], [0, 1, 0]]}
    fade = {"timedaction": {"duration": 1}, "alphaaction": {"startAlpha": 0.9, "endAlpha": 0.5}}
    steps = {"duration": -1, "actions": [{"action": 2}, {"action": 3, "startTime": 0.5}]}
    doriax.scene(
        entity(1, "Flag", (0, 10, 0), mesh=quad(), script=script("Flag.lua", pop=(9, 4))),
        entity(2, "Hop", None, action=idle, keyframetracks=keys, translatetracks=hop),
        entity(3, "Fade", None, action=idle, **fade),
        entity(4, "Pop", None, action={"state": "Stopped"}, animation=steps),
    )
    game = play()
    flag = game.scene.find("Flag")
    for frames, expected in (15, (11, 1)), (45, (13, 0.7)), (99, (11, 0.5)):
        game.step(frames)
        assert (flag.y, flag.color.a) == pytest.approx(expected, abs=1e-4)
    assert not game.scene.find("Pop").get(fl.Action).playing


def test_a_hidden_billboard_shows_its_children_and_faces_the_camera(doriax, play):
    bar = entity(1, "Bar", (2, 0, 2), [fill := entity(2, "Fill", mesh=quad())])
    fill["components"]["transform"]["visible"] = False
    bar["components"]["transform"] |= {"visible": False, "billboard": True}
    parent = entity(3, "Craft", children=[bar])
    parent["components"]["transform"]["rotation"] = [0, 0, 1, 0]
    doriax.scene(parent, CAMERA, mainCamera=9)
    (game := play()).step()
    bar, fill = game.scene.find("Bar"), game.scene.find("Fill")
    assert (bar.visible, fill.visible) == (False, True)
    assert fill.world_orientation * (0, 0, 1) == pytest.approx(
        fl.Vec3(2, 0, 4).normalized(), abs=1e-5
    )


def test_a_model_keeps_its_material_under_an_edited_colour(doriax, play):
    doriax.write("assets/m.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    mesh = {"submeshes": [submesh(color=(1, 0, 0, 1), overrideFields=1)]}
    bone = entity(2, "Hip", children=[entity(3, "Toe", bone={})], bone={})
    model = {"filename": "m.obj", "animations": [4]}
    clip = entity(4, "Walk", None, action={}, animation={"actions": [{"action": 5}]})
    track = entity(5, "Track", None, action={"target": 2}, keyframetracks={}, morphtracks={})
    doriax.scene(entity(1, "Hero", children=[bone], mesh=mesh, model=model), clip, track)
    scene = play().scene
    hero = scene.find("Hero")
    assert (hero.color, hero.material, hero.children) == ((1, 0, 0, 1), None, [])
    assert "Track" not in (doriax.output / "Main.scene.yaml").read_text("utf-8")


def test_instances_terrain_and_particles(doriax, play):
    doriax.picture("height.png", [[WHITE] * 2] * 2)
    doriax.picture("blend.png", [[GREEN] * 2] * 2)
    doriax.picture("soil.png", [[RED]])
    land = {"heightMap": texture("height.png"), "blendMaps": [texture("blend.png")]}
    land |= {"terrainSize": 20, "maxHeight": 3}
    land["surfaceLayers"] = [{"colorTexture": texture("soil.png")}] * 3
    copies = {"instances": [{"position": [x, 0, 0], "scale": [2, 2, 2]} for x in (1, 2)]}
    sparks = {"rate": 0, "loop": False, "bursts": [{"minCount": 9, "maxCount": 9}]}
    sparks["velocityInitializer"] = {"minVelocity": [0, 2, 0], "maxVelocity": [0, 2, 0]}
    doriax.scene(
        entity(1, "Land", terrain=land, mesh={"submeshes": [submesh("soil.png")]}),
        entity(2, "Rock", mesh=quad(), instancedmesh=copies),
        entity(3, "Emitter", None, action={"target": 4}, particles=sparks),
        entity(4, "Points", (7, 0, 0), points={"texture": texture("soil.png")}),
    )
    game = play()
    land, emitter = game.scene.find("Land"), game.scene.find("Emitter")
    assert (land.height_at(0, 0), land.layer_at(0, 0)) == (3, "layer2")
    assert [(rock.x, rock.scale.x) for rock in game.scene.find("Rock").children] == [(1, 2), (2, 2)]
    game.step(5)
    assert emitter.living == 0
    emitter.start()
    game.step(30)
    assert emitter.positions == pytest.approx(np.tile((7, 1, 0), (9, 1)), abs=0.05)


def test_an_override_of_an_action_keeps_its_target(doriax, play):
    path = {"timedaction": {"duration": 1}, "positionaction": {"endPosition": [0, 0, 2]}}
    mover = entity(2, "Path", None, action={"state": "Running", "target": 1}, **path)
    doriax.bundle("Lift.bundle", entity(1, "Lift"), mover)
    changed = {"positionaction": {"endPosition": [8, 0, 0]}}
    changed["action"] = {"state": "Running", "target": 1077, "speed": 0.5}
    extra = {"bundleOverrides": [{"registryEntity": 2, "components": changed}]}
    doriax.scene(entity(1, "Use", extra=extra, bundle={"path": "Lift.bundle"}))
    (game := play()).step(30)
    game.scene.save(saved := doriax.output / "saved.scene.yaml")
    assert game.scene.find("Lift").position == pytest.approx((2, 0, 0))
    game.scene.switch(saved.name)
    game.step(31)
    assert game.scene.find("Lift").x == pytest.approx(4, abs=0.07)


def test_a_mesh_is_hidden_without_its_children(doriax, play):
    doriax.write(
        "Blink.lua",
        "return {init = function(s) Object(s.scene, s.entity):setVisibleOnly(false) end}",
    )
    child = entity(2, "Behind", (0, 0, -1), mesh=quad(submesh(color=(0, 1, 0, 1))))
    wall = entity(1, "Wall", children=[child], mesh=quad(), script=script("Blink.lua"))
    doriax.scene(wall, CAMERA, mainCamera=9, scene=UNLIT)
    assert near(play().render(80, 80)[40, 40], GREEN)
