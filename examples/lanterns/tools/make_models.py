"""Writes the game's models."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from kit import Node, Solid, ball, box, glb, lathe, post

random = np.random.default_rng(7)
GRASS, MOSS, EARTH, ROCK, DEEP = "#7fc46a", "#459a6c", "#9a6650", "#84688a", "#4d4278"
RED, WOOD, CREAM, SLATE, FLAME = "#d8463c", "#6b4238", "#fff1dc", "#39406b", "#ffa63d"


def island(radius: float, sides: int) -> list[Node]:
    """Its top is flat, at y = 0."""
    depth = 1.1 * radius + 0.4
    crag = [(0, -1.0, DEEP), (0.22, -0.8, DEEP), (0.45, -0.62, ROCK), (0.6, -0.44, ROCK)]
    crag += [(0.84, -0.3, "#b07f78"), (0.86, -0.19, EARTH), (0.95, -0.03, "#6e4640")]
    rock = lathe([(r * radius, y * depth - 0.15, c) for r, y, c in crag], sides * 2 // 3, 0.5)
    rock = rock.rough(np.array([0.055, 0.02, 0.055]) * radius, random)
    for angle in random.uniform(0, 2 * np.pi, sides // 5):
        spike = lathe([(0, -1, DEEP), (0.2, -0.45, ROCK), (0.3, 0, EARTH)], 5, 0.5)
        place = np.sin(angle) * 0.6 * radius, -0.5, np.cos(angle) * 0.6 * radius
        rock += spike.rough(0.04, random).at(*place, scale=depth * random.uniform(0.6, 0.85))
    rim = [(0.8 * radius, -0.4, MOSS), (1.02 * radius, -0.42, MOSS), (1.04 * radius, -0.14, MOSS)]
    top = [(share * radius, 0, GRASS) for share in (0.98, 0.75, 0.5, 0.25, 0)]
    turf = lathe(rim + top, sides, 0.5).rough(np.array([0.02, 0, 0.02]) * radius, random)
    turf.points[sides : 2 * sides, 1] += random.uniform(-0.2, 0.1, sides)
    x, _, z = turf.points.T
    patches = (np.sin(x * 0.9 + 1) * np.cos(z * 0.8))[:, None] * (0.07, 0.04, -0.01)
    return [Node(rock + replace(turf, colors=turf.colors + patches))]


def meadow() -> list[Node]:
    """Tufts and flowers for an island of radius 6."""
    plants = []
    for number in range(120):
        angle, reach = random.uniform(0, 2 * np.pi), 5.7 * random.uniform(0.03, 1) ** 0.3
        spot = np.sin(angle) * reach, 0, np.cos(angle) * reach
        if number % 4:
            for turn in random.uniform(0, 360) + np.arange(3) * 120:
                blade = lathe([(0.06, 0, "#6dbb66"), (0, random.uniform(0.25, 0.5), "#d4ea7c")], 3)
                plants.append(blade.at(0, 0, 0.05, turn=(18, 0, 0)).at(*spot, turn=(0, turn, 0)))
        else:
            petals = random.choice([CREAM, "#ff9ec4", "#ffd95e", "#b7a8ff"])
            rings = [
                (0.02, 0, MOSS),
                (0.015, 0.3, GRASS),
                (0.11, 0.38, petals),
                (0, 0.36, "#ffd95e"),
            ]
            plants.append(lathe(rings, 5).at(*spot, turn=(12, random.uniform(0, 360), 0)))
    field = sum(plants)
    return [Node(field, alphas=np.ones(len(field.points)))]


def blossom() -> list[Node]:
    trunk = lathe([(0.42, 0, WOOD), (0.24, 0.4, WOOD), (0.19, 1.5, WOOD), (0.1, 2.8, WOOD)], 6, 0.3)
    tree = trunk.rough((0.05, 0, 0.05), random)
    tree += post(0.09, 1.4, WOOD, sides=5).at(0, 1.4, 0, turn=(0, 0, -48))
    tree += post(0.09, 1.3, WOOD, sides=5).at(0, 1.6, 0, turn=(15, 0, 50))
    puffs = [(0, 3.3, 0, 1.3), (1.2, 2.6, 0.2, 0.95), (-1.2, 2.75, 0.3, 0.9), (0, 2.7, -1, 1)]
    for *place, size in [*puffs, (0.2, 2.7, 0.95, 0.75)]:
        puff = ball("#d9578f", "#ffd0dc", 9, 0.5).rough(0.1, random)
        tree += puff.at(*place, scale=np.array([1, 0.78, 1]) * size)
    return [Node(tree)]


def pine() -> list[Node]:
    tree = post(0.18, 1, WOOD, sides=6)
    for tier in range(4):
        rings = [(0, 0.15, "#1c4a55"), (1, 0, "#22665f"), (0, 1.3, "#6fbf80")]
        cone = lathe(rings, 7).rough(0.07, random)
        tree += cone.at(0, 0.75 + tier * 0.72, 0, scale=1.25 - tier * 0.2, turn=(0, tier * 25, 0))
    return [Node(tree)]


def boulders() -> list[Node]:
    spots = [(0, 0.2, 0, 0.6), (0.65, 0.08, 0.3, 0.33), (-0.4, 0.05, 0.55, 0.22)]
    rocks = [ball("#6f6790", "#c3bad0", 6, 0.5).rough(0.16, random) for _ in spots]
    return [
        Node(
            sum(rock.at(*spot[:3], scale=spot[3]) for rock, spot in zip(rocks, spots, strict=True))
        )
    ]


def gate() -> list[Node]:
    frame = box(RED).at(0, 2.75, 0, scale=(3.9, 0.22, 0.2))
    frame += box(RED).at(0, 3.35, 0, scale=(4.1, 0.24, 0.3)) + box(RED).at(0, 3, 0, scale=0.24)
    frame += box(SLATE).at(0, 3.55, 0, scale=(3.2, 0.18, 0.46))
    for side in (-1, 1):
        frame += post(0.17, 3.3, RED, sides=8).at(side * 1.45, 0, 0)
        frame += post(0.23, 0.45, SLATE, sides=8).at(side * 1.45, 0, 0)
        frame += box(SLATE).at(side * 2, 3.63, 0, scale=(0.9, 0.18, 0.46), turn=(0, 0, side * 11))
    return [Node(frame)]


def lantern() -> list[Node]:
    """The stone; its flame is an entity of its own, at y = 1.42."""
    pale, dark = "#cfc6d8", "#8b82a6"
    foot = [(0.55, 0, dark), (0.55, 0.16, pale), (0.24, 0.26, pale), (0.17, 0.9, pale)]
    stone = lathe([*foot, (0.5, 1.06, dark), (0.5, 1.16, pale), (0, 1.16, pale)], 6)
    roof = [(0, 1.68, SLATE), (0.78, 1.66, SLATE), (0.74, 1.74, SLATE), (0.3, 1.95, "#59629b")]
    stone += lathe([*roof, (0.06, 2.2, "#59629b")], 6) + ball("#ffce6b").at(0, 2.26, 0, scale=0.1)
    for turn in range(30, 390, 60):
        stone += post(0.04, 0.55, RED).at(0, 1.15, 0.38).at(turn=(0, turn, 0))
    return [Node(stone)]


def lighthouse() -> list[Node]:
    """Its lamp is an entity of its own, at y = 8.9."""
    tower = post(2.1, 0.5, "#8b82a6", "#cfc6d8", 12)
    for band in range(5):
        low, color = 0.5 + band * 1.5, (CREAM, RED)[band % 2]
        radius = 1.75 - band * 0.13
        tower += lathe([(radius, low, color), (radius - 0.13, low + 1.5, color)], 12)
    tower += lathe([(1.1, 7.6, SLATE), (1.7, 8, SLATE), (1.7, 8.15, SLATE), (0, 8.15, SLATE)], 12)
    tower += lathe(
        [
            (1.62, 8.6, CREAM),
            (1.68, 8.6, CREAM),
            (1.68, 8.68, CREAM),
            (1.62, 8.68, CREAM),
            (1.62, 8.6, CREAM),
        ],
        12,
    )
    for turn in range(15, 375, 30):
        tower += post(0.04, 0.5, CREAM).at(0, 8.15, 1.64).at(turn=(0, turn, 0))
    for turn in range(30, 390, 60):
        tower += post(0.06, 1.6, SLATE).at(0, 8.15, 0.95).at(turn=(0, turn, 0))
    tower += lathe([(0, 9.7, SLATE), (1.4, 9.7, RED), (0.5, 10.6, RED), (0, 11.6, "#ffce6b")], 12)
    tower += box(WOOD).at(0, 1.05, 1.6, scale=(0.9, 1.3, 0.3))
    panes = sum(box(FLAME).at(0, y, 1.68 - y * 0.087, scale=(0.36, 0.56, 0.2)) for y in (2.8, 5.8))
    return [Node(tower), Node(panes, light=FLAME, glow=2)]


def raft() -> list[Node]:
    shades = ["#c98f5a", "#b57b4d", "#d39d66"]
    planks = [
        box(shades[i % 3]).at(i * 0.5 - 1.25, -0.1, 0, scale=(0.47, 0.2, 3)) for i in range(6)
    ]
    beams = [box(WOOD).at(0, -0.3, z, scale=(3.1, 0.22, 0.3)) for z in (-1, 1)]
    stone = lathe([(0, -1.5, "#7fe9ff"), (0.4, -0.75, "#7fe9ff"), (0, -0.3, "#7fe9ff")], 5)
    return [Node(sum(planks + beams)), Node(stone, light="#43c8ff", glow=2.5)]


def mushroom() -> list[Node]:
    cap = [(0, 0.45, CREAM), (0.95, 0.4, "#ffc9a8"), (1, 0.52, "#7a4fe0"), (0.8, 0.8, "#9563f2")]
    body = lathe([*cap, (0.4, 0.97, "#b688ff"), (0, 1, "#b688ff")], 14)
    body += lathe([(0.42, 0, CREAM), (0.3, 0.5, CREAM)], 10)
    dot = ball(CREAM, sides=8).at(scale=(0.16, 0.05, 0.16))
    dots = sum(dot.at(0, 0.85, 0.68, turn=(28, 0, 0)).at(turn=(0, t, 0)) for t in range(0, 360, 60))
    return [Node(body, smooth=True), Node(dots + dot.at(0, 1, 0), light="#9ff3ff", glow=1.6)]


def thorns(count: int, place) -> Solid:
    thorn = lathe([(0.1, 0, "#57307a"), (0, 0.36, "#ff5d8f")], 4)
    return sum(place(thorn, number) for number in range(count))


def bramble() -> list[Node]:
    """A thorny log along X, 9 long."""
    log = post(0.2, 9, "#3a2552", sides=6).at(4.5, 0, 0, turn=(0, 0, 90))
    spikes = thorns(
        56, lambda t, i: t.at(0, 0.12, 0).at(i * 0.16 - 4.4, 0, 0, turn=(i * 137, 0, 0))
    )
    return [Node(log), Node(spikes, light="#ff2d75", glow=0.35)]


def gloom() -> list[Node]:
    def spread(thorn: Solid, i: int) -> Solid:
        return (
            thorn.at(0, 0.42, 0)
            .at(turn=(np.degrees(np.arccos(1 - i / 14)) * 0.85 - 30, 0, 0))
            .at(turn=(0, 0, i * 137))
            .at(turn=(-90, 0, 0))
        )

    eye = ball(CREAM, sides=8).at(scale=(0.13, 0.07, 0.05))
    eyes = sum(eye.at(side * 0.19, 0.08, 0.45, turn=(0, side * 22, side * 24)) for side in (-1, 1))
    body = ball("#221639", "#47306e").at(scale=0.5)
    return [Node(body, smooth=True), Node(thorns(26, spread)), Node(eyes, light="#ff4f8b", glow=4)]


def ember() -> list[Node]:
    rings = [(0, -0.26, FLAME), (0.19, -0.12, FLAME), (0.19, 0.04, FLAME), (0, 0.38, FLAME)]
    return [Node(lathe(rings, 6, 0.5), light="#ffa51f", glow=4)]


def sky_lantern() -> list[Node]:
    rings = [
        (0, -0.5, FLAME),
        (0.3, -0.5, FLAME),
        (0.45, 0.25, RED),
        (0.3, 0.5, RED),
        (0, 0.55, RED),
    ]
    return [Node(lathe(rings, 6), light="#ff9a2a", glow=3.5)]


def waterfall() -> list[Node]:
    """A stream along +Z that pours over an edge at the origin."""
    path = np.array(
        [
            (0.03, -1.7),
            (0.03, -1.2),
            (0.03, -0.1),
            (-0.15, 0.25),
            (-0.8, 0.5),
            (-3, 0.7),
            (-10, 0.9),
        ]
    )
    along = np.cumsum(np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T))
    points = np.array(
        [
            (x * (0.55 + d * 0.03), y, z)
            for (y, z), d in zip(path, along, strict=True)
            for x in (-1, 1)
        ]
    )
    faces = (np.arange(0, 12, 2)[:, None, None] + [(0, 2, 1), (1, 2, 3)]).reshape(-1, 3)
    uvs = np.column_stack([np.tile([0, 1], 7), along.repeat(2) / 3])
    alphas = np.repeat([0, 0.9, 0.9, 0.95, 0.9, 0.8, 0], 2)
    return [Node(Solid(points, faces, np.ones(points.shape)), alphas=alphas, uvs=uvs)]


def beam() -> list[Node]:
    cone = lathe([(0.25, 0.3, "#ffd696"), (0.8, 7, "#ffd696"), (2.6, 30, "#ffd696")], 16)
    both = cone.at(turn=(0, 0, 90)) + cone.at(turn=(0, 0, -90))
    return [Node(both, alphas=np.tile(np.repeat([0.3, 0.07, 0], 16), 2))]


def fox() -> tuple[list[Node], dict]:
    """It faces +Z and stands on the origin."""
    fur, dark = "#ff8a3c", "#4a2c3a"

    def blob(color: str, *place: float, scale, turn=(0, 0, 0), sides=12) -> Solid:
        return ball(color, sides=sides).at(*place, scale=scale, turn=turn)

    face = blob(fur, 0, 0.27, 0, scale=(0.4, 0.33, 0.35), sides=18)
    face += blob(CREAM, 0, 0.16, 0.28, scale=(0.16, 0.12, 0.19))
    face += blob(dark, 0, 0.21, 0.46, scale=(0.05, 0.04, 0.04), sides=8)
    for side in (-1, 1):
        face += blob(
            CREAM, side * 0.22, 0.15, 0.12, scale=(0.22, 0.13, 0.19), turn=(0, 0, side * 8)
        )
        face += blob(dark, side * 0.17, 0.33, 0.3, scale=(0.042, 0.062, 0.03), sides=8)
        ear = lathe([(0.16, 0, fur), (0.13, 0.17, fur), (0.08, 0.28, dark), (0, 0.42, dark)], 8)
        ear += lathe([(0.1, 0.02, CREAM), (0, 0.28, CREAM)], 6).at(0, 0, 0.09)
        face += ear.at(side * 0.21, 0.47, -0.03, scale=(1, 1, 0.65), turn=(0, 0, side * -20))
    coat = [
        (0, 0.02, "#1f6f8f"),
        (0.33, 0, "#1f6f8f"),
        (0.29, 0.18, "#2c9cb8"),
        (0.17, 0.46, "#2c9cb8"),
    ]
    torso = lathe(coat, 14) + blob("#ffd95e", 0, 0.45, 0, scale=(0.26, 0.09, 0.25))
    brush = [(0, 0, fur), (0.1, 0.1, fur), (0.2, 0.35, fur), (0.19, 0.5, fur), (0.17, 0.55, CREAM)]
    tail = lathe([*brush, (0.09, 0.7, CREAM), (0, 0.82, CREAM)], 10).at(turn=(-62, 0, 0))
    arm = blob("#2c9cb8", 0, -0.12, 0, scale=(0.08, 0.16, 0.08)) + blob(
        dark, 0, -0.27, 0, scale=0.07
    )
    leg = blob(dark, 0, -0.13, 0, scale=(0.08, 0.17, 0.08))
    leg += blob(dark, 0, -0.24, 0.04, scale=(0.09, 0.06, 0.13))
    limbs = [
        Node(face, "head", (0, 0.48, 0), smooth=True),
        Node(tail, "tail", (0, 0.1, -0.2), smooth=True),
        Node(arm.at(turn=(0, 0, 28)), "left arm", (0.2, 0.38, 0), smooth=True),
        Node(arm.at(turn=(0, 0, -28)), "right arm", (-0.2, 0.38, 0), smooth=True),
        Node(leg, "left leg", (0.13, 0.02, 0), smooth=True),
        Node(leg, "right leg", (-0.13, 0.02, 0), smooth=True),
    ]
    wave = np.sin(np.linspace(0, 2 * np.pi, 13))

    def clip(seconds: float, bob, **turns) -> tuple[float, dict]:
        tracks = {("body", "translation"): [(0, 0.28 + bob(w), 0) for w in wave]}
        for name, turn in turns.items():
            tracks[name.replace("_", " "), "rotation"] = [turn(w) for w in wave]
        return seconds, tracks

    clips = {
        "idle": clip(
            2, lambda w: 0.012 * w, head=lambda w: (0, 0, 4 * w), tail=lambda w: (0, 22 * w, 0)
        ),
        "run": clip(
            0.42,
            lambda w: 0.08 * abs(w),
            body=lambda w: (12, 7 * w, 0),
            head=lambda w: (-8, -5 * w, 0),
            tail=lambda w: (-22, 18 * w, 0),
            left_leg=lambda w: (60 * w, 0, 0),
            right_leg=lambda w: (-60 * w, 0, 0),
            left_arm=lambda w: (-60 * w, 0, 0),
            right_arm=lambda w: (60 * w, 0, 0),
        ),
        "jump": clip(
            0.6,
            lambda w: 0,
            tail=lambda w: (-25 + 8 * w, 0, 0),
            left_leg=lambda w: (-45, 0, 0),
            right_leg=lambda w: (40, 0, 0),
            left_arm=lambda w: (0, 0, 75 + 10 * w),
            right_arm=lambda w: (0, 0, -75 - 10 * w),
        ),
        "cheer": clip(
            0.9,
            lambda w: 0.25 * abs(w),
            head=lambda w: (-12, 0, 9 * w),
            tail=lambda w: (10, 35 * w, 0),
            left_arm=lambda w: (0, 0, 95 + 20 * w),
            right_arm=lambda w: (0, 0, -95 + 20 * w),
        ),
    }
    return [Node(torso, "body", (0, 0.28, 0), limbs, smooth=True)], clips


if __name__ == "__main__":
    models = {"island": glb(island(6, 30)), "stone": glb(island(1.4, 10)), "fox": glb(*fox())}
    plain = meadow, blossom, pine, boulders, gate, lantern, lighthouse, raft, mushroom, bramble
    models |= {
        make.__name__: glb(make()) for make in (*plain, gloom, ember, sky_lantern, waterfall, beam)
    }
    for name, data in models.items():
        (Path(__file__).parent.parent / "models" / f"{name}.glb").write_bytes(data)
