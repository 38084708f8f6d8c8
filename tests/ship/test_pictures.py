"""A picture that a command writes replaces only a picture that nothing uses."""

import os

import pytest
from PIL import Image

from support import SYMLINKS, needs_symlinks, write

FILES = {
    "main.scene.yaml": """
        entities:
          - {mesh: {material: {texture: Wood.png}}}
          - {mesh: a.obj}
          - {transform: {}, scripts: [a.py]}
    """,
    "footlight.toml": "width = 8\nheight = 8",
    "other.scene.yaml": "entities: [{picture: logo.png}]",
    "a.obj": "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    "a.mtl": "newmtl m\nmap_Kd art/skin.png",
    "a.py": "import footlight as fl\nclass A(fl.Object):\n    def at(self, n): return f'fire{n}.png'",
    "notes.png": "Not a picture.",
}
PICTURES = "art/wood.png", "art/skin.png", "logo.png", "fire0001.png", "locked.png", "shot.png"


@pytest.fixture
def project(tmp_path):
    (write(tmp_path, FILES) / "art").mkdir()
    for name in PICTURES:
        Image.new("RGB", (2, 2), "red").save(tmp_path / name)
    (tmp_path / "locked.png").chmod(0o444)
    if SYMLINKS:
        (tmp_path / "soft.png").symlink_to("art/wood.png")
        (tmp_path / "scene.png").symlink_to("main.scene.yaml")
    os.link(tmp_path / "art/wood.png", tmp_path / "hard.png")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("render . -o art/wood.png", "is used by"),
        ("render main.scene.yaml -o art/../art/WOOD.png", "is used by"),
        pytest.param("render . -o soft.png", "is used by", marks=needs_symlinks),
        ("render . -o hard.png", "is used by"),
        ("render a.obj -o art/skin.png", "is used by"),
        ("render . -o logo.png", "is used by other.scene.yaml"),
        ("render . --frames 0:3 -o fire.png", "is used by a.py"),
        ("render shot.png -o shot.png", "is what is drawn"),
        ("render . -o notes.png", "not a picture"),
        pytest.param("render . -o scene.png", "not a picture", marks=needs_symlinks),
        ("render . -o locked.png", "read-only"),
        ("edit --screenshot art/wood.png", "is used by"),
    ],
)
def test_it_is_refused_before_anything_is_written(cli, project, words, cause):
    before = contents(project)
    result = cli(*words.split())
    assert result.exit_code == 2 and cause in result.stderr
    assert contents(project) == before


def test_a_lone_models_texture_is_not_replaced(cli, project):
    (project / "footlight.toml").unlink()
    assert cli("render", "a.obj", "-o", "art/skin.png").exit_code == 2


def test_an_earlier_picture_is_replaced(cli, project):
    cli("render", ".", "-o", "shot.png")
    with Image.open(project / "shot.png") as picture:
        assert picture.size == (8, 8)
