"""Passes that plug-ins add."""

import pytest

import footlight as fl

from support import assert_close, faults, flat_scene, quad, to_display, to_linear, write

SHADERS = {
    "halve.glsl": "uniform sampler2D color;\nvoid main() { result = texture(color, uv) / 2.0; }",
    "measure.glsl": """
        #version 330 core
        uniform sampler2D depth, normal;
        in vec2 uv;
        out vec4 measured;
        void main() {
            measured = vec4(-view_position(uv, texture(depth, uv).r).z, texture(normal, uv).xw, 1);
        }
        """,
    "show.glsl": """
        uniform sampler2D sizes;
        uniform vec3 factors;
        void main() { result = vec4(texture(sizes, uv).rgb * factors, 1.0); }
        """,
    "trail.glsl": """
        uniform sampler2D color, previous_color;
        void main() { result = mix(texture(color, uv), texture(previous_color, uv), 0.5); }
        """,
}


@pytest.fixture
def start(tmp_path):
    games = []

    def start(scene, files=()):
        root = write(tmp_path, {**SHADERS, **dict(files)})
        games.append(fl.Engine(scene, root=root, on_diagnostic=None))
        return games[-1]

    yield start
    for game in games:
        assert game.renderer.device.error() == 0
        game.close()


def rgb(game, width=4, height=4):
    return game.render(width, height)[..., :3] / 255


def names(game):
    return [cost.stage for cost in game.stats.stages]


@pytest.mark.parametrize(
    ("place", "wanted"),
    [
        ({}, to_display(to_linear(0.8) / 2)),
        ({"after": "tone_map"}, 0.4),
        ({"before": "Opaque"}, 0.8),
        ({"after": "opaque"}, to_display(to_linear(0.8) / 2)),
        ({"before": "fxaa"}, 0.4),
        ({"after": "bloom"}, to_display(to_linear(0.8) / 2)),
        ({"pipeline": "classic"}, 0.8),
    ],
)
def test_a_shader_runs_at_its_place(start, place, wanted):
    game = start(flat_scene(quad((0.8,) * 3), pipeline="forward_postprocess"))
    game.add_render_pass("halve.glsl", **place)
    assert_close(rgb(game), wanted, 1)
    assert game.diagnostics == []


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_passes_hand_on_buffers_made_from_depth_and_normals(start, pipeline):
    scene = flat_scene(quad(rotation=(0, 30, 0), z=1, scale=4), pipeline=pipeline)
    scene.inputs = {"factors": (0.1, 1, 0.2)}
    game = start(scene)
    game.add_render_pass("show.glsl", after="tone_map")
    game.add_render_pass("measure.glsl", writes="sizes", before="show")
    assert_close(rgb(game, 65, 65)[32, 32], (0.4, 0.5, 0.8), 1)
    assert game.diagnostics == []


def test_a_pass_that_nobody_reads_is_dropped_with_what_only_it_needs(start):
    game = start(flat_scene(quad()))
    game.add_render_pass("measure.glsl", writes="sizes", scale=0.5)
    game.draw(4, 4)
    assert {"measure", "normals"}.isdisjoint(names(game)) and game.stats.draw_calls == 1
    game.add_render_pass("show.glsl")
    game.draw(4, 4)
    assert names(game)[4:7] == ["normals", "measure", "show"] and game.stats.draw_calls == 2


def test_a_read_of_what_nobody_wrote_is_refused_and_the_frame_goes_on(start):
    game = start(flat_scene(quad((1, 0, 0))))
    game.add_render_pass("show.glsl")
    assert_close(rgb(game), (1, 0, 0))
    assert faults(game)[0][::2] == (__file__, "unknown-value")
    game.add_render_pass("measure.glsl", writes="sizes")
    game.draw(4, 4)
    [fault] = game.diagnostics
    assert "after='measure'" in fault.fix


