import pytest


def material(body, header="M"):
    return f"material {header} {{ technique {{ pass {{\n{body}\n}} }} }}\n"


RED = material("diffuse 1 0 0", '"Old Red"')


@pytest.mark.parametrize(
    "text",
    [
        RED + 'material M : "Old Red" {}',
        material("diffuse 1 0 0", "R") + "material M :R {}",
        material("diffuse 1 0 0", "R") + "material M :\n\n R\n{\n}",
        "material M {technique {pass {diffuse 1 0 0}}}",
        "\ufeff" + material("diffuse 1 0 0"),
        material("diffuse 1 0 0").replace("\n", "\r"),
        material("diffuse 1 /* a\nb */ 0 0"),
        material("normalise_normals on\ndiffuse 1 0 0"),
        material("set $a 1 set $b 0 diffuse $a $b $b"),
        "# a note\n" + material("diffuse 1 0 0"),
        "material M : Mid {}\nmaterial Mid : R {}\n" + material("diffuse 1 0 0", "R"),
        b"// caf\xe9\n" + material("diffuse 1 0 0").encode(),
    ],
)
def test_forms_that_people_write(project, text):
    assert project.save({"a.MATERIAL": text}).passes()[0]["diffuse"] == [1, 0, 0, 1]
    assert project.errors() == []


def test_quotes_keep_dollars_backslashes_and_quotes(project):
    project.save({"a.material": material(r'texture_unit { texture "$a\b \"c\".png" }')})
    assert project.passes()[0]["texture_units"][0]["texture"] == r'$a\b "c".png'


def test_a_colon_in_a_caption_is_text(project):
    text = "overlay_element A TextArea {\ncaption FPS:\nleft 2 }\n"
    project.save({"a.overlay": text + "overlay_element B TextArea { caption Score: 10 }"})
    elements = project.inspect()["overlay_elements"]
    assert (elements["A"]["caption"], elements["A"]["left"]) == ("FPS:", 2)
    assert elements["B"]["caption"] == "Score: 10"


@pytest.mark.parametrize("line", ["set a 1", "set $a $b", "import *", "material X : {}"])
def test_a_malformed_directive_costs_the_file(project, line):
    project.save({"a.material": f"material Early {{}}\n{line}", "b.material": "material B {}"})
    assert list(project.inspect()["materials"]) == ["B"]
    assert project.errors() == [("a.material", 2, "syntax")]


def test_the_first_parent_wins_in_nested_blocks(project):
    parents = material("diffuse 1 0 0", "A") + material("diffuse 0 1 0", "B")
    project.save({"a.material": parents + "material M : A B {}"})
    assert [each["diffuse"] for each in project.passes()] == [[1, 0, 0, 1]]


def test_a_nested_default_beats_an_outer_set_unless_spelt_out(project):
    base = material("set $r 1\ndiffuse $r 0 0", "Base")
    spelt = "material Spelt : Base { set $r 0.5\ntechnique { pass {} } }"
    project.save({"a.material": base + "material M : Base { set $r 0.5 }\n" + spelt})
    assert [project.passes(name)[0]["diffuse"][0] for name in ("M", "Spelt")] == [1, 0.5]


def test_a_parents_pattern_reaches_nested_blocks_and_is_never_added(project):
    unlit = "abstract material Unlit { technique * { pass * { lighting off } } }\n"
    project.save({"a.material": unlit + material("lighting on\ndepth_write off", "M : Unlit")})
    (only,) = project.passes()
    assert (only["lighting"], only["depth_write"], "name" in only) == (False, False, False)


def test_an_object_may_extend_an_imported_namesake(project):
    child = 'import * from "base.inc"\nmaterial M : M {}'
    project.save({"a.material": child, "base.inc": material("lighting off")})
    assert not project.passes()[0]["lighting"]


def test_variables_of_imports_come_after_the_files_own(project):
    text = 'import * from "v.inc"\nset $r 0.5\n' + material("diffuse $r $g 0")
    project.save({"a.material": text, "v.inc": "set $r 1\nset $g 0.25"})
    assert project.passes()[0]["diffuse"] == [0.5, 0.25, 0, 1]


