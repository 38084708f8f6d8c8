"""JSON files that are known by their content, and the stand-ins for the game's star field."""

import random

import numpy as np
import pytest

import footlight as fl

GHOST = '{"materials": {"X": {"name": "materials/voxel.material.json"}}}'


def kind_of(folder, text):
    folder.write({"a.json": text})
    folder.library.reload()
    return folder.reader.suffix_of(folder.library.find("a.json"))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (GHOST, ".material.json"),
        ('\ufeff{"inputs": [{"name": "a", "default": [1]}],\r\n' + GHOST[1:], ".material.json"),
        ('{"shaders": {"A": {"inputs": [], "shader": "a.shader"', ".material.json"),
        ('{"samplers": [{"name": "a", "map": "a.png"}]}', ".material.json"),
        ('{"emission": {"rate": {"kind": "CONSTANT", "values": [1]}}}', ".cubemitter.json"),
        ('{"materials": {"wood": {"name": "Oak"}}}', ""),
        ('{"materials": ["wood"], "surface": "rough"}', ""),
        (f'{{"entity_data": {GHOST}}}', ""),
        (f"[{GHOST}]", ""),
    ],
)
def test_the_content_tells_the_kind(folder, text, suffix):
    assert kind_of(folder, text) == suffix


def test_the_kind_follows_a_save_and_survives_any_damage(folder):
    assert kind_of(folder, GHOST) == ".material.json"
    assert list(folder.inspect()["materials"]) == ["a.json"]
    assert kind_of(folder, "{}") == ""
    chance = random.Random(1)
    for _ in range(100):
        text = "".join(chance.choice('{}[]",\n') if chance.random() < 0.06 else c for c in GHOST)
        assert kind_of(folder, text) in ("", ".material.json")


@pytest.mark.parametrize("state", ["stars", "stars_deferred"])
def test_the_guide_s_star_field_shows_stars_that_follow_their_brightness(folder, play, state):
    binding = {"name": "brightness", "bind_to_material_input": "brightness"}
    context = {"state": f"states/voxel/{state}.state", "shader": "shaders/starfield.shader"}
    folder.write({"night.json": {"shaders": {"STARFIELD": {**context, "inputs": [binding]}}}})
    dome = fl.Mesh(source="builtin:sphere", scale=100, material="night.json")
    game = play(dome, fl.Camera(fov=20, pipeline="classic"), background=(0, 0, 0.2))
    stars = game.render(128, 128)[..., :3].astype(int)
    assert 0.002 < (stars[..., 0] > 30).mean() < 0.1
    assert stars[..., 2].min() == 51
    dome.set_input("brightness", 0.5)
    assert np.abs(game.render(128, 128)[..., 0] - stars[..., 0] / 2).max() <= 1
