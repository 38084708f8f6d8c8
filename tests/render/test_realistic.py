"""The pipeline `realistic`, against values worked out from the rendering equation."""

import runpy
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import footlight as fl
from footlight.assets.model import Clip, Joint, Model, Part, Skeleton, Skin, Track
from footlight.core._native import build_bvh, refit_bvh

from support import assert_close, to_display, to_linear, write

SIZE = 32, 24
MIRROR = fl.Material(metallic=1, roughness=0)


def matte(albedo=1.0, **more):
    color = tuple(to_display(np.broadcast_to(albedo, 3)).tolist())
    return fl.Material(color=color, shading="blinn", **more)


def glowing(radiance, albedo=0.0, **more):
    return matte(albedo, emissive="white", emissive_strength=radiance, **more)


def unlit(color, **more):
    return fl.Material(color=color, shading="unlit", **more)


def scene_of(*objects, eye=(0, 0, 1.5), target=(0, 0, 0), ambient="black", **camera):
    scene = fl.Scene(ambient=ambient, background="black")
    scene.add(fl.Light(type="directional", intensity=0))
    scene.add(fl.Camera(position=eye, target=target, pipeline="realistic", **camera))
    for item in objects:
        scene.add(item)
    return scene


def room(material, side=4.0, thickness=0.02):
    """Return six walls around the origin."""
    return [
        fl.Mesh(
            material=material,
            position=axis * sign * (side + thickness) / 2,
            scale=np.where(axis, thickness, side + 2 * thickness),
        )
        for axis in np.eye(3)
        for sign in (1, -1)
    ]


def ground(material, **more):
    return fl.Mesh(source="builtin:plane", material=material, **{"scale": 200, **more})


def from_above(*objects, **options):
    """Return a scene that shows 0.2 units of ground at the origin."""
    return scene_of(*objects, **{"eye": (0, 0.3, 0.01), "size": 0.2, **options})


def settled(scene, size=SIZE):
    with fl.Engine(scene) as game:
        pixels = game.render(*size)
        assert game.diagnostics == []
    return pixels[..., :3] / 255


def frames(game, count, each=lambda: None, size=SIZE):
    """Return the last of so many frames in real time."""
    for _ in range(count):
        each()
        game.step()
        game.draw(*size)
    assert game.diagnostics == []
    return game.renderer.read()[..., :3] / 255


