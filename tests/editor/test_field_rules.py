"""Which fields Properties shows, and what optional ones start from."""

from typing import Annotated, Literal

import pytest

import footlight as fl
from footlight.core import kinds
from footlight.core.data import resolved
from footlight.core.fields import Nested, Schema, declare, schema_of
from footlight.editor import commands, scripts, sections
from footlight.editor.effective import IN_EFFECT, own_copy
from footlight.editor.sections import Part


def rows(editor, key):
    [section] = [section for section in sections.sections(editor) if section.part.key == key]
    return {setting.identifier: setting for setting in section.settings}


def test_a_sun_has_no_cone_and_a_crate_no_slope(editor):
    commands.create(editor, "Sun", {"light": "directional", "body": "dynamic"})
    assert not {"inner_angle", "outer_angle", "range"} & rows(editor, "light").keys()
    assert "max_slope" not in rows(editor, "body") and "mass" in rows(editor, "body")
    sections.change(editor, Part("light"), "type", "spot")
    sections.change(editor, Part("body"), "type", "character")
    assert {"inner_angle", "outer_angle", "range"} <= rows(editor, "light").keys()
    assert "max_slope" in rows(editor, "body") and "shape" not in rows(editor, "body")


def test_a_field_that_is_set_stays_and_says_why_it_has_no_effect(editor):
    commands.create(editor, "Sun", {"light": {"type": "directional", "outer_angle": 50}})
    angle = rows(editor, "light")["outer_angle"]
    assert angle.unused == "type is directional"
    sections.change(editor, Part("light"), "outer_angle", angle.default)
    assert "outer_angle" not in rows(editor, "light")


def test_a_field_shows_if_it_applies_to_any_of_the_selected(editor):
    types = "spot", "point", "directional"
    editor.select([commands.create(editor, type, {"light": type}) for type in types])
    assert rows(editor, "light")["outer_angle"].unused == ""


DOOR = """\
import enum
from typing import Annotated
import footlight as fl

class Motion(enum.Enum):
    SWING = 1
    SLIDE = 2

class Door(fl.ScriptBase):
    motion: Motion = Motion.SWING
    angle: Annotated[float, fl.When(motion=Motion.SWING)] = 90
    travel: Annotated[float, fl.Heading("Rail"), fl.Unless(motion="swing")] = 2
    locked: Annotated[bool, fl.Heading("Lock")] = False
    code: Annotated[str, fl.When("locked")] = ""
"""


def test_scripts_have_rules_too_and_an_emptied_heading_goes(opened):
    editor = opened({"door.py": DOOR})
    commands.create(editor, "Door", {})
    scripts.add_script(editor, "door.py")
    assert [*rows(editor, "scripts")] == ["motion", "angle", "locked heading", "locked"]
    sections.change(editor, Part("scripts", 0), "motion", "slide")
    assert [*rows(editor, "scripts")][:3] == ["motion", "travel heading", "travel"]


@pytest.mark.parametrize(
    ("mark", "hint"), [(fl.When("mdoe"), "'mode'"), (fl.When(mode="fsat"), "'fast'")]
)
def test_a_misspelled_rule_is_refused(mark, hint):
    fields = declare("mode", Literal["fast", "slow"]), declare("gear", Annotated[int, mark])
    with pytest.raises((TypeError, ValueError), match=hint):
        Schema("Car", fields)


def test_each_body_starts_from_its_own_size_and_mass(editor):
    cube, ball = (
        commands.create(editor, "It", {"transform": {"scale": 2}, "mesh": source, "body": {}})
        for source in ("builtin:cube", "builtin:sphere")
    )
    editor.select([cube, ball])
    for name in "size", "mass":
        sections.change(editor, Part("body"), name, IN_EFFECT)
    assert resolved(editor.tree.components(cube)["body"]) == {"size": [1, 1, 1], "mass": 8}
    assert editor.tree.components(ball)["body"]["mass"] == pytest.approx(4.18879, 1e-3)


def test_things_rest_on_ground_whose_size_was_ticked(editor):
    crate = commands.create(editor, "Crate", {"mesh": {}, "body": {}}, at=(3, 1, 3))
    editor.select([3])
    sections.change(editor, Part("body"), "size", IN_EFFECT)
    editor.play()
    for _ in range(60):
        editor.advance(1 / 60)
    assert editor.engine.scene.wrap(editor.live.row(crate)).y == pytest.approx(0.5, abs=0.05)


def test_every_optional_field_can_be_switched_on(editor):
    started = {}
    for key, kind in dict(editor.live.world.component_types).items():
        optional = [f.name for f in schema_of(kind) if isinstance(f.kind, kinds.Nullable)]
        for name in optional:
            commands.create(editor, "It", {key: {}})
            sections.change(editor, Part(key), name, IN_EFFECT)
            started[key, name] = rows(editor, key)[name].value
            commands.delete(editor)
    assert None not in started.values()
    assert started["tween", "scale"] == (1, 1, 1)
    assert started["button", "color"] == fl.Theme().accent
    assert started["button", "width"] > 10
    assert started["camera", "target"] == (0, 0, -10)
    assert started["joint", "limits"] == (-180, 180)
    assert started["particles", "gravity"].y < 0


def test_choosing_an_own_material_again_keeps_it(editor):
    gold, kind = fl.Material(color="gold"), Nested(fl.Material)
    assert own_copy(editor, gold, kind) is gold
    assert own_copy(editor, None, kind) == fl.Material()
