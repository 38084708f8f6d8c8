"""A living room in the afternoon, lit by the sun and the sky through one window, and by a lamp.

WASD and the right mouse button fly. Space changes the pipeline, and L switches the lamp.
"""

import numpy as np

import footlight as fl

WIDTH, HEIGHT, DEPTH, WALL = 5.0, 2.8, 6.0, 0.25
EXPOSURES = {"realistic": 2.4, "forward": 0.5}  # In `forward`, the sky shines through the walls.
random = np.random.default_rng(4)


def planks():
    """Return oak boards with staggered joints."""
    y, x = np.mgrid[:512, :512]
    board = x // 64
    length = (y + random.integers(0, 512, 8)[board]) % 512
    grain = np.sin(x * 0.9 + 3 * np.sin(length * np.pi / 128 + board)) + random.random(512)[x] * 2
    shade = random.uniform(0.85, 1.05, 8)[board] + 0.03 * grain
    shade[(x % 64 == 0) | (length == 0)] = 0.5
    return fl.Image.from_array((shade[..., None] * (170, 125, 84)).astype(np.uint8))


def rings(*colors):
    """Return a picture of bands around its middle."""
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    bands = (np.hypot(x, y) * 1.6 * len(colors)).astype(int) % len(colors)
    return fl.Image.from_array(np.array(colors, np.uint8)[bands])


def cushion(size, radius=0.06):
    """Return a box with rounded edges."""
    tilt, turn = np.meshgrid(np.linspace(0, np.pi, 16), np.linspace(0, 2 * np.pi, 33) + 0.1)
    normals = np.dstack([np.sin(tilt) * np.sin(turn), np.cos(tilt), np.sin(tilt) * np.cos(turn)])
    normals[:, [0, -1], ::2] = 0
    points = np.sign(normals.round(6)) * (np.array(size) / 2 - radius) + normals * radius
    corner = (np.arange(32)[:, None] * 16 + np.arange(15)).reshape(-1, 1)
    triangles = (corner + np.array([0, 1, 17, 0, 17, 16])).reshape(-1, 3)
    return fl.MeshData(points.reshape(-1, 3), triangles, normals=normals.reshape(-1, 3))


PLASTER = fl.Material(color="#e9e4da", roughness=0.9)
SAGE = fl.Material(color="#8fa596", roughness=0.9)
PAINT = fl.Material(color="#f2f0ea", roughness=0.7)
OAK = fl.Material(texture=planks(), tiling=(4, 3), roughness=0.28)
WALNUT = fl.Material(color="#5a3a25", roughness=0.6, clearcoat=1, clearcoat_roughness=0.1)
VELVET = fl.Material(color="#b4532f", roughness=1, sheen="#803820")
BRASS = fl.Material(color="#e6c27a", metallic=1, roughness=0.2)
MIRROR = fl.Material(color="#eeeeee", metallic=1, roughness=0)
GLASS = fl.Material(transmission=1, roughness=0, attenuation_color="#9fe0d0")
SHADE = fl.Material(color="#f5e6cc", emissive="#ffc98c", emissive_strength=1.6)


class Visitor(fl.Camera):
    def on_update(self, dt):
        keys = self.scene.input
        if keys.pressed("space"):
            self.pipeline = "forward" if self.pipeline == "realistic" else "realistic"
            self.scene.exposure = EXPOSURES[str(self.pipeline)]
        if keys.pressed("l"):
            bulb = self.scene.find("Bulb", fl.Light)
            bulb.visible = not bulb.visible
            self.scene.find("Shade", fl.Mesh).material = SHADE if bulb.visible else PLASTER


