"""Any value that a field accepts can be drawn, if not usefully."""

import random

import footlight as fl

SIZES = (0.0, 1.0, 3.0, 1e-6, 1e-30, 1e30)


def extreme_scene(chance):
    def size():
        return chance.choice(SIZES)

    def triple():
        return [size() * chance.choice((1, -1)) for _ in range(3)]

    def lens():
        return max(size(), 1e-5)

    def angle():
        return chance.choice((0, 1, 90, 180))

    def some(**makers):
        return {name: make() for name, make in makers.items() if chance.random() < 0.3}

    def fog():
        return some(color=triple, density=size, start=size)

    placing = {"position": triple, "rotation": triple, "scale": triple}
    scene = fl.Scene(
        **some(background=triple, ambient=triple, sky_intensity=size, exposure=size, fog=fog)
    )
    if chance.random() < 0.8:
        scene.add(
            fl.Camera(**{"z": 4} | some(near=lens, far=lens, size=lens, target=triple, **placing))
        )
    material = some(color=triple, emissive=triple, emissive_strength=size)
    mesh = scene.add(fl.Mesh(material=material, **some(color=triple, **placing)))
    light = some(
        color=triple, intensity=size, direction=triple, range=size, outer_angle=angle, **placing
    )
    scene.add(
        fl.Light(type=chance.choice(["directional", "spot", "point"]), shadows=True, **light), mesh
    )
    return scene


def test_extreme_numbers_raise_nothing():
    with fl.Engine() as engine:
        for seed in range(300):
            engine.load(extreme_scene(random.Random(seed)))
            engine.draw(4, 4)
            assert (seed, engine.diagnostics, engine.renderer.device.error()) == (seed, [], 0)
