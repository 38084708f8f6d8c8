"""Many meshes in one GL call give the picture and the figures that a call for each does."""

import numpy as np

import footlight as fl
from footlight.assets.shapes import SHAPES
from footlight.render.renderer import Renderer


def test_distinct_meshes_are_drawn_alike_without_extensions():
    scene, cube = fl.Scene(background=(0, 0, 0)), SHAPES["builtin:cube"]()
    scene.add(fl.Camera(size=10, z=9, pipeline="classic"))
    for number in range(80):
        mesh = fl.MeshData(cube.positions * (0.6 + number / 400), cube.triangles)
        material = fl.Material(color=(1, number / 80, 0), shading="unlit")
        x, y, mirror = number % 10 - 4.5, number // 10 - 4.5, -1 if number > 55 else 1
        for z in range(1 + number % 3):
            scene.add(fl.Mesh(mesh, material=material, position=(x, y, -z), scale=(mirror, 1, 1)))
    with fl.Engine(scene) as game:
        picture, stats = game.render(50, 50), game.stats
        plain = Renderer(game.library, extensions=False)
        plain.draw(scene.world, (50, 50))
        assert (plain.read() == picture).all()
        plain.close()
    greens = picture[47:7:-5, 2::5, 1].ravel()
    assert np.abs(greens - np.arange(80) / 80 * 255).max() <= 1
    for each in stats, plain.statistics:
        assert (each.draw_calls, each.instances, each.triangles) == (80, 159, 159 * 12)