def test_a_misspelt_place_and_a_circle_are_reported(start):
    game = start(flat_scene(quad()))
    game.add_render_pass("halve.glsl", after="Opaqe")
    game.add_render_pass("halve.glsl", name="a", after="b")
    game.add_render_pass("halve.glsl", name="b", after="a")
    assert_close(rgb(game), 0.5)
    assert [fault.code for fault in game.diagnostics] == ["unknown-value", "cycle", "cycle"]
    assert game.diagnostics[0].fix == "did you mean 'Opaque'?"


def test_each_view_has_its_own_history_and_state(start):
    scene = fl.Scene(background=(0, 0, 0))
    walls = [scene.add(quad(color, x=x)) for x, color in ((0, (1, 0, 0)), (9, (0, 1, 0)))]
    for wall, x in zip(walls, (0, 0.5), strict=True):
        scene.add(fl.Camera(x=wall.x, z=5, size=1, viewport=(x, 0, 0.5, 1), pipeline="classic"))
    game, seen = start(scene), []

    def count(frame):
        frame.state["count"] = frame.state.get("count", 0) + 1
        seen.append((frame.number, frame.state["count"], frame.previous_camera.eye.x))

    game.add_render_pass("trail.glsl")
    game.add_render_pass(count, writes=None)
    assert_close(rgb(game, 2, 1)[0], [(1, 0, 0), (0, 1, 0)])
    scene.camera.x = 4
    for share in 0.5, 0.25:
        assert_close(rgb(game, 2, 1)[0], [(share, 0, 0), (0, 1, 0)])
    assert seen == [(0, 1, 0), (0, 1, 9), (1, 2, 0), (1, 2, 9), (2, 3, 4), (2, 3, 9)]


def test_a_buffers_history_and_reprojection_follow_a_moving_camera(start):
    files = {
        "keep.glsl": "uniform sampler2D color;\nvoid main() { result = texture(color, uv); }",
        "recall.glsl": """
            uniform sampler2D previous_kept, depth, previous_depth;
            void main() {
                vec2 then = previous_uv(uv, texture(depth, uv).r);
                result = vec4(texture(previous_kept, then).r, texture(previous_depth, then).r, 0, 1);
            }
            """,
    }
    scene = flat_scene(stripe := quad(scale=(0.5, 2, 1), x=0.25))
    game = start(scene, files)
    game.add_render_pass("keep.glsl", writes="kept")
    game.add_render_pass("recall.glsl")
    game.draw(4, 4)
    scene.camera.x, stripe.visible = 0.5, False
    assert_close(rgb(game)[0, :3], [(0, 1, 0), (1, 0.005, 0), (0, 1, 0)])


def test_jitter_shifts_the_picture_by_pixels(start):
    game = start(flat_scene(quad(scale=(0.5, 2, 1), x=0.25)))
    game.add_render_pass(lambda frame: frame.jitter(1, 0), writes=None, before="Opaque")
    for _ in range(2):
        assert rgb(game)[0, :, 0].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("place", [{}, {"after": "tone_map"}])
def test_a_function_draws_geometry_against_the_scenes_depth(start, place):
    scene = flat_scene(
        quad((0.5, 0, 0), x=-1, z=1), quad((0, 0.5, 0), layer="ghost"), pipeline="forward"
    )
    game = start(scene)
    game.add_render_pass(lambda f: f.draw(f.selection("OPAQUE", layers=("ghost",))), **place)
    assert_close(rgb(game)[0, ::3], [(0.5, 0, 0), (0, 0.5, 0)], 1)


def test_a_pass_that_reads_depth_leaves_a_gun_alone_and_others_take_it_in(start):
    scene = flat_scene(quad((1, 0, 0)), quad((0, 1, 0), x=1, z=-1, layer="gun"))
    scene.add(fl.Camera(size=2, layers=["gun"], parent=scene.camera))
    scene.inputs = {"factors": (0.1, 0, 0)}
    game = start(scene)
    game.add_render_pass("measure.glsl", writes="sizes")
    game.add_render_pass("show.glsl")
    game.add_render_pass("halve.glsl")
    assert_close(rgb(game)[0, ::3], [(0.25, 0, 0), (0, 0.5, 0)])


MODULE = """
    import footlight as fl


    def tint(frame):
        frame.draw_shader("tint.glsl", "add", amount=0.25)


    def setup(engine: fl.Engine):
        engine.add_render_pass(tint)
    """
