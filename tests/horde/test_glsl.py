import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.assets import glsl
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.gpu.shaders import GpuProgram


def expanded(files, report=None):
    def resolve(name, where):
        return glsl.located(files[name], Location(name, 1))

    return glsl.expand(resolve("main", None), resolve, Diagnostics() if report is None else report)


def upgraded(text, stage="fragment", **defines):
    return glsl.upgrade(glsl.located(text, Location("main", 1)), stage, defines)


@given(
    st.lists(
        st.lists(st.sampled_from(["code", "include", "/*", "#version 120", ""])),
        min_size=1,
        max_size=3,
    )
)
def test_every_line_knows_its_origin(plans):
    names = ["main", "a", "b"][: len(plans)]
    files = {}
    for index, (name, plan) in enumerate(zip(names, plans, strict=True)):
        lines = []
        for kind in plan:
            if kind == "code":
                lines.append(f"float {name}_{len(lines) + 1};")
            elif kind == "/*":
                lines += ["/* a comment", '#include "absent" */']
            elif kind != "include":
                lines.append(kind)
            elif index + 1 < len(names):
                lines.append(f'#include "{names[index + 1]}"')
        files[name] = "\n".join(lines)
    source = glsl.upgrade(expanded(files), "vertex", {"A": "1"})
    found = 0
    for number, line in enumerate(source.text.split("\n"), 1):
        if match := re.fullmatch(r"float (\w+)_(\d+);", line):
            assert source.locate(number) == Location(match[1], int(match[2]))
            found += match[1] == "main"
    assert found == plans[0].count("code")
    assert source.text.count("#version") == 1


def test_a_cycle_is_reported_at_the_include_that_closes_it():
    report = Diagnostics()
    expanded({"main": '#include "a"', "a": '#include "b"', "b": '\n#include "a"'}, report)
    assert [(str(d.where), d.code) for d in report] == [("b:2", "cycle")]


@pytest.mark.parametrize(("depth", "copies"), [(100, 1), (40, 2)])
def test_runaway_includes_are_refused(depth, copies, monkeypatch):
    monkeypatch.setattr(glsl, "MAX_LINES", 5000)
    files = {str(n): f'#include "{n + 1}"\n' * copies for n in range(depth)}
    with pytest.raises(ContentError, match="limit"):
        expanded(files | {"main": '#include "0"', str(depth): ""})


def test_extensions_are_hoisted_and_those_in_core_dropped():
    text = "float a;\n#ifdef X\n#extension GL_X : require\n#endif\n"
    source = upgraded(text + "#extension GL_EXT_gpu_shader4 : require")
    assert source.text.split("\n")[1] == "#extension GL_X : enable"
    assert source.locate(2).line == 3
    assert "gpu_shader4" not in source.text


def test_only_a_newer_version_is_a_fallback():
    assert glsl.fallback(upgraded("#version 410\n")).text.startswith("#version 410 core\n")
    assert glsl.fallback(upgraded("#version 120\n")) is None


OLD_VERTEX = """#version 110
attribute vec3 vertPos;
varying vec2 uv;
void main() {
  uv = vertPos.xy; gl_TexCoord[0] = gl_MultiTexCoord0; gl_FrontColor = gl_Color;
  gl_Position = ftransform() + vec4(gl_NormalMatrix * gl_Normal, 0.0);
}"""


@pytest.fixture(scope="module")
def link():
    with fl.Engine() as game:
        device = game.renderer.device
        yield lambda stages: GpuProgram(device, stages)


@pytest.mark.parametrize(
    "fragment",
    [
        "uniform sampler2D a; void main() { gl_FragColor = texture2D(a, uv) * gl_Color; }",
        "uniform sampler2D texture; void main() { gl_FragColor = texture2D(texture, uv, 1.0); }",
        "uniform samplerCube a; void main() { gl_FragColor = textureCubeLod(a, uv.xxy, 0.0); }",
        "uniform sampler2DShadow a;\n"
        "void main() { gl_FragData[1] = shadow2DProj(a, gl_TexCoord[0]).rgba; }",
        "void main() { for (int n = 0; n < 2; n++) gl_FragData[n] = uv.xyxy; }",
        "#if __VERSION__ >= 130\nout vec4 result;\n#else\n#define result gl_FragColor\n#endif\n"
        "void main() { result = uv.xyxy; }",
    ],
)
def test_old_glsl_links_where_the_driver_refuses_old_words(link, fragment):
    """Mesa lets old keywords pass under 330, as macOS does not, but refuses them under 420."""
    stages = {"vertex": OLD_VERTEX, "fragment": f"varying vec2 uv;\n{fragment}"}
    strict = {k: upgraded(text, k).text.replace("330", "420", 1) for k, text in stages.items()}
    assert "fl_Vertex" in link(strict).attributes
