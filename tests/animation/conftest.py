import math

import pytest
from models.support import Gltf

import footlight as fl


def yaw(degrees):
    return list(fl.Quat.from_euler(0, degrees))


def walker(arm=1.0, hand="Hand"):
    """Its armature is Z-up and in centimetres, as an exporter leaves it. It faces +Z."""
    gltf, lying = Gltf(), fl.Quat.from_euler(90, 0)
    gltf.mesh()
    gltf.add("nodes", name="Armature", rotation=list(lying), scale=[0.01] * 3, children=[1])
    upright = fl.Quat.from_euler(-90, 0)

    def hips(x, y, z):
        return list(upright * fl.Vec3(x, y, z) * 100)

    def turned(degrees):
        return list(upright * fl.Quat.from_euler(0, degrees))

    rest = {"translation": hips(0, 1, 0), "rotation": turned(0), "scale": [100] * 3}
    gltf.add("nodes", name="Hips", **rest, children=[2, 3], mesh=0)
    gltf.add("nodes", name="Foot")
    gltf.add("nodes", name="Spine", children=[4])
    gltf.add("nodes", name=hand, translation=[arm, 0, 0])
    for name, seconds, far in ("Walk", 1, 2), ("Run", 0.5, 3):
        gltf.clip(
            name,
            (1, "translation", [0, seconds], [hips(0, 1, 0), hips(0, 1, far)]),
            (2, "translation", [0, seconds], [[0, 0, 0], [1, 0, 0]]),
        )
    # A quarter of a circle of radius 2, to its left.
    times = [n / 32 for n in range(33)]
    arc = [hips(2 - 2 * math.cos(t * math.pi / 2), 1, 2 * math.sin(t * math.pi / 2)) for t in times]
    turn = 1, "rotation", [0, 1], [turned(0), turned(90)]
    gltf.clip("Curve", (1, "translation", times, arc), turn)
    gltf.clip("Spin", (1, "rotation", [0, 0.3, 0.6, 1], [turned(120 * n) for n in range(4)]))
    gltf.clip(
        "Swing",
        (3, "rotation", [0, 1], [yaw(0), yaw(90)]),
        (2, "translation", [0, 1], [[0, 5, 0]] * 2),
    )
    return gltf.binary()


@pytest.fixture
def stage(tmp_path):
    """A running scene with `walker.glb` at hand, which `stage.export` writes anew."""
    (tmp_path / "walker.glb").write_bytes(walker())
    with fl.Engine(root=tmp_path, on_diagnostic=None) as game:
        game.export = lambda **how: (tmp_path / "walker.glb").write_bytes(walker(**how))
        yield game


@pytest.fixture(params=["mesh", "prefab"])
def hero(request, stage):
    return stage.scene.add(fl.Object(name="Hero", **{request.param: "walker.glb"}))
