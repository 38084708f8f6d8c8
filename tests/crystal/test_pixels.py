"""What genmeshes look like, against pictures computed here from the rules in docs/genmesh.md."""

import io

import numpy as np
import pytest
from crystal.kit import (
    BOX,
    crossings,
    factory,
    light,
    meshobj,
    rgb,
    sector,
    tag,
    world,
    write,
    xyz,
)
from PIL import Image

import footlight as fl

SIZE = 32
# From the start, two units away, the square fills the view exactly.
START = '<start><position z="-2"/></start>'
CORNERS = np.array([(-1, -1, 0), (-1, 1, 0), (1, 1, 0), (1, -1, 0)], float)
TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)])
UVS = np.array([(0, 1), (0, 0), (1, 0), (1, 1)], float)
NORMALS = np.array([(-0.3, 0, -1), (0, 0.4, -0.5), (0.2, 0.2, -1.5), (0, 0, 1)])
OWN = np.array([(0.3, 0, 0), (0, 0.3, 0), (0, 0, 0.3), (1.9, 0.1, 0.1)])
BASE, AMBIENT, LOCAL_AMBIENT = np.array([(0.05, 0.1, 0), (0.1, 0, 0.05), (0, 0.1, 0.1)])
# Dark enough that light up to 2 shows.
PAINT = np.array([0.45, 0.4, 0.5])
SETTINGS = (
    f"{START}<settings>{rgb('ambient', AMBIENT)}</settings>"
    f'<materials><material name="paint">{rgb("color", PAINT)}</material></materials>'
)
LAMP, TINT = np.array([1.5, 0.5, -2.5]), np.array([0.8, 0.6, 0.4])
X, Y = np.meshgrid(*[(np.arange(SIZE) + 0.5) / SIZE * 2 - 1] * 2)
Y = -Y


def square(colors=OWN, corners=CORNERS, alpha=1):
    keys = ("x", "y", "z", "u", "v", "nx", "ny", "nz", "red", "green", "blue", "alpha")
    rows = np.hstack([corners, UVS, NORMALS, np.broadcast_to(colors, (4, 3)), [[alpha]] * 4])
    triangles = (tag("t", ("v1", "v2", "v3"), row) for row in TRIANGLES)
    return "".join((*(tag("v", keys, row) for row in rows), *triangles))


def across(values):
    """Return the picture of the square with these values at its corners."""
    a, b, c, d = np.asarray(values)
    s, t = (X[..., None] + 1) / 2, (Y[..., None] + 1) / 2
    return np.where(t > s, a + t * (b - a) + s * (c - b), a + s * (d - a) + t * (c - d))


def shine(center=LAMP, color=TINT, points=0, attenuation=lambda d: 1 - d / 20):
    toward = np.broadcast_to(center - points, (4, 3))
    d = np.linalg.norm(toward, axis=1)
    return np.outer(attenuation(d) * np.clip((NORMALS * toward).sum(axis=1) / d, 0, 1), 2 * color)


def lit(lights, ambient=AMBIENT + LOCAL_AMBIENT):
    return PAINT * across(np.minimum(OWN + BASE + ambient + lights, 2))


def assert_shows(game, want, where=True):
    got = game.render(SIZE, SIZE)[..., :3].astype(float)
    assert not [d for d in game.diagnostics if d.code != "ignored"]
    gap = np.abs(got - 255 * np.clip(want, 0, 1)).max(axis=2)
    worst = gap.max(where=where, initial=0)
    assert worst <= 2


def png(pixels):
    data = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(data, "png")
    return data.getvalue()


@pytest.fixture
def run(tmp_path):
    games = []

    def start(*items, files=None, settings=SETTINGS):
        write(tmp_path, {"world": world(settings, *items), **(files or {})})
        games.append(fl.Engine(tmp_path / "world"))
        return games[-1]

    yield start
    for game in games:
        game.close()


