"""Cameras that draw into textures: monitors, pictures and mirrors."""

import numpy as np
import pytest

import footlight as fl

from support import assert_close, faults, flat_scene, footlight, quad, write

CORNERS = [[(1, 0, 0), (0, 0.5, 0)], [(0.2, 0.2, 0.9), (0.97, 0.97, 0.97)]]


def screen(texture, **keywords):
    return quad(material=fl.Material(texture=texture, shading="unlit"), **keywords)


def studio(scene, x, output, colors=CORNERS, **camera):
    """Add a camera, away from the others, that sees four coloured squares."""
    for row, column in np.ndindex(2, 2) if colors else ():
        scene.add(quad(colors[row][column], position=(x + column - 0.5, 0.5 - row, 0), scale=1))
    camera = {"pipeline": "classic", **camera}
    return scene.add(fl.Camera(position=(x, 0, 5), size=2, output=output, **camera))


def rgb(game, side=8, **keywords):
    pixels = game.render(side, side, **keywords)[..., :3] / 255
    assert (game.renderer.device.error(), game.diagnostics) == (0, [])
    return pixels


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
@pytest.mark.parametrize("exposure", [0.4, 1, 3])
def test_a_screen_shows_just_what_its_camera_sees(pipeline, exposure):
    feed = fl.RenderTexture(8, 8)
    scene = flat_scene(screen(feed), pipeline=pipeline, exposure=exposure)
    camera = studio(scene, 50, feed, pipeline=pipeline)
    with fl.Engine(scene) as game:
        assert_close(rgb(game), wanted := rgb(game, camera=camera), 1.01)
        assert pipeline == "forward" or np.allclose(wanted[::7, ::7], CORNERS, atol=0.01)


def test_it_is_an_image_to_a_lit_material_a_hook_and_a_picture(tmp_path):
    hook = """
        uniform sampler2D feed;
        void fragment(inout Fragment f) { f.color = texture(feed, f.uv); }
        """
    image = fl.Image.from_array(
        np.kron(np.multiply(CORNERS, 255), np.ones((4, 4, 1))).round().astype(int)
    )
    users = (
        lambda it: quad(material=fl.Material(texture=it)),
        lambda it: quad(material=fl.Material(hook="a.glsl", shading="unlit", inputs={"feed": it})),
        lambda it: quad(material=fl.Material(hook="a.glsl", shading="unlit"), inputs={"feed": it}),
        lambda it: fl.Picture(it),
    )
    for user in users:
        pictures = []
        for texture in image, (feed := fl.RenderTexture(8, 8)):
            scene = flat_scene(user(texture), pipeline="forward", ambient=(1, 1, 1))
            studio(scene, 50, feed)
            with fl.Engine(scene, root=write(tmp_path, {"a.glsl": hook}), size=(8, 8)) as game:
                pictures.append(rgb(game))
        assert pictures[0].std() > 0.2
        assert_close(*pictures, 1.01)


def test_it_has_mipmaps_and_follows_its_cameras_size():
    scene = flat_scene(screen(fl.RenderTexture(name="feed")))
    camera = studio(scene, 50, fl.RenderTexture(64, 64, "feed"), colors=None)
    stripes = fl.Image.from_array([[255, 0, 0, 0] * 16])
    scene.add(quad(material=fl.Material(texture=stripes, shading="unlit", filter="pixels"), x=50))
    with fl.Engine(scene) as game:
        assert_close(rgb(game, 4), 0.25)
        assert rgb(game, 64).max() == 1
        camera.output = fl.RenderTexture(4, 4, "feed")
        assert_close(rgb(game, 64), 0.25)


def test_a_chain_of_monitors_is_not_late_whatever_their_order():
    feeds = [fl.RenderTexture(8, 8) for _ in range(3)]
    scene = flat_scene(screen(feeds[0]))
    for number in 0, 1:
        studio(scene, 50 * (number + 1), feeds[number], colors=None)
        scene.add(screen(feeds[number + 1], x=50 * (number + 1)))
    studio(scene, 150, feeds[2])
    with fl.Engine(scene) as game:
        assert_close(rgb(game)[::7, ::7], CORNERS)


