"""Child cameras, buttons' labels and images, and models that are edited in part."""

import numpy as np
import pytest
from doriax_files import BLUE, GREEN, RED, WHITE, entity, layout, lua, quad, submesh, texture

from footlight.importer.glb import glb, pack, unpack

QUARTER_TURN = [0.70711, 0, 0.70711, 0]


@pytest.mark.parametrize(
    ("own", "ahead"), [([1, 0, 0, 0], (4, -3, 0)), (QUARTER_TURN, (0, -3, -4))]
)
def test_a_child_cameras_target_turns_with_its_rig(doriax, play, own, ahead):
    camera = entity(2, "Eye", (10, 7, 2), camera={"target": [14, 4, 2]})
    camera["components"]["transform"]["rotation"] = own
    doriax.scene(entity(1, "Rig", (30, 3, 0), [camera]), mainCamera=2)
    scene, (x, y, z) = play().scene, ahead
    eye = scene.find("Eye")
    for turn, direction in (0, (x, y, z)), (90, (z, y, -x)):
        scene.find("Rig").rotation = 0, turn, 0
        middle = eye.project(eye.world_position + direction)
        assert middle == pytest.approx((80, 60), abs=0.1)


@pytest.mark.parametrize(
    ("lines", "ahead"),
    [
        ("eye:setTarget(14, 4, 2)", (4, -3, 0)),
        ("eye.target = Vector3(14, 4, 2) eye:setPosition(14, 7, 6)", (0, -3, -4)),
        ("eye:removeParent() eye:setTarget(14, 4, 2) rig:addChild(eye)", (4, -3, 0)),
        ("eye:setTarget(14, 4, 2) eye:setView(eye.target + Vector3(0, 3, 0))", (4, 0, 0)),
        ("eye:setTarget(14, 4, 2) assert(eye:isUsingTarget()) eye:disableTarget()", (0, 0, -1)),
    ],
)
def test_a_scripts_target_for_a_child_camera_is_in_its_parents_space(doriax, play, lines, ahead):
    handles = (
        "local rig, eye = Object(self.scene, self.entity), Camera(self.scene, self.scene.camera)"
    )
    camera = entity(2, "Eye", (10, 7, 2), camera={"useTarget": False})
    rig = entity(1, "Rig", (30, 3, 0), [camera], script=lua(doriax, f"{handles} {lines}"))
    doriax.scene(rig, mainCamera=2)
    (game := play()).step()
    eye, (x, y, z) = game.scene.find("Eye"), ahead
    for turn, direction in (0, (x, y, z)), (90, (z, y, -x)):
        game.scene.find("Rig").rotation = 0, turn, 0
        assert eye.project(eye.world_position + direction) == pytest.approx((80, 60), abs=0.1)
    assert game.diagnostics == []


def button(doriax, placed, at=(0, 0, 0), **fields):
    doriax.picture("on.png", [[RED]])
    doriax.picture("off.png", [[BLUE]])
    label = entity(2, "Label", at, text={"text": "H", "fontSize": 30}, uilayout=placed)
    fields |= {"label": 2, "textureNormal": texture("on.png")}
    parts = {"uilayout": layout(160, 120, (0.5, 0.5)), "image": {}, "button": fields}
    doriax.scene(entity(1, "Go", children=[label], **parts), kind="scene_ui")


@pytest.mark.parametrize(
    "placed",
    [
        layout(20, 30, (0.5, 0.5), (0, -4)),
        {"usingAnchors": True, "anchorPreset": "CENTER_BOTTOM", "positionOffset": [12, -10]},
        layout(20, 30),
    ],
)
def test_a_label_lies_where_the_same_text_would(doriax, play, placed):
    button(doriax, placed, at=(9, 14, 0))
    green = {"text": {"text": "H", "fontSize": 30}, "ui": {"color": [0, 1, 0, 1]}}
    twin = entity(3, "Twin", (9, 14, 0), uilayout=placed, **green)
    doriax.documents["Main.scene"]["entities"][0]["children"].append(twin)
    game = play()
    text = np.argwhere(game.render(160, 120)[..., 1] > 128)
    game.scene.find("Go").text = ""
    alone = np.argwhere(game.render(160, 120)[..., 1] > 128)
    assert len(alone) and np.ptp(text, axis=0) == pytest.approx(np.ptp(alone, axis=0), abs=1)


def test_a_disabled_button_shows_its_image_and_its_label_unfaded(doriax, play):
    button(doriax, layout(20, 30, (0.5, 0.5)), textureDisabled=texture("off.png"))
    game = play()
    for disabled, color in (False, RED), (True, BLUE):
        game.scene.find("Go").disabled = disabled
        picture = game.render(160, 120)[..., :3]
        assert tuple(picture[5, 5]) == color and (picture == WHITE).all(axis=2).any()


def two_nodes(doriax, mapping):
    """A model with a green triangle on each side, which share a mesh. The right one is edited."""
    doriax.picture("my models/own.png", [[GREEN]])
    doriax.picture("frost.png", [[BLUE]])
    corners = np.float32([(-1, -1, 0), (1, -1, 0), (0, 1, 0)])
    surface = {"baseColorTexture": {"index": 0}}
    material = {"pbrMetallicRoughness": surface, "extensions": {"KHR_materials_unlit": {}}}
    look = {"materials": [material], "textures": [{"source": 0}], "images": [{"uri": "own.png"}]}
    path = doriax.root / "assets/my models/m.glb"
    path.write_bytes(
        glb({"POSITION": corners, "TEXCOORD_0": corners[:, :2]}, np.arange(3), 4, look)
    )
    gltf, chunks = unpack(path)
    gltf["nodes"] = [{"mesh": 0, "translation": [x, 0, 0]} for x in (-1, 1)]
    path.write_bytes(pack(gltf | {"scenes": [{"nodes": [0, 1]}]}, chunks))
    parts = submesh(), submesh("frost.png", overrideFields=128)
    nodes = [entity(2 + n, "Node", mesh={"submeshes": [part]}) for n, part in enumerate(parts)]
    model = {"filename": "my models/m.glb"}
    model["meshNodesMapping"] = [{"node": n, "entity": id} for n, id in mapping.items()]
    camera = entity(9, "Eye", (0, 0, 5), camera={})
    doriax.scene(entity(1, "Base", children=nodes, mesh={}, model=model), camera, mainCamera=9)


def test_a_texture_of_only_some_nodes(doriax, play):
    two_nodes(doriax, {0: 2, 1: 3})
    picture = play().render(80, 80)[..., :3]
    assert (tuple(picture[40, 20]), tuple(picture[40, 60])) == (GREEN, BLUE)


LIT = {"scene": {"lightState": "on"}}
FADING = {"colorPressed": [0.5, 0.5, 0.5, 1], "transitionTime": 0.1}
CARRIER = entity(2, "Eye", children=[entity(3, "Gun")], camera={"target": [0, 0, -1]})
CASES = {
    "other parts": lambda d: two_nodes(d, {7: 3}),
    "at once": lambda d: button(d, layout(9, 9), **FADING),
    "turn with it": lambda d: d.scene(entity(1, "Rig", children=[CARRIER])),
    "receives shadows": lambda d: d.scene(entity(1, "A", mesh=quad(receiveShadows=False)), **LIT),
    "holdLoading": lambda d: d.scene(entity(1, "A", script=lua(d, "SceneManager.holdLoading()"))),
}


@pytest.mark.parametrize("words", CASES)
def test_what_differs_is_reported(doriax, words):
    CASES[words](doriax)
    [fault] = doriax.convert()
    assert fault.code == "not-imported" and words in fault.message
