"""The order of translucent things, against a ray tracer that composites every sample."""

from dataclasses import replace

import numpy as np
import pytest

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.model import Joint, Model, Part, Skeleton, Skin
from footlight.assets.program import AutoUniform, Program, ShaderSource
from footlight.core.render_state import ALPHA, RenderState
from footlight.render import depth_peeling, sources, surfaces

from support import assert_close, flat_scene, picture, quad, to_display, to_linear

SIZE, FOV, BACKGROUND = 40, 50, (0.3, 0.3, 0.3)
SAMPLES = {0: [(0.5, 0.5)], 4: [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)]}
# Dim enough for tone mapping to leave them alone.
RED, GREEN, BLUE, YELLOW = (0.8, 0, 0, 0.6), (0, 0.8, 0, 0.5), (0, 0, 0.8, 0.7), (0.7, 0.7, 0, 0.4)
EYES = [(0.3, 3, 5), (4, -2.5, -3), (-5, 0.7, 1)]


def surface(function, across, along):
    """Return the triangles of a surface whose parameters run from 0 to 1."""
    u, v = np.meshgrid(np.linspace(0, 1, across + 1), np.linspace(0, 1, along + 1))
    grid = np.stack(function(u, v), axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def pane(centre, across, along):
    corner = np.subtract(centre, across) - along
    return surface(
        lambda u, v: [corner[i] + 2 * u * across[i] + 2 * v * along[i] for i in range(3)], 1, 1
    )


def ring(major, minor, centre=(0, 0, 0), turn=2.0, steps=(8, 6)):
    def point(u, v):
        u, v = 2 * np.pi * u, turn * np.pi * (v - 0.5)
        radius = major + minor * np.cos(v)
        return radius * np.sin(u), minor * np.sin(v), radius * np.cos(u)

    return surface(point, *steps) + centre


def ball(radius, centre=(0, 0, 0)):
    return ring(0, radius, centre, turn=1, steps=(6, 4))


class Thing:
    """Triangles in the world, as a mesh and for the ray tracer."""

    def __init__(self, triangles, color, blend="alpha", two_sided=True):
        self.triangles, self.color, self.blend, self.two_sided = triangles, color, blend, two_sided
        self.material = fl.Material(color=color, shading="unlit", blend=blend, two_sided=two_sided)

    def entity(self):
        centre = self.triangles.mean(axis=(0, 1))
        data = fl.MeshData((self.triangles - centre).reshape(-1, 3))
        return fl.Mesh(data, position=centre, material=self.material)


def axes(eye):
    forward = -np.array(eye) / np.linalg.norm(eye)
    right = np.cross(forward, (0, 1, 0))
    right /= np.linalg.norm(right)
    return right, np.cross(right, forward), forward


def trace(things, eye, offset, ortho):
    right, up, forward = axes(eye)
    y, x = np.mgrid[SIZE - 1 : -1 : -1, :SIZE].reshape(2, -1, 1)
    across = ((x + offset[0]) * right + (y + offset[1]) * up) * 2 / SIZE - right - up
    origins = eye + across * (ortho or 0) / 2
    directions = forward + across * (0 if ortho else np.tan(np.radians(FOV / 2)))
    a, b, c = np.concatenate([thing.triangles for thing in things]).transpose(1, 0, 2)
    owners = np.repeat(np.arange(len(things)), [len(thing.triangles) for thing in things])
    normals = np.cross(b - a, c - a)
    with np.errstate(all="ignore"):
        facing = directions @ normals.T
        distances = ((a * normals).sum(axis=1) - origins @ normals.T) / facing
        hit = (distances > 0.1) & ((facing < 0) | np.array([t.two_sided for t in things])[owners])
        hit &= np.linalg.norm(normals, axis=1) > 1e-9
        for start, end in (a, b), (b, c), (c, a):
            inward = np.cross(normals, end - start)
            hit &= origins @ inward.T + distances * (directions @ inward.T) >= (start * inward).sum(
                1
            )
    order = np.argsort(np.where(hit, distances, np.inf), axis=1)[:, : hit.sum(axis=1).max()]
    result = np.tile(to_linear(BACKGROUND), (SIZE * SIZE, 1))
    for triangles in order.T[::-1]:
        for number, thing in enumerate(things):
            where = hit[np.arange(SIZE * SIZE), triangles] & (owners[triangles] == number)
            color, alpha, behind = to_linear(thing.color[:3]), thing.color[3], result[where]
            result[where] = {
                "alpha": color * alpha + behind * (1 - alpha),
                "add": color * alpha + behind,
                "multiply": color * behind,
                "opaque": color,
            }[thing.blend]
    return result.reshape(SIZE, SIZE, 3)


def stage(entities, samples=4, ortho=None):
    scene = fl.Scene(background=BACKGROUND)
    camera = fl.Camera(fov=FOV, size=ortho, max_samples=samples, target=(0, 0, 0), position=EYES[0])
    for entity in camera, *entities:
        scene.add(entity)
    return fl.Engine(scene), camera


def assert_exact(game, camera, things, eye, levels=3):
    """Compare all but the pixels with a sample so near an edge that snapping vertices may move it."""
    camera.position = eye
    got = game.render(SIZE, SIZE)[..., :3] / 255
    nudged = [
        to_display(np.mean([trace(things, eye, at, camera.size) for at in places], axis=0))
        for places in SAMPLES[camera.max_samples]
        + np.array([(1, 0), (-1, 1), (-1, -1)])[:, None] / 100
    ]
    certain = np.ptp(nudged, axis=0).max(axis=2) < 1e-6
    assert certain.mean() > 0.8
    assert_close(got[certain], nudged[0][certain], levels)
    assert game.diagnostics == []


WATER = Thing(pane((0, 0, 0), (10, 0, 0), (0, 0, -10)), BLUE)
PANES = [
    Thing(pane((0, 0, 0), (1.5, 0, 0.4), (0, 1.5, 0)), RED),
    Thing(pane((0.1, 0, 0), (0.3, 0, 1.5), (0, 1.4, 0)), GREEN),
    Thing(pane((0, 0.1, 0), (1.5, 0.3, 0), (0, 0, 1.5)), BLUE),
]
SCENES = {
    "water": [
        WATER,
        Thing(ball(0.7, (0, 0.8, -2)), RED, two_sided=False),
        Thing(ball(0.7, (1, -0.9, 2)), GREEN, two_sided=False),
        Thing(ball(0.8, (-1, 0.1, 0)), YELLOW),
    ],
    "panes": PANES,
    "shells": [Thing(ball(2 - 0.4 * n), c) for n, c in enumerate((YELLOW, RED, GREEN, BLUE))],
    "torus": [Thing(ring(1.3, 0.5), RED), PANES[1]],
    "blends": [
        Thing(PANES[0].triangles, (0.4, 0.4, 0, 0.8), "add"),
        Thing(PANES[1].triangles, (0.3, 0.9, 0.6, 1), "multiply"),
        PANES[2],
        Thing(ball(0.6, (0.5, 0, 0.5)), (0.5, 0.1, 0.5, 1), "opaque"),
    ],
}


@pytest.mark.parametrize(("samples", "ortho"), [(4, None), (0, None), (0, 5)])
@pytest.mark.parametrize("name", SCENES)
def test_every_sample_is_composited_from_back_to_front(name, samples, ortho):
    things = SCENES[name]
    game, camera = stage([thing.entity() for thing in things], samples, ortho)
    with game:
        for eye in EYES[: 2 if samples else 3]:
            assert_exact(game, camera, things, eye)


@pytest.mark.parametrize("seed", range(4))
def test_crowds_are_exact_from_all_round(seed):
    """Near misses of turned, stretched and mirrored boxes test the choice of where to peel."""
    random = np.random.default_rng(seed)
    unit = np.eye(3) / 2
    cube = np.concatenate(
        [pane(s * unit[i], s * unit[i - 2], unit[i - 1]) for i in range(3) for s in (1, -1)]
    )
    data, things, entities = fl.MeshData(cube.reshape(-1, 3)), [], []
    for number in range(2 + 3 * seed):
        color, scale = (RED, GREEN, BLUE)[number % 3], random.uniform(0.1, 2, 3)
        mesh = fl.Mesh(data, material=fl.Material(shading="unlit"), color=color, scale=scale)
        mesh.position, mesh.rotation = random.uniform(-1.5, 1.5, 3), random.uniform(0, 360, 3)
        basis = np.array([mesh.orientation * fl.Vec3(*axis) for axis in np.diag(scale)])
        things.append(Thing(cube @ basis + mesh.position, color, two_sided=False))
        entities.append(mesh)
    game, camera = stage(entities, samples=0)
    with game:
        for angle in np.arange(0.1, 6.3, 0.9):
            assert_exact(
                game, camera, things, (5 * np.sin(angle), 2 * np.cos(3 * angle), 5 * np.cos(angle))
            )


@pytest.mark.parametrize("two_sided", [False, True])
def test_one_mesh_hides_its_own_far_side(two_sided):
    """Its triangles are listed near to far."""
    halves = [
        Thing(ball(1, (0, 0, 1)), RED, two_sided=two_sided),
        Thing(ball(1.2, (0, 0, -1)), GREEN, two_sided=two_sided),
    ]
    colors = np.repeat([RED, GREEN], halves[0].triangles.size // 3, axis=0)
    data = fl.MeshData(np.concatenate([h.triangles for h in halves]).reshape(-1, 3), colors=colors)
    material = fl.Material(shading="unlit", blend="alpha", two_sided=two_sided)
    game, camera = stage([fl.Mesh(data, material=material)], samples=0)
    with game:
        assert_exact(game, camera, halves, EYES[0])


@pytest.mark.parametrize("origin", [0, 1e6])
@pytest.mark.parametrize("z", [2, -2])
def test_wide_water_does_not_cover_what_stands_above_it(z, origin):
    scene, at = fl.Scene(background="black"), fl.Vec3(origin, 0, 0)
    scene.add(fl.Mesh("builtin:plane", position=at, scale=20, material=WATER.material))
    red = fl.Material(color=RED, shading="unlit")
    cube = scene.add(fl.Mesh(position=at + (0, 0.6, z), material=red))
    camera = scene.add(fl.Camera(position=at + (0, 6, 8), target=at))
    with fl.Engine(scene, size=(80, 45)) as game:
        x, y = camera.project(cube.position)
        assert_close(game.render(80, 45)[int(y), int(x), :3] / 255, over(BLUE, RED))


def test_a_skin_carries_a_mesh_through_the_water():
    rest = np.eye(4)
    rest[1, 3] = -3
    points = ball(1, (0, 3, 0)).reshape(-1, 3)
    skinning = {"joints": np.zeros((len(points), 4)), "weights": [(1, 0, 0, 0)] * len(points)}
    swimmer = Thing(ball(1), RED)
    part = Part(
        fl.MeshData(points, attributes=skinning),
        swimmer.material.lower(),
        skin=Skin((0,), rest[None]),
    )
    model = Model((part,), Skeleton((Joint(),)))
    game, camera = stage([fl.Mesh(model), WATER.entity()], samples=0)
    with game:
        for eye in EYES:
            assert_exact(game, camera, [swimmer, WATER], eye)


@pytest.mark.parametrize(("blend", "color"), [("alpha", RED), ("add", (0.25, 0.2, 0, 0.5))])
def test_particles_pass_through_glass_and_water(blend, color):
    puffs = fl.Particles(
        count=14, speed=0, size=1, lifetime=1, gravity=(0, 0, 0), shape="box", extent=(3, 3, 3),
        growth=1, color=color, texture=fl.Image.from_array([[255]]), blend=blend,
    )  # fmt: skip
    game, camera = stage([puffs, WATER.entity(), PANES[1].entity()])
    with game:
        game.step(7)  # They have just faded in.
        for eye in EYES[:2]:
            right, up, _ = axes(eye)
            sprites = [Thing(pane(at, right / 2, up / 2), color, blend) for at in puffs.positions]
            assert_exact(game, camera, [*sprites, WATER, PANES[1]], eye)


@pytest.mark.parametrize("samples", [0, 4])
def test_a_users_program_is_peeled_too(samples):
    vertex = "in vec4 position; uniform mat4 m; void main() { gl_Position = m * position; }"
    fragment = f"out vec4 color; void main() {{ color = vec4{RED}; }}"
    stages = (ShaderSource(f"#version 330 core\n{text}") for text in (vertex, fragment))
    program = Program(
        "red", *stages, auto_uniforms={"m": AutoUniform("world_view_projection_matrix")}
    )
    own = PANES[0].entity()
    state = RenderState(ALPHA, depth_write=False, cull="none")
    own.material = MaterialAsset((Pass(state=state, program=program),))
    game, camera = stage([own, PANES[1].entity()], samples)
    with game:
        assert_exact(game, camera, PANES[:2], EYES[0])


def layer(color, **state):
    state = RenderState(ALPHA, **{"depth_write": False, **state})
    return Pass(Surface("unlit", color=fl.Color(*color)), state)


def over(*colors):
    result = np.zeros(3)
    for *rgb, alpha in colors:
        result = to_linear(rgb) * alpha + result * (1 - alpha)
    return to_display(result)


def crossing(first, second):
    """Return a pixel where the first quad is nearer, and one where the second is."""
    quads = quad(material=first, rotation=(0, 30, 0)), quad(material=second, rotation=(0, -30, 0))
    return picture(flat_scene(*quads, pipeline="forward"), 16)[8, [4, 12]]


def test_passes_keep_their_order_on_each_layer():
    first, second = MaterialAsset((layer(RED), layer(GREEN))), MaterialAsset((layer(BLUE),))
    assert_close(crossing(first, second), [over(BLUE, RED, GREEN), over(RED, GREEN, BLUE)])


@pytest.mark.parametrize(
    "second",
    [
        MaterialAsset((layer(BLUE),), priority=1),
        MaterialAsset((layer(BLUE, depth_test="always"),)),
    ],
    ids=["priority", "no depth test"],
)
def test_an_explicit_order_wins(second):
    assert_close(crossing(MaterialAsset((layer(RED),)), second), over(RED, BLUE))


def test_an_explicit_order_elsewhere_on_the_screen_changes_nothing():
    first = quad(RED, rotation=(0, 30, 0), scale=1, position=(0, 0, -0.01))
    second = quad(BLUE, rotation=(0, -30, 0), scale=1, position=(0, 0, 0.01))
    on_top = MaterialAsset((layer(GREEN, depth_test="always"),))
    between = quad(material=on_top, scale=0.2, position=(0.8, 0.8, 0))
    got = picture(flat_scene(first, second, between, pipeline="forward"))
    assert_close(got[[16, 16, 3], [12, 20, 28]], [over(BLUE, RED), over(RED, BLUE), over(GREEN)])


@pytest.mark.parametrize(("layers", "wanted"), [(1, over(RED, BLUE)), (2, over(BLUE, RED))])
def test_the_camera_limits_the_layers(layers, wanted):
    quads = quad(RED, rotation=(0, 30, 0)), quad(BLUE, rotation=(0, -30, 0))
    scene = flat_scene(*quads, pipeline="forward")
    scene.find("Eye").translucent_layers = layers
    assert_close(picture(scene, 16)[8, 4], wanted)


def test_glass_tints_only_what_is_behind_it():
    glass = fl.Material(color=(0, 1, 0), transmission=1, ior=1, roughness=0)
    near, far = crossing(glass, MaterialAsset((layer(YELLOW),)))
    assert_close([near, far], [over(YELLOW) * (0, 1, 0), over(YELLOW)], 4)


def test_a_depth_pre_pass_still_shows_only_the_nearest_faces():
    passes = layer(RED, depth_write=True, color_write="", cull="none"), layer(RED, cull="none")
    shell = fl.Mesh("builtin:sphere", material=MaterialAsset(passes))
    assert_close(picture(flat_scene(shell, pipeline="forward"))[16, 16], over(RED))


def test_surfaces_beyond_the_last_layer_are_all_drawn():
    thin = [(*color[:3], 0.1) for color in (RED, GREEN, BLUE) * 5]
    quads = [quad(color, position=(0, 0, n / 10)) for n, color in enumerate(thin)]
    wall = quad((0, 0, 0, 0.01), rotation=(0, 80, 0), scale=4)
    got = picture(flat_scene(*quads, wall, pipeline="forward"))[16, 8]
    assert_close(got, over(*thin))


IN_ORDER = {
    "one ball": lambda: [fl.Mesh("builtin:sphere", color=RED)],
    "coplanar": lambda: [quad(RED, rotation=(0, 30, 0)), quad(GREEN, rotation=(0, 30, 0))],
    "parallel": lambda: [quad(RED), quad(GREEN, position=(0, 0, 0.01))],
    "afloat": lambda: [WATER.entity(), fl.Mesh(color=RED, position=(0, 0.5, 2))],
    "additive": lambda: [Thing(t.triangles, t.color, "add").entity() for t in SCENES["torus"]],
    "emitters": lambda: [fl.Particles("builtin:smoke", warm_up=1) for _ in range(2)],
    "crowd": lambda: [
        fl.Mesh(color=RED, scale=0.3, position=np.subtract(at, 2) / 2) for at in np.ndindex(5, 5, 5)
    ],
}


@pytest.mark.parametrize("name", IN_ORDER)
def test_what_sorting_gets_right_is_not_peeled(name, monkeypatch):
    monkeypatch.delattr(depth_peeling, "_peel")
    game, _ = stage(IN_ORDER[name]())
    with game:
        game.step()
        assert np.ptp(game.render(SIZE, SIZE)[..., 0]) > 0


def test_peeling_starts_and_stops_with_the_overlap():
    moving = PANES[1].entity()
    game, camera = stage([PANES[0].entity(), moving], samples=0)
    with game:
        for z in 0, 3, 3, 0:
            moving.position = (0.1, 0, z)
            moved = Thing(PANES[1].triangles + (0, 0, z), GREEN)
            assert_exact(game, camera, [PANES[0], moved], EYES[0])


def test_without_sample_masks_only_edges_are_approximate(monkeypatch):
    def without_extension(fragment, samples):
        peeled = sources.with_peeling(fragment, samples)
        return replace(peeled, text=peeled.text.replace("GL_ARB_sample_shading", "ABSENT"))

    monkeypatch.setattr("footlight.render.surfaces.with_peeling", without_extension)
    first, second = MaterialAsset((layer(RED),)), MaterialAsset((layer(BLUE),))
    surfaces.generate.cache_clear()
    try:
        assert_close(crossing(first, second), [over(BLUE, RED), over(RED, BLUE)])
    finally:
        surfaces.generate.cache_clear()