def test_of_namesakes_the_nearest_file_is_imported(project):
    project.save(
        {f"{mod}/base.inc": material(f"max_lights {n}", "B") for n, mod in enumerate("ab")}
    )
    project.save({"b/x.material": 'import * from "base.inc"\nmaterial M : B {}'})
    assert project.passes()[0]["max_lights"] == 1


def test_groups_keep_imports_and_parents_apart(project, tmp_path_factory):
    other = tmp_path_factory.mktemp("mod")
    (other / "a.material").write_text('import * from "z.material"\nmaterial Kid : M {}')
    project.library.files.add(other, "Mod")
    project.save({"z.material": material("lighting off")})
    assert project.errors() == [("a.material", line, "missing-asset") for line in (1, 2)]


def test_old_overlay_forms_and_nested_templates(project):
    text = """
    template container Panel(T) { container Panel(A) { element TextArea(B) { caption hi } } }
    Hud { container BorderPanel(C) : T { left 3 } }
    """
    found = project.save({"a.overlay": text}).inspect()
    assert found["overlays"]["Hud"]["elements"] == ["C"]
    assert found["overlay_elements"]["C/A/B"]["caption"] == "hi"
    assert project.errors() == [("a.overlay", 3, "syntax")]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("materail M {}", "material"),
        ("material M { techniqe {} }", "technique"),
        (material("difuse 1 0 0"), "diffuse"),
        (material("scene_blend alpha_blnd"), "alpha_blend"),
        (material("diffuse vertexcolor"), "vertexcolour"),
        ("material Stone {}\nmaterial M : Stoen {}", "Stone"),
        (material("set $tint 1\ndiffuse 1 1 $tnit"), "$tint"),
        ("sampler Crisp {}\n" + material("texture_unit { sampler_ref Crips }"), "Crisp"),
        ("vertex_program Wave glsl { source w }\n" + material("vertex_program_ref Wav {}"), "Wave"),
        ("particle_system P { affector ColorFader {} }", "ColourFader"),
        ("overlay_element E Pannel {}", "Panel"),
        ('import * from "aa.material"', "a.material"),
    ],
)
def test_misspellings_get_a_suggestion(project, text, meant):
    project.save({"a.material": text}).inspect()
    assert f"did you mean {meant!r}?" in [error.fix for error in project.library.report.errors]


def test_a_missing_parent_names_the_import_that_would_bring_it(project):
    project.save({"z.inc": "material A {}\nmaterial B {}"})
    project.save({"a.material": 'import A from "z.inc"\nmaterial M : B {}'}).inspect()
    assert project.library.report.errors[0].fix == 'add import B from "z.inc"'


def ladder(first, step, rungs):
    return "\n".join([first, *(step.format(n=n + 1, below=n) for n in range(rungs))]) + "\n"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("material A : B {}\nmaterial B : A {}", "cycle"),
        ("abstract technique T { pass : T {} }", "cycle"),
        ('import * from "a.material"', "cycle"),
        ("material M " + "{ x " * 100_000, "limit"),
        (
            ladder("set $v0 1", 'set $v{n} "$v{below} $v{below}"', 60) + material("diffuse $v60"),
            "limit",
        ),
        (ladder("set $v0 1", 'set $v{n} "$v{below}"', 5000) + material("diffuse $v5000"), "limit"),
        (ladder("abstract x P0 { a 1 }", "abstract x P{n} : P{below} P{below} {{}}", 60), "limit"),
        (ladder("abstract x P0 {}", "abstract x P{n} {{ x : P{below} {{}} }}", 200), "limit"),
        (
            ladder(
                "overlay_element E0 Panel {}",
                "overlay_element E{n} Panel {{ overlay_element a{n} Panel : E{below} {{}}\n"
                "overlay_element b{n} Panel : E{below} {{}} }}",
                12,
            ),
            "limit",
        ),
    ],
    ids=range(9),
)
def test_runaways_end_in_a_located_error(project, text, code):
    errors = project.save({"a.material": text, "b.material": "material Other {}"}).errors()
    assert any(line > 0 and found == code for _, line, found in errors)
    assert "Other" in project.inspect()["materials"]


def test_a_long_chain_of_parents_further_down_resolves(project):
    chain = [f"abstract material P{n} : P{n + 1} {{}}\n" for n in range(3000)]
    project.save({"a.material": "".join(["material M : P0 {}\n", *chain, material("", "P3000")])})
    assert len(project.passes()) == 1
    assert project.errors() == []
