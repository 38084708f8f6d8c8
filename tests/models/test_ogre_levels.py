import math

import pytest
from hypothesis import given
from models.support import assert_read_or_refused, damaged, faults, library_of
from models.test_ogre_meshes import XML, Writer

from footlight.assets.model import Model

RADIUS = math.sqrt(2)
OWN = 0xFFFFFFFF


def generated(order="<", strategy=b"distance_sphere", values=(10, 20), source=1):
    """Two levels, the second a window into the first one's buffers."""
    writer = Writer(order)
    pack, chunk = writer.pack, writer.chunk
    stone, moss = pack("III?I6H", 3, 0, OWN, 0, 6, 0, 1, 3, 0, 3, 2), pack("III?I3I", 3, 0, OWN, 1, 3, 1, 3, 2)  # fmt: skip
    first = chunk(0x8120, pack("f", values[0]), stone, moss)
    second = chunk(0x8120, pack("f", values[1]), pack("6I", 3, 3, source, 0, 0, source))
    levels = chunk(0x8000, strategy + b"\n", pack("H", 3), first, second)
    return {"a.mesh": writer.mesh(levels=levels), "arm.skeleton": writer.skeleton()}


def generated_before_1_100(version):
    writer = Writer()
    pack, chunk, squared = writer.pack, writer.chunk, version == "1.40"

    def usage(value, *lists):
        faces = (chunk(0x8120, pack(f"I?{len(each)}H", len(each), 0, *each)) for each in lists)
        return chunk(0x8100, pack("f", value**2 if squared else value), *faces)

    head = (b"" if squared else b"distance_sphere\n") + pack("H?", 3, False)
    levels = chunk(0x8000, head, usage(10, (0, 1, 3), (1, 3, 2)), usage(20, (0, 3, 2), ()))
    return {"a.mesh": writer.mesh(version, levels), "arm.skeleton": writer.skeleton()}


def xml(levels):
    return XML | {"a.mesh.xml": XML["a.mesh.xml"].replace("</mesh>", f"{levels}</mesh>")}


GENERATED_XML = """<levelofdetail numlevels="3" manual="false"><lodgenerated value="10">
<lodfacelist submeshindex="0" numfaces="1"><face v1="0" v2="1" v3="3"/></lodfacelist>
<lodfacelist submeshindex="1" numfaces="1"><face v1="1" v2="3" v3="2"/></lodfacelist>
</lodgenerated><lodgenerated fromdepthsquared="400">
<lodfacelist submeshindex="0" numfaces="1"><face v1="0" v2="3" v3="2"/></lodfacelist>
<lodfacelist submeshindex="1" numfaces="0"/></lodgenerated></levelofdetail>"""
FORMS = {
    "little": generated(),
    "big": generated(">"),
    "1.8": generated_before_1_100("1.8"),
    "1.40": generated_before_1_100("1.40"),
    "xml": xml(GENERATED_XML),
}


def load(folder, files):
    library = library_of(folder, files)
    return library.require(Model, next(iter(files))), faults(library)


@pytest.mark.parametrize("form", FORMS)
def test_generated_levels_are_triangles_for_each_submesh(tmp_path, form):
    model, found = load(tmp_path, FORMS[form])
    assert not found
    assert [[each.tolist() for each in level.triangles] for level in model.levels] == [
        [[[0, 1, 3]], [[1, 3, 2]]],
        [[[0, 3, 2]], []],
    ]
    # OGRE compares the value's square with the distance's, less the radius's.
    starts = [level.distance**2 - RADIUS**2 for level in model.levels]
    assert starts == pytest.approx([10**2, 20**2])


@pytest.mark.parametrize(
    ("strategy", "screen"),
    [(b"pixel_count", 1), (b"PixelCount", 1), (b"screen_ratio_pixel_count", 1920 * 1080)],
)
def test_pixel_counts_are_the_area_of_the_bounding_sphere(tmp_path, strategy, screen):
    model, _ = load(tmp_path, generated(strategy=strategy, values=(900 / screen, 100 / screen)))
    areas = [math.pi * (RADIUS / level.pixel_size) ** 2 for level in model.levels]
    assert areas == pytest.approx([900, 100])


def test_an_unknown_strategy_is_the_default_one(tmp_path):
    model, found = load(tmp_path, generated(strategy=b"mine"))
    assert (found, model.levels[0].distance) == (
        [("unknown-value", "a.mesh")],
        pytest.approx(math.hypot(10, RADIUS)),
    )


def manual(name, version="1.100"):
    writer = Writer()
    pack, chunk = writer.pack, writer.chunk
    level = pack("H", 2) + chunk(0x8110, pack("f", 10), name + b"\n")
    if version != "1.100":
        level = pack("H?", 2, True) + chunk(0x8100, pack("f", 10), chunk(0x8110, name + b"\n"))
    return {
        "a.mesh": writer.mesh(version, chunk(0x8000, b"Distance\n", level)),
        "far.mesh": writer.mesh().replace(b"Stone", b"Slate"),
        "arm.skeleton": writer.skeleton(),
    }


MANUAL_XML = xml('<levelofdetail><lodmanual value="10" meshname="far.mesh"/></levelofdetail>')


@pytest.mark.parametrize(
    "files",
    [
        manual(b"far.mesh"),
        manual(b"far.mesh", "1.8"),
        MANUAL_XML | {"far.mesh.xml": XML["a.mesh.xml"].replace("Stone", "Slate")},
    ],
    ids=["1.100", "1.8", "xml"],
)
def test_a_manual_level_is_another_mesh_on_the_same_skeleton(tmp_path, files):
    model, found = load(tmp_path, files)
    (level,) = model.levels
    assert (found, [part.material for part in level.parts]) == ([], ["Slate", "Moss"])
    assert (level.parts[0].skin, level.parts[0].node) == (model.parts[0].skin, model.parts[0].node)
    assert [part.material for part in model.parts] == ["Stone", "Moss"]


def test_a_mesh_may_be_its_own_manual_level(tmp_path):
    model, found = load(tmp_path, manual(b"a.mesh"))
    assert (len(model.all_parts), found) == (4, [])


@pytest.mark.parametrize(
    ("files", "levels", "fault"),
    [
        (manual(b"gone.mesh"), 0, ("missing-asset", "a.mesh")),
        (manual(b"far.mesh") | {"far.mesh": b"?"}, 0, ("syntax", "far.mesh")),
        (
            xml(GENERATED_XML.replace('v2="3" v3="2"', 'v2="3" v3="7"', 1)),
            1,
            ("bad-value", "a.mesh.xml:22"),
        ),
        (xml(GENERATED_XML.replace('"1" numfaces="0"', '"5"')), 1, ("bad-value", "a.mesh.xml:25")),
    ],
)
def test_a_bad_level_costs_only_itself(tmp_path, files, levels, fault):
    model, found = load(tmp_path, files)
    assert (len(model.parts), len(model.levels), found) == (2, levels, [fault])


def test_a_level_cannot_use_a_later_ones_indices(tmp_path):
    assert load(tmp_path, generated(source=2)) == (None, [("bad-value", "a.mesh")])


@given(damaged(generated()["a.mesh"]))
def test_damaged_levels_are_read_or_refused(tmp_path_factory, data):
    assert_read_or_refused(
        tmp_path_factory.mktemp("mesh"), generated() | {"a.mesh": data}, "a.mesh"
    )