def middle(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 2 - 2 : height // 2 + 2, width // 2 - 2 : width // 2 + 2].mean((0, 1))


@pytest.mark.parametrize("scale", [0.02, 1, 100])
def test_glowing_walls_give_the_sum_of_all_bounces(scale):
    albedo = np.array([0.2, 0.5, 0.7])
    walls = room(glowing(0.15, albedo), 4 * scale, 0.1 * scale)
    pixels = settled(scene_of(*walls, eye=(0, 0, scale), near=0.1 * scale))
    reflectance = albedo + 0.035 * (1 - albedo)  # What rays take the walls to reflect.
    assert_close(pixels, to_display(0.15 + albedo * 0.15 / (1 - reflectance)), 3)


@pytest.mark.parametrize("offset", [0, 50_000])
def test_a_ball_hides_the_sky_by_its_form_factor(offset):
    at = np.array([offset, 0, 0])
    ball = fl.Mesh(
        source="builtin:sphere", material=unlit("black"), position=at + (0, 2, 0), scale=3
    )
    scene = from_above(
        ground(matte(0.5), position=at), ball, ambient="white", eye=at + (0, 0.3, 0.01), target=at
    )
    assert_close(middle(settled(scene)), to_display(0.5 * (1 - (1.5 / 2) ** 2)))


@pytest.mark.parametrize("radius", [0.03, 1.5])
def test_a_glowing_ball_lights_the_ground(radius):
    radiance = 0.3 / (radius / 2) ** 2
    ball = fl.Mesh(source="builtin:sphere", material=glowing(radiance), y=2, scale=2 * radius)
    assert_close(settled(from_above(ground(matte()), ball)), to_display(0.3), 4)


def test_sunlit_ground_tints_the_underside_of_what_is_above_it():
    albedo = np.array([0.6, 0.1, 0.3])
    panel = fl.Mesh(material=matte(), y=3, scale=(0.4, 0.01, 0.4))
    sun = fl.Light(type="directional", direction=(0, -1, 0), intensity=1)
    scene = scene_of(
        ground(matte(albedo)), panel, sun, eye=(0, 2.5, 0.01), target=(0, 3, 0), size=0.2
    )
    assert_close(settled(scene), to_display(albedo + 0.035 * (1 - albedo)), 3)


def test_a_texture_tints_the_light_and_follows_its_updates():
    image = fl.Image.from_array(np.full((4, 4, 3), (200, 40, 90), np.uint8))
    roof = ground(unlit("white", texture=image), y=1, rotation=(180, 0, 0))
    with fl.Engine(from_above(ground(matte()), roof)) as game:
        assert_close(middle(game.render(*SIZE))[:3] / 255, np.array([200, 40, 90]) / 255)
        image.update(np.full((4, 4, 3), (10, 180, 60), np.uint8))
        assert_close(middle(game.render(*SIZE))[:3] / 255, np.array([10, 180, 60]) / 255)


def test_sky_light_passes_the_holes_of_a_cut_out_and_glass():
    texels = np.zeros((64, 64, 4), np.uint8)
    texels[:, :16, 3] = 255
    slats = unlit("white", texture=fl.Image.from_array(texels), tiling=400, two_sided=True)
    glass = fl.Mesh(material=fl.Material(transmission=1, roughness=0), y=1, scale=(50, 0.1, 50))
    scene = from_above(ground(matte(0.5)), ground(slats, y=2), glass, ambient="white")
    assert_close(settled(scene).mean(), to_display(0.5 * 0.75), 3)


@pytest.mark.parametrize(
    "outside",
    [
        lambda: fl.Light(position=(0, 0, -3), intensity=50, range=30),
        lambda: fl.Light(position=(3, 0, 0), intensity=50, range=30),
        lambda: fl.Mesh(material=glowing(100), x=2.7),
    ],
)
def test_no_light_leaks_into_a_closed_room(outside):
    things = fl.Mesh(material=MIRROR, x=0.5, scale=0.5), fl.Mesh(color=(1, 1, 1, 0.5), x=-0.8)
    scene = scene_of(*room(matte(0.8)), *things, outside(), ambient="white", fov=100)
    assert settled(scene).max() <= 1 / 255


def test_a_lamp_shines_out_of_its_bulb_but_not_through_a_one_sided_ceiling():
    def lit(cover):
        lamp = fl.Light(y=3, range=1000, intensity=0.5)
        return middle(settled(from_above(ground(matte()), cover, lamp)))

    bulb = fl.Mesh(source="builtin:sphere", material=unlit("black"), y=3, scale=0.2)
    assert_close(lit(bulb), to_display(0.5))
    assert_close(lit(ground(unlit("black"), y=1, scale=1, rotation=(180, 0, 0))), 0)


def test_lamps_cast_shadows_in_their_own_colours_unless_told_not_to():
    def lit(**red):
        lamps = [
            fl.Light(position=(x, 2, 0), color=color, range=1000, intensity=0.5, **more)
            for x, color, more in ((-2, (1, 0, 0), red), (2, (0, 0, 1), {}))
        ]
        blocker = fl.Mesh(material=unlit("black"), position=(-1, 1, 0), scale=0.6)
        return middle(settled(from_above(ground(matte()), blocker, *lamps)))

    level = to_display(0.5 * np.sqrt(0.5))
    assert_close(lit(), (0, 0, level), 4)
    assert_close(lit(shadows=False), (level, 0, level), 4)


@pytest.mark.parametrize("size", [None, 1])
def test_a_mirror_shows_what_is_behind_the_camera(size):
    halves = [
        fl.Mesh(material=unlit(color), position=(x, 0, 4), scale=(10, 10, 0.1))
        for x, color in ((-5, "#c04020"), (5, "#2060c0"))
    ]
    pixels = settled(scene_of(fl.Mesh(material=MIRROR, scale=(9, 9, 0.1)), *halves, size=size))
    assert_close(pixels[:, :14], np.array([0xC0, 0x40, 0x20]) / 255, 3)
    assert_close(pixels[:, 18:], np.array([0x20, 0x60, 0xC0]) / 255, 3)


def test_a_mirror_shows_the_bounced_light_of_walls_that_are_out_of_sight():
    mirror = fl.Mesh(material=MIRROR, z=-1.99, scale=(4, 4, 0.01))
    pixels = settled(scene_of(*room(glowing(0.2, 0.5)), mirror, fov=30))
    assert_close(pixels.mean(), to_display(0.2 / (1 - 0.5175)), 4)


def test_a_pane_of_glass_reflects_the_scene():
    pane = fl.Mesh(
        source="builtin:quad", material=fl.Material(transmission=1, roughness=0), scale=9
    )
    behind = fl.Mesh(material=glowing(5), z=4, scale=(20, 20, 0.1))
    assert_close(middle(settled(scene_of(pane, behind, fov=10))), to_display(0.04 * 5), 3)


def test_a_mirror_shows_a_skin_in_its_pose():
    corners = np.array([(-3, -3, 0), (-3, 3, 0), (3, 3, 0), (3, -3, 0)])
    skinned = {"joints": np.zeros((4, 4)), "weights": np.tile([1, 0, 0, 0], (4, 1))}
    mesh = fl.MeshData(corners, [0, 1, 2, 0, 2, 3], attributes=skinned)
    keys = np.array([(3, 0, 0), (3, 0, 0)], np.float32)
    aside = Clip("aside", 1, (Track(0, "position", np.array([0, 1], np.float32), keys),))
    model = Model((Part(mesh, skin=Skin((0,), np.eye(4)[None])),), Skeleton((Joint(),), (aside,)))
    figure = fl.Mesh(source=model, material=unlit((0, 0.8, 0)), z=3)
    with fl.Engine(scene_of(fl.Mesh(material=MIRROR, scale=(9, 9, 0.1)), figure, size=1)) as game:
        assert_close(game.render(*SIZE)[..., 1] / 255, 0.8, 3)
        figure.play("aside")
        game.step(30)
        pixels = game.render(*SIZE)[..., 1] / 255
    assert_close(pixels[:, :14], 0)
    assert_close(pixels[:, 18:], 0.8, 3)


def test_things_in_other_layers_and_hidden_ones_block_no_light():
    roofs = [
        fl.Mesh(y=2, scale=(50, 0.1, 50), **how) for how in ({"layer": "map"}, {"visible": False})
    ]
    assert_close(settled(from_above(ground(matte(0.5)), *roofs, ambient="white")), to_display(0.5))


def test_a_wireframe_blocks_no_light():
    cage = fl.Mesh(material=unlit("black", wireframe=True), y=2, scale=(50, 0.1, 50))
    assert_close(settled(from_above(ground(matte(0.5)), cage, ambient="white")), to_display(0.5))


def test_an_overlay_cameras_things_take_the_rooms_light():
    gun = fl.Mesh(material=matte(0.5), layer="gun", scale=0.5)
    scene = scene_of(*room(glowing(0.3)), gun, ambient="white")
    scene.add(fl.Camera(position=(0, 0, 1.5), layers=["gun"], viewport=(0, 0, 1, 1)))
    assert_close(middle(settled(scene)), to_display(0.5 * 0.3 / (1 - 0.035)), 3)


def test_a_settled_picture_is_the_same_whatever_came_before():
    ball = fl.Mesh(source="builtin:sphere", material=MIRROR, x=0.3)
    with fl.Engine(scene_of(*room(matte(0.6)), ball, fl.Light(y=1.5, range=6))) as game:
        first = game.render(*SIZE)
        frames(game, 3, lambda: ball.translate(x=0.25))
        assert (game.render(*SIZE) != first).any()
        ball.x = 0.3
        np.testing.assert_array_equal(game.render(*SIZE), first)


def test_an_edited_file_changes_the_bounced_light(tmp_path):
    text = (
        "material roof { technique { pass { lighting off\ntexture_unit { texture roof.png } } } }"
    )
    write(tmp_path, {"roof.material": text})

    def paint(*color):
        Image.new("RGB", (2, 2 + color[0] % 7), color).save(tmp_path / "roof.png")

    paint(200, 0, 0)
    scene = from_above(ground(matte()), ground("roof", y=1, rotation=(180, 0, 0)))
    with fl.Engine(scene, root=tmp_path) as game:
        assert_close(middle(frames(game, 3)), (200 / 255, 0, 0), 3)
        paint(0, 0, 200)
        game.reload()
        assert_close(middle(frames(game, 20)), (0, 0, 200 / 255), 6)


def test_a_still_camera_gives_no_flicker_while_something_else_moves():
    far = fl.Mesh(x=30)
    box = fl.Mesh(material=matte(0.8), y=-1.5, rotation=(0, 30, 0))
    scene = scene_of(*room(matte(0.6)), box, far, fl.Light(y=1.5, range=6), target=(0, -1, 0))
    with fl.Engine(scene) as game:
        frames(game, 60, lambda: far.rotate(y=3))
        last = np.array([frames(game, 1, lambda: far.rotate(y=3)) for _ in range(9)])
    steps = np.abs(np.diff(last, axis=0)) * 255
    assert steps.max() < 4
    assert steps.mean() < 0.25


def test_shadows_thinner_than_a_pixel_do_not_flicker_or_linger():
    rails = [
        fl.Mesh(material=unlit("black"), position=(0, 1, z), scale=(9, 0.01, 0.02))
        for z in (-0.41, 0.02, 0.47)
    ]
    sun = fl.Light(type="directional", direction=(0, -1, 0), intensity=0.5)
    with fl.Engine(from_above(ground(matte()), *rails, sun, size=1.5)) as game:
        frames(game, 80)
        last = np.array([frames(game, 1) for _ in range(9)])
        assert np.abs(np.diff(last, axis=0)).max() * 255 < 3.5
        assert np.ptp(last[-1]) > 0.04
        for rail in rails:
            rail.visible = False
        assert_close(frames(game, 10), to_display(0.5))


@pytest.mark.parametrize("seconds", [[1 / 60], [1 / 144, 1 / 20, 1 / 45]])
@pytest.mark.parametrize("emissive", [False, True])
def test_a_lamp_that_goes_out_leaves_no_glow(seconds, emissive):
    lamp = fl.Mesh(material=glowing(60), scale=0.2) if emissive else fl.Light(range=8)
    lamp.position = 0, 1.5, 1.7
    with fl.Engine(scene_of(*room(fl.Material(color="#dddddd", roughness=0.3)), lamp)) as game:
        assert frames(game, 30).mean() > 0.3
        lamp.visible, end = False, game.scene.time + 0.5
        while game.scene.time < end:
            game.advance(seconds[game.runtime.frame % len(seconds)])
            game.draw(*SIZE)
        assert game.renderer.read()[..., :3].max() <= 2


def test_one_of_two_lamps_that_goes_out_takes_its_share():
    lamps = [fl.Light(position=(x, 1.5, 0), range=8, intensity=0.15) for x in (-1, 1)]
    with fl.Engine(scene_of(*room(matte(0.7)), *lamps)) as game:
        frames(game, 40)
        lamps[0].visible = False
        after = frames(game, 30)
        assert_close(after.mean(), game.render(*SIZE)[..., :3].mean() / 255)


def test_a_moving_object_keeps_its_contact_shadow_and_leaves_no_ghost():
    box = fl.Mesh(material=unlit("black"), position=(-1.5, 0.5, 0))
    scene = scene_of(ground(matte(0.5)), box, ambient="white", eye=(0, 6, 0.01), size=6)
    with fl.Engine(scene) as game:
        frames(game, 20, size=(96, 72))
        moving = frames(game, 30, lambda: box.translate(x=0.1), (96, 72))
        still = game.render(96, 72)[..., :3] / 255
    # The box now covers the columns from 60 to 72, and has crossed those before them.
    assert_close(moving[:, :48], still[:, :48], 5)
    assert_close(moving[34:38, 63:69], 0)
    beside = np.s_[27:29, 62:70]
    assert moving[beside].mean() < (still[beside].mean() + to_display(0.5)) / 2


def test_a_moving_camera_keeps_the_light():
    scene = scene_of(*room(glowing(0.2, 0.5)), fl.Mesh(material=glowing(0.2, 0.5), z=-1))
    with fl.Engine(scene) as game:
        pixels = frames(game, 20, lambda: scene.camera.translate(x=0.06))
    assert_close(pixels, to_display(0.2 + 0.5 * 0.2 / (1 - 0.5175)), 5)


def test_of_too_many_parts_rays_meet_the_largest(monkeypatch):
    monkeypatch.setattr("footlight.realistic.scene.MAX_INSTANCES", 16)
    specks = [fl.Mesh(position=(x, 0, 50), scale=0.01) for x in range(100)]
    assert settled(scene_of(*specks, *room(matte(0.8)), ambient="white")).max() <= 1 / 255


def test_shapes_without_thickness_or_size_are_no_trouble():
    roof = ground(unlit("black"), y=1, rotation=(180, 0, 0), scale=(200, 0, 200))
    flat = fl.MeshData([(0, 0, 0)] * 3)
    scene = from_above(
        ground(matte()), roof, fl.Mesh(scale=0), fl.Mesh(source=flat), ambient="white"
    )
    assert settled(scene).mean() <= 1 / 255


def test_an_empty_scene_keeps_its_clear_background():
    scene = scene_of()
    scene.background = 0, 0, 0, 0
    with fl.Engine(scene) as game:
        assert not game.render(*SIZE).any()


def test_edges_get_their_true_coverage():
    edge = fl.Mesh(source="builtin:quad", material=unlit("#cccccc"), scale=4, x=-2 + 0.3 / 24)
    row = to_linear(settled(scene_of(edge, size=1))[12, :, 0]) / to_linear(0.8)
    assert row.sum() == pytest.approx(16.3, abs=0.06)


@given(
    st.integers(1, 300), st.integers(1, 4), st.sampled_from([0, 1, 1e-20, 1e9]), st.integers(0, 9)
)
def test_a_tree_holds_each_box_within_its_ancestors(count, leaf_size, spread, seed):
    low = np.random.default_rng(seed).random((count, 3)) ** 8 * spread
    boxes = np.hstack([low, low + 0.1]).astype(np.float32)
    data, order = build_bvh(boxes, leaf_size)
    nodes = np.frombuffer(data, np.float32).reshape(-1, 2, 8)

    def within(node, depth):
        assert depth < 32
        found = []
        for child in nodes[node]:
            index = int(child[3:4].view(np.int32)[0])
            first, more = divmod(~index, 4)
            listed = np.frombuffer(order, np.int32)[first : first + more + 1].tolist()
            own = listed if index < 0 else within(index, depth + 1)
            assert index >= 0 or len(own) <= leaf_size
            assert (child[:3] == boxes[own, :3].min(0)).all()
            assert (child[4:7] == boxes[own, 3:].max(0)).all()
            found += own
        return found

    assert sorted(set(within(0, 0))) == list(range(count))
    with pytest.raises(ValueError, match="no tree"):
        refit_bvh(bytearray(data), order, boxes[1:])


def test_the_interior_example_switches_its_lamp_and_its_pipeline():
    room = runpy.run_path(str(Path(__file__).parents[2] / "examples/interior/room.py"))
    with fl.Engine(room["build"]()) as game:
        lit = frames(game, 2).mean()
        game.input.tap("l")
        dim = frames(game, 2).mean()
        game.input.tap("space")
        assert frames(game, 1).mean() > 0.1
        assert (lit > dim > 0.1, game.scene.camera.pipeline) == (True, "forward")


def noise(side=16):
    return fl.Image.from_array(np.random.default_rng(1).integers(0, 200, (side, side, 3), np.uint8))


def in_forward(game):
    game.pipeline = "forward"
    return game.render(*SIZE)[..., :3] / 255


@pytest.mark.parametrize("kind", ["sprite", "text", "texture", "limb"])
@pytest.mark.parametrize("camera_speed", [0, 0.02])
def test_what_moves_with_no_motion_vector_is_not_smeared(kind, camera_speed):
    material = unlit("white", texture=noise(8))

    def limb():
        corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
        skinned = {"joints": np.zeros((4, 4)), "weights": np.tile([1, 0, 0, 0], (4, 1))}
        mesh = fl.MeshData(corners, [0, 1, 2, 0, 2, 3], uvs=corners[:, :2], attributes=skinned)
        keys = np.array([(0, 0, 0), (-4, 0, 0)], np.float32)
        back = Clip("back", 1, (Track(0, "position", np.array([0, 1], np.float32), keys),))
        parts = (Part(mesh, skin=Skin((0,), np.eye(4)[None])),)
        figure = fl.Mesh(Model(parts, Skeleton((Joint(),), (back,))), material=material, y=-0.5)
        figure.play("back")
        return figure

    thing = {
        "sprite": lambda: fl.Sprite3D(noise(), filter="smooth", scale=2, x=-1),
        "text": lambda: fl.Text3D("Guard", size=0.8, x=-1),
        "texture": lambda: fl.Mesh(source="builtin:quad", material=material, scale=1.5),
        "limb": limb,
    }[kind]()
    scene = scene_of(thing, eye=(0, 0, 2), target=None)

    def move():
        scene.camera.translate(x=camera_speed)
        thing.translate(x=camera_speed if kind == "texture" else 0.07)
        if kind == "texture":
            thing.material = material.changed(offset=(4 * scene.time, 0))

    with fl.Engine(scene) as game:
        # The jitter is least in this frame.
        moving = frames(game, 17, move)
        sharp = in_forward(game)
    assert np.abs(moving - sharp).sum() < 0.25 * np.abs(np.diff(sharp, axis=1)).sum()


def test_a_fast_shadow_leaves_no_trail():
    ball = fl.Mesh(material=unlit("black"), position=(-6, 1, 0), scale=0.2)
    sun = fl.Light(type="directional", direction=(0, -1, 0), intensity=0.5)
    with fl.Engine(from_above(ground(matte()), ball, sun, size=1.5)) as game:
        pixels = frames(game, 17, lambda: ball.translate(x=0.4))
    assert pixels[12, 28].max() < 0.3
    assert_close(pixels[:, :24], to_display(0.5), 4)


def test_pixel_art_stays_exact_under_an_orthographic_camera():
    sprite = fl.Sprite3D(noise(), position=(0.02, 0.03, 0))
    with fl.Engine(scene_of(sprite, size=1.5)) as game:
        pictures = frames(game, 4), game.render(*SIZE)[..., :3] / 255
        assert_close(pictures, [in_forward(game)] * 2, 0.5)


def test_a_lit_sprite_takes_its_own_light_and_not_that_of_what_is_behind_it():
    sprite = fl.Sprite3D(lit=True, color=(0.8, 0.8, 0.8), scale=0.5)
    scene = scene_of(sprite, fl.Mesh(material=glowing(0.4), z=3, scale=(400, 400, 1)))
    assert_close(middle(settled(scene)), to_display(0.4 * to_linear(0.8)), 4)


def test_fog_hides_far_things_in_a_mirror():
    far = fl.Mesh(material=unlit("#cc0000"), z=7, scale=(20, 20, 1))
    scene = scene_of(fl.Mesh(source="builtin:quad", material=MIRROR, scale=9), far, size=1)
    scene.fog = {"mode": "linear", "start": 0, "end": 10, "color": "#0000cc"}
    hidden = (1.5 + 6.5) / 10
    assert_close(settled(scene), to_display(to_linear(0.8) * np.array([1 - hidden, 0, hidden])), 3)


@pytest.mark.parametrize("count", [3, 9])
def test_coloured_lamps_give_no_noise_in_the_first_frame(count):
    lamps = [
        fl.Light(position=(n - 4, 2, 0), color=np.eye(3)[n % 3], range=1000, intensity=0.2)
        for n in range(count)
    ]
    with fl.Engine(from_above(ground(matte()), *lamps)) as game:
        assert_close(frames(game, 1), in_forward(game))


def test_bright_lamps_behind_a_wall_add_no_noise_to_a_dim_one():
    wall = fl.Mesh(material=unlit("black"), x=1, scale=(0.02, 50, 50))
    hidden = [fl.Light(position=(2, 2, z), range=1000, intensity=9) for z in range(3)]
    scene = from_above(ground(matte()), wall, *hidden, fl.Light(y=2, range=1000, intensity=0.2))
    with fl.Engine(scene) as game:
        assert_close(frames(game, 1), to_display(0.2), 3)


def test_many_lamps_cast_their_share_of_shadow():
    wall = fl.Mesh(material=unlit("black"), x=0.5, scale=(0.02, 50, 50))
    lamps = [
        fl.Light(position=(x, 1, 0), range=1000, intensity=level)
        for x, level in [(1, 0.3)] * 6 + [(-1, 0.1)] * 4
    ]
    pixels = settled(from_above(ground(matte()), wall, *lamps))
    assert_close(pixels.mean(), to_display(0.4 * np.sqrt(0.5)), 3)


def test_reflections_follow_a_hook_while_all_else_is_still(tmp_path):
    hook = (
        "void fragment(inout Fragment f) { f.normal = vec3(fl_time < 0.1 ? -0.6 : 0.6, 0, 0.8); }"
    )
    write(tmp_path, {"turn.glsl": hook})
    mirror = fl.Mesh(source="builtin:quad", material=MIRROR.changed(hook="turn.glsl"), scale=4)
    sides = [
        fl.Mesh(material=unlit(color), x=x, scale=(0.1, 20, 20))
        for x, color in ((-3, "#cc0000"), (3, "#0000cc"))
    ]
    with fl.Engine(scene_of(mirror, *sides, size=1), root=tmp_path) as game:
        assert_close(middle(frames(game, 3)), (0.8, 0, 0), 4)
        assert_close(middle(frames(game, 12)), (0, 0, 0.8), 4)


@pytest.mark.parametrize("edited", [True, False])
def test_rays_keep_up_with_a_large_mesh_that_changes_in_every_frame(monkeypatch, edited):
    x, z = np.mgrid[-50:50:20j, -50:50:20j].reshape(2, -1)
    corner = np.arange(400).reshape(20, 20)[:-1, :-1].reshape(-1, 1)
    triangles, jobs = (corner + (0, 21, 1, 0, 20, 21)).ravel(), []
    sheet = fl.MeshData(np.column_stack([x, 0 * x + 1, z]), triangles)
    roof = fl.Mesh(sheet, material=unlit("black"))

    def submit(work, *arguments):
        jobs.append((job := Future(), work(*arguments)))
        return job

    def level(shift):
        while jobs:  # Each takes one frame.
            job, result = jobs.pop()
            job.set_result(result)
        points = np.column_stack([x + shift, 0 * x + 1, z])
        if edited:
            sheet.positions = points
        else:
            roof.source = fl.MeshData(points, triangles)
        game.step()
        game.submit(SIZE)
        return game.renderer.read()[..., :3].mean() / 255

    with fl.Engine(from_above(ground(matte(0.5)), roof, ambient="white")) as game:
        game.library.workers.real_time = True
        frames(game, 1)
        monkeypatch.setattr(game.library.workers, "submit", submit)
        assert max(level(0) for _ in range(4)) < 0.05
        assert_close([level(500) for _ in range(8)][-1], to_display(0.5))


def test_a_view_tells_whether_more_frames_would_improve_it(monkeypatch):
    monkeypatch.setattr("footlight.realistic.views.SETTLED_PATHS_PER_PIXEL", 8)
    with fl.Engine(scene_of(box := fl.Mesh(material=unlit("red")))) as game:

        def settled_after(count):
            frames(game, count)
            return game.renderer.views.settled

        assert (settled_after(2), settled_after(8)) == (False, True)
        box.x = 0.1
        assert not settled_after(1)
        game.pipeline = "forward"
        assert settled_after(1)
