"""Draw every material and compositor in OGRE's media, count those that draw, and save the pictures.

    python benchmarks/ogre_samples.py PATH/TO/ogre OUT_FOLDER

An asset draws if it has a usable technique, its programs link, OpenGL reports no error and there is
more than one colour in the picture. Whether it looks right is for the eye: see the contact sheets.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import footlight as fl
from footlight.assets.material import MaterialAsset
from footlight.assets.pipeline import Pipeline
from footlight.formats.ogre.reader import ScriptReader

WIDTH, HEIGHT, COLUMNS, ROWS = 160, 120, 12, 9


def stage(effects: list[str]) -> fl.Scene:
    scene = fl.Scene(background=(0.25, 0.3, 0.4), ambient=(0.3, 0.3, 0.3))
    lens = {"near": 1, "far": 1000, "pipeline": "classic", "effects": effects}
    scene.add(fl.Camera(position=(30, 40, 130), target=(0, 0, 0), **lens))
    falloff = {"falloff": "polynomial", "falloff_terms": (1,), "range": 1000}
    scene.add(fl.Light(type="point", position=(100, 200, 200), **falloff))
    return scene


def material_scene(name: str, library) -> fl.Scene:
    scene = stage([])
    scene.add(fl.Mesh(source="builtin:sphere", material=name, position=(-30, 0, 10), scale=60))
    scene.add(fl.Mesh(source="builtin:cube", material=name, position=(32, 0, 0), scale=48))
    return scene


def compositor_scene(name: str, library) -> fl.Scene:
    """A compositor that reads another's textures runs after it."""
    owners = [key.rpartition("/")[0] for key in library.get(Pipeline, name).targets]
    scene = stage([*dict.fromkeys(owner for owner in owners if owner != name), name])
    scene.add(fl.Mesh(source="ogrehead.mesh", scale=1.5))
    scene.add(fl.Mesh(material="Examples/Rockwall", position=(0, -45, 0), scale=(200, 5, 200)))
    return scene


def verdict(engine: fl.Engine, kind: type, name: str, pixels: np.ndarray, seen: set) -> str:
    origin = engine.library.reader(ScriptReader).origin(kind, name)
    if any(d.code == "unsupported" and d.where == origin for d in engine.diagnostics):
        return "no usable technique"
    if any(d.code == "shader" and d not in seen for d in engine.diagnostics):
        return "a program does not link"
    if engine.renderer.device.error():
        return "OpenGL error"
    return "draws" if np.ptp(pixels, axis=(0, 1)).any() else "one flat colour"


def save_sheets(pictures: dict[str, np.ndarray], stem: Path) -> None:
    items, cell = list(pictures.items()), HEIGHT + 14
    for page, start in enumerate(range(0, len(items), COLUMNS * ROWS), 1):
        shown = items[start : start + COLUMNS * ROWS]
        sheet = Image.new("RGB", (COLUMNS * WIDTH, -(-len(shown) // COLUMNS) * cell))
        for number, (name, pixels) in enumerate(shown):
            x, y = number % COLUMNS * WIDTH, number // COLUMNS * cell
            sheet.paste(Image.fromarray(pixels), (x, y))
            ImageDraw.Draw(sheet).text((x + 2, y + HEIGHT), name[-29:])
        sheet.save(f"{stem}-{page}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ogre", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", default="", help="a part of the names to draw")
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    assets = [options.ogre / "Media", options.ogre / "Samples/Media"]
    with fl.Engine(assets=assets, on_diagnostic=None) as engine:
        for kind, make in ((MaterialAsset, material_scene), (Pipeline, compositor_scene)):
            pictures, verdicts = {}, defaultdict(list)
            names = engine.library.reader(ScriptReader).names(kind)
            for name in (name for name in names if options.only in name):
                seen = set(engine.diagnostics)
                engine.load(make(name, engine.library))
                engine.step(30)
                pixels = engine.render(WIDTH, HEIGHT)
                verdicts[found := verdict(engine, kind, name, pixels, seen)].append(name)
                if found != "no usable technique":
                    pictures[name] = pixels
            save_sheets(pictures, options.out / kind.__name__.lower())
            for found, names in verdicts.items():
                listed = "" if found == "draws" else f" ({', '.join(names)})"
                print(f"{kind.__name__}: {found}: {len(names)}{listed}")


if __name__ == "__main__":
    main()