def build():
    scene = fl.Scene(exposure=EXPOSURES["realistic"], sky_intensity=3)

    def put(material, position, size, shape=None, **more):
        source = shape or "builtin:cube"
        return scene.add(fl.Mesh(source, material=material, position=position, scale=size, **more))

    def soft(material, position, size, **more):
        put(material, position, 1, cushion(size), **more)

    left, back = -WIDTH / 2, -DEPTH / 2
    put(OAK, (0, -WALL / 2, 0), (WIDTH + 2 * WALL, WALL, DEPTH + 2 * WALL))
    put(PLASTER, (0, HEIGHT + WALL / 2, 0), (WIDTH + 2 * WALL, WALL, DEPTH + 2 * WALL))
    put(SAGE, (0, HEIGHT / 2, back - WALL / 2), (WIDTH, HEIGHT, WALL))
    put(PLASTER, (0, HEIGHT / 2, WALL / 2 - back), (WIDTH, HEIGHT, WALL))
    put(PLASTER, (WALL / 2 - left, HEIGHT / 2, 0), (WALL, HEIGHT, DEPTH + 2 * WALL))
    put(PAINT, (0, 0.06, back + 0.01), (WIDTH, 0.12, 0.02))
    put(PAINT, (left + 0.01, 0.06, 0), (0.02, 0.12, DEPTH))
    put(fl.Material(color="#62794a"), (0, -0.3, 0), 200, "builtin:plane")

    # The left wall, around a window from z = -2 to 0.6 and y = 0.6 to 2.4.
    x = left - WALL / 2
    for y, z, height, length in (1.4, -2.625, 2.8, 1.25), (1.4, 1.925, 2.8, 2.65):
        put(PLASTER, (x, y, z), (WALL, height, length))
    for y, height in (0.3, 0.6), (2.6, 0.4):
        put(PLASTER, (x, y, -0.7), (WALL, height, 2.6))
    for z in np.linspace(-1.98, 0.58, 4):
        put(PAINT, (x, 1.5, z), (0.06, 1.8, 0.05))
    for y in 0.63, 1.9, 2.38:
        put(PAINT, (x, y, -0.7), (0.055, 0.05, 2.6))
    put(PAINT, (left - 0.03, 0.6, -0.7), (0.24, 0.04, 2.75))

    soft(VELVET, (0.1, 0.24, -2.45), (2.2, 0.24, 0.9))
    for x in -0.38, 0.58:
        soft(VELVET, (x, 0.43, -2.37), (0.95, 0.17, 0.78))
        soft(VELVET, (x, 0.7, -2.76), (0.95, 0.5, 0.2), rotation=(-10, 0, 0))
    for x in -0.95, 1.15:
        soft(VELVET, (x, 0.41, -2.45), (0.2, 0.56, 0.92))
        for z in -2.8, -2.1:
            put(WALNUT, (x, 0.07, z), (0.05, 0.14, 0.05), "builtin:cylinder")
    linen = fl.Material(color="#e3c36a", roughness=1)
    soft(linen, (-0.58, 0.7, -2.55), (0.42, 0.42, 0.13), rotation=(-22, 20, 0))

    rug = rings((225, 218, 200), (60, 86, 110), (225, 218, 200), (200, 190, 170))
    put(fl.Material(texture=rug, roughness=1), (0.1, 0.006, -1), (2.6, 1, 1.8), "builtin:plane")
    put(WALNUT, (0.1, 0.4, -1), (1, 0.035, 1), "builtin:cylinder")
    for angle in np.radians([20, 140, 260]):
        place = 0.1 + 0.36 * np.cos(angle), 0.2, -1 + 0.36 * np.sin(angle)
        put(BRASS, place, (0.03, 0.39, 0.03), "builtin:cylinder")
    put(GLASS, (-0.08, 0.528, -0.95), 0.22, "builtin:sphere")
    put(BRASS, (0.3, 0.488, -0.85), 0.14, "builtin:sphere")

    put(
        BRASS,
        (0.1, 1.62, back + 0.015),
        (1.06, 0.03, 1.06),
        "builtin:cylinder",
        rotation=(90, 0, 0),
    )
    put(MIRROR, (0.1, 1.62, back + 0.02), (1, 0.03, 1), "builtin:cylinder", rotation=(90, 0, 0))
    art = fl.Material(texture=rings((230, 170, 70), (190, 80, 50), (240, 230, 210), (50, 80, 110)))
    put(WALNUT, (-1.5, 1.9, -back - 0.02), (1.3, 1.3, 0.04))
    put(art, (-1.5, 1.9, -back - 0.045), 1.2, "builtin:quad", rotation=(0, 180, 0))

    spines = ["#35546e", "#b4532f", "#e3c36a", "#e9e4da", "#4b6b52", "#2b2b30"]
    for x in 1.55, 2.35:
        put(WALNUT, (x, 1.05, back + 0.17), (0.03, 2.1, 0.32))
    for y in np.arange(0.1, 2.2, 0.4):
        put(WALNUT, (1.95, y, back + 0.17), (0.8, 0.03, 0.32))
        x, end = 1.58, random.uniform(1.95, 2.28)
        while x < end and y < 2:
            thick, tall = random.uniform((0.025, 0.2), (0.06, 0.31))
            cloth = fl.Material(color=spines[random.integers(len(spines))], roughness=0.8)
            put(cloth, (x + thick / 2, y + 0.015 + tall / 2, back + 0.2), (thick, tall, 0.18))
            x += thick + 0.003

    put(BRASS, (-1.6, 0.012, -2.55), (0.3, 0.024, 0.3), "builtin:cylinder")
    put(BRASS, (-1.6, 0.7, -2.55), (0.022, 1.4, 0.022), "builtin:cylinder")
    put(SHADE, (-1.6, 1.55, -2.55), 0.36, "builtin:sphere", name="Shade")
    scene.add(
        fl.Light(
            name="Bulb", position=(-1.6, 1.55, -2.55), color="#ffc98c", intensity=0.12, range=2
        )
    )
    scene.add(
        fl.Light(type="directional", direction=(1, -0.62, -0.22), color="#fff0dc", intensity=1.5)
    )
    camera = Visitor(
        position=(1.5, 1.3, 1.9), fov=44, fly=1.5, pipeline="realistic", tone_map="agx"
    )
    scene.add(camera).look_at((-0.35, 1.05, -2.2))
    return scene


if __name__ == "__main__":
    fl.run(build())
