"""Meshes with enough triangles for levels of detail."""

import numpy as np

import footlight as fl


def lattice(cells):
    """Return the coordinates, from 0 to 1, and the triangles of a square grid."""
    side = cells + 1
    v, u = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    corner = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return u, v, (corner + (0, side, side + 1, 0, side + 1, 1)).reshape(-1, 3)


def rock(cells=50, bumps=0.08):
    """A lumpy ball about one unit across, with a seam and two poles in its texture coordinates."""
    u, v, triangles = lattice(cells)
    ring = np.sin(v * np.pi)
    x, y, z = ring * np.sin(u * 2 * np.pi), np.cos(v * np.pi), ring * np.cos(u * 2 * np.pi)
    radius = 0.5 + bumps / 2 * (np.sin(7 * x + 1) * np.sin(6 * y) + np.sin(9 * z))
    positions = np.column_stack([x, y, z]) * radius[:, None]
    return fl.MeshData(positions, triangles, uvs=np.column_stack([u, v]))


def sheet(cells=50, hills=0.0, **arrays):
    """A unit square that faces +Y. Each further array is given as a function of x and z."""
    u, v, triangles = lattice(cells)
    x, z = u - 0.5, v - 0.5
    positions = np.column_stack([x, hills * np.sin(9 * x) * np.cos(13 * z), z])
    return fl.MeshData(positions, triangles, **{k: make(x, z) for k, make in arrays.items()})


def unwelded(mesh):
    """The same triangles, flat-shaded, each with vertices of its own."""
    return fl.MeshData(mesh.positions[mesh.triangles].reshape(-1, 3))