@pytest.fixture
def room(run):
    """Give a function that starts a sector with the square in it."""

    def start(params, *items, beside="", mesh=None, more="", files=None):
        own = meshobj(f"<material>paint</material>{rgb('color', BASE)}{params}", beside=beside)
        inside = sector(rgb("ambient", LOCAL_AMBIENT), own, *items)
        return run(factory(mesh or square()), factory(BOX, "box"), inside, more, files=files)

    return start


@pytest.mark.parametrize(
    ("params", "want"),
    [
        ("<manualcolors/><localshadows/>", PAINT * across(OWN)),
        ("<lighting>no</lighting>", lit(0, ambient=0)),
        ("", lit(shine())),
        ("<localshadows/>", lit(shine(points=CORNERS))),
    ],
    ids=["manual", "unlit", "from the origin", "from each vertex"],
)
@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_lighting_cases(room, params, want, pipeline):
    game = room(params, light(LAMP, TINT), more=sector(light((0, 0, -1)), name="other"))
    game.pipeline = pipeline
    assert_shows(game, want)


def test_manual_colours_are_not_clamped_and_plain_ones_are_black(room):
    assert_shows(room("<manualcolors/>", mesh=square(2 * OWN)), PAINT * across(2 * OWN))
    assert_shows(room("<manualcolors/>", mesh=square(0)), 0)
    assert_shows(room("", mesh=square(0)), PAINT * (BASE + AMBIENT + LOCAL_AMBIENT))


@pytest.mark.parametrize(
    ("tags", "attenuation"),
    [
        ("<attenuation>none</attenuation>", np.ones_like),
        ("<attenuation>inverse</attenuation>", lambda d: 1 / d),
        ("<attenuation>realistic</attenuation>", lambda d: 1 / d**2),
        (
            '<attenuation c="1" l="0.2" q="0.1">clq</attenuation>',
            lambda d: 1 / (1 + 0.2 * d + 0.1 * d * d),
        ),
        ("<influenceradius>3.1</influenceradius>", lambda d: (1 - d / 20) * (d < 3.1)),
        ("<influenceradius>2.9</influenceradius>", lambda d: (1 - d / 20) * (d < 2.9)),
    ],
)
@pytest.mark.parametrize(("params", "points"), [("", 0), ("<localshadows/>", CORNERS)])
def test_attenuation(room, tags, attenuation, params, points):
    game = room(params, light(LAMP, TINT, more=tags))
    assert_shows(game, lit(shine(points=points, attenuation=attenuation)))


def test_a_light_at_the_origin_lights_every_side(room):
    assert_shows(room("", light((0, 0, 0), TINT / 2)), lit(TINT))


@pytest.mark.parametrize(("params", "local"), [("", 0), ("<localshadows/>", 1)])
def test_light_is_reckoned_in_the_objects_own_space(room, params, local):
    c, s = np.cos(0.4), np.sin(0.4)
    matrix = np.diag([10, 5, 8]) @ np.array([(c, 0, -s), (0, 1, 0), (s, 0, c)])
    offset, center = np.array([0.5, 0, 1]), np.array([12, 5, -14])
    corners = (CORNERS - offset) @ np.linalg.inv(matrix).T
    steps = "<scale x='10' y='5' z='8'/><roty>0.4</roty>"
    move = f"<move>{xyz('v', offset)}<matrix>{steps}</matrix></move>"
    game = room(params, light(center, TINT, 4), beside=move, mesh=square(corners=corners))
    inside = np.linalg.solve(matrix, center - offset)
    assert_shows(game, lit(shine(inside, TINT, local * corners, lambda d: 1 - d / 4)))


def test_many_lights_add_up(room):
    centers = [(np.cos(turn), np.sin(turn), -3) for turn in range(20)]
    game = room("", *(light(center, TINT / 20) for center in centers))
    assert_shows(game, lit(sum(shine(np.array(center), TINT / 20) for center in centers)))


