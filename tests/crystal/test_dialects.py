"""What exporters and later versions write, read as Crystal Space's own loader reads it."""

import math
import zipfile

import numpy as np
import pytest
from crystal.kit import BOX, TRIANGLE, factory, inspect, meshobj, open_library, sector, world

import footlight as fl
from footlight.assets.model import Model
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.crystal.world import placed_meshes

PROPS = f"<library>{factory(BOX)}</library>"
TURN = f'<move><v x="3"/><matrix><roty>{math.pi / 2}</roty></matrix></move>'


def objects(folder, *items):
    """Return the mesh and the transform of all that a world draws, by name."""
    library = open_library(folder, {"world": world(*items)})
    loaded = library.reader(CrystalReader).world(library.find("world"))
    assert not list(library.report)
    return {mesh.name: (mesh, matrix) for mesh, matrix in placed_meshes(loaded.sectors["room"])}


def meshref(beside=""):
    return f'<meshref name="r"><factory>f</factory>{beside}</meshref>'


def test_a_default_namespace_changes_nothing(tmp_path):
    schema = 'xmlns="urn:maps" xmlns:xsi="urn:schema" xsi:schemaLocation="maps.xsd"'
    text = world("<library>props</library>", sector(meshobj()))
    files = {
        "world": text.replace("<world>", f"<world {schema}>"),
        "props": PROPS.replace("<library>", "<library xmlns='urn:maps'>"),
    }
    found, diagnostics = inspect(tmp_path, files)
    assert list(found["meshobj"]) == ["o"] and not diagnostics


def test_an_attribute_may_hold_a_bare_less_than_or_ampersand(tmp_path):
    addon = '<addon><if eval="a<b && c"/></addon>'
    found, diagnostics = inspect(tmp_path, {"world": world(addon, factory(BOX, "a&amp;b&c"))})
    assert list(found["meshfact"]) == ["a&b&c"]
    assert [d.code for d in diagnostics] == ["ignored"]


def test_a_missing_quote_is_still_broken_xml(tmp_path):
    (error,) = inspect(tmp_path, {"world": world(factory('\n<v x="1/><v x="2"/>'))})[1]
    assert (error.code, error.line) == ("syntax", 2)


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("/lib/kit/props", "kit/props"),
        ("/lib/kit/props", "kit.zip/props"),
        ("level/props", "level/props"),
        ("kit/props", "level/kit.zip/props"),
    ],
)
def test_a_path_may_lead_out_of_the_level_or_into_a_zip(tmp_path, path, place):
    files = {"level/world": world(f"<library>{path}</library>", sector(meshobj()))}
    if ".zip" in place:
        (tmp_path / "level").mkdir()
        with zipfile.ZipFile((tmp_path / place).parent, "w") as archive:
            archive.writestr("props", PROPS)
    else:
        files[place] = PROPS
    found, diagnostics = inspect(tmp_path, files)
    assert list(found["meshobj"]) == ["o"] and not diagnostics


def test_a_mount_path_takes_its_longest_tail_and_no_mere_namesake(tmp_path):
    files = {
        "level/world": world("<library>/lib/sky/library</library>", sector(meshobj())),
        "library": PROPS,
    }
    [fault] = inspect(tmp_path, files)[1]
    assert "/lib/sky/library" in fault.message
    found, diagnostics = inspect(
        tmp_path, files | {"sky/library": PROPS, "level/library": "<library/>"}
    )
    assert list(found["meshobj"]) == ["o"] and not diagnostics


def test_a_meshref_places_a_factory_and_its_look_reaches_the_children(tmp_path):
    tree = factory(BOX, beside=factory(BOX, "child"))
    found = objects(tmp_path, tree, sector(meshref('<ztest/><move><v y="2"/></move>')))
    assert list(found) == ["r", "child"]
    for mesh, matrix in found.values():
        assert (mesh.options.depth, mesh.options.priority, matrix[1, 3]) == ("ztest", "alpha", 2)


def test_a_meshref_needs_a_factory(tmp_path):
    (error,) = inspect(tmp_path, {"world": world(sector("\n<meshref/>"))})[1]
    assert (error.code, error.line) == ("missing-key", 2)


def test_a_nested_factory_turns_the_other_way_from_an_object(tmp_path):
    tree = factory(BOX, beside=factory(BOX, "child", TURN))
    found = objects(tmp_path, tree, sector(meshref(), meshobj(of="child", beside=TURN)))
    assert np.allclose(found["o"][1] @ (1, 0, 0, 1), (3, 0, 1, 1))
    assert np.allclose(found["child"][1] @ (1, 0, 0, 1), (3, 0, -1, 1))


def test_only_the_highest_lodlevel_is_drawn(tmp_path):
    levels = factory(BOX, "rough", "<lodlevel>0</lodlevel>") + factory(BOX, "always")
    levels += factory(BOX, "fine", "<lodlevel>1</lodlevel>")
    tree = f'<meshfact name="f">{levels}</meshfact>'
    assert list(objects(tmp_path, tree, sector(meshref()))) == ["always", "fine"]
    assert len(open_library(tmp_path).require(Model, "f").parts) == 2


def test_the_first_factory_to_load_is_the_first_genmesh(tmp_path):
    sparks = '<meshfact name="sparks"><plugin>other.plugin</plugin><params/></meshfact>'
    (tmp_path / "props").write_text(f"<library>{sparks}{factory(BOX)}</library>")
    assert fl.genmesh.Factory.load(tmp_path / "props").name == "f"


@pytest.mark.parametrize(("end", "code"), [(9, "ignored"), (8, "bad-value"), (15, "bad-value")])
def test_only_the_first_sliding_window_is_drawn(tmp_path, end, code):
    corners = "".join(f'<e c0="{index % 3}"/>' for index in range(12))
    indices = f'<indexbuffer type="ui" components="1" indices="yes">{corners}</indexbuffer>'
    lod = f'<lod><sliding_windows><e c0="3" c1="{end}"/><e c0="9" c1="12"/></sliding_windows></lod>'
    mesh = factory(f"<vertices>0 0 0 0 1 0 1 0 0</vertices><submesh>{indices}{lod}</submesh>")
    found, diagnostics = inspect(tmp_path, {"world": world(mesh)})
    assert code in [d.code for d in diagnostics]
    assert [f["triangle_count"] for f in found["meshfact"].values()] == [2] * (end == 9)


def test_a_lights_other_spellings(tmp_path):
    said = '<center x="9"/><move><v y="4"/></move><color green="3"/><radius>0</radius>'
    text = world(sector(f'<light>{said}<attenuation q="0.5"/></light>'))
    found, diagnostics = inspect(tmp_path, {"world": text})
    (light,) = found["sector"]["room"]["lights"]
    assert (light["center"], light["radius"], light["attenuation"]) == ([0, 4, 0], 3, "clq")
    assert not diagnostics


def test_a_procedural_texture_is_not_taken_for_a_missing_image(tmp_path):
    texture = '<textures><texture name="fire"><type>flames</type></texture></textures>'
    text = world(texture, factory(TRIANGLE + "<material>fire</material>"))
    assert {d.code for d in inspect(tmp_path, {"world": text})[1]} == {"unsupported", "ignored"}
