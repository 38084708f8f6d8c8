"""How fast Crystal Space worlds load and light, and how both grow with a mesh's size.

    python benchmarks/genmesh.py [WORLD_FOLDER_OR_ZIP]

Each figure is process CPU time, the least of five runs.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from lxml import etree

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.formats.crystal import bsp
from footlight.formats.crystal.api import Factory
from footlight.formats.crystal.definitions import SectorLight
from footlight.formats.crystal.lighting import SectorLighting
from footlight.formats.crystal.models import precompute
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.crystal.world import LinkedWorld, placed_meshes


def fastest(*jobs: Callable[[], object], runs: int = 5) -> list[float]:
    """Return each job's best time. Runs are interleaved, so that load affects all alike."""
    best = [math.inf] * len(jobs)
    for _ in range(runs):
        for index, job in enumerate(jobs):
            start = time.process_time()
            job()
            best[index] = min(best[index], time.process_time() - start)
    return best


def opened(location: Path) -> tuple[Library, CrystalReader, File]:
    library = Library()
    library.files.add(location)
    reader = library.register(CrystalReader)
    file = library.find("world")
    if file is None:
        sys.exit(f"{location} holds no file named 'world'")
    return library, reader, file


def load(location: Path) -> LinkedWorld:
    _, reader, file = opened(location)
    return reader.world(file)


def light(world: LinkedWorld) -> None:
    """Light every vertex with shadows, as if every object had `localshadows`."""
    for sector in world.sectors.values():
        objects = placed_meshes(sector)
        precompute(SectorLighting(sector.lights, objects), objects)


def measure_world(location: Path) -> None:
    world = load(location)
    texts = [d.file.read_untracked().replace(b"<?xml ?>", b"") for d in world.documents]
    objects = [mesh for sector in world.sectors.values() for mesh, _ in placed_meshes(sector)]
    vertices = sum(len(mesh.geometry.positions) for mesh in objects if mesh.geometry)
    lights = sum(len(sector.lights) for sector in world.sectors.values())
    print(f"{sum(map(len, texts)) / 1e6:.1f} MB of XML, {vertices:,} vertices, {lights} lights")

    def parse() -> None:
        for text in texts:
            etree.fromstring(text)

    def read_and_parse() -> None:
        for document in world.documents:
            etree.fromstring(document.file.read_untracked().replace(b"<?xml ?>", b"", 1))

    def everything() -> None:
        library, _, file = opened(location)
        library.get(Prefab, file.name)

    bare, read, loading, lit, whole = fastest(
        parse, read_and_parse, lambda: load(location), lambda: light(world), everything
    )
    print(f"  lxml's bare parse      {bare * 1000:7.0f} ms")
    print(f"  reading and parsing    {read * 1000:7.0f} ms")
    print(f"  load                   {loading * 1000:7.0f} ms  {loading / bare:5.2f} × the parse")
    print(f"  static lighting        {lit * 1000:7.0f} ms  {lit / loading:5.2f} × the load")
    print(f"  load, light and lower  {whole * 1000:7.0f} ms  {whole / bare:5.2f} × the parse")


def hills(vertices: int) -> Factory:
    """Return the same rolling ground, which shadows itself, at some fineness."""
    side = round(math.sqrt(vertices))
    x, z = np.meshgrid(*[np.linspace(-10, 10, side)] * 2)
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    positions = np.column_stack([x.ravel(), (np.sin(x) * np.cos(z)).ravel(), z.ravel()])
    return Factory(positions.round(6), triangles, localshadows=True)


def growth_jobs(folder: Path, vertices: int) -> dict[str, Callable[[], object]]:
    folder.mkdir()
    factory = hills(vertices)
    factory.save(folder / "world")
    objects = [(next(iter(load(folder).factories.values())), np.eye(4))]
    lamp = SectorLight(center=(1, 2.5, 2), radius=40, influence=40)
    lights = [lamp, replace(lamp, center=(-12, 3, 0))]
    return {
        "load and lower": lambda: opened(folder)[0].get(Model, "world"),
        "static lighting": lambda: precompute(SectorLighting(lights, objects), objects),
    }


def measure_growth() -> None:
    print("10,000 vertices, then 100,000")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (growth_jobs(Path(folder, str(n)), n) for n in (10_000, 100_000))
        for name in small:
            first, second = fastest(small[name], large[name])
            times = f"{first * 1000:7.0f} ms {second * 1000:7.0f} ms"
            print(f"  {name:22} {times} {second / first:5.1f} ×")
    mesh = hills(10_000)
    tree = bsp.build_tree(mesh.positions, mesh.triangles)
    build, sort = fastest(
        lambda: bsp.build_tree(mesh.positions, mesh.triangles),
        lambda: tree.order(np.array([3.0, 2.0, 1.0])),
    )
    print(f"back2front, {len(mesh.triangles):,} triangles in {len(tree.corners):,} pieces")
    print(f"  build {build * 1000:.0f} ms, each view {sort * 1000:.1f} ms")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure_world(Path(argument))
    measure_growth()
