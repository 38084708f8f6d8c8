"""What other drivers need and Mesa forgives, checked on the calls that reach the driver."""

import ctypes
import struct
from collections import defaultdict

import gl_debug
import numpy as np
import pytest

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import Morph
from footlight.assets.model import Model, Part
from footlight.assets.program import Program, ShaderSource
from footlight.assets.texture import Combine, Texture, TextureStage
from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice
from footlight.gpu.errors import ShaderError
from footlight.gpu.shaders import GpuProgram

from support import assert_close, faults, flat_scene, picture, quad, write

BLOCK_BINDING, BUFFER_SIZE, UNIFORM_BUFFER_BINDING = 0x8A3F, 0x8764, 0x8A28
VERTEX = (
    "#version 330 core\nin vec3 position;\nvoid main() { gl_Position = vec4(position * 2, 1); }"
)
WHITE = fl.Image.from_array([[255]])
CORNERS = [(-1, -1, 0), (1, -1, 0), (0, 1, 0)]


class Driver:
    """Records the GL calls that Python makes, and passes each through a function of `patches`."""

    def __init__(self, monkeypatch):
        self.calls, self.patches, self.sources = defaultdict(list), {}, []
        self.patches["ShaderSource"] = self._keep_source
        load = G.GlFunctions.__getattr__

        def load_recording(gl, name):
            function = load(gl, name)

            def call(*arguments):
                self.calls[name].append(arguments)
                patch = self.patches.get(name)
                return patch(function, *arguments) if patch else function(*arguments)

            vars(gl)[name] = call
            return call

        monkeypatch.setattr(G.GlFunctions, "__getattr__", load_recording)

    def _keep_source(self, function, shader, count, strings, lengths):
        self.sources.append(ctypes.cast(strings, ctypes.POINTER(ctypes.c_char_p))[0])
        function(shader, count, strings, lengths)

    def pose_as_hardware(self):
        self.patches["GetString"] = lambda *_: b"A graphics card"

    def hide_extension(self, name):
        self.patches["GetStringi"] = lambda function, *a: function(*a).replace(name, b"hidden")


@pytest.fixture
def driver(monkeypatch):
    return Driver(monkeypatch)


def shadowed(*objects, **environment):
    sun = fl.Light(type="directional", direction=(0, -1, -1), shadows=True)
    lamp = fl.Light(type="point", position=(0, 0, 2), shadows=True)
    return flat_scene(*objects, sun, lamp, pipeline="forward", **environment)


def custom(declarations, color):
    text = (
        f"#version 330 core\n{declarations}\nout vec4 result;\nvoid main() {{ result = {color}; }}"
    )
    program = Program(name="custom", vertex=ShaderSource(VERTEX), fragment=ShaderSource(text))
    return quad(material=MaterialAsset((Pass(program=program),)))


def extensions(device):
    count = device.gl.integer("GetIntegerv", G.NUM_EXTENSIONS)
    return {device.gl.GetStringi(G.EXTENSIONS, n) for n in range(count)}


def need(*names):
    device = GpuDevice()
    lacking = set(names) - extensions(device)
    device.close()
    if lacking:
        pytest.skip(f"the driver lacks {lacking}")


def test_a_misuse_of_gl_reaches_the_tests_by_name():
    need(b"GL_KHR_debug")
    device = GpuDevice()
    device.gl.Viewport(0, 0, -1, -1)
    device.close()
    [fault] = gl_debug.faults
    gl_debug.faults.clear()
    assert "GL_INVALID_VALUE" in fault


def test_no_built_in_block_is_row_major(driver):
    picture(shadowed(quad(material=fl.Material())))
    assert any(b"uniform Shadows" in source for source in driver.sources)
    assert not any(b"row_major" in source for source in driver.sources)


