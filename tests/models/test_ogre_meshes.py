import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.support import assert_read_or_refused, damaged, faults, library_of

from footlight.assets.model import Model, Skeleton

SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
HALF = math.sqrt(0.5)


class Writer:
    def __init__(self, order="<"):
        self.order = order

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def chunk(self, kind, *pieces):
        body = b"".join(pieces)
        return self.pack("HI", kind, len(body) + 6) + body

    def mesh(self, version="1.100", levels=b""):
        pack, chunk = self.pack, self.chunk
        elements = [(0, 2, 1, 0, 0), (0, 10, 5, 12, 0), (0, 1, 7, 16, 1)]
        vertices = b"".join(pack("3fI2f", *point, 0xFF3300FF, *point[:2]) for point in SQUARE)
        normals = b"" if version in ("1.40", "1.41") else b"\0"
        pose_key = chunk(0xD112, pack("f", 1), chunk(0xD113, pack("Hf", 0, 0.5)))
        track = chunk(0xD110, pack("HH", 2, 0), chunk(0xD112, pack("f", 0)), pose_key)
        pose_vertex = chunk(0xC111, pack("I3f", 3, 0, 0, 2))
        return (pack("H", 0x1000) + f"[MeshSerializer_v{version}]\n".encode()) + chunk(
            0x3000,
            b"\1",
            chunk(
                0x5000,
                pack("I", 4),
                chunk(0x5100, *(chunk(0x5110, pack("5H", *each)) for each in elements)),
                chunk(0x5200, pack("HH", 0, 24), chunk(0x5210, vertices)),
            ),
            chunk(0x4000, b"Stone\n", pack("?I?3H", True, 3, False, 0, 1, 2)),
            chunk(
                0x4000, b"Moss\n", pack("?I?4I", 1, 4, 1, 0, 1, 2, 3), chunk(0x4010, pack("H", 5))
            ),
            chunk(0x6000, b"Arm.skeleton\n"),
            *(chunk(0x7000, pack("IHf", *row)) for row in [(0, 1, 1), (3, 0, 3), (3, 1, 1)]),
            levels,
            chunk(0x9000, pack("7f", *[0] * 7)),
            chunk(0xA000, chunk(0xA100, pack("H", 1), b"top\n")),
            chunk(0xC000, chunk(0xC100, b"bulge\n", pack("H", 0), normals, pose_vertex)),
            chunk(0xD000, chunk(0xD100, b"Swell\n", pack("f", 1), track)),
        )

    def skeleton(self, clip=b"Bend", link=b""):
        pack, chunk = self.pack, self.chunk
        still = chunk(0x4110, pack("8f", 0, 0, 0, 0, 1, 0, 0, 0))
        bent = chunk(0x4110, pack("11f", 2, HALF, 0, 0, HALF, 1, 0, 0, 1, 1, 1))
        pieces = [
            pack("H", 0x1000) + b"[Serializer_v1.10]\n",
            pack("HI", 0x2000, 36) + b"tip\n" + pack("H7f", 0, 0, 1, 0, 0, 0, HALF, HALF),
            pack("HI", 0x2000, 48) + b"root\n" + pack("H10f", 1, 0, 0, 0, 0, 0, 0, 1, 2, 2, 2),
            chunk(0x3000, pack("HH", 0, 1)),
            chunk(0x4000, clip + b"\n", pack("f", 2), chunk(0x4100, pack("H", 0), still, bent)),
            chunk(0x5000, link + b"\n", pack("f", 3)) if link else b"",
        ]
        return b"".join(pieces)

    def files(self, version="1.100"):
        return {"a.mesh": self.mesh(version), "arm.skeleton": self.skeleton()}


