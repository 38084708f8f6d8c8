"""Builders of small model files."""

import base64
import io
import json
import struct

import DracoPy
import numpy as np
import PIL.Image
from hypothesis import strategies as st

from footlight.assets.model import Model
from footlight.engine.readers import standard_library

DRACO = "KHR_draco_mesh_compression"
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def library_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    library = standard_library()
    library.files.add(folder)
    return library


def faults(library):
    return [(fault.code, str(fault.where)) for fault in library.report]


def picture(pixels, format="PNG", **options):
    stream = io.BytesIO()
    PIL.Image.fromarray(np.array(pixels, np.uint8)).save(stream, format, **options)
    return stream.getvalue()


def damaged(data):
    """A strategy: the bytes cut short, or with a few of them overwritten."""

    def overwrite(edits):
        copy = bytearray(data)
        for place, patch in edits:
            copy[place : place + len(patch)] = patch
        return bytes(copy)

    places = st.sampled_from(range(len(data)))
    patches = st.binary(min_size=1, max_size=4) | st.sampled_from(
        [b"\xff\xff\xff\x7f", b"\x01\x00\x80\x7f", b"\0\0\0\0", b"-", b"9", b"e99", b" "]
    )
    edits = st.lists(st.tuples(places, patches), min_size=1, max_size=3)
    return places.map(lambda end: data[:end]) | edits.map(overwrite)


def assert_read_or_refused(folder, files, name):
    """Everything in the file either loads or has an error with a fix."""
    library = library_of(folder, files)
    file = library.find(name)
    reader = library.reader_of(file)
    json.dumps(reader.inspect([file]), allow_nan=False)
    for kind, asset in reader.contents(file):
        assert library.require(kind, asset) is not None or library.report.errors
    assert all(fault.fix and fault.file for fault in library.report)


class Gltf:
    """A glTF file under construction. `add` returns the new member's number."""

    def __init__(self, **members):
        self.json = {"asset": {"version": "2.0"}, **members}
        self.data = b""

    def add(self, collection, **member):
        self.json.setdefault(collection, []).append(member)
        return len(self.json[collection]) - 1

    def view(self, data, **more):
        start, self.data = len(self.data), self.data + data + b"\0" * (-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, kind="f4", **more):
        rows = np.array(values, kind).reshape(len(values), -1)
        layout = {"componentType": COMPONENTS[kind], "type": TYPES[rows.shape[1]]}
        view = self.view(rows.tobytes())
        return self.add("accessors", bufferView=view, count=len(rows), **layout, **more)

    def mesh(self, positions=TRIANGLE, attributes=None, **primitive):
        attributes = {"POSITION": self.accessor(positions), **(attributes or {})}
        return self.add("meshes", primitives=[{"attributes": attributes, **primitive}])

    def clip(self, name, *channels):
        """Each channel is a node, a path, times, values and perhaps an interpolation."""
        samplers, targets = [], []
        for node, path, times, values, *interpolation in channels:
            sampler = {"input": self.accessor(times), "output": self.accessor(values)}
            sampler["interpolation"] = interpolation[0] if interpolation else "LINEAR"
            targets.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append(sampler)
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        buffers = [{"byteLength": len(self.data), "uri": uri}]
        return json.dumps({"buffers": buffers, **self.json}, indent=1)

    def binary(self):
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def read(folder, name, content, **others):
    """Return a file's model and library."""
    library = library_of(folder, {name: content, **others})
    return library.require(Model, name), library


def triangles_of(model):
    """Return every triangle's corners in the model's space, of shape (n, 3, 3)."""
    return np.vstack([model.rest_positions(part)[part.mesh.triangles] for part in model.parts])


def surface_of(model, part=0):
    return model.parts[part].material.passes[0].surface


def draco_gltf(positions, faces, **attributes):
    """A file whose one primitive is Draco data, which holds the attributes without loss."""
    arrays = {10 + n: np.array(rows, "f4") for n, rows in enumerate(attributes.values())}
    data = DracoPy.encode(np.array(positions, "f4"), np.array(faces), generic_attributes=arrays)
    decoded = DracoPy.decode(data).get_attribute_by_type(DracoPy.AttributeType.POSITION)
    gltf = Gltf(extensionsUsed=[DRACO], extensionsRequired=[DRACO], nodes=[{"mesh": 0}])
    ids = {"POSITION": decoded["unique_id"], **dict(zip(attributes, arrays, strict=True))}
    accessors = {
        name: gltf.add("accessors", componentType=5126, count=len(rows), type=TYPES[len(rows[0])])
        for name, rows in {"POSITION": positions, **attributes}.items()
    }
    packing = {DRACO: {"bufferView": gltf.view(data), "attributes": ids}}
    gltf.add("meshes", primitives=[{"attributes": accessors, "extensions": packing}])
    return gltf
