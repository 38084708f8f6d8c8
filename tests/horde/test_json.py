import json

from hypothesis import given
from hypothesis import strategies as st

from footlight.assets.files import File
from footlight.core.diagnostics import Diagnostics
from footlight.formats.horde.located_json import parse_json

TEXT = st.text('ab"\\{}[],: \né', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-1e30, 1e30) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@given(st.dictionaries(TEXT, VALUES, max_size=4), st.sampled_from([None, 0, "\t"]))
def test_values_and_lines_match_the_text(document, indent):
    text = json.dumps(document, indent=indent)
    root = parse_json(text, File("a.json", None, None), Diagnostics())
    assert root.plain() == document
    for key, value in root.data.items():
        assert f"{json.dumps(key)}: " in text.split("\n")[value.where.line - 1]
