"""Writing small Crystal Space files and reading them back."""

import numpy as np

from footlight.assets.library import Library
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.images.reader import ImageReader

BOX = '<box><min x="-1" y="-1" z="-1"/><max x="1" y="1" z="1"/></box>'
TRIANGLE = '<v x="0"/><v y="1"/><v x="1"/><t v1="0" v2="1" v3="2"/>'


def tag(name, keys, values):
    said = " ".join(f'{key}="{value}"' for key, value in zip(keys, values, strict=True))
    return f"<{name} {said}/>"


def xyz(name, values):
    return tag(name, "xyz", values)


def rgb(name, values):
    return tag(name, ("red", "green", "blue"), values)


def factory(params, name="f", beside=""):
    plugin = "<plugin>genmeshfact</plugin>"
    return f'<meshfact name="{name}">{plugin}<params>{params}</params>{beside}</meshfact>'


def meshobj(params="", name="o", of="f", beside=""):
    params = f"<params><factory>{of}</factory>{params}</params>"
    return f'<meshobj name="{name}"><plugin>genmesh</plugin>{params}{beside}</meshobj>'


def light(center, color=(1, 1, 1), radius=20, more="", name="lamp"):
    said = f"{xyz('center', center)}{rgb('color', color)}<radius>{radius}</radius>{more}"
    return f'<light name="{name}">{said}</light>'


def sector(*items, name="room"):
    return f'<sector name="{name}">{"".join(items)}</sector>'


def world(*items):
    return f"<world>{''.join(items)}</world>"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def open_library(folder, files=None):
    write(folder, files or {})
    library = Library()
    library.files.add(folder)
    for reader in (ImageReader, CrystalReader):
        library.register(reader)
    return library


def inspect(folder, files=None):
    """Return what a folder's files define, and the diagnostics of reading and lowering them."""
    library = open_library(folder, files)
    reader = library.reader(CrystalReader)
    own = [file for file in library.listing() if library.reader_of(file) is reader]
    found = dict(reader.inspect(own))
    for file in own:
        for kind, name in reader.contents(file):
            assert library.require(kind, name) is not None
    library.close()
    return found, list(library.report)


def crossings(origin, directions, triangles):
    """Return where each ray meets each triangle, in lengths of the ray, or NaN: brute force."""
    a, b, c = (triangles[None, :, corner] for corner in range(3))
    rays = directions[:, None]
    across, up = np.cross(rays, c - a), np.cross(origin - a, b - a)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 1 / ((b - a) * across).sum(-1)
        u, v = ((origin - a) * across).sum(-1) * scale, (rays * up).sum(-1) * scale
        t = ((c - a) * up).sum(-1) * scale
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.nan)
