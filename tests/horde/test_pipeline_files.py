import pytest

from footlight.assets.pipeline import Clear, Command, Copy, DrawGeometry, Pipeline


def pipeline(commands="", setup="", attributes=""):
    return (
        f"<Pipeline {attributes}>\n<Setup>{setup}</Setup>\n"
        f"<CommandQueue><Stage>{commands}</Stage></CommandQueue></Pipeline>"
    )


def target(**attributes):
    written = {"id": "T", "depthBuf": "false", "numColBufs": 1} | attributes
    return f"<RenderTarget {' '.join(f'{k}={str(v)!r}' for k, v in written.items())}/>"


def test_footlights_own_additions(folder):
    commands = (
        '<ClearTarget colBuf0="1" background="true"/><Copy sourceRT="@previous"/>'
        '<DrawGeometry context="A" fallback="true" forceLodLevel="1"/>'
    )
    text = pipeline(commands, '<Effect name="bloom"/>', 'colorSpace="Linear" samples="4"')
    made = folder.write({"pipelines/mine.pipeline.xml": text}).library.get(Pipeline, "mine")
    where = made.stages[0].steps[0].where
    assert (made.linear, made.samples, made.effects) == (True, 4, ("bloom",))
    assert made.stages[0].steps == (
        Clear((0,), None, None, None, where=where),
        Copy("@previous", where=where),
        DrawGeometry("A", fallback=True, detail=1, where=where),
    )
    assert folder.faults == []


def test_a_mod_overrides_a_built_in_pipeline(folder):
    overrides = {"stonehearth/data/horde/pipelines/forward.pipeline.xml": "file(p.pipeline.xml)"}
    folder.write({"m/manifest.json": {"overrides": overrides}, "m/p.pipeline.xml": pipeline()})
    assert folder.library.get(Pipeline, "forward").name == "m/p.pipeline.xml"


def test_only_an_unregistered_command_warns(folder):
    folder.reader.commands.add("Rain")
    folder.write({"a.pipeline.xml": pipeline('<Rain drops="3"/>\n<Snow/>')})
    rain, _ = folder.library.get(Pipeline, "a.pipeline.xml").stages[0].steps
    assert rain == Command("Rain", {"drops": "3"}, where=rain.where)
    assert folder.faults == [("warning", "a.pipeline.xml:4", "unknown-key")]


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        (pipeline(setup=target(width=1_000_000)), 2, "bad-value"),
        (pipeline(setup=target(scale="nan")), 2, "bad-value"),
        (pipeline(setup=target(scale=16)), 2, "limit"),
        (pipeline(setup=target(width=16384, height=16384, format="RGBA32F")), 2, "limit"),
        (pipeline(setup=target(numColBufs=0)), 2, "bad-value"),
        (pipeline(setup=target() * 2), 2, "duplicate-name"),
        (
            pipeline('<BindBuffer sampler="s" sourceRT="T" bufIndex="32"/>', target()),
            3,
            "bad-value",
        ),
        (pipeline('<BindBuffer sampler="s" sourceRT="" bufIndex="0"/>'), 3, "unknown-value"),
        (pipeline('<!-- <A/> --><DrawGeometry\n context="A"\n order="up"/>'), 3, "bad-value"),
        (pipeline('<DrawQuad material="gone.xml" context="A"/>'), 3, "missing-asset"),
        ('\n<!DOCTYPE p [<!ENTITY a "b">]>' + pipeline(), 2, "xml-entity"),
        ("<Material/>", 1, "syntax"),
    ],
)
def test_faults(folder, text, line, code):
    faults = folder.write({"a.pipeline.xml": text}).lower_all()
    assert faults == [("error", f"a.pipeline.xml:{line}", code)]
