"""Factories and objects made in Python."""

import numpy as np
import pytest
from crystal.kit import inspect, open_library
from crystal.test_cases import CASES, assert_subset
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError
from footlight.formats.crystal import api as genmesh
from footlight.formats.crystal.options import BLENDS, DEPTH_MODES, FACTORS, PRIORITIES

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def test_normals_follow_the_positions_until_they_are_given():
    factory = genmesh.Factory(CORNERS)
    assert factory.normals.tolist() == [[0, 0, 1]] * 3
    factory.positions = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
    assert factory.model.parts[0].mesh.normals.tolist() == [[0, 1, 0]] * 3
    factory.normals = [(1, 0, 0)] * 3
    factory.positions = CORNERS
    assert factory.normals.tolist() == [[1, 0, 0]] * 3


def test_primitives_face_outward_where_they_are_asked_for():
    box, ball = genmesh.Factory.box((1, 2, 3), (3, 4, 5)), genmesh.Factory.sphere(1, (2, 3, 4))
    for factory in (box, ball):
        assert factory.model.bounds() == pytest.approx(np.array([(1, 2, 3), (3, 4, 5)]))
        a, b, c = factory.positions[factory.triangles].swapaxes(0, 1)
        assert ((np.cross(b - a, c - a) * (a - (2, 3, 4))).sum(axis=1) > 0).all()
        assert ((factory.normals * (factory.positions - (2, 3, 4))).sum(axis=1) > 0.99).all()


def test_new_vertex_values_keep_the_model_and_other_changes_replace_it():
    factory = genmesh.Factory(CORNERS)
    red, fired = factory.object(color=(1, 0, 0)), []
    red.changed.add(lambda: fired.append(1))
    model, mesh = red.model, factory.model.parts[0].mesh
    factory.positions = factory.positions + 1
    assert (red.model, fired) == (model, [])
    assert model.parts[0].mesh is mesh is factory.object().model.parts[0].mesh
    assert mesh.positions.tolist() == (np.array(CORNERS) + 1).tolist()
    factory.update(positions=CORNERS * 2)
    assert fired == [1]
    assert len(red.model.parts[0].mesh.triangles) == 2


def test_an_object_follows_its_factory_except_where_it_overrides():
    factory = genmesh.Factory.box(material="stone", mixmode="add")
    one = factory.object(material="wood", lighting=False)
    factory.update(mixmode="multiply", material="moss")
    assert (one.material, one.mixmode.name, one.lighting) == ("wood", "multiply", False)
    one.material = None
    assert (one.material, factory.lighting) == ("moss", True)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"postions": CORNERS}, TypeError, "'positions'"),
        ({"mixmode": "ad"}, ValueError, "'add'"),
        ({"lighting": "no"}, TypeError, "True or False"),
        ({"positions": [(0, 0, np.nan)] * 3}, ValueError, "NaN"),
        ({"triangles": [(0, 1, 3)]}, ValueError, "vertex 3"),
        ({"colors": [(1, 1, 1)]}, ValueError, "1 rows for 3"),
        ({"positions": CORNERS * 2}, ValueError, "'heat' has 3 elements for 6"),
        ({"submeshes": [genmesh.Submesh("a", [0, 1])]}, ValueError, "triangle 1"),
        ({"buffers": {"tint": [1, 2, 3]}}, ValueError, "'tint'"),
    ],
)
def test_a_change_that_does_not_fit_changes_nothing(changes, error, words):
    factory = genmesh.Factory(CORNERS)
    hot = factory.object(buffers={"heat": [1, 2, 3]})
    before = factory.to_xml(), hot.model
    with pytest.raises(error, match=words):
        factory.update(color=(1, 1, 1), **changes)
    assert (factory.to_xml(), hot.model) == before


def test_slips_of_the_hand_raise():
    factory = genmesh.Factory(CORNERS, material=MaterialAsset())
    with pytest.raises(AttributeError, match="'lighting'"):
        factory.ligthing = False
    with pytest.raises(ValueError, match="read-only"):
        factory.positions[0] = 1
    with pytest.raises(ValueError, match="name"):
        factory.to_xml()


