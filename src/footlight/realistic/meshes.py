"""The bottom level of the ray-tracing hierarchy: a tree over the triangles of each part."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.model import Part
from footlight.core._native import build_bvh
from footlight.core.matrices import Floats

LEAF_SIZE = 4
"""MAX_LEAF of native/sah.c, by which a leaf's number is scaled."""
TRIANGLE_TEXELS, VERTEX_TEXELS = 3, 2


class Blas(NamedTuple):
    box: Floats
    nodes: int
    triangles: int
    """These two are texels."""
    joint: int
    """Of the part's skin, which moves it; -1 for none."""


def build(part: Part, linear_colors: bool) -> tuple[NDArray[np.int32], list[Blas]]:
    """Return a part's texels, and its trees among them.

    A skinned part has a tree for each joint, over the triangles that follow it most, so that no
    pose needs a new one.
    """
    attributes, run = part.mesh.attributes, part.run
    used, corners = np.unique(part.mesh.triangles[run.start : run.stop], return_inverse=True)
    corners = corners.reshape(-1, 3)
    pieces = [_vertices({name: array[used] for name, array in attributes.items()}, linear_colors)]
    positions, trees, texel = attributes["position"][used], [], len(pieces[0])
    joints = np.full(len(corners), -1)
    if part.skin is not None:
        strongest = attributes["weights"][used].argmax(axis=1)
        first, second, third = attributes["joints"][used, strongest].astype(int)[corners].T
        joints = np.where(second == third, second, first)
    for joint in np.unique(joints).tolist():
        own = corners[joints == joint]
        a, b, c = positions[own.T]
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
        nodes, order = build_bvh(boxes, LEAF_SIZE)
        pieces.append(np.frombuffer(nodes, np.int32).reshape(-1, 4))
        start, listed = texel + len(pieces[-1]), np.frombuffer(order, np.int32)
        triangles = np.empty((len(own), TRIANGLE_TEXELS, 4), np.int32)
        triangles[..., :3] = np.stack([a, b - a, c - a], axis=1)[listed].view(np.int32)
        # Each corner names its vertex by the distance from the triangle's own texel.
        places = start + TRIANGLE_TEXELS * np.arange(len(own))[:, None]
        triangles[..., 3] = VERTEX_TEXELS * own[listed] - places
        pieces.append(triangles.reshape(-1, 4))
        children = pieces[-2][:4, :3].view(np.float32)
        box = np.hstack([children[::2].min(axis=0), children[1::2].max(axis=0)])
        trees.append(Blas(box, texel, start, joint))
        texel = start + len(pieces[-1])
    return np.concatenate(pieces), trees


def _vertices(attributes: dict[str, Floats], linear_colors: bool) -> NDArray[np.int32]:
    """Each is its normal and its sRGB colour in bytes, and then its UV."""
    count = len(attributes["position"])
    vertices, colors = np.zeros((count, 4 * VERTEX_TEXELS), np.float32), np.ones((count, 4))
    vertices[:, :3] = attributes["normal"]
    if "uv" in attributes:
        vertices[:, 4:6] = attributes["uv"][:, :2]
    if "color" in attributes:
        colors[:, :3] = attributes["color"][:, :3].clip(0, 1) ** (1 / 2.2 if linear_colors else 1)
    texels = vertices.view(np.int32)
    texels[:, 3:4] = np.rint(colors * 255).astype(np.uint8).view(np.int32)
    return texels.reshape(-1, 4)
