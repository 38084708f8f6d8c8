"""What is drawn against triangles placed by hand."""

import math

import numpy as np
import pytest
from models.support import Gltf, picture

import footlight as fl

SIDE, UNITS = 64, 8
CORNERS = np.array([[0, 0, 0], [2, 0, 0], [0, 3, 0]], float)
UNLIT = {"KHR_materials_unlit": {}}


def turn(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


def turned(points, degrees, about=(0, 0)):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (np.asarray(points)[..., :2] - about) @ [[cos, sin], [-sin, cos]] + about


def render(folder, gltf, *meshes, frames=0):
    (folder / "a.glb").write_bytes(gltf.binary())
    scene = fl.Scene(background=(0, 0, 0), ambient=(0, 0, 0))
    scene.add(fl.Camera(position=(0, 0, 10), size=UNITS, pipeline="classic"))
    scene.add(fl.Light(type="directional", shadows=False))
    for keywords in meshes:
        scene.add(fl.Mesh(source="a.glb", **keywords))
    with fl.Engine(scene, root=folder) as game:
        game.step(frames)
        pixels = game.render(SIDE, SIDE)
        assert not game.diagnostics
    return pixels


def assert_covers(pixels, *triangles):
    """Pixels more than one from every edge are lit inside the triangles, and dark outside."""
    across = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * UNITS
    points = across[None, :] - 1j * across[:, None]
    depth = np.full((SIDE, SIDE), -np.inf)
    for triangle in triangles:
        corners = np.asarray(triangle)[:, :2] @ (1, 1j)
        edges = np.roll(corners, -1) - corners
        inside = ((points[..., None] - corners) * (edges / abs(edges)).conj()).imag
        depth = np.maximum(depth, inside.min(axis=-1) * SIDE / UNITS)
    assert (depth > 1).sum() > 50
    assert (pixels[depth > 1, 0] == 255).all()
    assert (pixels[depth < -1, 0] == 0).all()


def arm():
    """The top corner follows an elbow at y = 1, and the right corner half does."""
    gltf = Gltf()
    attributes = {
        "JOINTS_0": gltf.accessor([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]]),
    }
    targets = [{"POSITION": gltf.accessor([[0, 0, 0], [0, 0, 0], [0, 1, 0]])}]
    gltf.mesh(
        CORNERS, attributes, material=gltf.add("materials", extensions=UNLIT), targets=targets
    )
    gltf.add("nodes", mesh=0, skin=0, translation=[99, 0, 0])
    gltf.add("nodes", children=[2])
    gltf.add("nodes", translation=[0, 1, 0])
    lowered = np.identity(4)
    lowered[3, 1] = -1
    binds = gltf.accessor([np.identity(4).ravel(), lowered.ravel()])
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=binds)
    gltf.clip("Bend", (2, "rotation", [0, 1], [turn(0), turn(90)]))
    return gltf


def bent(degrees, stretch=0):
    corners = CORNERS[:, :2] + [[0, 0], [0, 0], [0, stretch]]
    return corners + (turned(corners, degrees, (0, 1)) - corners) * [[0], [0.5], [1]]


def test_each_entity_has_its_own_skin_pose(tmp_path):
    pixels = render(
        tmp_path,
        arm(),
        {"position": (-2, 0.5, 0), "animation": "Bend"},
        {"position": (1.5, 0.5, 0)},
        {"position": (0, -3.5, 0), "animation": {"clip": "Bend", "start": 0.5}},
        frames=20,
    )
    places = np.array([[-2, 0.5], [1.5, 0.5], [0, -3.5]])[:, None]
    assert_covers(pixels, *(places + np.array([bent(30), bent(0), bent(75)])))


def test_morphs_apply_before_the_skin_and_before_the_first_step(tmp_path):
    animation = {"clip": "Bend", "start": 0.5, "morphs": {"morph0": 0.75}}
    assert_covers(render(tmp_path, arm(), {"animation": animation}), bent(45, stretch=0.75))


def test_many_morphs_on_a_moving_node(tmp_path):
    random = np.random.default_rng(1)
    offsets, weights = random.uniform(-0.4, 0.4, (14, 3, 3)), random.uniform(-1, 2, 14)
    gltf = Gltf()
    targets = [{"POSITION": gltf.accessor(each)} for each in offsets]
    mesh = gltf.mesh(CORNERS, material=gltf.add("materials", extensions=UNLIT), targets=targets)
    gltf.add("nodes", mesh=mesh)
    spin = 0, "rotation", [0, 1], [turn(0), turn(120)]
    gltf.clip("Mix", (0, "weights", [0, 1], [*weights * 0, *weights]), spin)
    expected = turned(CORNERS + np.tensordot(weights / 2, offsets, 1), 60)
    assert_covers(render(tmp_path, gltf, {"animation": "Mix"}, frames=30), expected)


def test_a_clip_can_bring_a_model_into_view(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(CORNERS, material=gltf.add("materials", extensions=UNLIT)))
    gltf.clip("Come", (0, "translation", [0, 0.1], [[0, 0, 0], [-50, 0, 0]], "STEP"))
    mesh = {"position": (50, 0, 0), "animation": {"clip": "Come", "loop": False}}
    assert_covers(render(tmp_path, gltf, mesh, frames=10), CORNERS)


def test_a_mirrored_node_keeps_its_front(tmp_path):
    gltf = Gltf()
    mesh = gltf.mesh(CORNERS, material=gltf.add("materials", extensions=UNLIT))
    gltf.add("nodes", mesh=mesh, scale=[-1, 1, 1])
    assert_covers(render(tmp_path, gltf, {}), CORNERS[::-1] * (-1, 1, 1))


def test_normals_turn_with_the_skin(tmp_path):
    gltf = Gltf()
    attributes = {
        "JOINTS_0": gltf.accessor([[0, 0, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * 3),
    }
    gltf.add("nodes", mesh=gltf.mesh(CORNERS, attributes), skin=0)
    gltf.add("skins", joints=[gltf.add("nodes")])
    gltf.clip("Turn", (1, "rotation", [0], [[0, 0.5, 0, math.sqrt(0.75)]]))
    mesh = {"animation": "Turn", "material": fl.Material(shading="vertex")}
    assert render(tmp_path, gltf, mesh)[SIDE // 2 - 4, SIDE // 2 + 2, 0] == pytest.approx(
        128, abs=2
    )


@pytest.mark.parametrize(
    ("mode", "expected"), [("OPAQUE", [255, 255]), ("MASK", [0, 255]), ("BLEND", [51, 204])]
)
def test_alpha_modes_on_a_second_uv_set(tmp_path, mode, expected):
    gltf = Gltf()
    image = picture([[(255, 255, 255, 51), (255, 255, 255, 204)]])
    gltf.add("images", bufferView=gltf.view(image))
    gltf.add("textures", source=0, sampler=gltf.add("samplers", magFilter=9728, minFilter=9728))
    pbr = {"baseColorTexture": {"index": 0, "texCoord": 1}}
    gltf.add("materials", pbrMetallicRoughness=pbr, alphaMode=mode, extensions=UNLIT)
    uvs = {"TEXCOORD_1": gltf.accessor([[0, 0], [1, 0], [0, 1]])}
    gltf.add("nodes", mesh=gltf.mesh(CORNERS, uvs, material=0))
    row = render(tmp_path, gltf, {})[SIDE // 2 - 2, SIDE // 2 :]
    assert row[[3, 11], 0].tolist() == pytest.approx(expected, abs=1)
    assert (row[:, 3] == 255).all()