VERTICES = "\n".join(
    f'<vertex><position x="{x}" y="{y}" z="0"/><colour_diffuse value="0.2 0 1"/>'
    f'<texcoord u="0" v="0"/><texcoord u="{x}" v="{y}"/></vertex>'
    for x, y, _ in SQUARE
)
XML = {
    "a.mesh.xml": f"""<mesh>
<sharedgeometry vertexcount="4"><vertexbuffer positions="true" texture_coords="2">
{VERTICES}
</vertexbuffer></sharedgeometry>
<submeshes>
<submesh material="Stone"><faces><face v1="0" v2="1" v3="2"/></faces></submesh>
<submesh material="Moss" operationtype="triangle_strip">
<faces><face v1="0" v2="1" v3="2"/><face v1="3"/></faces></submesh>
</submeshes>
<skeletonlink name="arm.skeleton"/>
<boneassignments><vertexboneassignment vertexindex="0" boneindex="1"/>
<vertexboneassignment vertexindex="3" boneindex="0" weight="3"/>
<vertexboneassignment vertexindex="3" boneindex="1"/></boneassignments>
<submeshnames><submeshname name="top" index="1"/></submeshnames>
<poses><pose target="mesh" name="bulge"><poseoffset index="3" x="0" y="0" z="2"/></pose></poses>
<animations><animation name="Swell" length="1"><tracks><track target="mesh" type="pose">
<keyframes><keyframe time="0"/><keyframe time="1"><poseref poseindex="0" influence="0.5"/>
</keyframe></keyframes></track></tracks></animation></animations>
</mesh>""",
    "arm.skeleton.xml": """<skeleton><bones>
<bone id="0" name="tip"><position x="0" y="1" z="0"/>
<rotation angle="1.5707963"><axis x="0" y="0" z="1"/></rotation></bone>
<bone id="1" name="root"><scale factor="2"/></bone></bones>
<bonehierarchy><boneparent bone="tip" parent="root"/></bonehierarchy>
<animations><animation name="Bend" length="2"><tracks><track bone="tip"><keyframes>
<keyframe time="0"/><keyframe time="2"><translate x="1" y="0" z="0"/>
<rotate angle="1.5707963"><axis x="1" y="0" z="0"/></rotate></keyframe>
</keyframes></track></tracks></animation></animations></skeleton>""",
}
FORMS = {
    "little": Writer("<").files(),
    "big": Writer(">").files("1.8"),
    "old": Writer().files("1.41"),
    "xml": XML,
}


@pytest.fixture(params=FORMS)
def model(request, tmp_path):
    library = library_of(tmp_path, FORMS[request.param])
    model = library.require(Model, next(iter(FORMS[request.param])))
    assert not faults(library)
    return model


def test_submeshes_share_one_mesh(model):
    stone, moss = model.parts
    assert (stone.material, moss.material, moss.name) == ("Stone", "Moss", "top")
    assert stone.mesh is moss.mesh
    assert moss.mesh.triangles[moss.triangles].tolist() == [[0, 1, 2], [1, 3, 2]]
    assert np.allclose(moss.mesh.colors, (0.2, 0, 1, 1))
    assert np.array_equal(moss.mesh.attributes["uv1"], np.array(SQUARE)[:, :2])


def test_the_skin_rests_where_the_mesh_is(model):
    part = model.parts[0]
    assert np.allclose(model.rest_positions(part), SQUARE, atol=1e-6)
    joints, weights = (part.mesh.attributes[name][3, :2] for name in ("joints", "weights"))
    names = [model.skeleton.joints[part.skin.nodes[int(joint)]].name for joint in joints]
    assert (names, weights.tolist()) == (["tip", "root"], [0.75, 0.25])
    assert np.allclose(model.skeleton.rest[1, :3, 3], (0, 2, 0))


def test_keys_are_added_to_the_rest_pose(model):
    position, rotation = model.skeleton.clips[0].tracks
    assert position.values.tolist() == [[0, 1, 0], [1, 1, 0]]
    assert np.allclose(rotation.values, [[0, 0, HALF, HALF], [0.5, 0.5, 0.5, 0.5]])


def test_poses_are_morphs(model):
    (morph,), (track,) = model.parts[0].mesh.morphs, model.skeleton.clips[1].tracks
    assert (morph.name, morph.positions[:, 2].tolist()) == ("bulge", [0, 0, 0, 2])
    assert (track.node, track.values.tolist()) == (model.parts[0].node, [[0], [0.5]])


