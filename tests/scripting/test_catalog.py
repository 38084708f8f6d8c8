"""Reading scripts without starting them, and the templates for new ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.assets.files import File
from footlight.core import kinds
from footlight.core.diagnostics import Location
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.catalog import Catalog, check_script
from footlight.scripting.cpp.build import find_compiler, read_errors
from footlight.scripting.cpp.parsing import parse
from footlight.scripting.lua.definitions import luals_file
from footlight.scripting.lua.state import check_syntax
from footlight.scripting.templates import BASES, new_script

FILE = File("a.h", None, None)
HEADER = r"""
    #define NOT_ONE class Macro : ScriptBase {
    class Ahead;
    namespace game {
    class Base : public doriax::Mesh { SPROPERTY("Old") unsigned int old = 0x10; };
    class Dials final : public Base {
        // DPROPERTY("Commented") int commented = 1;
        struct Inner { int x; };
        void act() { if (true) { const char* s = "} DPROPERTY(\"Quoted\") int q;"; } }
        DPROPERTY("Speed (m/s)") /* why */ double speed = -1.5e2f;
        DPROPERTY("Word") std::string word = "a;b\"c";
        DPROPERTY("On") bool on{true};
        DPROPERTY("Up") doriax::Vector3 up = doriax::Vector3::UNIT_Y;
        DPROPERTY("Size") Vector2 size = {1, .5f};
        DPROPERTY("Tint", Color4) Vector4 tint = Vector4(1, 0, 0, 0.5);
        DPROPERTY("Glow") Vector3 glow; /* @DPROPERTY_TYPE: Color3 */
        DPROPERTY("Ahead") Ahead *ahead = nullptr;
        DPROPERTY("List") std::vector<int> list;
    };
    }
"""


def catalog_of(project):
    game = project.start({}, scripts=False)
    return game, Catalog(game.library, game.settings)


def test_a_header_is_read_without_compiling(project):
    project.write("Dials.h", HEADER)
    game, catalog = catalog_of(project)
    assert catalog.classes("Dials.h") == ["game::Base", "game::Dials"]
    schema = catalog.schema(ScriptEntry(header="Dials.h", class_name="Dials"))
    assert {field.name: field.default for field in schema} == {
        "old": 16,
        "speed": -150,
        "word": 'a;b"c',
        "on": True,
        "up": fl.Vec3(0, 1, 0),
        "size": (1, 0.5),
        "tint": fl.Color(1, 0, 0, 0.5),
        "glow": fl.Color(0, 0, 0),
        "ahead": None,
    }
    assert schema.fields["speed"].label == "Speed (m/s)"
    assert schema.fields["ahead"].kind == kinds.Reference("Ahead")
    assert project.places(game) == ["Dials.h:17"]


@given(st.lists(st.sampled_from([*HEADER.split(" "), "\n", "/*", '"', "'", "}", 'R"('])))
def test_any_text_parses_to_places_within_it(words):
    text = " ".join(words)
    for declared in parse(FILE, text):
        assert declared.short_name in "".join(text.split("\n")[declared.where.line - 1 :])


@given(st.floats(-1e20, 1e20), st.text(st.characters(min_codepoint=32, max_codepoint=126)))
def test_defaults_and_labels_read_back(number, words):
    quoted = '"' + words.replace("\\", "\\\\").replace('"', '\\"') + '"'
    members = f"DPROPERTY({quoted}) double a = {number!r}; DPROPERTY() string b = {quoted};"
    text = f"class A {{ {members} }};"
    [first, second] = parse(FILE, text)[0].fields
    assert (first.default, first.label, second.default) == (number, words or "a", words)


@pytest.mark.parametrize("language", ["python", "lua", "cpp"])
def test_every_template_has_a_schema_and_runs(project, language):
    if language == "cpp" and not find_compiler():
        pytest.skip("no C++ compiler")
    entities = []
    for base in BASES if language != "cpp" else ("Mesh", "ScriptBase"):
        script = new_script(language, f"My{base}", base)
        for name, text in script.files.items():
            project.write(name, text)
        game, catalog = catalog_of(project)
        assert catalog.classes(script.entry.path) == [f"My{base}"]
        assert [field.label for field in catalog.schema(script.entry)] == ["Speed", "Partner"]
        entities.append({"name": base, "scripts": [script.entry.path]})
    assert not project.printed()
    game = project.start(*entities)
    game.step(30)
    assert project.printed() == [f"{entity['name']} starts" for entity in entities]
    assert game.scene.find("Mesh").rotation.y == pytest.approx(45, abs=1e-3)
    assert not game.diagnostics


@pytest.mark.parametrize("name", ["", "2fast", "../up", "a b", "none", "Vector3"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        new_script("lua", name)


@pytest.mark.parametrize("language", ["python", "lua"])
def test_a_schema_follows_edits_and_outlasts_a_broken_one(project, language):
    script = new_script(language, "Spin")
    project.write(path := script.entry.path, script.files[path])
    game, catalog = catalog_of(project)
    for old, new, default, faults in (("", "", 90, 0), ("90", "(", 90, 1), ("= (", "= 7", 7, 0)):
        project.edit(path, old, new)
        game.reload()
        assert catalog.schema(script.entry).fields["speed"].default == default
        assert len(game.diagnostics) == faults


def test_checking_finds_syntax_faults_and_runs_nothing(project):
    project.write("a.py", "print('ran')\nif x\n")
    project.write("b.lua", "print('ran')\n\nif x")
    project.write("c.lua", "print('ran')")
    game, _ = catalog_of(project)
    for file in game.library.listing():
        check_script(game.library, file)
    assert (project.places(game), project.printed()) == (["a.py:2", "b.lua:3"], [])


def test_an_error_inside_a_macro_is_placed_in_the_users_file():
    output = (
        "/cache/basis.h:23:45: error: 'onUpdate' is not a member of 'A'; did you mean 'onUpdaet'?\n"
        "/cache/basis.h:25:3: note: in expansion of macro 'REGISTER_EVENT'\n"
        "./my scripts/A.cpp:9:5: note: in expansion of macro 'REGISTER_ENGINE_EVENT'\n"
    )
    [fault] = read_errors(output, {"my scripts/A.cpp": ""}, Location())
    assert (str(fault.where), fault.fix) == ("my scripts/A.cpp:9", "did you mean 'onUpdaet'?")


def test_the_luals_file_is_lua():
    check_syntax(FILE, text := luals_file())
    assert "---@param z number\nfunction Object:setPosition(x, y, z)" in text
