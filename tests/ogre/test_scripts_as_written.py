"""Scripts as OGRE's manual, its exporters and its users write them."""

import pytest


def material(body, head="M"):
    return f"material {head} {{ technique {{ pass {{\n{body}\n}} }} }}\n"


def units(*pairs):
    return "\n".join(f"texture_unit {name} {{ texture {texture} }}" for name, texture in pairs)


@pytest.mark.parametrize(
    ("own", "textures"),
    [
        ([("1", "x")], "axc"),
        ([("1", "x"), ("0", "y")], "yxc"),
        ([("", "x"), ("1", "y")], "xyc"),
        ([("2", "x")], "abcx"),  # The unit there has a name.
        ([("0", "x"), ("3", "y")], "xbcy"),
    ],
)
def test_a_unit_is_overridden_by_its_number(project, own, textures):
    base = material(units(("", "a"), ("", "b"), ("Detail", "c")), "Base")
    project.save({"a.material": base + material(units(*own), "M : Base")})
    got = "".join(unit["texture"] for unit in project.passes()[0]["texture_units"])
    assert got == textures
    assert project.errors() == []


@pytest.mark.parametrize(
    ("line", "wanted", "severity"),
    [
        ("depth_bias 3 [1]", {"depth_bias": [3, 0]}, "warning"),
        ("depth_bias [3] 1", {"depth_bias": [0, 0]}, "error"),
        ("specular 1 0 0 1 high", {"specular": [1, 0, 0, 1], "shininess": 0}, "error"),
        ("specular 1 0 0 high", {"specular": [0, 0, 0, 1]}, "error"),
        ("point_size_attenuation on 2 x 3", {"point_size_attenuation": [2, 1, 3]}, "error"),
        ("alpha_rejection greater x", {"alpha_rejection": ["always_pass", 0]}, "error"),
        ("texture_unit { texture a.png cubc gamma }", {"texture": "a.png", "gamma": True}, "error"),
        (
            "texture_unit { tex_address_mode clamp x mirror }",
            {"tex_address_mode": ["clamp", "clamp", "mirror"]},
            "error",
        ),
    ],
)
def test_good_values_apply_beside_a_bad_optional_one(project, line, wanted, severity):
    found = project.save({"a.material": material(line)}).passes()[0]
    found = next(iter(found["texture_units"]), found)
    assert {key: found[key] for key in wanted} == wanted
    assert [(d.severity, d.line) for d in project.library.report] == [(severity, 2)]


def test_an_empty_keyword_is_an_error_only_if_it_would_count(project):
    program = "vertex_program V glsl { source v.glsl\npreprocessor_defines\n}"
    project.save({"a.material": material("illumination_stage\ncull_software\ndiffuse") + program})
    assert project.errors() == [("a.material", 4, "bad-value")]