def test_linked_skeletons_lend_their_clips_even_in_a_ring(tmp_path):
    files = {
        "a.skeleton": Writer().skeleton(link=b"b.skeleton"),
        "b.skeleton": Writer().skeleton(b"Wave", link=b"a.skeleton"),
    }
    clips = library_of(tmp_path, files).require(Skeleton, "a.skeleton").clips
    assert {c.name: c.tracks[0].values[1, 0] for c in clips} == {"Bend": 1, "Wave": 3}


def test_a_mesh_without_its_skeleton_still_draws(tmp_path):
    library = library_of(tmp_path, {"a.mesh": Writer().mesh()})
    assert library.require(Model, "a.mesh").parts[0].skin is None
    assert faults(library) == [("missing-asset", "a.mesh")]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"<mesh/>", "syntax"),
        (Writer().mesh("2.1"), "unsupported"),
        (Writer().mesh()[:150], "truncated"),
        (Writer().mesh().replace(b"\4\0\0\0\0\x51", b"\xff\xff\xff\xff\0\x51"), "truncated"),
    ],
    ids=["text", "new", "short", "count"],
)
def test_bad_binary_meshes(tmp_path, data, code):
    library = library_of(tmp_path, {"a.mesh": data})
    assert (library.require(Model, "a.mesh"), faults(library)) == (None, [(code, "a.mesh")])


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ('x="1" y="1"', 'x="1,5" y="1"', "a.mesh.xml:6", "the position of 1 of"),
        ('<face v1="3"/>', '<face v1="4"/>', "a.mesh.xml:10", "not among the 4"),
        ("skeletonlink", "skeletonlnk", "a.mesh.xml:13", "did you mean 'skeletonlink'"),
        ('parent="root"', 'parent="rot"', "arm.skeleton.xml:5", "did you mean 'root'"),
        ('parent="root"', 'parent="tip"', "arm.skeleton.xml:2", "loop"),
    ],
)
def test_xml_faults_name_their_line(tmp_path, old, new, place, words):
    library = library_of(tmp_path, {name: text.replace(old, new) for name, text in XML.items()})
    library.require(Model, "a.mesh.xml")
    (fault,) = library.report
    assert (str(fault.where), words in str(fault)) == (place, True)


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


@pytest.mark.parametrize(
    ("old", "new", "line", "tip_y", "keys"),
    [
        ('<position x="0" y="1"', '<position x="0" y="1.#QNAN"', 2, 0, 2),
        ('<rotation angle="1.5707963"', '<rotation angle="nan"', 3, 1, 2),
        ('length="2"', 'length="inf"', 6, 1, 2),
        ('<keyframe time="0"', '<keyframe time="1e99"', 7, 1, 1),
        (floats(1, 0, 0, 0, HALF), floats(math.nan, 0, 0, 0, HALF), 0, 0, 2),
        (floats(HALF, HALF), floats(HALF, math.inf), 0, 1, 2),
        (b"Bend\n" + floats(2), b"Bend\n" + floats(math.nan), 0, 1, 2),
        (floats(0, 0, 0, 0, 1, 0, 0, 0), floats(0, 0, 0, 0, 1, 0, 1e30, 0), 0, 1, 1),
    ],
    ids=range(8),
)
def test_a_bad_number_does_not_cost_the_skeleton(tmp_path, old, new, line, tip_y, keys):
    mesh, skeleton = files = dict(FORMS["xml" if line else "little"])
    files[skeleton] = files[skeleton].replace(old, new)
    model = (library := library_of(tmp_path, files)).require(Model, mesh)
    assert [(f.severity, f.file, f.line) for f in library.report] == [("warning", skeleton, line)]
    bend = model.skeleton.clips[0]
    assert model.parts[0].skin and model.skeleton.joints[1].position == (0, tip_y, 0)
    assert (bend.seconds, len(bend.tracks[0].times)) == (2, keys)


@pytest.mark.parametrize("form", ["little", "xml"])
@pytest.mark.parametrize("which", [0, 1])
@given(data=st.data())
def test_damaged_files(tmp_path, form, which, data):
    names, whole = list(FORMS[form]), list(FORMS[form].values())[which]
    broken = data.draw(damaged(whole.encode() if form == "xml" else whole))
    assert_read_or_refused(tmp_path, {**FORMS[form], names[which]: broken}, names[0])