def blocker(params=""):
    """Return an unseen box between the lamp and the square's third corner."""
    place = xyz("v", (LAMP + CORNERS[2]) / 2)
    move = f'<move>{place}<matrix><scale all="0.1"/></matrix></move><ztest/>'
    return meshobj(f"<mixmode><transparent/></mixmode>{params}", "blocker", "box", move)


SHADOWED = np.array([[1], [1], [0], [1]])


@pytest.mark.parametrize(("params", "seen"), [("", SHADOWED), ("<noshadows/>", 1)])
def test_a_shadow_darkens_one_vertex(room, params, seen):
    game = room("<localshadows/>", light(LAMP, TINT), blocker(params))
    assert_shows(game, lit(seen * shine(points=CORNERS)))


def test_precomputed_light_takes_new_lights_ambient_and_colours(room):
    game = room("<localshadows/>", light(LAMP, TINT, more="<dynamic/>"), blocker())
    assert_shows(game, lit(SHADOWED * shine(points=CORNERS)))
    game.scene.find("lamp", fl.Light).color = (0, 0.2, 0.5)
    game.scene.ambient = (0.2, 0.2, 0)
    added = {"color": (0.3, 0, 0), "range": 20, "falloff": "linear", "falloff_terms": [20]}
    game.scene.add(fl.Light(position=(-1, 0, 3), **added))
    lights = SHADOWED * shine(color=np.array([0, 0.2, 0.5]), points=CORNERS)
    lights += shine(np.array([-1, 0, -3]), np.array([0.3, 0, 0]))
    assert_shows(game, lit(lights, np.add((0.2, 0.2, 0), LOCAL_AMBIENT)))


