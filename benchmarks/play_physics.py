"""Rays, pushes and bullets, a call for each from a plain loop, beside Panda3D with Bullet."""

from collections import deque
from itertools import count

import numpy as np
from workloads import SIDE, Footlight, Panda, Workload, panda, panda_cube

import footlight as fl

DT = 1 / 60
WALL, SWARM = Workload(40, 25, 80, 0), Workload(50, 40, 80, 0)
RANGE = Workload(1, 1, 80, 0)
"""One cube, which the bullets fly away from."""
REACH, SHOTS, LIFE = 100.0, 10, 30


def rays():
    """Return 1,000 starts and unit directions, from before the wall. About half hit."""
    random = np.random.default_rng(1)
    starts = random.uniform((-35, -20, 10), (35, 20, 30), (1000, 3))
    ways = random.uniform((-0.2, -0.2, -1), (0.2, 0.2, -1), (1000, 3))
    return zip(
        starts.tolist(), (ways / np.linalg.norm(ways, axis=1)[:, None]).tolist(), strict=True
    )


def shots():
    """Return each bullet's start and velocity: a fan, at 30 units a second."""
    turns = np.arange(SHOTS) * 2 * np.pi / SHOTS
    ways = np.column_stack([np.cos(turns), np.sin(turns), np.zeros(SHOTS)])
    return zip(map(tuple, (ways * 3).tolist()), map(tuple, (ways * 30).tolist()), strict=True)


def gust(frame):
    """Return a frame's change of velocity. It turns about, so the bodies stay in view."""
    return 0.0, 0.0, 0.05 if (frame + 30) // 60 % 2 else -0.05


def footlight(workload, body):
    game = Footlight(workload, lambda _, **own: fl.Mesh(body=body, **own))
    game.engine.scene.gravity = (0, 0, 0)
    return game, game.engine.scene


def footlight_rays():
    game, scene = footlight(WALL, "static")
    aims = [(fl.Vec3(*start), fl.Vec3(*way)) for start, way in rays()]

    def frame():
        points = []
        for start, way in aims:
            if hit := scene.raycast(start, way, REACH):
                points.append(hit.point)
        game.frame()
        return points

    return frame


def footlight_push():
    game, _ = footlight(SWARM, "dynamic")
    cubes, frames = list(game.crowd), count()

    def frame():
        change = fl.Vec3(*gust(next(frames)))
        for cube in cubes:
            cube.body.velocity += change
        game.frame()

    return frame


def footlight_bullets():
    game, scene = footlight(RANGE, "static")
    live, fan, material = deque(), list(shots()), fl.Material(color="red", shading="vertex")

    def frame():
        for start, velocity in fan:
            body = fl.Body(velocity=velocity)
            live.append(scene.add(fl.Mesh(position=start, scale=0.3, material=material, body=body)))
        while len(live) > SHOTS * LIFE:
            live.popleft().destroy()
        game.frame()

    return warmed(frame)


def warmed(frame):
    for _ in range(LIFE):
        frame()
    return frame


class Bullet(Panda):
    """Each cube hangs from a rigid body, and all those from a `RigidBodyCombiner`."""

    def __init__(self, workload, mass):
        panda()
        from panda3d import bullet

        self.bullet, self.world, self.mass = bullet, bullet.BulletWorld(), mass
        super().__init__(workload)

    def fill(self, root):
        self.root, cubes = root, super().fill(root)
        combiner, shape, bodies = cubes[0].get_parent(), self.box(SIDE), []
        for cube in cubes:
            bodies.append(self.add(combiner, shape, self.mass, cube.get_pos()))
            cube.reparent_to(bodies[-1])
            cube.clear_transform()
        if self.mass:
            combiner.node().collect()
        else:  # What never moves is drawn quickest as one mesh, apart from its bodies.
            level, hidden = root.attach_new_node(""), panda()[0].NodePath("")
            for cube, body in zip(cubes, bodies, strict=True):
                cube.wrt_reparent_to(level)
                body.reparent_to(hidden)
            combiner.remove_node()
            level.flatten_strong()
        return bodies

    def box(self, side):
        return self.bullet.BulletBoxShape(panda()[0].Vec3(side / 2))

    def add(self, parent, shape, mass, position):
        body = self.bullet.BulletRigidBodyNode("")
        body.add_shape(shape)
        if mass:
            body.set_mass(mass)
            body.set_deactivation_enabled(False)
        path = parent.attach_new_node(body)
        path.set_pos(position)
        self.world.attach(body)
        return path

    def frame(self):
        self.world.do_physics(DT, 0)
        super().frame()


def panda_rays():
    game, (p, _) = Bullet(WALL, 0), panda()
    aims = [(p.Point3(*start), p.Point3(*start) + p.Vec3(*way) * REACH) for start, way in rays()]

    def frame():
        points = []
        for start, end in aims:
            if (hit := game.world.ray_test_closest(start, end)).has_hit():
                points.append(hit.get_hit_pos())
        game.frame()
        return points

    return frame


def panda_push():
    game, (p, _) = Bullet(SWARM, 1), panda()
    bodies, frames = [path.node() for path in game.nodes], count()

    def frame():
        change = p.Vec3(*gust(next(frames)))
        for body in bodies:
            body.set_linear_velocity(body.get_linear_velocity() + change)
        game.frame()

    return frame


def panda_bullets():
    """A combiner would have to collect its nodes again in every frame, which is slower."""
    game, (p, _) = Bullet(RANGE, 0), panda()
    live, shape, model = deque(), game.box(0.3), panda_cube(RANGE.corners(0) * 0.3 / SIDE)
    fan, material = [(p.Point3(*a), p.Vec3(*b)) for a, b in shots()], p.Material()
    material.set_diffuse((1, 0, 0, 1))
    (shown := game.root.attach_new_node("")).set_material(material)

    def frame():
        for start, velocity in fan:
            live.append(path := game.add(shown, shape, 1, start))
            path.node().set_linear_velocity(velocity)
            model.instance_to(path)
        while len(live) > SHOTS * LIFE:
            game.world.remove((path := live.popleft()).node())
            path.remove_node()
        game.frame()

    return warmed(frame)


WORKLOADS = {
    "rays": (footlight_rays, panda_rays, 1.2),
    "push": (footlight_push, panda_push, 1.3),
    "bullets": (footlight_bullets, panda_bullets, 1.5),
}
