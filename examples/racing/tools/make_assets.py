"""Makes the valley's heights, the models, the flag and the sounds."""

import wave
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parent.parent
RATE = 22050
COLORS = {
    "white": (0.93, 0.93, 0.9),
    "black": (0.12, 0.12, 0.13),
    "glass": (0.1, 0.17, 0.23),
    "steel": (0.6, 0.62, 0.65),
    "amber": (1.0, 0.85, 0.45),
    "red": (0.85, 0.08, 0.06),
}
random = np.random.default_rng(5)


def noise(cells):
    distances = abs(np.linspace(0, cells, 257)[:, None] - np.arange(cells + 1)).clip(0, 1)
    weights = (1 + np.cos(np.pi * distances)) / 2
    return weights @ random.uniform(-1, 1, (cells + 1, cells + 1)) @ weights.T


def valley():
    """Return heights in metres: a lake among hills, within a ring of mountains."""
    z, x = np.mgrid[-256:256:257j, -256:256:257j]
    out = (x**4 + z**4) ** 0.25 + 14 * noise(9)
    rim = (1 - np.cos(np.pi * ((out - 150) / 90).clip(0, 1))) / 2
    ridges = 52 - 52 * abs(noise(11)) - 13 * abs(noise(25)) + 2 * noise(60)
    hills = 15 + 5 * noise(8) + 2.2 * noise(19)
    for east, south, radius, rise in (-22, 42, 52, -21), (25, 52, 32, -9), (68, -48, 38, 19):
        hills += rise * np.exp(-((np.hypot(x - east, z - south) / radius) ** 2))
    return (hills + rim * ridges).clip(0, 100)


def loft(rings):
    """Return the faces that join rings of points and close both ends."""
    sides = [
        [a[n - 1], a[n], b[n], b[n - 1]] for a, b in pairwise(rings) for n in range(len(rings[0]))
    ]
    return [*sides, rings[0][::-1], rings[-1]]


def hull(*sections, x=0.0):
    """Return a solid from its sections, front first: z, half width, bottom, top and chamfer."""
    rings = []
    for z, half, low, high, cut in sections:
        side = [(half, low), (half, high - min(cut * 2.5, 0.9 * (high - low))), (half - cut, high)]
        rings.append([(x + a, y, z) for a, y in side + [(-a, y) for a, y in side[::-1]]])
    return loft(rings)


def box(x, y, z, width, height, depth):
    ends = z - depth / 2, z + depth / 2
    return hull(*((end, width / 2, y - height / 2, y + height / 2, 0.01) for end in ends), x=x)


def axle(*profile, sides=14):
    turns = np.arange(sides) * 2 * np.pi / sides
    return loft([[(x, r * np.cos(a), r * np.sin(a)) for a in turns] for x, r in profile])


def write_model(name, **materials):
    lines = ["mtllib colors.mtl", "s off"]
    numbers = {}
    for material, solids in materials.items():
        lines.append(f"usemtl {material}")
        for face in (face for solid in solids for face in solid):
            points = ["v " + " ".join(f"{n + 0:.3g}" for n in np.round(p, 3)) for p in face]
            for point in points:
                if point not in numbers:
                    numbers[point] = len(numbers) + 1
                    lines.append(point)
            lines.append("f " + " ".join(str(numbers[point]) for point in points))
    (ROOT / "models" / f"{name}.obj").write_text("\n".join(lines) + "\n")