def test_objects_of_one_factory_are_one_draw_and_each_has_its_own_light(run):
    places = [(x, y, 0) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    objects = [meshobj(beside=f"<move>{xyz('v', place)}</move>") for place in places]
    mesh = factory(square(0, CORNERS / 2).replace('nz="1.0"', 'nz="-1"'))
    game = run(mesh, sector(*objects, light((0.6, 0.6, -0.2), TINT / 2, 1)))
    pixels = game.render(SIZE, SIZE)[..., :3]
    assert game.stats.draw_calls == 1
    assert (pixels[Y < 0] == np.round(255 * AMBIENT)).all()
    assert (pixels[(Y > 0) & (X > 0)] > 255 * AMBIENT + 20).all()


S, SA, D = np.array([0.6, 0.3, 0.2]), 0.5, np.array([0.2, 0.4, 0.6])


@pytest.mark.parametrize(
    ("mode", "want"),
    [
        ("<copy/>", S),
        ("<add/>", S + D),
        ("<multiply/>", S * D),
        ("<multiply2/>", 2 * S * D),
        ("<transparent/>", D),
        ("<srcalphaadd/>", SA * S + D),
        ("<destalphaadd/>", 0.8 * S + D),
        ("<premultalpha/>", S + (1 - SA) * D),
        ("<alpha>0.2</alpha>", 0.8 * SA * S + (1 - 0.8 * SA) * D),
        ("<alpha/>", SA * S + (1 - SA) * D),
        ('<blendop src="dstcolor_inv" dst="srcalpha"/>', (1 - D) * S + SA * D),
    ],
)
def test_mixmodes(run, mode, want):
    front = factory(square(S, alpha=SA) + f"<manualcolors/><mixmode>{mode}</mixmode>")
    back = factory(square(D, 2 * CORNERS + (0, 0, 1), alpha=0.8) + "<manualcolors/>", "back")
    assert_shows(run(front, back, sector(meshobj(), meshobj(of="back"))), want)


@pytest.mark.parametrize(
    ("alphas", "tags", "shares"),
    [
        ((255, 0), "", (1, 0)),
        ((204, 51), "", (0.8, 0.2)),
        ((204, 51), "<mixmode><alphatest>enable</alphatest></mixmode>", (1, 0)),
    ],
)
def test_copy_keeps_a_textures_own_alpha(run, alphas, tags, shares):
    image = png([[(255, 0, 0, alphas[0])] * 16 + [(255, 0, 0, alphas[1])] * 16])
    texture = '<textures><texture name="pane"><file>pane.png</file></texture></textures>'
    front = factory(square(1) + f"<manualcolors/><material>pane</material>{tags}")
    back = factory(square(D, 2 * CORNERS + (0, 0, 1)) + "<manualcolors/>", "back")
    objects = sector(meshobj(), meshobj(of="back"))
    share = np.where(X < 0, *shares)[..., None]
    want = share * (1, 0, 0) + (1 - share) * D
    assert_shows(run(texture, front, back, objects, files={"pane.png": image}), want)


@pytest.mark.parametrize(
    ("mode", "shares"), [("none", (1, 1)), ("binary", (0, 1)), ("smooth", (0.2, 0.8))]
)
def test_a_texture_may_say_what_its_alpha_is_like(run, mode, shares):
    image = png([[(255, 0, 0, 51)] * 16 + [(255, 0, 0, 204)] * 16])
    texture = f'<texture name="pane" file="p.png"><alpha><{mode}/></alpha></texture>'
    front = factory(square(1) + "<manualcolors/><material>pane</material>")
    game = run(f"<textures>{texture}</textures>", front, sector(meshobj()), files={"p.png": image})
    assert_shows(game, np.where(X < 0, *shares)[..., None] * (1, 0, 0))


@pytest.mark.parametrize("tags", ["<znone/>", "<zfill/>", "<camera/><znone/>"])
def test_a_depth_tag_implies_a_priority(run, tags):
    far = factory(square(D, 2 * CORNERS + (0, 0, 1)) + "<manualcolors/>", "far")
    near = factory(square((1, 0, 0)) + "<manualcolors/>")
    objects = meshobj(), meshobj(of="far", beside=tags + "{}"), meshobj()
    assert_shows(run(near, far, sector(*objects).format("")), (1, 0, 0))
    assert_shows(run(near, far, sector(*objects).format("<priority>final</priority>")), D)


def test_the_zfill_walls_of_one_sector_do_not_show_through_anothers(run):
    far = factory(square(D, 2 * CORNERS + (0, 0, 1)) + "<manualcolors/>", "far")
    near = factory(square((1, 0, 0)) + "<manualcolors/>")
    room = sector(meshobj(beside="<zfill/>"))
    hall = sector(meshobj(of="far", beside="<zfill/><priority>wall2</priority>"), name="hall")
    assert_shows(run(near, far, room, hall), (1, 0, 0))


def buffer(name, rows):
    keys = [f"c{index}" for index in range(len(rows[0]))]
    elements = "".join(tag("e", keys, row) for row in rows)
    return (
        f'<renderbuffer name="{name}" type="f" components="{len(keys)}">{elements}</renderbuffer>'
    )


def test_a_lightmap_and_static_colours_are_doubled(room):
    assert_shows(room(buffer("static color", OWN / 2), light(LAMP)), PAINT * across(OWN))
    texels = np.random.default_rng(1).integers(0, 256, (SIZE, SIZE, 3))
    game = room(
        buffer("texture coordinate lightmap", UVS[:, ::-1]),
        light(LAMP),
        beside='<shadervar name="tex lightmap" type="texture">map.png</shadervar>',
        files={"map.png": png(texels)},
    )
    assert_shows(game, PAINT * 2 * texels.swapaxes(0, 1) / 255)


def test_the_sectors_lights_stand_in_for_a_missing_lightmap(room):
    shadervar = '<shadervar name="tex lightmap">gone</shadervar>'
    game = room("<manualcolors/>", light(LAMP, TINT), beside=shadervar)
    want = PAINT * across(np.minimum(AMBIENT + LOCAL_AMBIENT + shine(points=CORNERS), 2))
    assert np.abs(game.render(SIZE, SIZE)[..., :3] - 255 * want).max() <= 2
    assert [d.code for d in game.diagnostics] == ["missing-asset"]


def test_a_sky_follows_the_eye_and_is_drawn_first(run):
    sky = meshobj("<manualcolors/>", beside="<camera/><znone/><priority>sky</priority>")
    small = factory(square(S, CORNERS * (1, 2, 1) + (1, 0, 0)) + "<manualcolors/>", "near")
    game = run(
        factory(square(D, CORNERS + np.array([0, 0, 1]))), small, sector(meshobj(of="near"), sky)
    )
    assert_shows(game, np.where(X[..., None] > 0, S, D))


@pytest.mark.parametrize("eye", [(0.3, 0.4, -4), (4, 1, 0.5), (-2, -3, 2), (0.5, 4, 1)])
def test_back2front_blends_crossing_triangles_in_order_from_every_side(run, eye):
    random = np.random.default_rng(3)
    triangles = random.uniform(-1.6, 1.6, (5, 3, 3))
    triangles -= triangles.mean(axis=1, keepdims=True)
    triangles += random.uniform(-0.2, 0.2, (5, 1, 3))
    colors = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 1, 1)])
    rows = np.hstack([triangles.reshape(-1, 3), colors.repeat(3, axis=0), np.ones((15, 1))])
    both_sides = np.vstack([np.arange(15).reshape(5, 3), np.arange(15).reshape(5, 3)[:, ::-1]])
    params = (
        f'<vertices format="vc">{" ".join(map(str, rows.ravel()))}</vertices>'
        f"<triangles>{' '.join(map(str, both_sides.ravel()))}</triangles>"
        "<manualcolors/><back2front/><mixmode><alpha>0.4</alpha></mixmode>"
    )
    forward = -np.array(eye) / np.linalg.norm(eye)
    start = f"<start>{xyz('position', eye)}{xyz('forward', forward)}</start>"
    game = run(factory(params), sector(meshobj()), settings=start)
    right = np.cross((0, 1, 0), forward)
    right /= np.linalg.norm(right)

    def traced(dx, dy):
        rays = (
            forward + np.outer(X + dx, right / 2) + np.outer(Y + dy, np.cross(forward, right) / 2)
        )
        picture, distances = np.zeros((SIZE * SIZE, 3)), crossings(eye, rays, triangles)
        for layer in np.argsort(-distances, axis=1).T:
            hit = ~np.isnan(distances[np.arange(len(layer)), layer])
            picture[hit] = 0.6 * colors[layer[hit]] + 0.4 * picture[hit]
        return picture.reshape(SIZE, SIZE, 3)

    want = traced(0, 0)
    nudges = [(0.002, 0), (-0.002, 0), (0, 0.002), (0, -0.002)]
    sure = np.all([(traced(*nudge) == want).all(axis=2) for nudge in nudges], axis=0)
    assert len(np.unique(want[sure], axis=0)) > 10
    assert_shows(game, want, sure)


