from dataclasses import dataclass
from enum import Enum
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footlight as fl
from footlight import Color, Formerly, Range, Vec3
from footlight.api.registry import DEFAULTS
from footlight.assets.yaml_data import inline_yaml, parse_yaml
from footlight.core import _native
from footlight.core.diagnostics import Diagnostics, Location
from footlight.core.fields import Nested, Record, declare, schema_of
from footlight.core.kinds import ReadContext

from support import faults

Pulse = Enum("Pulse", "STEADY FLICKER")


@dataclass(frozen=True)
class Glow(Record):
    label: str = ""
    on: bool = True
    strength: Annotated[float, Range(0, 10), Formerly("power")] = 1.0
    pulse: Pulse = Pulse.STEADY
    color: Color = Color()
    path: tuple[Vec3, ...] = ()


def read(text):
    report = Diagnostics()
    return Nested(Glow).convert(parse_yaml(text, "f"), ReadContext(Location("f"), report)), report


def test_the_field_decides_what_a_scalar_is():
    glow, report = read("{label: No, on: No, power: 1e1, pulse: flicker, color: '#ff0080'}")
    assert glow == Glow("No", False, 10.0, Pulse.FLICKER, Color(1, 0, 0.501961))
    assert not report


def test_what_does_not_fit_is_reported_on_its_line_and_written_back():
    glow, report = read("label: a\nstrength: 11\npuls: 0x10\npath: [[1, 2]]\n")
    assert faults(report) == [("f", 2, "bad-value"), ("f", 3, "unknown-key"), ("f", 4, "bad-value")]
    assert list(report)[1].fix == "did you mean 'pulse'?"
    assert (
        inline_yaml(Nested(Glow).encode(glow))
        == "{label: a, strength: 11, path: [[1, 2]], puls: 0x10}"
    )
    assert Nested(Glow).encode(glow.changed(strength=1.0)).keys() == {"label", "path", "puls"}


@pytest.mark.parametrize(
    ("keywords", "error", "text"),
    [
        ({"strenght": 1}, TypeError, "did you mean 'strength'"),
        ({"strength": float("nan")}, ValueError, "finite"),
        ({"strength": True}, ValueError, "a number"),
        ({"pulse": "flickr"}, ValueError, "did you mean 'FLICKER'"),
        ({"color": "oragne"}, ValueError, "did you mean 'orange'"),
    ],
)
def test_mistakes_in_python_raise(keywords, error, text):
    with pytest.raises(error, match=text):
        Glow().changed(**keywords)


def test_an_unsupported_annotation_is_refused():
    with pytest.raises(TypeError, match="cannot be a field"):
        declare("items", set[int])


_NUMBERS = st.one_of(
    st.floats(), st.integers(), st.integers(0, 300), st.floats(0, 1), st.booleans()
)
_VALUES = st.one_of(
    _NUMBERS,
    st.none(),
    st.sampled_from(
        ["red", "Point", "point", "", np.float64(0.5), fl.Vec3(1, 70, 3), fl.Color(1, 0, 0)]
    ),
    st.lists(_NUMBERS, max_size=5),
    st.lists(_NUMBERS, max_size=5).map(tuple),
)
_KINDS = {
    repr(field.kind): field.kind
    for record in (fl.Material, *DEFAULTS.components.values())
    for field in schema_of(record)
}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_VALUES)
def test_a_native_rule_gives_what_its_kind_does(value):
    for kind in _KINDS.values():
        if (usual := _native.convert(kind.rule(), value)) is not NotImplemented:
            assert repr(usual) == repr(kind.convert(value))
