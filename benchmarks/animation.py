"""Many skinned models, each at its own point of a clip, beside Panda3D's Actors.

    python benchmarks/animation.py Fox.glb --clip Run [--count 200] [--pictures DIR]

Time is process CPU per frame, animating and drawing at 320×180 under Mesa's no-op driver: the
median of interleaved runs. Panda3D skins on the CPU by default and can skin in a shader; both are
timed, and the ratio is to the faster. `--pictures` draws for real instead, to compare the scenes.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

SIZE = 320, 180
FOV = 60
WARM_UP, FRAMES, RUNS = 20, 100, 5
ENGINES = ("footlight", "panda3d", "panda3d-shader")
ENVIRONMENT = {
    "LP_NUM_THREADS": "0",
    "GALLIUM_THREAD": "0",
    "EGL_PLATFORM": "surfaceless",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "268435456",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
}
SKINNING = """#version 140
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[JOINTS];
uniform mat3 p3d_NormalMatrix;
in vec4 p3d_Vertex, transform_weight;
in uvec4 transform_index;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
out vec2 uv;
out float light;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; i++)
        skin += p3d_TransformTable[transform_index[i]] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * skin * p3d_Vertex;
    light = 0.3 + max(normalize(p3d_NormalMatrix * mat3(skin) * p3d_Normal).z, 0);
    uv = p3d_MultiTexCoord0;
}"""
TEXTURED = """#version 140
uniform sampler2D p3d_Texture0;
in vec2 uv;
in float light;
out vec4 color;
void main() { color = vec4(texture(p3d_Texture0, uv).rgb * light, 1); }"""


def layout(path, count):
    """Return the model, the places of a grid that fills the view, and the camera's distance."""
    from footlight.assets.library import Library
    from footlight.assets.model import Model
    from footlight.formats.gltf.reader import GltfReader

    library = Library()
    library.register(GltfReader)
    library.files.add(path.parent)
    if (model := library.require(Model, path.name)) is None:
        sys.exit("\n".join(map(str, library.report)))
    pitch = np.ptp(model.bounds(), axis=0).max()
    columns = math.ceil(math.sqrt(count * 2))
    cells = np.stack(np.divmod(np.arange(count), columns)[::-1], axis=1)
    return model, (cells - cells.max(axis=0) / 2) * pitch, pitch * (columns * 0.55 + 1)


def footlight(path, clip, count):
    import footlight as fl

    _, places, distance = layout(path, count)
    scene = fl.Scene(background=(0.2, 0.2, 0.2), ambient=(0.3, 0.3, 0.3))
    camera = {"fov": FOV, "near": distance / 2, "far": distance * 2, "pipeline": "classic"}
    scene.add(fl.Camera(position=(0, 0, distance), **camera))
    scene.add(fl.Light(type="directional", shadows=False))
    for number, (x, y) in enumerate(places):
        actor = scene.add(fl.Mesh(source=path.name, position=(x, y, 0), rotation=(0, 90, 0)))
        actor.play(clip, start=number / 24)
    game = fl.Engine(scene, root=path.parent)

    def frame():
        game.step()
        game.draw(*SIZE)

    def save(file):
        import PIL.Image

        PIL.Image.fromarray(game.render(*SIZE)).save(file)

    return frame, save


def panda3d(path, clip, count, shader):
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase
    from panda3d import core

    model, places, distance = layout(path, count)
    core.load_prc_file_data(
        "",
        f"load-display p3headlessgl\nwindow-type offscreen\nwin-size {SIZE[0]} {SIZE[1]}\n"
        "audio-library-name null\ntransform-cache 0\nsync-video 0\nmodel-cache-dir\n"
        # Footlight interpolates between keys; Panda3D only when told to.
        "interpolate-frames 1\nnotify-level error",
    )
    base = ShowBase()
    base.set_background_color(0.2, 0.2, 0.2)
    clock = core.ClockObject.get_global_clock()
    clock.mode, clock.dt = core.ClockObject.M_non_real_time, 1 / 60
    base.camLens.set_min_fov(FOV)
    base.camLens.set_near_far(distance / 2, distance * 2)
    base.cam.set_y(-distance)
    if shader:
        joints = max(len(part.skin.nodes) for part in model.parts if part.skin)
        source = SKINNING.replace("JOINTS", str(joints))
        state = core.ShaderAttrib.make(core.Shader.make(core.Shader.SL_GLSL, source, TEXTURED))
        base.render.set_attrib(state.set_flag(core.ShaderAttrib.F_hardware_skinning, True))
    else:
        base.render.set_light(base.render.attach_new_node(core.DirectionalLight("sun")))
    first = Actor(core.Filename.from_os_specific(str(path)))
    actors = [Actor(other=first) for _ in places]
    for number, (actor, (x, y)) in enumerate(zip(actors, places, strict=True)):
        actor.reparent_to(base.render)
        actor.set_pos_hpr(x, 0, y, 90, 0, 0)
        actor.pose(clip, number / 24 * actor.get_frame_rate(clip) % actor.get_num_frames(clip))
        actor.loop(clip, restart=False)
    base.actors = actors
    return base.graphics_engine.render_frame, lambda file: base.win.save_screenshot(str(file))


def run_one(options):
    scene = options.model.resolve(), options.clip, options.count
    if options.engine == "footlight":
        frame, save = footlight(*scene)
    else:
        frame, save = panda3d(*scene, shader=options.engine.endswith("shader"))
    for _ in range(WARM_UP):
        frame()
    if options.pictures:
        save(options.pictures / f"{options.engine}.png")
        return
    start = time.process_time()
    for _ in range(FRAMES):
        frame()
    print((time.process_time() - start) / FRAMES * 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a skinned .glb or .gltf")
    parser.add_argument("--clip", required=True)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--pictures", type=Path, help="write each engine's frame to this folder")
    parser.add_argument("--engine", choices=ENGINES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.engine:
        run_one(options)
        return

    def run(engine, **more):
        command = [sys.executable, *sys.argv, "--engine", engine]
        environment = {**os.environ, **ENVIRONMENT, **more}
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout

    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
        for engine in ENGINES:
            run(engine)
        return
    runs = [[float(run(e, GALLIUM_NOOP="1").split()[-1]) for e in ENGINES] for _ in range(RUNS)]
    ours, *theirs = medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    for engine, milliseconds in zip(ENGINES, medians, strict=True):
        print(f"{engine:16}{milliseconds:8.2f} ms a frame")
    print(f"{min(theirs) / ours:.1f}× the speed of Panda3D, with {options.count} models")


if __name__ == "__main__":
    main()