def test_a_camera_sees_its_own_picture_of_the_frame_before():
    feed = fl.RenderTexture(8, 8)
    # Each frame, the screen passes the red stripe on a quarter of the way to the right.
    scene = flat_scene(screen(feed, x=0.5), quad((1, 0, 0), x=-1.5, z=1))
    camera = studio(scene, 0, feed, colors=None)
    with fl.Engine(scene) as game:
        assert [rgb(game)[4, :, 0].sum() for _ in range(2)] == [4, 6]
        camera.active = False
        assert rgb(game)[4, :, 0].sum() == 6


def test_cameras_and_their_interface_share_a_texture():
    feed = fl.RenderTexture(8, 8)
    scene = flat_scene(screen(feed))
    for x, color in (0, (1, 0, 0)), (0.5, (0, 1, 0)):
        camera = studio(scene, 50 + 100 * x, feed, [[color] * 2] * 2, viewport=(x, 0, 0.5, 1))
    scene.add(fl.Picture(color="blue", width="100%", height=2, anchor="top", margin=0), camera)
    wanted = np.zeros((8, 8, 3))
    wanted[:, :4, 0] = wanted[2:, 4:, 1] = wanted[:2, 4:, 2] = 1
    with fl.Engine(scene) as game:
        assert_close(rgb(game), wanted)


def test_saving_keeps_the_camera_and_its_screens_together(tmp_path):
    feed = fl.RenderTexture(8, 8)
    scene = flat_scene(screen(feed))
    studio(scene, 50, feed)
    scene.save(tmp_path / "main.scene.yaml")
    with fl.Engine(tmp_path) as game:
        assert_close(rgb(game)[::7, ::7], CORNERS)
        assert game.scene.find_all(fl.Camera)[1].output == feed
        game.scene.save("slot.scene.yaml")
        game.load("slot.scene.yaml")
        assert_close(rgb(game)[::7, ::7], CORNERS)


def test_a_saved_game_keeps_a_scripts_render_texture(tmp_path):
    script = """
        import footlight as fl

        class Guard(fl.ScriptBase):
            def on_start(self):
                self.feed = fl.RenderTexture(8, 8)
                self.camera = self.scene.add(fl.Camera(output=self.feed))
        """
    scene = "entities:\n  - {name: Guard, scripts: [guard.py]}\n"
    with fl.Engine(write(tmp_path, {"guard.py": script, "main.scene.yaml": scene})) as game:
        [camera] = game.scene.find_all(fl.Camera)
        feed = camera.output
        game.scene.save("slot.scene.yaml")
        game.load("slot.scene.yaml")
        [[attached]] = game.scene.world.scripts.attached.values()
        assert attached.script.feed == attached.script.camera.output == feed
        assert game.diagnostics == []


PERISCOPE = """
    entities:
      - name: Periscope
        transform: {}
        children:
          - transform: {scale: [1, 2, 1]}
            mesh: {source: "builtin:quad", material: {shading: unlit, texture: {name: view}}}
          - transform: {position: [0, 50, 5]}
            camera: {size: 0.1, pipeline: classic, output: {name: view, width: 4, height: 4}}
    """


@pytest.mark.parametrize("how", ["use", "instantiate", "duplicate"])
def test_each_copy_of_a_camera_with_its_screen_has_its_own_texture(tmp_path, how):
    scene = flat_scene(quad((1, 0, 0), x=-1, y=50), quad((0, 1, 0), x=1, y=50))
    name = "periscope.prefab.yaml"
    with fl.Engine(scene, root=write(tmp_path, {name: PERISCOPE})) as game:
        for x in -0.5, 0.5:
            if how == "use":
                scene.add(fl.Object(prefab=name, x=x))
            elif how == "duplicate" and x > 0:
                scene.find("Periscope").duplicate().x = x
            else:
                scene.instantiate(name, x=x)
        assert_close(rgb(game)[4, ::7], [(1, 0, 0), (0, 1, 0)])
        scene.save("slot.scene.yaml")
        assert how != "use" or "view" not in (tmp_path / "slot.scene.yaml").read_text("utf-8")
        game.load("slot.scene.yaml")
        assert_close(rgb(game)[4, ::7], [(1, 0, 0), (0, 1, 0)])


def test_a_misspelt_name_is_reported_at_its_line(tmp_path):
    files = {"main.scene.yaml": PERISCOPE.replace("{name: view}", "{name: veiw}")}
    with fl.Engine(write(tmp_path, files), on_diagnostic=None) as game:
        game.draw(4, 4)
        assert faults(game) == [("main.scene.yaml", 6, "unknown-value")]
    with pytest.raises(ValueError, match="width"):
        fl.RenderTexture(0, 8)


