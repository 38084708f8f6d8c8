"""A scene that is moved far away, with its camera, gives the picture that it gave at the origin."""

from pathlib import Path

import numpy as np
import pytest
from animation.test_pixels import arm, turn
from models.support import picture as png
from pytest import approx

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass
from footlight.editor.grid import Grid
from footlight.scene.framing import all_layers

from support import write

SIZE = 96
ASKEW = fl.Vec3(-71_234.567, 9_876.543, 70_001.234)
FARTHEST = fl.Vec3(7_654_321.123, -1_234_567.891, -6_300_000.456)
AXES = [fl.Vec3(*axis) for axis in np.eye(3).tolist()]
PLACES = [*(axis * far for far in (1e5, -1e7) for axis in AXES), ASKEW, FARTHEST]
EYE = fl.Vec3(0.7, 1.3, 3.1)
SUN = {"type": "directional", "rotation": (-50, 30, 0), "shadows": False}

OGRE_PROGRAM = """
vertex_program V{0} glsl {{
    source a.vert
    preprocessor_defines {0}=1
    default_params {{
        param_named_auto world world_matrix
        param_named_auto viewProj viewproj_matrix
        param_named_auto wvp worldviewproj_matrix
        param_named_auto eye camera_position_object_space
    }}
}}
material {0} {{ technique {{ pass {{
    vertex_program_ref V{0} {{}}
    fragment_program_ref F {{}}
}} }} }}
"""
FILES = {
    "arm.glb": arm().binary(),
    "bumps.png": png(np.random.default_rng(1).integers((64, 64, 200), (192, 192, 256), (8, 8, 3))),
    "wave.glsl": """
        void vertex(inout Vertex v) { v.position.y += 0.2 * sin(5.0 * v.position.x); }
        void fragment(inout Fragment f) { f.emissive = 0.3 * abs(f.view); }
        """,
    "points.lua": """
        local Dots = {}
        function Dots:init()
            self.points = Points(self.scene, self.entity)
            for n = 1, 9 do
                self.points:addPoint(Vector3(n * 0.23 - 1, n * 0.07, 0), Vector4(1, 0.5, 0, 1), 6)
            end
        end
        return Dots
        """,
    "a.vert": """
        #include <OgreUnifiedShader.h>
        OGRE_UNIFORMS(
            uniform mat4 world;
            uniform mat4 viewProj;
            uniform mat4 wvp;
            uniform vec4 eye;
        )
        MAIN_PARAMETERS
        IN(vec4 vertex, POSITION)
        OUT(vec3 shade, TEXCOORD0)
        MAIN_DECLARATION {
            shade = vertex.xyz + 0.5;
            vec4 place = mul(world, vertex);
        #ifdef WHOLE
            gl_Position = mul(wvp, vertex);
            shade = abs(normalize(eye.xyz - vertex.xyz));
        #else
        #ifdef LIFTED
            place.y += step(50000.0, place.x);
            shade = vec3(step(50000.0, place.x));
        #endif
            gl_Position = mul(viewProj, place);
        #endif
        }
        """,
    "a.frag": "varying vec3 shade; void main() { gl_FragColor = vec4(shade, 1.0); }",
    "programs.material": "fragment_program F glsl { source a.frag }\n"
    + "".join(map(OGRE_PROGRAM.format, ("WHOLE", "STEPWISE", "LIFTED"))),
    "a.material.xml": '<Material><Shader source="a.shader"/></Material>',
    "a.shader": """
        [[FX]]
        context OPAQUE { VertexShader = compile GLSL VS; PixelShader = compile GLSL FS; }
        [[VS]]
        uniform mat4 viewMat;
        uniform mat4 projMat;
        uniform mat4 worldMat;
        uniform mat3 worldNormalMat;
        attribute vec3 vertPos, normal;
        varying vec3 shade;
        vec4 seen(vec4 point) { return viewMat * point; }
        void main() {
            shade = abs(normalize(worldNormalMat * normal));
            gl_Position = projMat * seen(worldMat * vec4(vertPos, 1.0));
        }
        [[FS]]
        varying vec3 shade;
        void main() { gl_FragColor = vec4(shade, 1.0); }
        """,
    "fx.material": "material Flat { technique { pass {\nlighting off\n} } }",
    "fx.particle": """
        particle_system Facing {
            material Flat
            particle_width 0.3
            particle_height 0.3
            accurate_facing true
            sorted true
            emitter Box {
                emission_rate 60
                velocity 0.1
                width 2
                height 1
                depth 1
                colour_range_start 1 0 0
                colour_range_end 0 1 1
            }
        }
        """,
}
FILES["counting.material.xml"] = FILES["a.material.xml"].replace("a.shader", "counting.shader")
FILES["counting.shader"] = (
    FILES["a.shader"]
    .replace("vec4 seen", "float runs = 0.0;\n        vec4 seen")
    .replace("shade = abs", "shade = 0.4 * ++runs * abs")
)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """One engine for all the scenes, so that each shader is compiled once."""
    spinner = arm()
    spinner.json["nodes"][0] = {"mesh": 0}
    spinner.clip("Spin", (0, "rotation", [0, 1], [turn(0), turn(120)]))
    folder = write(tmp_path_factory.mktemp("far"), FILES | {"spinner.glb": spinner.binary()})
    lanterns = Path(__file__).parents[2] / "examples" / "lanterns" / "models"
    write(folder, {"fox.glb": (lanterns / "fox.glb").read_bytes()})
    with fl.Engine(root=folder) as game:
        yield game
        assert game.diagnostics == []