def test_source_is_ascii_and_keeps_its_lines(driver):
    fragment = "#version 330 core\n// Café, π\n/* 色\n\u2028 🙂 */ out vec4 c;\nvoid main() { c = vec4(1); }"
    device = GpuDevice()
    GpuProgram(device, {"vertex": VERTEX, "fragment": fragment})
    with pytest.raises(ShaderError, match=r"0[:(]5\b"):
        GpuProgram(device, {"vertex": VERTEX, "fragment": fragment.replace("(1)", "(oops)")})
    device.close()
    assert [source.isascii() for source in driver.sources] == [True] * 4


def test_a_hook_with_accents_reports_its_own_line(driver, tmp_path):
    hook = "// Dégradé\nvoid fragment(inout Fragment f) {\n  f.color.r = é;\n}"
    scene = flat_scene(quad(material=fl.Material(hook="hook.glsl")))
    with fl.Engine(scene, root=write(tmp_path, {"hook.glsl": hook}), on_diagnostic=None) as game:
        game.draw(4, 4)
        assert faults(game) == [("hook.glsl", 3, "shader")]
    assert all(source.isascii() for source in driver.sources)


def test_a_changing_label_is_uploaded_only_into_fresh_storage(driver):
    label = fl.Text("10")
    with fl.Engine(flat_scene(quad((0, 0, 1)), label)) as game:
        first = game.render(320, 180)
        driver.calls.clear()
        label.text = "01"
        assert (game.render(320, 180) != first).any()
        label.text = "10"
        assert (game.render(320, 180) == first).all()
    assert not driver.calls["BufferSubData"]
    filled = [call[1] for call in driver.calls["BufferData"] if call[0] == G.COPY_READ_BUFFER]
    assert filled == [call[4] for call in driver.calls["CopyBufferSubData"]] != []


@pytest.mark.parametrize(("filter", "anisotropy"), [("smooth", 8), ("pixels", 1)])
def test_only_linear_filtering_is_anisotropic(driver, filter, anisotropy):
    need(b"GL_EXT_texture_filter_anisotropic")
    driver.pose_as_hardware()
    picture(flat_scene(quad(material=fl.Material(texture=WHITE, filter=filter))))
    set_to = (call[2] for call in driver.calls["SamplerParameterf"] if call[1] == G.MAX_ANISOTROPY)
    assert max(set_to, default=1) == anisotropy


def layered(count, shading):
    """Return a material that adds 10 levels of red with each texture but the first."""
    red = Texture(fl.Image.from_array([[(10, 0, 0)]]))
    black = TextureStage(Texture(fl.Image.from_array([[0]])))
    stages = (black, *[TextureStage(red, Combine(operation="add"))] * (count - 1))
    return MaterialAsset((Pass(Surface(shading, stages=stages)),))


def most_samplers(game):
    programs = (draw.gpu_pass.shader for draw in game.renderer.geometry.planner.tokens.values())
    return max(sum(bool(u.sampler_shape) for u in p.uniforms.values()) for p in programs)


@pytest.mark.parametrize(("count", "codes"), [(15, []), (16, ["limit"]), (30, ["limit"])])
def test_a_pass_draws_its_first_fifteen_textures(count, codes):
    with fl.Engine(flat_scene(quad(material=layered(count, "unlit"))), on_diagnostic=None) as game:
        assert game.render(4, 4)[2, 2].tolist() == [140, 0, 0, 255]
        assert [fault.code for fault in game.diagnostics] == codes


@pytest.mark.parametrize(("count", "codes"), [(12, []), (13, ["limit"]), (16, ["limit"])])
def test_the_engines_samplers_count_among_the_sixteen(count, codes):
    mesh = fl.MeshData(CORNERS, morphs=(Morph(np.ones((3, 3), np.float32)),))
    scene = shadowed(fl.Mesh(source=mesh, material=layered(count, "pbr")), sky=WHITE)
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.draw(4, 4)
        assert most_samplers(game) == 16
        assert [fault.code for fault in game.diagnostics] == codes


@pytest.mark.parametrize("count", [16, 17])
def test_a_users_program_with_too_many_samplers_is_reported(count):
    color = " + ".join(f"texture(maps[{n}], vec2(0.5))" for n in range(count))
    scene = flat_scene(custom(f"uniform sampler2D maps[{count}];", color))
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.draw(4, 4)
        codes = [fault.code for fault in game.diagnostics]
    # A driver with only 16 refuses to link it.
    assert codes in ([[]] if count == 16 else [["portability"], ["shader"]])