TINT = "uniform float amount;\nvoid main() {\n  result = vec4(amount, 0.0, 0.0, 1.0);\n}"


def test_a_modules_pass_reloads_and_its_errors_are_located(start, tmp_path):
    files = {"footlight.toml": 'modules = ["look.py"]', "look.py": MODULE, "tint.glsl": TINT}
    game = start(flat_scene(quad((0, 0, 1))), files)

    def edited(name, text):
        write(tmp_path, {name: text})
        game.reload()
        return rgb(game)

    assert_close(rgb(game), (0.25, 0, 1))
    assert_close(edited("look.py", MODULE.replace("0.25", "0.500")), (0.5, 0, 1))
    assert_close(edited("tint.glsl", TINT.replace("(amount", "(amout")), (0.5, 0, 1))
    assert faults(game) == [("tint.glsl", 3, "shader")]
    assert_close(edited("tint.glsl", TINT.replace("amount, 0.0", "0.0, amount")), (0, 0.5, 1))
    assert_close(edited("look.py", MODULE.replace("0.25", "1 / 0")), (0, 0, 1))
    assert faults(game) == [("look.py", 5, "script")]
    assert_close(edited("look.py", MODULE.replace("(tint)", '("halve.glsl")')), (0, 0, 0.5))
    assert game.diagnostics == []


def test_a_function_must_declare_what_it_reads(start):
    game = start(flat_scene(quad()))
    game.add_render_pass(lambda frame: frame.draw_shader("halve.glsl"), name="forgetful")
    game.add_render_pass(lambda frame: frame.draw_shader("halve.glsl"), reads=["color"])
    assert_close(rgb(game), 0.5)
    [fault] = game.diagnostics
    assert fault.file == __file__ and "`reads`" in fault.message


@pytest.mark.parametrize(
    "keywords",
    [{"writes": "depth"}, {"format": "RGB16F"}, {"scale": 0}, {"before": "a", "after": "b"}],
)
def test_a_bad_declaration_raises(keywords):
    with fl.Engine() as game, pytest.raises(ValueError):
        game.add_render_pass("a.glsl", **keywords)


@pytest.mark.parametrize("keywords", [{"pipeline": "froward"}, {"writes": "colour"}])
def test_a_pass_that_a_misspelling_leaves_out_is_reported(keywords):
    with fl.Engine(flat_scene(), on_diagnostic=None) as game:
        game.add_render_pass(lambda frame: None, **keywords)
        game.draw(4, 4)
        assert [(fault.file, fault.code) for fault in game.diagnostics] == [
            (__file__, "unknown-value")
        ]


def test_a_pass_takes_a_list_of_layers_and_knows_its_resolution(tmp_path):
    shader = "uniform vec2 resolution; void main() { result = vec4(resolution / 10.0, 0, 1); }"
    scene = flat_scene(quad((0, 0, 1), layer="glow", x=-1))
    with fl.Engine(scene, root=write(tmp_path, {"size.glsl": shader})) as game:
        game.add_render_pass("size.glsl")
        game.add_render_pass(lambda frame: frame.draw(frame.selection("OPAQUE", layers=["glow"])))
        assert game.render(4, 2)[0, ::3, :3].tolist() == [[0, 0, 255], [102, 51, 0]]
        with pytest.raises(TypeError, match="whole numbers"):
            game.buffers(8.0, 8.0)


def test_a_pass_reads_an_image(tmp_path):
    shader = "uniform sampler2D table; void main() { result = texture(table, uv); }"
    table = fl.Image.from_array([[(10, 20, 30)]])
    with fl.Engine(flat_scene(), root=write(tmp_path, {"grade.glsl": shader})) as game:
        game.add_render_pass(lambda frame: frame.draw_shader("grade.glsl", table=table))
        assert game.render(2, 2)[0, 0, :3].tolist() == [10, 20, 30]
        objects = set(game.renderer.device.objects)
        game.draw(2, 2)
        assert (game.renderer.device.objects, game.diagnostics) == (objects, [])