def room(viewer, *, glass, scale=(3, 2, 1)):
    """Return a scene with a mirror at z = 0, or else the reflection built behind a hole there."""
    scene = fl.Scene(exposure=1.3)
    scene.add(fl.Light("directional", direction=(1, -2, 0), shadows=False))
    for eye in viewer:
        scene.add(fl.Camera(**eye))
    things = {(1, 0, 0): (-0.6, 0.1, 1), (0, 1, 0): (-1.2, -0.6, 2), (1, 1, 0): (0.6, 0, 0.8)}
    for color, (x, y, z) in things.items():
        place = {"position": (x, y, z), "layer": "reflected"} if glass else {"position": (x, y, -z)}
        scene.add(fl.Mesh(material=fl.Material(color=color, shading="unlit"), scale=0.7, **place))
    if glass:
        scene.add(quad((1, 0, 1), z=-0.01, scale=10))
        reflection = fl.RenderTexture(384, 256)
        scene.add(screen(reflection, scale=scale, name="Glass"))
        layers = "default", "reflected"
        scene.add(fl.Camera(mirror=True, output=reflection, layers=layers), scene.find("Glass"))
    return scene


@pytest.mark.parametrize(
    ("viewers", "scale"),
    [
        ([{"position": (2, 1, 4)}], (3, 2, 1)),
        ([{"position": (2, 1, 4)}], (-3, 2, 1)),
        ([{"position": (2, 1, 4), "size": 3}], (3, 2, 1)),
        (
            [{"position": (x, 0, 5), "viewport": (0, y, 1, 0.5)} for x, y in ((3, 0), (-2, 0.5))],
            (3, 2, 1),
        ),
    ],
)
def test_a_mirror_shows_each_viewer_the_reflected_world(viewers, scale):
    viewers = [{**viewer, "target": (0, 0, 0), "fov": 30} for viewer in viewers]
    with fl.Engine(room(viewers, glass=False)) as game:
        wanted = rgb(game, 64)
    with fl.Engine(room(viewers, glass=True, scale=scale)) as game:
        buffers = game.buffers(64, 64)
        glass = buffers.entity == game.scene.find("Glass").id
    difference = np.abs(buffers.color[..., :3] / 255 - wanted).max(axis=2)
    boxes = glass & (wanted[..., 2] < 0.3)
    assert boxes.sum() > 40 and np.median(difference[boxes]) < 2 / 255
    if "size" not in viewers[0]:
        assert np.median(difference[glass]) < 2 / 255 and (difference[glass] > 0.2).mean() < 0.08


def test_a_mirror_that_is_out_of_sight_or_seen_from_behind_costs_no_view():
    with fl.Engine(room([{"position": (0, 0, 4)}], glass=True)) as game:
        views = []
        for position, yaw in ((0, 0, 4), 0), ((0, 0, 4), 180), ((0, 0, -4), 180):
            game.scene.camera.position, game.scene.camera.rotation = position, (0, yaw, 0)
            game.draw(8, 8)
            views.append(game.stats.views)
        assert views == [2, 1, 1]


@pytest.mark.parametrize(
    ("fog", "wanted"),
    [
        ({"mode": "exp", "density": 0.05}, 1 - np.exp(-1)),
        ({"mode": "exp2", "density": 0.05}, 1 - np.exp(-1)),
        ({"mode": "linear", "start": 5, "end": 35}, 0.5),
    ],
)
def test_a_reflection_is_fogged_once_over_its_whole_path(fog, wanted):
    scene, glass = fl.Scene(fog={**fog, "color": "white"}), fl.RenderTexture(16, 16)
    scene.add(fl.Camera(z=8, pipeline="classic"))
    scene.add(quad((0, 0, 0), z=12, scale=30, rotation=(0, 180, 0)))
    mirror = scene.add(screen(glass, scale=6))
    scene.add(fl.Camera(mirror=True, output=glass, pipeline="classic"), mirror)
    with fl.Engine(scene) as game:
        assert_close(game.render(9, 9)[4, 4, :3] / 255, wanted)


def test_check_finds_a_misspelt_render_texture(tmp_path):
    text = """
        format: 1
        entities:
          - camera: {output: {name: feed, width: 8, height: 8}}
          - mesh: {material: {texture: {name: fede}}}
    """
    done = footlight("check", write(tmp_path, {"main.scene.yaml": text}))
    assert "main.scene.yaml:4" in done.stdout and "did you mean 'feed'?" in done.stdout
