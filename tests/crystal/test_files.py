"""Finding files and names, lowering them, and reloading."""

import numpy as np
import pytest
from crystal.kit import BOX, TRIANGLE, factory, inspect, meshobj, open_library, sector, world, write

from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.matrices import compose

STONE = '<materials><material name="stone"><color red="1"/></material></materials>'


def library_of(*items):
    return f"<library>{''.join(items)}</library>"


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    def files(include):
        return {"My Props/Caisse é": library_of(factory(BOX)), "world": include}

    body = "<library>{}</library>\n" + sector(meshobj("<lighting> NO </lighting>"))
    clean = inspect(tmp_path / "a", files(world(body.format("My Props/Caisse é"))))
    messy = "\ufeff<?xml ?>\n<!-- <params> -->\n" + world(body.format("\tmy props\\caisse É\n"))
    assert inspect(tmp_path / "b", files(messy.replace("\n", "\r\n"))) == clean
    assert clean[0]["meshobj"]["o"]["lighting"] is False


def test_attributes_may_come_in_any_order_or_not_at_all(tmp_path):
    vertices = '<v x="1" y="2"/>' * 20 + '<v y="3" x="4"/><v z=" 5 "/>'
    found, _ = inspect(tmp_path, {"world": world(factory(vertices))})
    assert found["meshfact"]["f"]["positions"] == [[1, 2, 0]] * 20 + [[4, 3, 0], [0, 0, 5]]


def test_includes_cycles_mount_paths_and_base_folders(tmp_path):
    points = b"rb\0\3\1\0\0\0\1\2\3"
    far = factory('<renderbuffer name="position" file="points"/>', "far")
    files = {
        "world": world(
            "<library>/lev/keep/parts/a</library>", '<library file="props" path="kit"/>'
        ),
        "parts/a": library_of("<library>parts/b</library>", factory(BOX, "a")),
        "parts/b": library_of("<library>parts/a</library>", factory(BOX, "b")),
        "kit/props": library_of(far),
        "kit/points": points,
    }
    found, diagnostics = inspect(tmp_path, files)
    assert (sorted(found["meshfact"]), diagnostics) == (["a", "b", "far"], [])
    assert found["meshfact"]["far"]["positions"] == [[1, 2, 3]]


def test_an_included_file_alone_keeps_its_worlds_folder_and_plugin_names(tmp_path):
    mesh = factory('<renderbuffer name="position" file="data/points"/>').replace("genmeshfact", "g")
    plugins = (
        '<plugins><plugin name="g">crystalspace.mesh.loader.factory.genmesh</plugin></plugins>'
    )
    files = {
        "level/world": world(plugins, "<library>parts/f</library>", factory("<broken/>", "other")),
        "level/parts/f": library_of(mesh),
        "level/data/points": b"rb\0\3\1\0\0\0\1\2\3",
    }
    library = open_library(tmp_path, files)
    assert library.get(Model, "parts/f").parts == ()
    assert library.reader_of(library.find("parts/f")).mesh(library.find("parts/f"), "f")
    assert not library.report


def test_names_resolve_across_the_location(tmp_path):
    files = {
        "world": world(sector(meshobj("<material>stone</material>"), meshobj())),
        "props": library_of(factory(BOX)),
        "looks": library_of(STONE),
    }
    found, diagnostics = inspect(tmp_path, files)
    assert (list(found["meshobj"]), diagnostics) == (["o", "o#2"], [])
    library = open_library(tmp_path)
    assert library.get(Model, "f") is library.get(Model, "props#f") is not None
    assert library.get(MaterialAsset, "stone").passes[0].surface.shading == "vertex"


def test_a_mesh_of_another_plugin_is_skipped_but_places_its_children(tmp_path):
    holder = '<meshobj name="h"><plugin>particles</plugin><move><v x="5"/></move>{}</meshobj>'
    text = world(factory(BOX), sector(holder.format(meshobj(beside='<move><v y="1"/></move>'))))
    found, diagnostics = inspect(tmp_path, {"world": text})
    assert [(d.severity, d.code) for d in diagnostics] == [("warning", "unsupported")]
    assert found["meshobj"]["o"]["bounds"] == {"min": [4, 0, -1], "max": [6, 2, 1]}


@pytest.mark.parametrize(
    "matrix",
    [
        "<roty>0.5</roty><scale x='2'/>",
        "<scale x='2' z='-1'/><roty>0.5</roty><rotx>1</rotx>",
        "<m12>3</m12>",
        "<m11>0</m11><m22>0</m22>",
    ],
)
def test_entities_stand_where_inspect_says_even_when_sheared(tmp_path, matrix):
    move = f'<move><v x="1" y="2" z="3"/><matrix>{matrix}</matrix></move>'
    found, _ = inspect(tmp_path, {"world": world(factory(BOX), sector(meshobj(beside=move)))})
    placed = np.eye(4)
    for node in list(open_library(tmp_path).get(Prefab, "world").walk())[1:-1]:
        placed = placed @ compose(**node.components["transform"])
    flip = np.diag([1, 1, -1, 1])
    assert (flip @ placed @ flip)[:3] == pytest.approx(
        np.array(found["meshobj"]["o"]["transform"]), abs=1e-6
    )


def test_nested_factories_come_with_their_parent(tmp_path):
    child = factory(BOX, "child", '<move><v z="5"/></move>')
    library = open_library(
        tmp_path, {"world": world(factory(BOX, beside=child), sector(meshobj()))}
    )
    assert library.get(Model, "world#f").bounds().tolist() == [[-1, -1, -6], [1, 1, 1]]
    assert [node.name for node in library.get(Prefab, "world").walk()][:3] == ["room", "o", "child"]


def test_alike_objects_share_a_model_and_others_its_mesh(tmp_path):
    objects = [meshobj("\n<material>stone</material>")] * 2 + [meshobj('<color red="1"/>')]
    library = open_library(tmp_path, {"world": world(STONE, factory(BOX), sector(*objects))})
    room = library.get(Prefab, "world").entities[0]
    first, second, third = (node.components["mesh"]["source"] for node in room.children)
    assert first is second is not third
    assert first.parts[0].mesh is third.parts[0].mesh


def test_reloading_keeps_the_last_good_mesh_and_heals(tmp_path):
    library = open_library(tmp_path, {"top": library_of("<library>part</library>")})
    handle = library.handle(Model, "top#f")
    assert handle.value is None
    for params, triangles, errors in [(BOX, 12, 0), ("<v x='?'/>", 12, 1), (TRIANGLE, 1, 0)]:
        write(tmp_path, {"part": library_of(factory(params))})
        library.reload()
        assert len(handle.value.parts[0].mesh.triangles) == triangles
        assert len(library.report.errors) == errors