def write_sound(name, samples):
    with wave.open(str(ROOT / "sounds" / f"{name}.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / abs(samples).max() * 24000).astype("<i2").tobytes())


Image.fromarray(np.rint(valley() * 655.35).astype(np.uint16) & 0xFFE0).save(ROOT / "valley.png")
checks = np.indices((3, 24)).sum(axis=0) % 2 * 215 + 25
Image.fromarray(checks.astype(np.uint8)).save(ROOT / "models/flag.png")

(ROOT / "models/colors.mtl").write_text(
    "".join(f"newmtl {name}\nKd {r} {g} {b}\n" for name, (r, g, b) in COLORS.items())
)
BOTH = -1, 1
body = (
    (-1.95, 0.72, 0.42, 0.72, 0.08),
    (-1.7, 0.84, 0.36, 0.86, 0.1),
    (-0.8, 0.86, 0.34, 1.0, 0.08),
    (1.6, 0.86, 0.36, 1.04, 0.08),
    (1.85, 0.8, 0.46, 0.98, 0.08),
)
arch = (-0.6, 0.42, 0.6), (-0.4, 0.74, 0.92), (0, 0.84, 0.97), (0.4, 0.74, 0.94), (0.6, 0.42, 0.6)
arches = [
    hull(*((z + along, 0.17, low, high, 0.06) for along, low, high in arch), x=0.87 * side)
    for side, z in product(BOTH, (-1.2, 1.15))
]
roof = hull(
    (-0.28, 0.6, 1.43, 1.47, 0.04), (0, 0.63, 1.43, 1.52, 0.07), (1.15, 0.62, 1.43, 1.5, 0.07)
)
fins = [box(0.84 * side, 1.36, 1.75, 0.05, 0.22, 0.5) for side in BOTH]
mirrors = [box(0.92 * side, 1.08, -0.5, 0.2, 0.12, 0.08) for side in BOTH]
write_model("paint", white=[hull(*body), *arches, roof, *fins, *mirrors])
cabin = [(-0.85, 0.76, 0.9, 1.0, 0.02), (-0.25, 0.77, 0.9, 1.44, 0.17)]
cabin += [(1.1, 0.77, 0.9, 1.44, 0.17), (1.58, 0.76, 0.9, 1.04, 0.02)]
stripes = [
    hull(*((z, 0.09, top - 0.05, top + 0.008, 0.002) for z, top in run), x=0.15 * side)
    for side in BOTH
    for run in ([(z, top) for z, _, _, top, _ in body], [(-0.28, 1.47), (0, 1.52), (1.15, 1.5)])
]
write_model(
    "trim",
    glass=[hull(*cabin)],
    white=[*stripes, box(0, 1.38, 1.75, 1.66, 0.05, 0.42), box(0, 0.76, 1.85, 0.42, 0.15, 0.03)],
    black=[box(0, 0.45, z, 1.7, 0.2, 0.3) for z in (-1.87, 1.78)]
    + [box(0.5 * side, 1.18, 1.72, 0.06, 0.36, 0.16) for side in BOTH],
    amber=[box(x, 0.66, -1.96, 0.22, 0.16, 0.08) for x in (-0.54, -0.18, 0.18, 0.54)],
    red=[box(0.56 * side, 0.78, 1.85, 0.36, 0.14, 0.05) for side in BOTH],
    steel=[box(0.5 * side, 0.38, 1.92, 0.13, 0.1, 0.2) for side in BOTH],
)
tyre = axle((-0.18, 0.32), (-0.13, 0.4), (0.13, 0.4), (0.18, 0.32))
spokes = box(0, 0, 0, 0.4, 0.44, 0.09), box(0, 0, 0, 0.4, 0.09, 0.44)
write_model("wheel", black=[tyre], steel=[axle((-0.185, 0.24), (0.185, 0.24))], white=spokes)

write_model(
    "post", white=[box(0, 0.2, 0, 0.16, 1.1, 0.16)], red=[box(0, 0.85, 0, 0.17, 0.24, 0.17)]
)

# Whole numbers of cycles in the second, so that the loops have no seam.
seconds = np.arange(RATE) / RATE
firing = sum(
    np.sin(2 * np.pi * (28 * n * seconds + random.random())) / n * (1 if n % 2 == 0 else 0.45)
    for n in range(1, 30)
)
write_sound("engine", np.tanh(firing * (1.6 + 0.3 * np.sin(2 * np.pi * 7 * seconds))))
hertz = np.arange(RATE // 2 + 1)
phases = np.exp(2j * np.pi * random.random(len(hertz)))
write_sound("gravel", np.fft.irfft(phases * hertz / (1 + (hertz / 700) ** 2.2)))
short = seconds[: RATE * 2 // 5]
tone = np.sin(2 * np.pi * 520 * short) + 0.25 * np.sin(2 * np.pi * 1560 * short)
write_sound("beep", tone * np.minimum(short * 200, 1) * (1 - short / 0.4) ** 2)
