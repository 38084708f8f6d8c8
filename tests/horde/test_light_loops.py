"""A floor seen from above, whose shaders show the light's values or its shadow."""

import numpy as np
import pytest

import footlight as fl

SHADER = """[[FX]]
float gain = 1;
context LIGHTING {
  VertexShader = compile GLSL VS; PixelShader = compile GLSL LIT; BlendMode = Add;
}
context FLAT { VertexShader = compile GLSL VS; PixelShader = compile GLSL FLAT; BlendMode = Add; }
context SHADOWMAP { VertexShader = compile GLSL VS; PixelShader = compile GLSL CAST; }
[[VS]]
uniform mat4 viewProjMat;
uniform mat4 worldMat;
attribute vec3 vertPos;
varying vec4 place;
void main() { place = worldMat * vec4(vertPos, 1.0); gl_Position = viewProjMat * place; }
[[CAST]]
uniform vec4 lightPos;
uniform float shadowBias;
varying vec4 place;
void main() { gl_FragDepth = distance(place.xyz, lightPos.xyz) / lightPos.w + shadowBias; }
[[FLAT]]
uniform vec3 lightColor;
uniform float gain;
void main() { gl_FragColor = vec4(lightColor * gain, 1.0); }
[[LIT]]
uniform vec4 lightPos, lightDir, shadowSplitDists;
uniform vec3 lightColor;
uniform mat4 viewMat, shadowMats[4];
uniform sampler2DShadow shadowMap;
varying vec4 place;
void main() {
  vec3 ray = place.xyz - lightPos.xyz;
  if (length(ray) > lightPos.w || dot(normalize(ray), lightDir.xyz) < lightDir.w) discard;
  int map = int(dot(step(shadowSplitDists, -(viewMat * place).zzzz), vec4(1.0)));
  vec4 at = shadowMats[map] * place;
  float lit = shadow2D(shadowMap, vec3(at.xy / at.w, length(ray) / lightPos.w)).r;
  gl_FragColor = vec4(lightColor * lit, 1.0);
}
"""
SIDE = 64
X, Z = np.meshgrid(*[(np.arange(SIDE) + 0.5) / SIDE * 8 - 4] * 2)


@pytest.fixture
def draw(folder, play):
    def render(command, *entities, shader=SHADER):
        clear = '<ClearTarget colBuf0="true" depthBuf="true"/>'
        material = '<Material class="{}"><Shader source="a.shader"/>{}</Material>'.format
        folder.write(
            {
                "p.pipeline.xml": f"<Pipeline><CommandQueue><Stage>{clear}{command}</Stage>"
                "</CommandQueue></Pipeline>",
                "a.shader": shader,
                "a.material.xml": material("Floor", ""),
                "half.material.xml": material("", '<Uniform name="gain" a="0.5"/>'),
            }
        )
        eye = fl.Camera(
            position=(0, 10, 0), rotation=(-90, 0, 0), size=8, pipeline="p.pipeline.xml"
        )
        ground = fl.Mesh(source="builtin:plane", scale=8, material="a.material.xml")
        return play(eye, ground, *entities).render(SIDE, SIDE)[..., :3].astype(int)

    return render


def spot(position=(0, 4, 0), **more):
    settings = {"direction": (0, -1, 0), "outer_angle": 40, "range": 20} | more
    return fl.Light(type="spot", position=position, **settings)


def assert_shape(channel, inside, value=255):
    """`inside` is positive within the shape; its outline is not judged."""
    assert (inside > 0.15).any() and (inside < -0.15).any()
    assert np.abs(channel[inside > 0.15] - value).max() <= 1
    assert not channel[inside < -0.15].any()


def test_forward_lights_add_up_each_with_its_own_values(draw):
    red = spot((-1, 4, 0), color=(0.4, 0, 0), intensity=2, outer_angle=30)
    green = fl.Light(type="point", position=(2, 3, 1), range=4, color=(0, 1, 0))
    pixels = draw("<DoForwardLightLoop/>", red, green)
    assert_shape(pixels[..., 0], 4 * np.tan(np.radians(30)) - np.hypot(X + 1, Z), 204)
    assert_shape(pixels[..., 1], np.sqrt(4**2 - 3**2) - np.hypot(X - 2, Z - 1))


@pytest.mark.parametrize(
    ("attributes", "light", "value"),
    [
        ('context="FLAT"', {}, 255),
        ("", {"lighting_context": "FLAT"}, 255),
        ('context="FLAT"', {"material": "half.material.xml"}, 128),
        ('context="FLAT" class="~Floor"', {}, 0),
        ('context="FLAT"', {"position": (0, 30, 0)}, 0),
        ('context="FLAT"', {"position": (0, 9, 0), "direction": (0, 1, 0)}, 0),
    ],
)
def test_a_forward_loop_draws_what_the_light_reaches(draw, attributes, light, value):
    pixels = draw(f"<DoForwardLightLoop {attributes}/>", spot(**light))
    assert np.abs(pixels - value).max() <= 1


def slab():
    return fl.Mesh(source="builtin:plane", position=(1, 2, 0), material="half.material.xml")