def short_blocks(device):
    """Return (bytes needed, bytes bound) for the live programs' blocks that lack bytes."""
    gl, found = device.gl, []
    for program in (name for kind, name in device.objects if kind == "Program"):
        for index in range(gl.integer("GetProgramiv", program, 0x8A36)):
            needed, binding = (
                gl.integer("GetActiveUniformBlockiv", program, index, what)
                for what in (0x8A40, BLOCK_BINDING)
            )
            buffer = gl.integer("GetIntegeri_v", UNIFORM_BUFFER_BINDING, binding)
            gl.BindBuffer(G.COPY_READ_BUFFER, buffer)
            size = gl.integer("GetBufferParameteriv", G.COPY_READ_BUFFER, BUFFER_SIZE)
            found += [(needed, size)] * (size < needed)
    return found


@pytest.fixture
def queries(monkeypatch):
    for name in ("GetIntegeri_v", "GetBufferParameteriv"):
        monkeypatch.setitem(G._SIGNATURES, name, ["uup"])


@pytest.mark.parametrize("objects", [0, 1])
def test_built_in_blocks_have_buffers_of_full_size(queries, objects):
    # With no object, the sky is drawn though no view has been uploaded.
    scene = shadowed(*[quad(material=fl.Material())] * objects, background=None)
    with fl.Engine(scene) as game:
        game.draw(4, 4)
        assert short_blocks(game.renderer.device) == []


@pytest.mark.parametrize("name", ["Own", "View"])
def test_a_users_block_reads_zeros(queries, name):
    block = f"layout(std140) uniform {name} {{ vec4 values[100]; }};"
    with fl.Engine(flat_scene(custom(block, "values[0] + values[99] + 0.2"))) as game:
        assert game.render(4, 4)[2, 2, :3].tolist() == [51] * 3
        assert short_blocks(game.renderer.device) == []


def morphing(vertices, targets):
    positions = np.resize(np.float32(CORNERS), (vertices, 3))
    return fl.MeshData(positions, morphs=(Morph(positions),) * targets)


def leave_room(game, texels):
    game.draw(4, 4)
    assert game.renderer.device.max_buffer_texels >= 65536
    game.renderer.device.max_buffer_texels = game.renderer.passes.tables.heap.ranges.end + texels


def test_morph_targets_past_the_buffer_texture_limit_are_reported_until_they_go():
    with fl.Engine(flat_scene(quad()), on_diagnostic=None) as game:
        leave_room(game, 200)
        game.scene.add(fl.Mesh(source=morphing(30, 2)))  # Two texels a vertex and target.
        game.draw(4, 4)
        assert faults(game) == []
        more = game.scene.add(fl.Mesh(source=morphing(30, 2)))
        game.draw(4, 4)
        [fault] = game.diagnostics
        assert fault.code == "limit" and "morph targets" in fault.message
        more.destroy()
        game.step()
        game.scene.world.renderables.drop_idle()
        for _ in range(2):
            game.draw(4, 4)
        assert faults(game) == []


@pytest.mark.parametrize("what", ["poses", "entities"])
def test_other_tables_past_the_buffer_texture_limit_are_reported(what):
    model = Model((Part(morphing(3, 1)),))
    meshes = [fl.Mesh(source=model) for _ in range(20)]
    with fl.Engine(flat_scene(*meshes), on_diagnostic=None) as game:
        leave_room(game, 30)
        world = game.scene.world
        if what == "poses":
            world.render.poses |= {world.rows[mesh.id]: model.rest_palette for mesh in meshes}
        else:
            game.scene.spawn(fl.Object(), np.zeros((600, 3)))
        game.draw(4, 4)
        assert [fault.code for fault in game.diagnostics] == ["limit"]


