import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.support import assert_read_or_refused, damaged, faults, library_of, picture

from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model

FILES = {
    "a.obj": """# two materials
mtllib my paints.mtl
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
vt 0 0
vt 1 0.25
vn 0 0 2
usemtl Red Paint
f 1/1/1 2/2/1 3/2/1 \\
  4/1/1
usemtl Glass
f -4 -3 -2  # no normals
l 1 2 3
""",
    "my paints.mtl": """newmtl Red Paint
Kd 1 0 0
Ks 0.5 0.5 0.5
Ns 80
map_Kd -s 2 4 1 -clamp on C:\\Users\\me\\Wood 2.PNG
newmtl Glass
d 0.25
Pr 0.1
""",
    "maps/wood 2.png": picture([[(9, 9, 9)]]),
}
FOLD = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n{}\nf 1 2 3\nusemtl None\nf 1 3 4\n"


def load(folder, files):
    library = library_of(folder, {"a.obj": files} if isinstance(files, str) else files)
    return library.require(Model, "a.obj"), library


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_faces_lines_and_materials(tmp_path, resave):
    files = {name: resave(it) if isinstance(it, str) else it for name, it in FILES.items()}
    model, library = load(tmp_path, files)
    red, glass, outline = model.parts
    assert not faults(library)
    assert red.mesh.triangles.tolist() == [[0, 1, 2], [0, 2, 3]]
    assert red.mesh.uvs.tolist() == [[0, 1], [1, 0.75], [1, 0.75], [0, 1]]
    assert red.mesh.normals.tolist() == [[0, 0, 1]] * 4
    assert glass.mesh.positions.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0]]
    assert outline.mesh.triangles.tolist() == [[0, 1], [1, 2]]
    paint, clear = red.material.passes[0].surface, glass.material.passes[0].surface
    assert (paint.shading, tuple(paint.color), paint.shininess) == ("blinn", (1, 0, 0, 1), 80)
    wood = paint.stages[0].texture
    assert (wood.image, wood.sampler.wrap[0]) == ("maps/wood 2.png", "clamp")
    assert wood.uv_matrix(0) == (2, 0, 0, 0, 4, -3)
    assert (clear.shading, clear.color.a, glass.material.translucent) == ("pbr", 0.25, True)
    assert library.require(MaterialAsset, "my paints.mtl#Glass") == glass.material


@pytest.mark.parametrize(("line", "normal"), [("s off", (0, 0, 1)), ("s 1", (0.7071, 0, 0.7071))])
def test_smoothing_groups_reach_across_materials(tmp_path, line, normal):
    mesh = load(tmp_path, FOLD.format(line))[0].parts[0].mesh
    assert np.allclose(mesh.normals, [normal, (0, 0, 1), normal], atol=1e-4)


@given(st.lists(st.integers(1, 9), min_size=4, max_size=30), st.integers(0, 2), st.booleans())
def test_a_concave_face_is_covered_exactly(tmp_path, radii, axis, backward):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False) * (-1 if backward else 1)
    star = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) * np.c_[radii]
    star = np.roll(star, axis, axis=1)
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in star)
    mesh = (
        load(tmp_path, text + "f " + " ".join(map(str, range(1, len(star) + 1))))[0].parts[0].mesh
    )
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(star, np.roll(star, -1, axis=0)).sum(axis=0))
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() == pytest.approx(area, rel=1e-4)


def test_vertex_colours(tmp_path):
    model, _ = load(tmp_path, "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0\nf 1 2 3")
    assert model.parts[0].mesh.colors.tolist() == [[1, 0, 0], [0, 1, 0], [1, 1, 1]]