def test_an_animation_moves_and_tints_the_lit_mesh(room):
    control = (
        '<animcontrol plugin="crystalspace.mesh.anim.genmesh">'
        '<group name="g"><range from="0" to="3" weight="1" col_weight="1"/></group>'
        '<script name="s"><move group="g" duration="1000" dx="-1"/>'
        '<color group="g" duration="1000" red="1" green="0.2"/></script><run script="s"/>'
        "</animcontrol>"
    )
    game = room(control, light(LAMP, TINT))
    for seconds in (0.25, 0.5, 0.75):
        game.step(15)
        moved = (
            np.roll(lit(shine()), int(seconds * SIZE / 2), axis=1) * (seconds - 1 < X)[..., None]
        )
        assert_shows(game, moved * (1 - seconds * np.array([0, 0.8, 1])))


HEAT = {
    "heat.material": """
vertex_program heat_vs glsl
{
  source heat.vert
  default_params
  {
    param_named_auto place worldviewproj_matrix
  }
}
fragment_program heat_fs glsl
{
  source heat.frag
}
material Heat
{
  technique
  {
    pass
    {
      vertex_program_ref heat_vs
      {
      }
      fragment_program_ref heat_fs
      {
      }
    }
  }
}
""",
    "heat.vert": """#version 330
uniform mat4 place;
in vec4 vertex;
in vec2 body_heat;
out vec2 heat;
void main() { heat = body_heat; gl_Position = place * vertex; }
""",
    "heat.frag": """#version 330
in vec2 heat;
out vec4 color;
void main() { color = vec4(heat, 0.0, 1.0); }
""",
}


