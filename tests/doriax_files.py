"""Writes Doriax projects, with the keys that its editor saves."""

import base64

import numpy as np
import yaml
from PIL import Image

from footlight.core.diagnostics import Diagnostics
from footlight.importer.project import convert

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def entity(id, name, at=(0, 0, 0), children=(), extra=None, **components):
    placed = {} if at is None else {"transform": {"position": list(at), "rotation": [1, 0, 0, 0]}}
    made = {"type": "Entity", "entity": id, "name": name, "components": placed | components}
    return made | ({"children": list(children)} if children else {}) | (extra or {})


def texture(path):
    return {"textureType": "2D", "source": "path", "path": path, "magFilter": "nearest"}


def submesh(path=None, color=(1, 1, 1, 1), **more):
    material = {"baseColorFactor": list(color), "metallicFactor": 0}
    return {"material": material | ({"baseColorTexture": texture(path)} if path else {}), **more}


def buffer(array, *attributes):
    listed = [
        {"type": kind, "dataType": data, "elements": size, "offset": offset, "count": len(array)}
        for kind, data, size, offset in attributes
    ]
    data = base64.b64encode(array.tobytes()).decode()
    return {"stride": array[0].nbytes, "count": len(array), "attributes": listed, "data": data}


def quad(*submeshes, **more):
    """A square 2 wide that faces +Z. Its first triangle is the lower right one."""
    corners = [(-1, -1, 0, 1), (1, -1, 1, 1), (1, 1, 1, 0), (-1, 1, 0, 0)]
    vertices = np.array([(x, y, 0, u, v, 0, 0, 1) for x, y, u, v in corners], "<f4")
    layout = ("position", "float", 3, 0), ("texcoord1", "float", 2, 12), ("normal", "float", 3, 20)
    indices = buffer(np.array([0, 1, 2, 0, 2, 3], "<u2"), ("index", "unsigned_short", 1, 0))
    parts = list(submeshes or [submesh()])
    return {"buffer": buffer(vertices, *layout), "indices": indices, "submeshes": parts, **more}


def script(path, kind="lua", **properties):
    """A property is its kind, its value, and perhaps a scene's id."""
    keys = "type", "value", "sceneId"
    listed = [{"name": n, **dict(zip(keys, p, strict=False))} for n, p in properties.items()]
    name = path.rpartition("/")[2].partition(".")[0]
    return {"scripts": [{"type": kind, "path": path, "className": name, "properties": listed}]}


def lua(doriax, lines, **properties):
    """A script whose `init` has these lines."""
    declared = ", ".join(f'{{name="{name}", type="entity"}}' for name in properties)
    doriax.write(
        "S.lua", f"return {{ properties = {{{declared}}}, init = function(self)\n{lines}\nend }}"
    )
    return script("S.lua", **properties)


def box2d(left, bottom, right, top, **more):
    corners = [[left, bottom], [right, bottom], [right, top], [left, top]]
    return {"type": "polygon", "vertices": corners, **more}


def layout(width, height, anchor=None, offset=(0, 0)):
    made = {"width": width, "height": height, "positionOffset": list(offset)}
    for side, end in zip(("Left", "Top", "Right", "Bottom"), (0, 0, 1, 1), strict=True):
        if anchor:
            axis = side in ("Top", "Bottom")
            made[f"anchorPoint{side}"], made["usingAnchors"] = anchor[axis], True
            made[f"anchorOffset{side}"] = (end - anchor[axis]) * (width, height)[axis]
    return made


class DoriaxProject:
    def __init__(self, folder):
        self.root, self.output = folder / "original", folder / "new"
        self.settings = {"name": "Game", "canvasWidth": 160, "canvasHeight": 120, "scenes": []}
        self.settings["assetsDir"] = "assets"
        self.documents = {"project.yaml": self.settings}

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def picture(self, name, rows, zoom=1):
        self.write(f"assets/{name}", "")
        pixels = np.array(rows, np.uint8).repeat(zoom, 0).repeat(zoom, 1)
        Image.fromarray(pixels).save(self.root / "assets" / name)

    def scene(self, *entities, name="Main", kind="scene_3d", **more):
        self.settings["scenes"].append({"filepath": f"{name}.scene"})
        head = {"id": len(self.settings["scenes"]), "name": name, "sceneType": kind}
        self.documents[f"{name}.scene"] = head | more | {"entities": list(entities)}

    def bundle(self, name, *members):
        self.documents[name] = {"type": "EntityBundle", "members": list(members)}

    def save(self):
        for name, data in self.documents.items():
            self.write(name, yaml.safe_dump(data, sort_keys=False, default_flow_style=None))

    def convert(self, save=True):
        """Import it, and return the faults."""
        if save:
            self.save()
        convert(self.root, report := Diagnostics()).output.write(self.output)
        return list(report)