def test_bump_is_a_normal_map_unless_grey_and_a_mask_cuts_out(tmp_path):
    library = library_of(
        tmp_path,
        {
            "a.mtl": "newmtl A\nmap_Bump -bm 2 n.png\nnewmtl B\nbump h.png\nmap_d h.png\n",
            "n.png": picture([[(128, 128, 255)]]),
            "h.png": picture([[(70, 70, 70)]]),
        },
    )
    a, b = (library.require(MaterialAsset, f"a.mtl#{name}").passes[0].surface for name in "AB")
    assert (a.normal_map.image, a.normal_scale, b.normal_map) == ("n.png", 2, None)
    assert b.stages[0].texture.image.pixels.ravel().tolist() == [255, 255, 255, 70]
    assert (b.alpha_test, faults(library)) == (("greater_equal", 0.5), [("ignored", "a.mtl:4")])


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("v 1 1 0", "v 1 1,5 0", "a.obj:5", "is not 3"),
        ("v 1 1 0", "v 1 nan 0", "a.obj:5", "is not 3"),
        ("f -4", "f -5", "a.obj:14", "the file has 4"),
        ("f -4", "f 9", "a.obj:14", "the file has 4"),
        ("f -4", "f " + "9" * 30, "a.obj:14", "not a corner"),
        ("usemtl Glass", "usemtl Glas", "a.obj:13", "did you mean 'Glass'"),
        ("usemtl Glass", "usemlt Glass", "a.obj:13", "did you mean 'usemtl'"),
        ("my paints", "my pants", "a.obj:2", "did you mean 'my paints.mtl'"),
        ("Ns 80", "Ns high", "my paints.mtl:4", "'high'"),
        ("Ns 80", "map_Ns a.png", "my paints.mtl:4", "map_Ns is ignored"),
    ],
)
def test_faults_name_their_line(tmp_path, old, new, place, words):
    files = {
        name: it.replace(old, new) if isinstance(it, str) else it for name, it in FILES.items()
    }
    (fault,) = load(tmp_path, files)[1].report
    assert (str(fault.where), words in str(fault)) == (place, True)


@pytest.mark.parametrize("name", ["a.obj", "my paints.mtl"])
@given(data=st.data())
def test_damaged_files(tmp_path, name, data):
    broken = data.draw(damaged(FILES[name].encode()))
    assert_read_or_refused(tmp_path, {**FILES, name: broken}, "a.obj")


def test_a_missing_library_does_not_cost_the_others_on_its_line(tmp_path):
    text = "mtllib lost.mtl a.mtl\nusemtl Red\nv 0 0 0\np 1\nusemtl Lost\np 1"
    library = library_of(tmp_path, {"a.obj": text, "a.mtl": "newmtl Red"})
    assert library.get(Model, "a.obj").parts[0].material is library.get(MaterialAsset, "a.mtl#Red")
    assert faults(library) == [("missing-asset", "a.obj:1")]


@pytest.mark.parametrize("corner", ["{0}", "{0}/{0}", "{0}//{0}", "{0}/{0}/{0}"])
@pytest.mark.parametrize("color", ["", " 0.25 .5 1"])
def test_runs_of_lines_read_as_single_lines_do(tmp_path, corner, color):
    random = np.random.default_rng(3)
    lines = [f"v {x:.5f}  {y:e} {z:+.3f}{color}" for x, y, z in random.normal(0, 30, (500, 3))]
    lines += (f"vt {u} {v} " for u, v in random.random((500, 2)))
    lines += (f"vn {x} {y} {z}" for x, y, z in random.normal(size=(500, 3)))
    for number in range(450):
        indices = random.choice(500, 3 + number % 2, replace=False) + (1 if number < 300 else -500)
        lines += ["s 1"] * (number == 100) + ["f " + " ".join(map(corner.format, indices))]
    commented = [f"{line} # so that it is in no run" for line in lines]
    texts = {"runs.obj": lines, "single.obj": commented, "bad.obj": [*lines, *["f 1 2 501"] * 9]}
    library = library_of(tmp_path, {name: "\n".join(text) for name, text in texts.items()})
    runs, single = (library.get(Model, name).parts[0].mesh for name in ("runs.obj", "single.obj"))
    assert np.array_equal(runs.triangles, single.triangles)
    assert runs.attributes.keys() == single.attributes.keys()
    assert all(np.array_equal(runs.attributes[k], v) for k, v in single.attributes.items())
    assert len(library.get(Model, "bad.obj").parts[0].mesh.triangles) == len(runs.triangles)
    assert [(d.file, d.line) for d in library.report] == [("bad.obj", len(lines) + 1)]


def test_an_absolute_path_with_a_zero_byte_falls_back_on_its_file_name(tmp_path):
    paints = FILES["my paints.mtl"].replace("C:\\Users", "/home\0")
    model, library = load(tmp_path, {**FILES, "my paints.mtl": paints})
    texture = model.parts[0].material.passes[0].surface.stages[0].texture
    assert (texture.image, faults(library)) == ("maps/wood 2.png", [])
