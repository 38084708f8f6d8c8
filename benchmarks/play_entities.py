"""Ordinary play: a plain loop does one thing to each of many cubes, here and in Panda3D."""

import itertools
import math
import tempfile
from pathlib import Path

from workloads import Footlight, Panda, Workload, panda, panda_cube

import footlight as fl

DT = 1 / 60
CUBES = Workload(50, 40, 80, 0, materials=1)
HOOKED = Workload(40, 25, 60, 0, materials=1)
HOOK = """
uniform float glow = 0.0;
void fragment(inout Fragment f) { f.color.rgb *= glow; }
"""
VERTEX = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 p3d_Vertex;
void main() { gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; }
"""
FRAGMENT = """#version 330
uniform float glow;
out vec4 color;
void main() { color = vec4(vec3(glow), 1.0); }
"""


class Separate(Panda):
    """Plain nodes: `RigidBodyCombiner` follows only transforms, and not colours or inputs."""

    def fill(self, root):
        cube, nodes = panda_cube(self.workload.corners(0)), []
        for position in self.workload.positions.tolist():
            nodes.append(cube.copy_to(root))
            nodes[-1].set_pos(*position)
        self.root = root
        return nodes


def frames(engine, work):
    """Return a function that does the work, given the time, and then runs a frame."""
    count = itertools.count()

    def frame():
        work(next(count) * DT)
        engine.frame()

    return frame


def circling(time):
    return 30 * math.cos(time), 20 * math.sin(time), 5


def chase():
    game = Footlight(CUBES)
    cubes, target = list(game.crowd), game.engine.scene.add(fl.Object())

    def work(time):
        target.position = circling(time)
        for cube in cubes:
            if cube.distance(target) > 1:
                cube.look_at(target)
                cube.position += cube.forward * DT

    return frames(game, work)


def panda_chase():
    game, (p, _) = Panda(CUBES), panda()

    def work(time):
        # A point, and not a node, spares Panda3D composing two transforms in each call.
        target = p.Point3(*circling(time))
        for cube in game.nodes:
            position = cube.get_pos()
            if (target - position).length() > 1:
                cube.look_at(target)
                cube.set_pos(position + cube.get_quat().get_forward() * DT)

    return frames(game, work)


def tint():
    game = Footlight(CUBES)
    cubes = list(game.crowd)

    def work(time):
        for index, cube in enumerate(cubes):
            cube.color = ((time + index * 0.001) % 1, 0.5, 0.25)

    return frames(game, work)


def panda_tint():
    game = Separate(CUBES)

    def work(time):
        for index, cube in enumerate(game.nodes):
            cube.set_color((time + index * 0.001) % 1, 0.5, 0.25)

    return frames(game, work)


def inputs():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "glow.glsl").write_text(HOOK)
    glowing = fl.Material(hook="glow.glsl", shading="vertex")
    game = Footlight(
        HOOKED, lambda _, **own: fl.Mesh(**own | {"material": glowing}), root=folder.name
    )
    game.folder, cubes = folder, list(game.crowd)

    def work(time):
        for index, cube in enumerate(cubes):
            cube.set_input("glow", (time + index * 0.001) % 1)

    return frames(game, work)


def panda_inputs():
    game, (p, _) = Separate(HOOKED), panda()
    game.root.set_shader(p.Shader.make(p.Shader.SL_GLSL, VERTEX, FRAGMENT))
    # Changing an array that is an input in place makes no new render state.
    glows = [p.PTA_float.empty_array(1) for _ in game.nodes]
    for cube, glow in zip(game.nodes, glows, strict=True):
        cube.set_shader_input("glow", glow)

    def work(time):
        for index, glow in enumerate(glows):
            glow[0] = (time + index * 0.001) % 1

    return frames(game, work)


WORKLOADS = {
    "chase": (chase, panda_chase, 4),
    "tint": (tint, panda_tint, 12),
    "inputs": (inputs, panda_inputs, 10),
}
