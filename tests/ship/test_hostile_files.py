"""Files that once crashed or stalled a reader. Each must give a fault that names it."""

import io
import zipfile

import pytest

from support import write


def doubling(line):
    return "".join(line.format(n=n, below=n - 1) for n in range(1, 41))


def vertex_shader(head, position):
    main = f"void main() {{ gl_Position = vec4({position}); }}"
    return f"[[FX]]\n[[VS]]\nuniform float u;\n{head}\n{main}\n[[FS]]\nvoid main() {{}}"


SHADER_BOMBS = {
    "macros": vertex_shader("#define A0 u\n" + doubling("#define A{n} A{below}+A{below}\n"), "A40"),
    "calls": vertex_shader("#define F(x) x + x", "F(" * 40 + "u" + ")" * 40),
    "macros that call": vertex_shader(
        "#define F0(x) x * x\n" + doubling("#define F{n}(x) F{below}(F{below}(x))\n"), "F6(u)"
    ),
    "long sum": vertex_shader("", "1.0 + " * 30_000 + "u"),
    "deep macros": vertex_shader("".join(f"#define A{n} A{n + 1}\n" for n in range(9000)), "A0"),
}


@pytest.mark.parametrize("name", SHADER_BOMBS)
def test_shaders_that_would_crash_the_driver(check, name):
    text = SHADER_BOMBS[name]
    assert check({"a.shader": text}) == [("a.shader", text.count("\n") - 1, "limit")]


def test_a_large_table_in_a_shader_is_fine(check):
    table = f"const vec2 t[] = vec2[]({'vec2(-1e-3, -2.0), ' * 4000} vec2(u0));"
    assert check({"a.shader": vertex_shader(f"#define u0 0.0\n{table}", "t[1], u, u")}) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [("a." * 100_000 + "b = 1", "limit"), ("width = " + "9" * 9000, "syntax")],
    ids=range(2),
)
def test_project_files(check, text, code):
    assert check({"footlight.toml": text}) == [("footlight.toml", 1, code)]


def test_prefabs_that_multiply(check):
    files = {
        f"{n}.scene.yaml": f"entities: [{f'{{prefab: {n + 1}.scene.yaml}},' * 10}]"
        for n in range(9)
    }
    assert check(files | {"9.scene.yaml": "entities: [{}]"}) == [("3.scene.yaml", 1, "limit")]


def test_inspect_prints_json_that_any_parser_takes(cli, tmp_path):
    output = cli("inspect", write(tmp_path, {"a.cubemitter.json": '{"duration": 1e999}'}), "--json")
    assert '"duration": null' in output.stdout


def test_a_texture_named_like_its_own_material_library(check):
    assert ("a.mtl", 2, "missing-asset") in check({"a.mtl": "newmtl B\nbump A"})


def test_a_zip_whose_member_has_a_broken_name(check):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("é.material", "")
    broken = data.getvalue().replace("é".encode(), b"\x80\x80", 1)
    assert check({"a.zip": broken}) == [("a.zip/é.material", 0, "unreadable-file")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.particle", "particle_system A {\nmaterial\n}"),
        ("a.fontdef", "font A {\nglyph A -1e38 0 1 1\n}"),
    ],
)
def test_values_that_are_absent_or_absurd(check, name, text):
    assert (name, 2, "bad-value") in check({name: text})
