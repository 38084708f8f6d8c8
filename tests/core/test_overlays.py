"""Unsaved contents that the library reads in place of files."""

from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.engine.readers import standard_library

from support import faults, write


def opened(folder, files):
    library = standard_library()
    library.files.add(write(folder, files))
    return library


def test_an_overlay_stands_for_a_file_until_it_is_removed(tmp_path):
    library = opened(tmp_path, {"a.scene.yaml": "entities: [{name: Saved}]"})
    scene = library.handle(Prefab, "a.scene.yaml")
    library.overlay(tmp_path / "a.scene.yaml", b"entities: [{name: Typed}]")
    assert scene.value.entities[0].name == "Typed"
    library.reload()
    assert scene.value.entities[0].name == "Typed"
    library.overlay(tmp_path / "a.scene.yaml", None)
    assert scene.value.entities[0].name == "Saved"


def test_an_overlay_needs_no_file_on_disk(tmp_path):
    library = opened(tmp_path, {})
    model = library.handle(Model, "ball")
    text = (
        b'<meshfact name="ball"><plugin>genmeshfact</plugin><params><sphere/></params></meshfact>'
    )
    library.overlay(tmp_path / "ball.xml", text)
    assert model.value is not None and faults(library.report) == []
    assert library.find("ball.xml", exact=True) is not None
    library.overlay(tmp_path / "ball.xml", None)
    assert library.find("ball.xml") is None


def test_without_keep_good_a_broken_edit_takes_the_asset_away(tmp_path):
    for keep in True, False:
        library = opened(tmp_path, {"a.material": "material A {}"})
        library.keep_good = keep
        material = library.peek_handle(MaterialAsset, "A")
        library.overlay(tmp_path / "a.material", b"material A {")
        assert (material.value is not None) == keep