DXGI = {"BC1": 71, "BC2": 74, "BC3": 77, "BC4": 80, "BC5": 83, "BC5S": 84, "BC7": 98}
COMPRESSION = b"GL_EXT_texture_compression_s3tc", b"GL_ARB_texture_compression_bptc"


def random_dds(format, side=16, levels=5, faces=1):
    """Return a .dds file of random blocks, and the first face's blocks for each level."""
    random, size = np.random.default_rng(1), 8 if format in ("BC1", "BC4") else 16
    counts = [(-(-max(side >> level, 1) // 4)) ** 2 for level in range(levels)] * faces
    # An odd first byte keeps BC7 from its reserved mode.
    blocks = [(random.integers(0, 256, (n, size), np.uint8) | 1).tobytes() for n in counts]
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0, side, side, 0, 0, levels)
    head += struct.pack("<II4s40x5I", 32, 4, b"DX10", DXGI[format], 3, 4 * (faces == 6), 1, 0)
    return head + b"".join(blocks), blocks


def textured(folder, data, shading="unlit", size=16, **texture):
    stage = TextureStage(Texture("a.dds", **texture))
    material = MaterialAsset((Pass(Surface(shading, stages=(stage,))),))
    scene = flat_scene(quad(material=material), ambient=(1, 1, 1))
    return picture(scene, size, root=write(folder, {"a.dds": data}))


def decoded(driver, *arguments, **keywords):
    driver.calls.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(G, "COMPRESSED_FORMATS", {})
        pixels = textured(*arguments, **keywords)
    assert not driver.calls["CompressedTexImage2D"]
    return pixels


@pytest.mark.parametrize("size", [16, 4])
@pytest.mark.parametrize(
    ("format", "shading"),
    [(f"BC{n}", "unlit") for n in "123457"] + [(f"BC{n}", "blinn") for n in "1237"],
)
def test_compressed_textures_are_uploaded_as_they_are(driver, tmp_path, format, shading, size):
    need(*COMPRESSION, b"GL_EXT_texture_sRGB")
    driver.pose_as_hardware()
    data, blocks = random_dds(format)
    pixels = textured(tmp_path, data, shading, size)
    assert [call[-1] for call in driver.calls["CompressedTexImage2D"]] == blocks
    assert pixels.std() > 0.05
    assert_close(pixels, decoded(driver, tmp_path, data, shading, size))


def test_a_compressed_cube_keeps_its_faces(driver, tmp_path):
    need(*COMPRESSION)
    driver.pose_as_hardware()
    data, blocks = random_dds("BC1", faces=6)
    cube = {"shape": "cube", "coordinates": "sphere"}
    pixels = textured(tmp_path, data, **cube)
    assert [call[-1] for call in sorted(driver.calls["CompressedTexImage2D"])] == blocks
    assert_close(pixels, decoded(driver, tmp_path, data, **cube))


@pytest.mark.parametrize(
    ("file", "shading", "lacking"),
    [
        ({"format": "BC1"}, "unlit", COMPRESSION[0]),
        ({"format": "BC7"}, "unlit", COMPRESSION[1]),
        ({"format": "BC3"}, "blinn", b"GL_EXT_texture_sRGB"),
        ({"format": "BC4"}, "blinn", None),
        ({"format": "BC5S"}, "unlit", None),
        ({"format": "BC1", "levels": 2}, "unlit", None),
        ({"format": "BC1", "side": 18}, "unlit", None),
    ],
)
def test_blocks_that_the_driver_cannot_use_are_decoded(driver, tmp_path, file, shading, lacking):
    driver.pose_as_hardware()
    if lacking:
        driver.hide_extension(lacking)
    assert textured(tmp_path, random_dds(**file)[0], shading).std() > 0.05
    assert not driver.calls["CompressedTexImage2D"]


def test_a_software_driver_gets_decoded_pixels(driver, tmp_path):
    driver.patches["GetString"] = lambda *_: b"llvmpipe"
    assert textured(tmp_path, random_dds("BC7")[0]).std() > 0.05
    assert not driver.calls["CompressedTexImage2D"]
