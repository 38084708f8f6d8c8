"""Bad input gets a located error with a fix, and costs no more than the mesh that it is in."""

import struct
from unittest.mock import patch

import pytest
from crystal.kit import BOX, TRIANGLE, factory, inspect, meshobj, sector, world
from crystal.test_cases import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from PIL import Image

from footlight.core.diagnostics import suggest
from footlight.formats.crystal import reader

GOOD = factory(BOX, "good")
CONTROL = TRIANGLE + '<animcontrol plugin="crystalspace.mesh.anim.genmesh">{}</animcontrol>'
BUFFER = '<renderbuffer name="b" type="ub" components="1">{}</renderbuffer>'

# The fault stands at the start of the second line.
BAD_NUMBERS = [
    *[(f'\n<v x="{n}"/>', n) for n in (".g", "nan", "inf", "1e999", "1e39", "1_0", "0x1", "1,5")],
    ('\n<v x=""/>', 'x=""'),
    ('\n<v x="٣"/>', "٣"),
    ('<v x="1"/>' * 40 + '\n<v x="1-"/>' + '<v x="1"/>', "1-"),
    *[('<v x="1"/>' * 40 + f'\n<v x="{n}"/>', n) for n in ("1e400", "nan", "1_0", "٣", "1#", "")],
    ("<vertices>0 0 0\n1 one 1</vertices>", "one"),
    (TRIANGLE + '\n<t v1="-1"/>', "vertex -1"),
    (TRIANGLE + '\n<t v1="0.5"/>', "vertex 0.5"),
    (TRIANGLE + '\n<t v1="99999999999"/>', "vertex 99999999999"),
    (TRIANGLE + "<triangles>0 1 2\n0 1 3</triangles>", "vertex 3"),
    (
        TRIANGLE + '<submesh><indexbuffer type="ui" components="1"><e/>\n<e c0="7"/><e/>'
        "</indexbuffer></submesh>",
        "vertex 7",
    ),
]
FACTORY_FAULTS = [
    ("\n<vertices>0 0 0 1</vertices>", "multiple of 3"),
    ('\n<vertices format="vx"/>', "vx"),
    (TRIANGLE + "\n<numvt>2000000000</numvt>", "2000000000"),
    (TRIANGLE + "\n<numtri>2</numtri>", "are 1 triangles"),
    ('\n<sphere rimvertices="1000000"/>', "rimvertices"),
    ('\n<sphere rimvertices="0"/>', "rimvertices"),
    ('\n<box><min x="1"/></box>', "<max>"),
    ("\n<lighting>maybe</lighting>", "maybe"),
    ("<mixmode>\n<ad/></mixmode>", "'add'"),
    ("<mixmode>\n<alpha>2</alpha></mixmode>", "0 to 1"),
    ('<mixmode>\n<blendop src="srcalfa" dst="one"/></mixmode>', "'srcalpha'"),
    (TRIANGLE + "\n" + BUFFER.format("<e/>"), "1 elements for 3"),
    (TRIANGLE + BUFFER.format('<e/><e/>\n<e c0="256"/>'), "256"),
    (TRIANGLE + BUFFER.format("<e/>" * 3) + "\n" + BUFFER.format("<e/>" * 3), "already"),
    ('\n<renderbuffer name="b" type="f" components="1000000000"/>', "components"),
    ('\n<renderbuffer name="b" file="nowhere"/>', "nowhere"),
    (TRIANGLE + "<submesh><t>0</t>\n<t>1</t></submesh>", "triangle 1"),
    (CONTROL.format('<group name="g">\n<range to="4000000000"/></group>'), "4000000000"),
    (CONTROL.format('<group name="arm"/><script name="s">\n<move group="ram"/></script>'), "ram"),
    (CONTROL.format('\n<run script="dance"/>'), "dance"),
]


def only_error(diagnostics):
    (error,) = (d for d in diagnostics if d.severity == "error")
    assert error.fix
    return error


