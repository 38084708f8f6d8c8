import struct

import numpy as np
import pytest

from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.matrices import compose
from footlight.formats.horde import scenes

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4")
MESH = '<Mesh material="m.material.xml" batchStart="{}" batchCount="3" {}/>'.format


def geometry():
    """Two triangles: the first on joint 1, which is bound at y = 2, and the second rigid."""
    bound = np.eye(4, dtype="<f4")
    bound[1, 3] = -2
    streams = {
        0: np.r_[TRIANGLE, TRIANGLE],
        4: np.array([[1, 0, 0, 0]] * 3 + [[0, 0, 0, 0]] * 3, "u1"),
        5: np.array([[255, 0, 0, 0]] * 6, "u1"),
        6: np.array([[0.5, 0.25]] * 6, "<f4"),
    }
    data = b"H3DG" + struct.pack("<2I", 5, 2) + np.eye(4, dtype="<f4").tobytes() + bound.T.tobytes()
    data += struct.pack("<2I", len(streams), 6)
    for number, values in streams.items():
        data += struct.pack("<2I", number, values[0].nbytes) + values.tobytes()
    return data + struct.pack("<8I", 6, *range(6), 0)


@pytest.fixture
def content(folder):
    return folder.write({"a.geo": geometry(), "m.material.xml": "<Material/>"})


def test_joints_bend_a_skin_and_carry_rigid_meshes(content):
    joint = f'<Joint jointIndex="1" ty="5">{MESH(3, "tx=" + repr("7"))}</Joint>'
    content.write({"a.scene.xml": f'<Model geometry="a.geo">{joint}{MESH(0, "")}</Model>'})
    (node,) = content.library.get(Prefab, "a.scene.xml").entities
    model = content.library.get(Model, node.components["mesh"]["source"])
    rigid, skinned = model.parts
    assert model.rest_positions(rigid) - TRIANGLE == pytest.approx(np.tile([7, 5, 0], (3, 1)))
    assert model.rest_positions(skinned) - TRIANGLE == pytest.approx(np.tile([0, 3, 0], (3, 1)))
    assert (rigid.mesh.uvs[0, 1], rigid.mesh.attributes["texCoords0"][0, 1]) == (0.75, 0.25)
    assert content.faults == []


def test_a_bad_position_costs_only_its_triangle(content):
    data = geometry().replace(
        TRIANGLE.tobytes(), (TRIANGLE * (1, 1, np.nan)).astype("<f4").tobytes(), 1
    )
    scene = f'<Model geometry="a.geo">{MESH(0, "")}{MESH(3, "")}</Model>'
    model = content.write({"a.geo": data, "a.scene.xml": scene}).library.get(Model, "a.scene.xml")
    assert sorted(len(part.mesh.positions) for part in model.parts) == [1, 3]
    assert content.faults == [("warning", "a.geo", "bad-value")]


def test_lower_levels_of_detail_start_at_their_distances(content):
    meshes = MESH(3, "") + MESH(0, 'name="far" lodLevel="1"') + MESH(3, 'lodLevel="3"')
    scene = f'<Model geometry="a.geo" lodDist1="10" lodDist2="25">{meshes}</Model>'
    model = content.write({"a.scene.xml": scene}).library.get(Model, "a.scene.xml")
    levels = [(level.distance, [part.name for part in level.parts]) for level in model.levels]
    assert (len(model.parts), levels, content.faults) == (1, [(10, ["far"]), (25, [])], [])


def test_a_joint_that_the_geometry_lacks_is_reported(content):
    scene = f'<Model geometry="a.geo">\n<Joint jointIndex="2"/>{MESH(0, "")}</Model>'
    assert content.write({"a.scene.xml": scene}).library.get(Model, "a.scene.xml").parts
    assert content.faults == [("warning", "a.scene.xml:2", "ignored")]


def test_rotation_is_y_then_x_then_z(folder):
    folder.write({"a.scene.xml": '<Group rx="20" ry="50" rz="-70"/>'})
    transform = folder.library.get(Prefab, "a.scene.xml").entities[0].components["transform"]

    def turn(axis, degrees):
        half = np.radians(degrees) / 2
        return compose((0, 0, 0), (*np.eye(3)[axis] * np.sin(half), np.cos(half)), (1, 1, 1))

    assert compose(**transform) == pytest.approx(turn(1, 50) @ turn(0, 20) @ turn(2, -70))


def test_a_geometry_cut_anywhere_is_reported(content):
    whole = geometry()
    for length in range(0, len(whole) - 4, 7):
        content.write({"a.geo": whole[:length]}).library.reload()
        assert content.lower_all() == [("error", "a.geo", "truncated")]


def test_a_batch_outside_the_geometry_is_reported(content):
    content.write({"a.scene.xml": f'<Model geometry="a.geo">\n{MESH(6, "")}</Model>'})
    assert content.lower_all() == [("error", "a.scene.xml:2", "bad-value")]


def references(name, count=1):
    return "<Group>\n" + f'<Reference sceneGraph="{name}.scene.xml"/>' * count + "</Group>"


def test_a_cycle_of_references_is_an_error_at_each(folder):
    folder.write({"a.scene.xml": references("b"), "b.scene.xml": references("a")})
    assert folder.lower_all() == [("error", f"{name}.scene.xml:2", "cycle") for name in "ab"]


def test_references_cannot_multiply_without_end(folder):
    folder.write({f"{n}.scene.xml": references(n + 1, 10) for n in range(9)})
    folder.write({"9.scene.xml": "<Group/>"})
    assert "limit" in [code for _, _, code in folder.lower_all()]


def test_a_mesh_that_a_light_parts_from_its_model_is_reported(content):
    content.write(
        {"a.scene.xml": f'<Model geometry="a.geo"><Light>\n{MESH(0, "")}</Light></Model>'}
    )
    assert content.lower_all() == [("error", "a.scene.xml:2", "syntax")]


def test_the_search_for_cycles_follows_a_repeated_reference_once(folder):
    folder.write({"a.scene.xml": references("b", 50), "b.scene.xml": "<Group/>"})
    a, b = sorted(folder.files, key=lambda file: file.name)
    assert scenes._referenced(folder.reader.paths, a) == [b]


def test_as_a_mesh_source_a_scene_has_all_its_models_in_their_places(content):
    skinned = f'<Model geometry="a.geo" tx="1"><Joint jointIndex="1" ty="5"/>{MESH(0, "")}</Model>'
    rigid = f'<Model geometry="a.geo" sx="2">{MESH(3, "")}</Model>'
    uses = "".join(f'<Reference sceneGraph="man.scene.xml" tz="{z}"/>' for z in (3, 4))
    content.write({"man.scene.xml": skinned, "a.scene.xml": f'<Group ty="1">{rigid}{uses}</Group>'})
    model = content.library.get(Model, "a.scene.xml")
    wanted = [TRIANGLE * (2, 1, 1) + (0, 1, 0), TRIANGLE + (1, 4, 3), TRIANGLE + (1, 4, 4)]
    np.testing.assert_allclose([model.rest_positions(part) for part in model.parts], wanted)
    assert content.faults == []
