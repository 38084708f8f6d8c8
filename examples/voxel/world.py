"""An island of blocks to dig and build in. Each chunk is one mesh, which is its collider too."""

from itertools import product

import numpy as np

import footlight as fl

SIZE, HEIGHT, CHUNK, SEA, REACH = 128, 50, 8, 8, 6
AIR, GRASS, DIRT, STONE, SAND, LOG, LEAVES, PLANKS, BRICK, SNOW, BLOSSOM = range(11)
# For each kind from GRASS on: its tile in the atlas, or those of its top, side and bottom.
TILES: list[int | tuple[int, int, int]] = [(0, 1, 2), 2, 3, 4, (6, 5, 6), 7, 8, 9, 10, 11]
MATERIAL = fl.Material(texture="blocks.png", filter="pixels", roughness=1)
BLOCK = fl.Shape("box", size=0.98)


def noise(random: np.random.Generator, cells: int) -> np.ndarray:
    """Return smooth value noise from 0 to 1, with about that many bumps along each side."""
    distances = abs(np.linspace(0, cells, SIZE)[:, None] - np.arange(cells + 1)).clip(0, 1)
    weights = (1 + np.cos(np.pi * distances)) / 2
    return weights @ random.random((cells + 1, cells + 1)) @ weights.T


def island(random: np.random.Generator) -> np.ndarray:
    inland = (1 - np.hypot(*np.indices((SIZE, SIZE)) * 2 / SIZE - 1) ** 2).clip(0)
    hills = 32 * noise(random, 6) ** 2 + 5 * noise(random, 14) + noise(random, 32)
    heights = (10 * inland**0.5 + inland**1.4 * hills).astype(int)
    top, y = heights[:, None], np.arange(HEIGHT)[:, None]
    layers = [y > top, y < top - 3, top <= SEA, top > 28, top > 22, y < top]
    blocks = np.select(layers, [AIR, STONE, SAND, SNOW, STONE, DIRT], GRASS).astype(np.uint8)
    spread = np.linalg.norm(np.indices((5, 4, 5)).T - (2, 1, 2), axis=3).T
    for column, row in product(range(8, SIZE - 8, 7), repeat=2):
        x, z = random.integers(4, size=2) + (column, row)
        if blocks[x, heights[x, z], z] == GRASS and random.random() < 0.45:
            tip = heights[x, z] + random.integers(5, 8)
            crown = blocks[x - 2 : x + 3, tip - 2 : tip + 2, z - 2 : z + 3]
            leaves = LEAVES if random.random() < 0.8 else BLOSSOM
            crown[(spread + random.random(spread.shape) / 2 < 2.8) & (crown == AIR)] = leaves
            blocks[x, heights[x, z] + 1 : tip, z] = LOG
    return blocks


class World(fl.Object):
    held: int = BRICK

    def on_start(self) -> None:
        self.blocks = island(np.random.default_rng(self.scene.random.getrandbits(32)))
        self.chunks = {}
        for x, z in product(range(SIZE // CHUNK), repeat=2):
            chunk = fl.Mesh(self.mesh_of(x, z), material=MATERIAL, body="static")
            self.chunks[x, z] = self.scene.add(chunk, self)
        self.player = self.scene.find("Player", fl.Camera)
        shore = self.blocks[SIZE // 2, SEA - 1].nonzero()[0][-1]
        self.player.position = SIZE // 2 + 0.5, SEA + 3, shore + 0.5

    def mesh_of(self, x: int, z: int) -> fl.MeshData:
        # The lowest layer is the sea bed's, and only hides the underside of the next.
        region = np.s_[x * CHUNK : (x + 1) * CHUNK, 1:, z * CHUNK : (z + 1) * CHUNK]
        return fl.MeshData.from_voxels(self.blocks, region=region, tiles=TILES, atlas=(4, 3))

    def set_block(self, point: fl.Vec3, kind: int) -> None:
        x, y, z = cell = np.floor(point).astype(int)
        if (cell >= (0, 1, 0)).all() and (cell < self.blocks.shape).all():
            self.blocks[x, y, z] = kind
            # A block on a chunk's edge also hides and shades faces of the next one.
            near = {((x + i) // CHUNK, (z + k) // CHUNK) for i in (-1, 1) for k in (-1, 1)}
            for key in near & self.chunks.keys():
                self.chunks[key].source = self.mesh_of(*key)

    def on_update(self, dt: float) -> None:
        input, player, cursor = self.scene.input, self.player, self.scene.find("Cursor")
        turn = input.pressed("next_block") + round(input.mouse_scroll.y)
        self.held = (self.held - 1 + turn) % len(TILES) + 1
        self.scene.find("Held").frame = np.broadcast_to(TILES[self.held - 1], 3)[1]
        hit = self.scene.raycast(player.position, player.forward, REACH, ignore=player)
        cursor.visible = hit is not None
        if hit and input.mouse_locked:
            cursor.position = fl.Vec3(*np.floor(hit.point - hit.normal / 2) + 0.5)
            free = cursor.position + hit.normal
            if input.pressed("dig"):
                self.set_block(cursor.position, AIR)
            elif input.pressed("place") and not self.scene.shapecast(BLOCK, free, (0, 1, 0), 0):
                self.set_block(free, self.held)