@pytest.mark.parametrize(
    ("params", "words"), FACTORY_FAULTS + BAD_NUMBERS, ids=lambda text: text[-24:]
)
def test_a_faulty_factory_costs_only_itself(tmp_path, params, words):
    text = world(factory(params), GOOD, sector(meshobj(), meshobj(name="kept", of="good")))
    found, diagnostics = inspect(tmp_path, {"world": text})
    error = only_error(diagnostics)
    assert (error.file, error.line) == ("world", 2)
    assert words in str(error)
    drawn = (params, words) in BAD_NUMBERS
    assert list(found["meshfact"]) == ["f"] * drawn + ["good"]
    assert list(found["meshobj"]) == ["o"] * drawn + ["kept"]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ('\n<submesh name="lid"/>', "'lid'"),
        ("<submesh>\n<t>12</t></submesh>", "triangle 12"),
        ("\n" + BUFFER.format("<e/>"), "for 24 vertices"),
        ("\n<colour/>", "'color'"),
    ],
)
def test_a_faulty_object_costs_only_itself(tmp_path, params, words):
    text = world(factory(BOX), sector(meshobj(params), meshobj(name="kept")))
    found, diagnostics = inspect(tmp_path, {"world": text})
    assert only_error(diagnostics).line == 2
    assert words in str(only_error(diagnostics))
    assert list(found["meshobj"]) == ["kept"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "truncated"),
        (b"rb\6\3\2\0\0\0" + bytes(23), "truncated"),
        (b"rb\6\3\xff\xff\xff\xff", "truncated"),
        (b"\x89PNG\r\n\x1a\n", "bad-value"),
        (b"rb\x40\3\0\0\0\0", "bad-value"),
        (b"rb\6\0\xff\xff\xff\xff", "bad-value"),
        (b"rb\6\1\1\0\0\0" + struct.pack("<f", float("nan")), "bad-value"),
    ],
)
def test_a_broken_buffer_file(tmp_path, data, code):
    text = world(factory('\n<renderbuffer name="position" file="points"/>'), GOOD)
    found, diagnostics = inspect(tmp_path, {"world": text, "points": data})
    error = only_error(diagnostics)
    assert (error.line, error.code, error.message[:6]) == (2, code, "points")
    assert list(found["meshfact"]) == ["good"]