@pytest.mark.parametrize("maps", [1, 2, 4])
def test_a_spot_casts_a_shadow_that_widens(draw, maps):
    light = spot(outer_angle=60, shadows=True, shadow_maps=maps)
    pixels = draw('<DoForwardLightLoop class="Floor"/>', light, slab())
    assert_shape(pixels[..., 0], np.maximum(abs(X - 2), abs(Z)) - 1)


@pytest.mark.parametrize("maps", [1, 3])
def test_the_sun_casts_a_parallel_shadow(draw, maps):
    sun = fl.Light(type="directional", direction=(0, -2, 1), shadow_maps=maps)
    pixels = draw('<DoForwardLightLoop class="Floor"/>', sun, slab())
    assert_shape(pixels[..., 0], np.maximum(abs(X - 1), abs(Z - 1)) - 0.5)


def test_no_shadows_leaves_the_floor_lit(draw):
    light = spot(outer_angle=60, shadows=True)
    assert draw('<DoForwardLightLoop class="Floor" noShadows="true"/>', light, slab()).min() == 255


def test_deferred_lights_draw_their_volumes_once_even_under_the_floor(draw):
    lamp = {"material": "half.material.xml", "lighting_context": "FLAT"}
    cone = spot((-2, -1, 0), outer_angle=20, range=4, color=(1, 0, 0), **lamp)
    sphere = fl.Light(type="point", position=(2, 10, 1), range=1.5, color=(0, 1, 0), **lamp)
    sun = fl.Light(type="directional", color=(0, 0, 1), **lamp)
    depth = '<DrawGeometry context="SHADOWMAP"/><ClearTarget colBuf0="true"/>'
    pixels = draw(f"{depth}<DoDeferredLightLoop/>", cone, sphere, sun)
    assert_shape(pixels[..., 0], 4 * np.tan(np.radians(20)) - np.hypot(X + 2, Z), 128)
    assert_shape(pixels[..., 1], 1.5 - np.hypot(X - 2, Z - 1), 128)
    assert np.abs(pixels[..., 2] - 128).max() <= 1


def lamp(position, **more):
    return fl.Light(type="point", position=position, range=20, shadows=True, **more)


# Stonehearth's way: casters write their distance, and receivers read a cube with x and y negated.
CUBE_SHADER = (
    SHADER.partition("[[CAST]]")[0].replace("GLSL FLAT", "GLSL LIT")
    + """[[CAST]]
uniform vec4 lightPos;
varying vec4 place;
void main() { gl_FragColor = vec4(distance(place.xyz, lightPos.xyz)); }
[[LIT]]
uniform vec4 lightPos;
uniform samplerCube shadowMap;
varying vec4 place;
void main() {
  vec3 ray = place.xyz - lightPos.xyz;
  gl_FragColor = vec4(textureCube(shadowMap, ray * vec3(-1, -1, 1)).r > length(ray) - 0.2);
}
"""
)


@pytest.mark.parametrize("shader", [SHADER, CUBE_SHADER], ids=["matrices", "cube"])
def test_a_point_light_casts_shadows_all_around(draw, shader):
    """Each slab is halfway down, so its shadow is twice as far out and twice as wide."""
    places = (1.2, 0.4), (-1.3, -0.5), (-0.4, 1.3), (0.5, -1.2), (-0.2, 0.1)
    slabs = [
        fl.Mesh(
            source="builtin:plane", position=(x, 0.75, z), scale=0.6, material="half.material.xml"
        )
        for x, z in places
    ]
    lit = np.min([np.maximum(abs(X - 2 * x), abs(Z - 2 * z)) - 0.6 for x, z in places], axis=0)
    pixels = draw('<DoForwardLightLoop class="Floor"/>', lamp((0, 1.5, 0)), *slabs, shader=shader)
    assert_shape(pixels[..., 0], lit)


@pytest.mark.parametrize("shader", [SHADER, CUBE_SHADER], ids=["matrices", "cube"])
def test_a_point_light_without_shadows_lights_everything(draw, shader):
    command = '<DoForwardLightLoop class="Floor" noShadows="true"/>'
    assert draw(command, lamp((0, 4, 0)), slab(), shader=shader).min() == 255


def test_a_point_light_casts_shadows_in_a_deferred_loop(draw):
    """The light's volume takes the floor's position from its pixel, as from a G-buffer."""
    on_floor = (
        f"vec4 place = vec4(gl_FragCoord.xzy * vec3(8, 0, -8) / {SIDE}.0 + vec3(-4, 0, 4), 1);"
    )
    head, _, lit = SHADER.partition("[[LIT]]")
    lit = lit.replace("varying vec4 place;", "").replace(
        "void main() {", f"void main() {{{on_floor}"
    )
    light = lamp((0, 4, 0), material="half.material.xml")
    pixels = draw("<DoDeferredLightLoop/>", light, slab(), shader=f"{head}[[LIT]]{lit}")
    assert_shape(pixels[..., 0], np.maximum(abs(X - 2), abs(Z)) - 1)