def start(game, build, at, frames=0, **environment):
    """Run what `build` gives for a place. Unless it has a camera, one looks at that place."""
    scene = fl.Scene(background=(0.1, 0.1, 0.2), **environment)
    for entity in (fl.Light(**SUN), *build(at)):
        scene.add(entity)
    if not scene.find_all(fl.Camera):
        scene.add(fl.Camera(position=at + EYE, target=at))
    game.load(scene)
    game.step(frames)
    return game.scene


def shot(game):
    return game.render(SIZE, SIZE)[..., :3].astype(int)


def assert_same(got, wanted, note=None):
    """Rounding may move an edge across a few samples, and nothing else."""
    difference = np.abs(got - wanted).max(axis=-1)
    assert (difference > 2).mean() < 0.003, note
    assert difference.mean() < 0.1, note


def assert_same_everywhere(game, build, frames=0, places=PLACES, **environment):
    start(game, build, fl.Vec3(), frames, **environment)
    wanted = shot(game)
    assert (np.abs(wanted - wanted[0, 0]).max(axis=-1) > 16).mean() > 0.02, "it shows nothing"
    for at in places:
        start(game, build, at, frames, **environment)
        assert_same(shot(game), wanted, at)


def family(parent, *children):
    for child in children:
        child.parent = parent
    return parent, *children


def still_life(at):
    yield fl.Mesh("builtin:sphere", position=at + (0.4, 0, 0), material={"roughness": 0.3})
    yield fl.Mesh(position=at + (-0.6, -0.2, 0.1), rotation=(0, 30, 0), scale=0.6, color="red")
    yield fl.Mesh(position=at + (0, -0.55, 0), scale=(4, 0.1, 4))


def hierarchy(at):
    ball = fl.Mesh("builtin:sphere", position=(-2.3, 1.2, 0.7))
    box = fl.Mesh(position=(1.1, 0.3, 0.2), rotation=(0, 0, 40), color="orange")
    ball.parent = box
    return *family(fl.Object(position=at, rotation=(20, 35, 10), scale=(0.5, 0.7, -0.4)), box), ball


def children_far_from_their_parent(at):
    return family(fl.Object(), *still_life(at))


def mounted(at, **camera):
    """A camera on a mount that is turned and small."""
    mount = fl.Object(position=at + (0.3, 0.2, 0.1), rotation=(5, 25, 0), scale=0.01)
    return family(mount, fl.Camera(position=(0, 50, 300), **camera))


def child_camera(at):
    return *still_life(at), *mounted(at)


def following_camera(at):
    target, *rest = still_life(at)
    return target, *rest, *mounted(at, follow=fl.Follow(target, offset=(1, 1, 3)))


def orbiting_camera(at):
    target, *rest = still_life(at)
    return target, *rest, fl.Camera(position=at, orbit=fl.Orbit(target, distance=3, yaw=20))


def orthographic_camera(at):
    return *still_life(at), fl.Camera(position=at + EYE * 10, target=at, size=3)


def ambient_occlusion(at):
    return *still_life(at), fl.Camera(position=at + EYE, target=at, effects=["ssao"])


def sun_shadows(at):
    return *still_life(at), fl.Light(type="directional", rotation=(-40, -60, 0), shadows=True)


def lamps(at):
    yield from still_life(at)
    yield fl.Light(type="point", position=at + (1.2, 0.9, 0.6), color="blue", shadows=True)
    yield fl.Light(type="spot", position=at + (-1, 1.5, 0), direction=(0.4, -1, 0), shadows=True)


def animated_models(at):
    bending = {"clip": "Bend", "morphs": {"morph0": 0.75}}
    yield fl.Mesh("arm.glb", position=at + (-1, -0.5, 0), scale=0.3, animation=bending)
    yield fl.Mesh("spinner.glb", position=at + (0.5, -0.5, 0), scale=0.3, animation="Spin")


