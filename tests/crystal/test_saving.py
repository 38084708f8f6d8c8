"""Saving a factory loses nothing else."""

import numpy as np
import pytest
from crystal.kit import inspect
from crystal.test_cases import CASES

from footlight.formats.crystal.api import Factory

from support import write

PLUGIN = "<plugin>crystalspace.mesh.loader.factory.genmesh</plugin>"
BOX = '<box><min x="0" y="0" z="0"/><max x="1" y="1" z="1"/></box>'
HEAD = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- Caf\xe9 <meshfact name="crate"> -->
<world>
  <materials><material name='clay'><color red="1"/></material></materials>
  <addon test="a < b && c > d"><![CDATA[ <params> ]]></addon>
  <meshfact name="ball">{PLUGIN}<params><sphere/></params></meshfact>
  <meshfact name="crate">
    """
CRATE = f"""{PLUGIN}
    <params><!-- One metre. --><material>clay</material>{BOX}</params>
    <hardmove><v x="5"/></hardmove>
    <ztest/>"""
TAIL = f"""
    <key name="loot" value="3"/>
    <shadervar name="gloss" type="float">1</shadervar>
    <meshfact name="lid">{PLUGIN}<params>{BOX}</params></meshfact>
  </meshfact>
  <sector name="room"><meshref name="one"><factory>crate</factory></meshref></sector>
</world>
"""
WORLD = HEAD + CRATE + TAIL


def world(folder, text=WORLD):
    return write(folder, {"world": text.encode("latin-1")}) / "world"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rest_of_the_file_keeps_every_byte(tmp_path, newline):
    path = world(tmp_path, WORLD.replace("\n", newline))
    crate = Factory.load(path, "crate")
    for _ in range(2):
        crate.update(positions=crate.positions * 2, depth="zfill", material="陶")
        crate.save(path)
    text = path.read_bytes().decode("latin-1").replace(newline, "\n")
    assert text.startswith(HEAD) and text.endswith(TAIL) and text.count("One metre.") == 1
    again = Factory.load(path, "crate")
    assert (again.positions[:, 0].min(), again.positions[:, 0].max()) == (5 * 4, 6 * 4)
    assert (again.depth, again.material) == ("zfill", "陶")


def test_two_factories_of_one_file_are_saved_in_turn(tmp_path):
    path = world(tmp_path)
    both = [Factory.load(path, name) for name in ("ball", "crate")]
    for factory in both:
        factory.positions = factory.positions + 1
        factory.save(path)
    for factory in both:
        np.testing.assert_equal(Factory.load(path, factory.name).positions, factory.positions)


def test_a_program_that_is_run_again_replaces_its_own_factory(tmp_path):
    for side in (1, 2):
        Factory.box((0, 0, 0), (side,) * 3).save(tmp_path / "box")
    assert (tmp_path / "box").read_text("utf-8") == Factory.box((0, 0, 0), (2, 2, 2)).to_xml()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("My notes", "broken XML"),
        (WORLD[:-20], "broken XML"),
        (WORLD.replace('name="crate">\n', 'name="chest">\n'), "named 'crate'"),
        (WORLD.replace("<!-- One metre. -->", "<sphear/>"), "sphear"),
        (WORLD.replace("<!-- One metre. -->", "<compress/>"), r"compress.*line 9"),
        (WORLD.replace("<box>", '<box open="yes">'), "open"),
        ("<library><library>other</library></library>", "includes"),
    ],
    ids=["text", "broken", "renamed", "faulty", "unread", "unknown", "included"],
)
def test_a_file_that_would_lose_something_is_left(tmp_path, text, cause):
    crate, path = Factory.box(name="crate"), world(tmp_path, text)
    crate.save(tmp_path / "other")
    with pytest.raises(FileExistsError, match=f"{cause}.*save to another file"):
        crate.save(path)
    assert path.read_bytes() == text.encode("latin-1")


def test_a_change_on_disk_is_not_overwritten(tmp_path):
    crate = Factory.load(world(tmp_path), "crate")
    path = world(tmp_path, WORLD.replace('x="5"', 'x="7"'))
    with pytest.raises(FileExistsError, match="was changed"):
        crate.save(path)
    assert Factory.load(path, "crate").positions[:, 0].min() == 7


@pytest.mark.parametrize("case", ["animcontrol", "renderbuffer-user", "submesh-indexbuffer", "box"])
def test_a_world_means_the_same_after_its_factory_is_saved(tmp_path, case):
    files = (CASES[0].parent.parent / case).iterdir()
    write(tmp_path, {file.name: file.read_bytes() for file in files if file.is_file()})
    before = inspect(tmp_path)[0]
    Factory.load(tmp_path / "world").save(tmp_path / "world")
    assert inspect(tmp_path)[0] == before
