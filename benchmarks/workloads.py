"""Five scenes, each in Footlight and in Panda3D by its best route with addressable nodes.

python benchmarks/workloads.py [NAME ...]      that the two engines' pictures agree
python benchmarks/workloads.py --rasterise     with software drawing, against bare draws
"""

import argparse
import colorsys
import functools
import math
import sys
from dataclasses import dataclass

import numpy as np
from measuring import interleaved, steady, verdict

import footlight as fl
from footlight.assets.shapes import SHAPES

SIZE = (320, 180)
SIDE, PITCH, FOV = 1.4, 2.0, 60.0
BACKGROUND, AMBIENT, SUN = (0.1, 0.1, 0.15), (0.25, 0.25, 0.25), (-1.0, -2.0, -3.0)
CELL = 20.0
CUBE = SHAPES["builtin:cube"]()


@dataclass(frozen=True)
class Workload:
    columns: int
    rows: int
    distance: float
    target: float
    materials: int = 4
    motion: str = ""
    distinct: bool = False
    cells: bool = False
    combined: bool = True

    @functools.cached_property
    def positions(self):
        x, y = np.meshgrid(np.arange(self.columns), np.arange(self.rows))
        grid = np.column_stack(
            [x.ravel() - (self.columns - 1) / 2, y.ravel() - (self.rows - 1) / 2]
        )
        return np.column_stack([grid * PITCH, np.zeros(len(grid))])

    def color(self, index):
        return colorsys.hsv_to_rgb(index % self.materials / self.materials, 0.6, 0.9)

    def corners(self, index):
        return CUBE.positions * SIDE * (1 - 0.3 * index / len(self.positions) * self.distinct)

    def eye(self, frame):
        return 4 * math.sin(frame / 40), 2 * math.cos(frame / 40), self.distance


WORKLOADS = {
    "static": Workload(125, 80, 160, 50),
    "scripted": Workload(125, 80, 160, 10, motion="scripted"),
    "bulk": Workload(125, 80, 160, 60, motion="bulk"),
    "culled": Workload(400, 250, 91, 100, cells=True, combined=False),
    "distinct": Workload(50, 40, 80, 35, materials=200, distinct=True),
}


def velocities(count):
    return np.random.default_rng(1).uniform(-0.3, 0.3, (count, 3)) * (0, 0, 1)


class Bob(fl.Mesh):
    phase: float = 0.0

    def on_update(self, dt):
        self.phase += dt
        self.z = math.sin(self.phase)


class Footlight:
    """`make(index, **keywords)` returns each cube, where it is not the workload's own."""

    def __init__(self, workload, make=None, **engine):
        self.workload, self.frames = workload, 0
        scene = fl.Scene(background=BACKGROUND, ambient=AMBIENT)
        self.camera = scene.add(fl.Camera(fov=FOV, near=1, far=400, pipeline="classic"))
        scene.add(fl.Light(type="directional", direction=SUN, shadows=False))
        materials = [
            fl.Material(color=workload.color(n), shading="vertex")
            for n in range(workload.materials)
        ]
        cubes = []
        for index, position in enumerate(workload.positions.tolist()):
            own = {"position": position, "material": materials[index % len(materials)]}
            if workload.distinct:
                own["source"] = fl.MeshData(
                    workload.corners(index), CUBE.triangles, normals=CUBE.normals
                )
            else:
                own["scale"] = SIDE
            if make is not None:
                cubes.append(scene.add(make(index, **own)))
            else:
                cubes.append(
                    scene.add(
                        Bob(phase=index, **own) if workload.motion == "scripted" else fl.Mesh(**own)
                    )
                )
        self.crowd, self.velocities = scene.crowd(cubes), velocities(len(cubes))
        self.engine = fl.Engine(scene, **engine)

    def frame(self):
        self.frames += 1
        self.camera.position = self.workload.eye(self.frames)
        if self.workload.motion == "bulk":
            self.crowd.positions += self.velocities * (1 / 60)
        self.engine.step()
        self.engine.draw(*SIZE)

    def picture(self):
        return self.engine.render(*SIZE)[..., :3]


@functools.cache
def panda():
    """Return Panda3D's module and its headless graphics pipe."""
    from panda3d import core

    core.load_prc_file_data("", "transform-cache 0\nsync-video 0\nnotify-level error\ngl-finish 1")
    return core, core.GraphicsPipeSelection.get_global_ptr().make_module_pipe("p3headlessgl")


def panda_cube(corners):
    p, _ = panda()
    data = p.GeomVertexData("", p.GeomVertexFormat.get_v3n3(), p.Geom.UH_static)
    data.modify_array_handle(0).set_data(
        np.hstack([corners, CUBE.normals]).astype(np.float32).tobytes()
    )
    triangles = p.GeomTriangles(p.Geom.UH_static)
    triangles.modify_vertices().modify_handle().set_data(CUBE.triangles.astype(np.uint16).tobytes())
    geom = p.Geom(data)
    geom.add_primitive(triangles)
    node = p.GeomNode("")
    node.add_geom(geom)
    return p.NodePath(node)