def prefab(at):
    yield fl.Object(prefab="fox.glb", position=at + (0, -0.5, 0), rotation=(0, 60, 0))


def hooked(at):
    yield fl.Mesh("builtin:sphere", position=at, scale=2, material={"hook": "wave.glsl"})


def normal_mapped(at):
    yield fl.Mesh(position=at, scale=1.5, material={"normal_map": "bumps.png"})


def translucent(at):
    """Panes a millimetre apart, which are not created in the order of their depth."""
    for millimetres, color in (2, (1, 0, 0, 0.6)), (0, (0, 1, 0, 0.6)), (1, (0, 0, 1, 0.6)):
        material = {"color": color, "shading": "unlit"}
        yield fl.Mesh("builtin:quad", position=at + (0, 0, millimetres / 1000), material=material)


def sky(at):
    material = MaterialAsset((Pass(),), follow_eye=True)
    return *still_life(at), fl.Mesh(position=(-6, -2, -20), scale=5, material=material)


def smoke(at):
    slow = {"speed": (0.02, 0.3), "spread": 90, "gravity": (0, 0.01, 0), "size": 0.3}
    yield fl.Particles(position=at, seed=1, warm_up=2, rate=40, color=("red", "cyan"), **slow)


def scaled_and_local_particles(at):
    yield fl.Particles("builtin:fire", position=at + (-0.6, -0.5, 0), seed=1, scale=0.7, warm_up=1)
    cubes = {"model": "builtin:cube", "local": True, "rotation": (0, 0, 20), "scale": 0.4}
    yield fl.Particles(position=at + (0.6, -0.5, 0), seed=2, warm_up=1, **cubes)


def particles_that_face_the_eye(at):
    yield fl.Particles("Facing", position=at, seed=1, warm_up=1)


def points(at):
    yield fl.Object(position=at, scripts=["points.lua"])


@pytest.mark.parametrize(
    "build",
    [
        still_life,
        hierarchy,
        children_far_from_their_parent,
        child_camera,
        following_camera,
        orbiting_camera,
        orthographic_camera,
        ambient_occlusion,
        sun_shadows,
        lamps,
        animated_models,
        prefab,
        hooked,
        normal_mapped,
        translucent,
        sky,
        smoke,
        scaled_and_local_particles,
        particles_that_face_the_eye,
        points,
    ],
)
def test_the_picture_is_the_same(game, build):
    assert_same_everywhere(game, build, frames=20)


def balls(material, lift=0):
    def build(at):
        for x in -0.6, 0.6:
            yield fl.Mesh("builtin:sphere", position=at + (x, lift, 0), material=material)

    return build


@pytest.mark.parametrize(
    ("material", "draws"), [("WHOLE", 2), ("STEPWISE", 1), ("a.material.xml", 1)]
)
def test_users_programs(game, material, draws):
    start(game, lambda at: (), FARTHEST)
    shot(game)
    empty = game.stats.draw_calls
    assert_same_everywhere(game, balls(material))
    assert game.stats.draw_calls == empty + draws


def test_users_programs_see_the_world(game):
    """This one lifts and whitens what is past 50 km."""
    white = fl.Material(shading="unlit")
    start(game, balls(white), at := fl.Vec3(100_000, 0, 0))
    wanted = shot(game)
    start(game, balls("LIFTED", lift=-1), at)
    assert (np.abs(shot(game) - wanted).max(axis=-1) > 128).mean() < 0.01


def test_a_program_that_changes_its_globals_runs_once(game):
    assert_same_everywhere(game, balls("counting.material.xml"), places=[fl.Vec3(600, 0, 0)])


def test_fog(game):
    assert_same_everywhere(game, still_life, fog={"mode": "linear", "start": 2, "end": 5})


def test_the_editors_grid(game):
    def picture(at):
        scene = start(game, lambda at: (), at)
        Grid().show(scene.world, True)
        scene.camera.layers = all_layers(scene.world)
        return shot(game)

    wanted = picture(fl.Vec3(0.3, 0, 0.4))
    assert wanted.std(axis=(0, 1)).max() > 2
    for at in (100_000.3, 0, -99_999.6), (-9_999_998.7, 0, 7_654_321.4):
        assert_same(picture(fl.Vec3(*at)), wanted, at)


def test_the_default_camera_and_bounds(game):
    def framed(at):
        scene = fl.Scene()
        ball, *_ = (scene.add(entity) for entity in (*still_life(at), fl.Light(**SUN)))
        game.load(scene)
        game.step()
        assert np.subtract(ball.bounds, at) == approx(
            np.array([(-0.1, -0.5, -0.5), (0.9, 0.5, 0.5)]), abs=1e-6
        )
        return shot(game)

    wanted = framed(fl.Vec3())
    for at in PLACES:
        assert_same(framed(at), wanted, at)


