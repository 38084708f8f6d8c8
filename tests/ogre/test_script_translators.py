import runpy
from pathlib import Path

import pytest

from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import Location
from footlight.formats.ogre.materials import MaterialDefinition

EXAMPLE = Path(__file__).parents[2] / "examples/custom_translator/main.py"


class Note(str):
    pass


def test_the_example_lists_its_weapons(capsys):
    assert runpy.run_path(str(EXAMPLE))["main"]() == 0
    assert capsys.readouterr().out.splitlines()[1] == (
        "armoury.weapon:14: Sunblade is Weapon(damage=16, material='Gold', enchantments=['Flame'])"
    )


def test_a_translator_gets_the_resolved_node(project):
    text = "abstract note Base { say $word }\nnote N a b : Base {\nset $word hi\n}"
    assert project.save({"a.os": text}).errors() == [("a.os", 2, "unknown-key")]
    note, say = map(project.scripts.register_word, ("note", "say"))
    assert note == project.scripts.register_word("note") != say

    def translate(compiler, node):
        (attribute,) = node.children
        assert (node.values, attribute.id, compiler.group) == (["a", "b"], say, "General")
        compiler.define(node.name, Note(*attribute.values), node)
        compiler.error(attribute.where, "bad-value", "too short")

    project.scripts.add_manager(lambda node: translate if node.id == note else None)
    assert project.library.get(Note, "N") == "hi"
    assert project.scripts.origin(Note, "N") == Location("a.os", 2)


def test_managers_are_asked_in_order_and_the_built_in_one_last(project):
    asked = []

    def manager(label):
        def translate(compiler, node):
            asked.append((label, node.parent.keyword))

        return lambda node: translate if node.keyword == "pass" else None

    project.scripts.add_manager(manager("first"))
    project.scripts.add_manager(manager("second"))
    assert project.save({"a.material": "material M { technique { pass {} } }"}).passes() == []
    assert asked == [("first", "technique")]


def test_parsing_by_hand_heals_an_earlier_look_up(project):
    project.save({"extra.txt": "material M { technique { pass { lighting off } } }"})
    assert project.material() is None
    project.scripts.parse("extra.txt")
    project.scripts.parse("typed", "material Kid : M {}\r\nmaterial Kid {}")
    assert project.material("Kid").passes[0].surface.shading == "unlit"
    assert project.errors() == [("typed", 2, "duplicate-name")]
    assert project.scripts.origin(MaterialAsset, "M") == Location("extra.txt", 1)


FILES = {
    "base.inc": "abstract pass Base { diffuse 1 0 0 }",
    "s.program": "sampler S { filtering none }",
    "imports.material": 'import * from "base.inc"\nmaterial A { technique { pass : Base {} } }',
    "samples.material": "material B { technique { pass { texture_unit { sampler_ref S } } } }",
    "unrelated.material": "material C { technique { pass { shading flat } } }",
    "z.material": "material D : C {}",
}


@pytest.mark.parametrize(
    ("edit", "redone"),
    [
        ({"base.inc": "abstract pass Base { diffuse 0 1 0 }"}, "A"),
        ({"s.program": "sampler S { filtering trilinear }"}, "B"),
        ({"unrelated.material": "material C { technique { pass {} } }"}, "CD"),
        ({"z.material": "material D : A {}"}, "D"),
        ({"new.material": "material E {}"}, ""),
        ({"early.material": "material C { technique { pass { lighting off } } }"}, "C"),
    ],
)
def test_a_save_redoes_only_what_depends_on_it(project, open_project, edit, redone):
    def definitions():
        return {name: project.library.get(MaterialDefinition, name) for name in "ABCD"}

    project.save(FILES)
    before = definitions()
    project.save(edit)
    assert "".join(name for name, new in definitions().items() if new is not before[name]) == redone
    assert project.inspect() == open_project(project.folder).inspect()


def test_a_broken_save_keeps_the_last_good_version_of_that_file_alone(project):
    project.save(FILES)
    good, inherited = project.material("C"), project.material("D")
    project.save({"unrelated.material": "material C {\ntechnique { pass { lighting off } }"})
    assert [(e.file, e.line) for e in project.library.report.errors] == [("unrelated.material", 1)]
    assert (project.material("C"), project.material("D")) == (good, inherited)

    project.save({"base.inc": "abstract pass Base { diffuse 0 1 0 }"})
    assert project.material("A").passes[0].surface.color.g == 1

    project.save({"unrelated.material": "material C { technique { pass { lighting off } } }"})
    assert project.material("D").passes[0].surface.shading == "unlit"
    assert not project.library.report.errors


def test_creating_a_missing_import_heals_the_importer(project):
    project.save({"imports.material": FILES["imports.material"]})
    assert project.material("A").passes[0].surface.color.g == 1
    project.save({"base.inc": FILES["base.inc"]})
    assert project.material("A").passes[0].surface.color.g == 0
    assert not project.library.report.errors


def test_faults_of_unused_scripts_show_only_when_a_name_is_missing(project):
    project.save({"a.material": "material M { technique {} }", "b.material": "material Lost {"})
    project.library.require(MaterialAsset, "M")
    assert project.material("of another reader") is None
    assert list(project.library.report) == []
    project.library.require(MaterialAsset, "Lost")
    assert [error.code for error in project.library.report.errors] == ["syntax", "missing-asset"]