class PandaBob:
    def __init__(self, node, phase):
        self.node, self.phase = node, phase

    def update(self, dt):
        self.phase += dt
        self.node.set_z(math.sin(self.phase))


class Panda:
    def __init__(self, workload):
        p, pipe = panda()
        self.workload, self.frames = workload, 0
        self.graphics = p.GraphicsEngine(pipe)
        wanted = p.FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 8)
        wanted.set_depth_bits(24)
        size = p.WindowProperties.size(*SIZE)
        self.buffer = self.graphics.make_output(
            pipe, "", 0, wanted, size, p.GraphicsPipe.BF_refuse_window
        )
        self.buffer.set_clear_color((*BACKGROUND, 1))
        root = p.NodePath("root")
        root.set_attrib(p.RescaleNormalAttrib.make_default())
        lens = p.PerspectiveLens()
        lens.set_coordinate_system(p.CS_yup_right)
        lens.set_fov(
            2 * math.degrees(math.atan(math.tan(math.radians(FOV / 2)) * SIZE[0] / SIZE[1])), FOV
        )
        lens.set_near_far(1, 400)
        self.camera = root.attach_new_node(p.Camera("", lens))
        self.buffer.make_display_region().set_camera(self.camera)
        sun, ambient = p.DirectionalLight(""), p.AmbientLight("")
        sun.set_direction(p.Vec3(*SUN).normalized())
        ambient.set_color((*AMBIENT, 1))
        for light in (sun, ambient):
            root.set_light(root.attach_new_node(light))
        self.nodes = self.fill(root)
        self.bobs = [PandaBob(node, index) for index, node in enumerate(self.nodes)]
        self.velocities = [p.Vec3(*each) for each in velocities(len(self.nodes))]

    def fill(self, root):
        (p, _), workload = panda(), self.workload
        materials = [p.Material() for _ in range(workload.materials)]
        for number, material in enumerate(materials):
            material.set_diffuse((*workload.color(number), 1))
            material.set_ambient((*workload.color(number), 1))
        shared, groups, nodes = panda_cube(workload.corners(0)), {}, []
        for index, (x, y, z) in enumerate(workload.positions.tolist()):
            cell = (x // CELL, y // CELL) if workload.cells else None
            if cell not in groups:
                kind = p.RigidBodyCombiner if workload.combined else p.PandaNode
                groups[cell] = root.attach_new_node(kind(""))
            model = panda_cube(workload.corners(index)) if workload.distinct else shared
            nodes.append(model.copy_to(groups[cell]))
            nodes[-1].set_pos(x, y, z)
            nodes[-1].set_material(materials[index % len(materials)])
        for group in groups.values() if workload.combined else ():
            group.node().collect()
        return nodes

    def frame(self):
        self.frames += 1
        self.camera.set_pos(*self.workload.eye(self.frames))
        if self.workload.motion == "scripted":
            for bob in self.bobs:
                bob.update(1 / 60)
        elif self.workload.motion == "bulk":
            dt = 1 / 60
            for node, velocity in zip(self.nodes, self.velocities, strict=True):
                node.set_pos(node.get_pos() + velocity * dt)
        self.graphics.render_frame()

    def picture(self):
        texture = self.buffer.get_screenshot()
        return np.frombuffer(texture.get_ram_image_as("RGB"), np.uint8).reshape(*SIZE[::-1], 3)[
            ::-1
        ]


def compare_pictures(name):
    ours, theirs = Footlight(WORKLOADS[name]), Panda(WORKLOADS[name])
    pictures = []
    for engine in (theirs, ours):
        for _ in range(30):
            engine.frame()
        pictures.append(engine.picture().astype(int))
    off = (np.abs(pictures[0] - pictures[1]).max(axis=2) > 8).mean()
    return verdict(
        f"{name:9} pictures: {off:.2%} of pixels differ by more than 8 of 255", off < 0.02
    )


def time_rasterising(name):
    ours = Footlight(WORKLOADS[name])
    renderer = ours.engine.renderer

    def redraw():
        """The last frame's finished draw list, with no stepping, culling or sorting."""
        renderer.output.clear((0,), (*BACKGROUND, 1), 1.0, 0)
        renderer.device.walker.submit(renderer.geometry.planner.queue, print, False, False)
        renderer.finish()

    own, bare = interleaved([ours.frame, redraw], rounds=5, times=4)
    text = f"{name:9} {own * 1e3:5.1f} ms, bare draws {bare * 1e3:5.1f} ms, {own / bare - 1:+.0%}"
    return verdict(text, own <= bare * 1.15)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(WORKLOADS))
    parser.add_argument("--rasterise", action="store_true")
    options = parser.parse_args()
    steady(rasterise=True)
    job = time_rasterising if options.rasterise else compare_pictures
    met = [job(name) for name in options.names]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