def test_an_own_control_starts_from_the_rest_pose_each_frame():
    def rise(time, rest):
        return {"positions": rest["positions"] + (0, time, 0)}

    factory = genmesh.Factory(CORNERS)
    moving = factory.object(animation=rise)
    for time in (1, 2):
        moving.model.animate(time)
    assert moving.model.parts[0].mesh.positions[:, 1].tolist() == [2, 2, 3]
    assert factory.model.parts[0].mesh.positions[:, 1].tolist() == [0, 0, 1]


NUMBERS = st.floats(-1e9, 1e9)
NAMES = st.text("aZ é<>&\"'#", min_size=1, max_size=6).map(lambda text: f"n{text}n")
FACTOR = st.sampled_from(list(FACTORS))
MIXMODES = st.builds(genmesh.Mixmode, st.sampled_from(list(BLENDS)), st.floats(0, 1)) | st.builds(
    genmesh.Mixmode, st.just("blendop"), st.just(0.0), FACTOR, FACTOR, st.just("enable")
)
SETTINGS = {
    "material": NAMES,
    "mixmode": MIXMODES,
    "color": st.tuples(NUMBERS, NUMBERS, NUMBERS),
    "depth": st.sampled_from(DEPTH_MODES),
    "priority": st.sampled_from(PRIORITIES),
    "name": NAMES,
    **dict.fromkeys(
        ("lighting", "manualcolors", "localshadows", "noshadows", "back2front", "camera"),
        st.booleans(),
    ),
}


@given(st.data(), st.integers(1, 30), st.fixed_dictionaries({}, optional=SETTINGS))
def test_a_saved_factory_loads_the_same(tmp_path_factory, data, count, settings):
    def rows(width):
        return data.draw(arrays(float, (count, width), elements=NUMBERS))

    triangles = data.draw(arrays(int, (20, 3), elements=st.integers(0, count - 1)))
    parts = [
        genmesh.Submesh("a", range(5), "wood"),
        genmesh.Submesh(None, range(3, 20), None, "add"),
    ]
    saved = genmesh.Factory(
        rows(3),
        triangles,
        uvs=rows(2),
        colors=rows(4),
        buffers={data.draw(NAMES): rows(2)},
        submeshes=parts,
        **settings,
    )
    path = tmp_path_factory.mktemp("saved") / "mesh"
    saved.save(path)
    loaded = genmesh.Factory.load(path)
    for key in ("positions", "triangles", "normals", "uvs", "colors", "buffers", *SETTINGS):
        np.testing.assert_equal(getattr(loaded, key), getattr(saved, key), key)
    np.testing.assert_equal(*([vars(s) for s in each.submeshes] for each in (loaded, saved)))
    assert loaded.to_xml() == saved.to_xml()


@pytest.mark.parametrize("case", ["animcontrol", "renderbuffer-user", "submesh-indexbuffer", "box"])
def test_a_factory_from_a_file_saves_as_it_was(tmp_path, case):
    folder = CASES[0].parent.parent / case
    factory = genmesh.Factory.load(folder / "world")
    factory.save(tmp_path / "copy")
    assert_subset(*(inspect(each)[0]["meshfact"][factory.name] for each in (folder, tmp_path)))


def test_loading_a_faulty_factory_raises_its_fault():
    with pytest.raises(ContentError, match=r"world:9.*green"):
        genmesh.Factory.load(CASES[0].parent.parent / "error-malformed-number" / "world", "tri")


def test_a_control_that_returns_the_wrong_thing_is_told_so():
    with pytest.raises(ValueError, match="'positions'"):
        genmesh.Factory(CORNERS, animation=lambda *_: {"postions": CORNERS}).model.animate(0)
    with pytest.raises(TypeError, match="dict"):
        genmesh.Factory(CORNERS, animation=lambda *_: CORNERS).model.animate(0)


def test_an_unknown_material_is_reported_where_python_named_it(tmp_path):
    library = open_library(tmp_path)
    library.get(MaterialAsset, genmesh.Factory(CORNERS, material="nope").model.parts[0].material)
    (fault,) = library.report
    assert fault.file.endswith("test_api.py") and fault.line and "'nope'" in fault.message