def test_buffers_and_picking(game):
    def seen(at):
        scene = start(game, still_life, at, frames=1)
        buffers, (ball, box, _) = game.buffers(SIZE, SIZE), scene.find_all(fl.Mesh)
        view = game.view(SIZE, SIZE)
        for entity in ball, box:
            assert game.pick(*view.project(entity.position), view) == entity
        return buffers

    wanted = seen(fl.Vec3())
    for at in ASKEW, FARTHEST:
        got = seen(at)
        assert (got.entity != wanted.entity).mean() < 0.001
        assert np.isclose(got.depth, wanted.depth, atol=1e-3).mean() > 0.999
        assert np.isclose(got.normal, wanted.normal, atol=0.01).mean() > 0.999


@pytest.mark.parametrize("at", PLACES)
@pytest.mark.parametrize("lens", [{"near": 0.01, "far": 1e4}, {"size": 3}])
def test_rays_pass_through_what_they_show(game, at, lens):
    scene = start(game, lambda at: [fl.Camera(position=at + EYE, target=at, **lens)], at, frames=1)
    [camera], point = scene.find_all(fl.Camera), at + (0.31, -0.27, 0.4)
    assert camera.project(at) == approx(np.divide(game.runtime.size, 2), abs=1e-3)
    origin, direction = camera.ray(*camera.project(point))
    assert (point - origin).cross(direction).length() < 1e-6


@pytest.mark.parametrize("at", [ASKEW, fl.Vec3(1e5, 0, 0)])
def test_hooks_see_the_world(game, at, tmp_path):
    hook = """
        uniform vec3 place, eye;
        varying float placed;
        void vertex(inout Vertex v) { placed = float(distance(v.world[3].xyz, place) < 0.02); }
        void fragment(inout Fragment f) {
            float on_ball = float(abs(distance(f.position, place) - 0.5) < 0.03);
            f.color.rgb = vec3(placed, on_ball, float(distance(fl_eye.xyz, eye) < 0.02));
        }
        """
    write(tmp_path, {"check.glsl": hook})
    inputs = {"place": tuple(at), "eye": tuple(at + EYE)}
    material = fl.Material(hook="check.glsl", shading="unlit", inputs=inputs)
    scene = fl.Scene()
    scene.add(fl.Mesh("builtin:sphere", position=at, material=material))
    scene.add(fl.Camera(position=at + EYE, target=at, pipeline="classic"))
    with fl.Engine(scene, root=tmp_path) as own:
        assert (shot(own)[42:54, 42:54] == 255).all()


@pytest.mark.parametrize("start_at", [fl.Vec3(), FARTHEST])
def test_no_frame_flickers_as_a_camera_flies_far(game, start_at):
    def ship(at):
        still = {"speed": 0, "gravity": (0, 0, 0), "lifetime": 1e6}
        dust = fl.Particles(count=40, local=True, shape="box", extent=(2, 1, 1), **still)
        eye = fl.Camera(position=EYE, rotation=(-20, 10, 0))
        return family(fl.Object(name="Ship", position=at), *still_life(fl.Vec3()), dust, eye)

    hull = start(game, ship, start_at, frames=1).find("Ship")
    wanted, origins = shot(game), set()
    for _ in range(24):
        hull.position += (97.3, 11.1, -53.7)
        game.step()
        assert_same(shot(game), wanted, hull.position)
        origins.add(game.renderer.geometry.objects.origin)
    assert len(origins) > 3


def test_viewports_far_apart_each_show_their_place(game):
    def halves(at):
        for left, place in (0, -at), (0.5, at + (0, 2000, 0)):
            yield from (*lamps(place), *smoke(place + (0, 0.7, 0)))
            yield fl.Camera(position=place + EYE, target=place, viewport=(left, 0, 0.5, 1))

    for at in ASKEW, FARTHEST:
        start(game, halves, at, frames=2)
        left, right = np.hsplit(shot(game), 2)
        assert left.std(axis=(0, 1)).min() > 20
        assert_same(left, right, at)


def test_still_things_stay_put_when_the_origin_moves(game):
    def scene(at):
        return *still_life(at), *smoke(at)

    [camera] = start(game, scene, ASKEW, frames=1).find_all(fl.Camera)
    wanted, home = shot(game), camera.position
    for away in (600, 0, 0), (0, -3000.7, 0), -ASKEW:
        camera.position = home + away
        shot(game)
        camera.position = home
        assert_same(shot(game), wanted, away)