@pytest.mark.parametrize("fault", ['<v x="oops"/>', "<oops>\n\n<a/></oops>", "<numvt>1</numvt>"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_are_right_far_into_a_file(tmp_path, fault, newline):
    text = world(factory("\n" * 70_000 + f"{fault}\n  <v/>\n<v/>\n")).replace("\n", newline)
    assert only_error(inspect(tmp_path, {"world": text})[1]).line == 70_001


def test_a_broken_include_costs_only_itself(tmp_path):
    text = world("<library>broken</library>\n<library>gone</library>", GOOD)
    found, diagnostics = inspect(tmp_path, {"world": text, "broken": "<library>\n\n<a></library>"})
    assert {(d.file, d.line, d.code) for d in diagnostics} == {
        ("broken", 3, "syntax"),
        ("world", 2, "missing-asset"),
    }
    assert list(found["meshfact"]) == ["good"]


def test_absurd_nesting_and_scales(tmp_path):
    nested = ""
    for _ in range(60):
        nested = meshobj(beside=nested)
    huge = '<move><matrix><scale all="1e30"/></matrix></move>'
    for item in (nested, meshobj(beside=huge + meshobj(beside=huge))):
        found, diagnostics = inspect(tmp_path, {"world": world(factory(BOX), sector(item))})
        assert only_error(diagnostics).code == "limit"
        assert "o" in found["meshobj"]


def test_what_is_not_drawn_is_reported(tmp_path):
    mesh = factory(BOX + "\n<compress/>", beside="\n<key/><key/>")
    text = world(mesh, sector(meshobj(), "\n<portals/>"), "\n<sounds/>")
    diagnostics = inspect(tmp_path, {"world": text})[1]
    assert sorted((d.line, d.severity, d.code) for d in diagnostics) == [
        (line, "warning", "ignored") for line in (2, 3, 4, 5)
    ]


WORDS = ("", "0", "-1", "1e38", "-3e38", "1e-320", "0.5", "3", "yes", "f", "stone", "/", "..")


@settings(max_examples=150)
@given(st.sampled_from([p for c in CASES for p in c.parent.glob("world")]), st.data())
def test_mangled_worlds_give_diagnostics_and_never_exceptions(tmp_path_factory, path, data):
    root = etree.fromstring(path.read_bytes().replace(b"<?xml ?>", b""))
    elements = list(root.iter("*"))[1:]
    for _ in range(data.draw(st.integers(1, 4))):
        element, word = data.draw(st.sampled_from(elements)), data.draw(st.sampled_from(WORDS))
        key = data.draw(st.sampled_from(["text", "remove", "rename", *element.attrib]))
        if key == "text":
            element.text = word
        elif key == "rename":
            element.tag = data.draw(st.sampled_from(elements)).tag
        elif key != "remove":
            element.set(key, word)
        elif element.getparent() is not None:
            element.getparent().remove(element)
    text = etree.tostring(root)
    for diagnostic in inspect(tmp_path_factory.mktemp("mangled"), {"world": text})[1]:
        assert diagnostic.file == "world" and diagnostic.line and diagnostic.fix


def test_a_colour_beside_an_image_is_reported(tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "a.png")
    text = world(
        '<textures><texture name="t"><file>a.png</file>\n<color red="1"/></texture></textures>',
        '<materials><material name="m">\n<color red="1"/>\n<texture>t</texture></material>',
        "</materials>",
    )
    diagnostics = inspect(tmp_path, {"world": text})[1]
    assert sorted((d.line, d.code) for d in diagnostics) == [(2, "ignored"), (3, "ignored")]


def test_a_library_is_gone_through_once_and_not_for_each_factory(tmp_path):
    factories = "".join(factory(TRIANGLE, f"f{number}", "<key/>") for number in range(20))
    with patch.object(reader, "default_object", wraps=reader.default_object) as made:
        diagnostics = inspect(tmp_path, {"props": f"<library>{factories}</library>"})[1]
    assert made.call_count == 20
    assert [d.code for d in diagnostics] == ["ignored"]


def test_a_missing_name_is_compared_with_the_others_once(tmp_path):
    objects = "\n".join([meshobj("<material>gone</material>") + meshobj(of="lost")] * 10)
    with patch("footlight.formats.crystal.world.suggest", wraps=suggest) as suggested:
        diagnostics = inspect(tmp_path, {"world": world(factory(BOX), sector(objects))})[1]
    assert (len(diagnostics), suggested.call_count) == (20, 2)


MANY = '<v x="1" y="2"/>' * 40
STRAY_ATTRIBUTES = [
    (factory('\n<v x="1" Y="2"/>'), "'Y'", "'y'"),
    (factory(MANY + '\n<v x="1" nxx="2"/>' + MANY), "'nxx'", "'nx'"),
    (factory("\n" + '<v x="1" gren="2"/>' * 40), "in 39 more", "'green'"),
    (factory(TRIANGLE + '\n<t v1="0" v2="1" vv3="2"/>'), "'vv3'", "'v3'"),
    (factory(TRIANGLE + BUFFER.format('<e/><e/>\n<e c0="1" c1="2"/>')), "'c1'", "remove it"),
    (factory('\n<sphere rimvertexes="4"/>'), "'rimvertexes'", "'rimvertices'"),
    (factory(BOX + '\n<lighting value="no"/>'), "'value'", "remove it"),
    (factory(CONTROL.format('<group name="g">\n<vertex wieght="1"/></group>')), "wieght", "weight"),
    (factory(BOX, beside='<hardmove><matrix>\n<scale al="2"/></matrix></hardmove>'), "al", "'all'"),
    (factory(BOX) + sector(meshobj('\n<color red="1" blu="1"/>')), "'blu'", "'blue'"),
    (factory(BOX) + sector('\n<light nme="lamp"/>'), "'nme'", "'name'"),
]


@pytest.mark.parametrize(("items", "words", "fix"), STRAY_ATTRIBUTES, ids=lambda text: text[-24:])
def test_an_attribute_that_nothing_reads_is_one_warning(tmp_path, items, words, fix):
    found, (warning,) = inspect(tmp_path, {"world": world(items)})
    assert (warning.severity, warning.code, warning.line) == ("warning", "unknown-key", 2)
    assert words in warning.message and fix in warning.fix
    assert "f" in found["meshfact"]


def test_an_attribute_in_a_paramsfile_is_reported_there(tmp_path):
    mesh = '<meshfact name="f"><plugin>genmeshfact</plugin><paramsfile>p</paramsfile></meshfact>'
    files = {"world": world(mesh), "p": '<params>\n<sphere radios="2"/></params>'}
    (warning,) = inspect(tmp_path, files)[1]
    assert (warning.file, warning.line) == ("p", 2)


@pytest.mark.parametrize(
    "items",
    [
        factory(MANY + '<v x="1">\n<normal y="1"/></v>'),
        factory(BOX + "<lighting>\n<no/></lighting>"),
        factory("<numvt>2</numvt><v/>\n" + '<v nx="1"/>'),
        sector('<light>\n<center x="1"/>\n<center x="2"/></light>'),
        '\n<addon plugin="other"><thing with="attributes"/></addon>',
    ],
)
def test_an_element_that_nothing_reads_is_one_warning(tmp_path, items):
    (warning,) = inspect(tmp_path, {"world": world(items)})[1]
    assert (warning.code, warning.line) == ("ignored", 2)