def test_a_user_buffer_reaches_the_shader_of_an_ogre_material(room):
    heat = np.array([(0.1, 0.9), (0.5, 0), (1, 0.3), (0, 0.6)])
    game = room(buffer("body heat", heat) + "<material>Heat</material>", files=HEAT)
    assert_shows(game, across(np.pad(heat, ((0, 0), (0, 1)))))


def test_a_saved_change_shows_at_once(room, tmp_path):
    game = room("", light(LAMP, TINT))
    assert_shows(game, lit(shine()))
    text = (tmp_path / "world").read_text("utf-8")
    write(tmp_path, {"world": text.replace("</factory>", "</factory><localshadows/>")})
    game.reload()
    assert_shows(game, lit(shine(points=CORNERS)))


def test_from_python_with_changes_while_running(run):
    game = run()
    flip = (1, 1, -1)
    shape = fl.genmesh.Factory(
        CORNERS, TRIANGLES[:, ::-1], normals=NORMALS * flip, material="paint", color=BASE
    )
    mesh = game.scene.add(fl.Mesh(source=shape))
    fields = {"color": tuple(TINT), "range": 20, "falloff": "linear", "falloff_terms": [20]}
    lamp = game.scene.add(fl.Light(position=tuple(LAMP * flip), **fields))
    assert_shows(game, PAINT * across(np.minimum(BASE + AMBIENT + shine(), 2)))
    shape.colors = OWN
    assert_shows(game, lit(shine(), AMBIENT))
    shape.localshadows = True
    box = fl.genmesh.Factory.box(mixmode="transparent", depth="ztest")
    place = tuple((LAMP + CORNERS[2]) / 2 * flip)
    fl.genmesh.bake([mesh, game.scene.add(fl.Mesh(source=box, position=place, scale=0.2))], [lamp])
    assert_shows(game, lit(SHADOWED * shine(points=CORNERS), AMBIENT))
    shape.update(manualcolors=True, triangles=[TRIANGLES[0, ::-1]])
    assert_shows(game, PAINT * across(OWN) * (Y > X)[..., None], Y != X)


def test_a_scene_file_shows_a_factory_with_a_stonehearth_material(tmp_path):
    scene = """
format: 1
entities:
  - {transform: {position: [0, 0, 2]}, camera: {fov: 53.13, pipeline: classic}}
  - {transform: {}, mesh: {source: "props#f"}}
"""
    shader = """[[FX]]
context TRANSLUCENT { VertexShader = compile GLSL VS; PixelShader = compile GLSL FS; }
[[VS]]
uniform mat4 viewProjMat, worldMat;
attribute vec3 vertPos;
attribute float wet;
varying float level;
void main() { level = wet; gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
[[FS]]
varying float level;
void main() { gl_FragColor = vec4(0.0, 0.5, level, 1.0); }
"""
    wet = np.array([[0], [0.5], [1], [0.2]])
    mesh = factory(square() + buffer("wet", wet) + "<material>wet.material.xml</material>")
    material = '<Material><Shader source="wet.shader"/></Material>'
    files = {"main.scene.yaml": scene, "wet.shader": shader, "wet.material.xml": material}
    write(tmp_path, {**files, "props": f"<library>{mesh}</library>"})
    with fl.Engine(tmp_path / "main.scene.yaml") as game:
        assert_shows(game, across(wet * (0, 0, 1) + (0, 0.5, 0)))
        dry = mesh.replace(buffer("wet", wet), buffer("wet", wet * 0))
        write(tmp_path, {"props": f"<library>{dry}</library>"})
        game.reload()
        assert_shows(game, (0, 0.5, 0))
