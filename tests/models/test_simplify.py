import os

import numpy as np
import pytest
from heavy_meshes import lattice, rock, sheet, unwelded
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.assets.mesh import Morph
from footlight.assets.shapes import SHAPES
from footlight.assets.simplify import simplify
from footlight.core import _native
from footlight.core.disk_cache import DiskCache


def levels_of(mesh, cache=None):
    return simplify(mesh.attributes, mesh.triangles, mesh.morphs, cache)


def scattered(corners, count=300):
    """Return random points on the triangles, and some of their corners."""
    random = np.random.default_rng(1)
    chosen = corners[random.integers(len(corners), size=count)]
    inside = np.einsum("nk,nkc->nc", random.dirichlet((1, 1, 1), count), chosen)
    return np.concatenate([inside, chosen[:, 0]])


def distances(points, corners):
    """Return the distance from each point to the nearest triangle, by trying them all."""
    corners = corners.astype(float)
    edges = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(edges[:, 0], edges[:, 1])
    solid = np.linalg.norm(normals, axis=1) > 1e-12
    corners, edges, normals = corners[solid], edges[solid], normals[solid]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    inward, lengths, found = np.cross(normals[:, None], edges), (edges**2).sum(axis=2), []
    for point in points:
        offsets = point - corners
        along = (np.einsum("tkc,tkc->tk", offsets, edges) / lengths).clip(0, 1)
        to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=2).min()
        over = (np.einsum("tkc,tkc->tk", offsets, inward) >= 0).all(axis=1)
        found.append(np.abs((offsets[over, 0] * normals[over]).sum(axis=1)).min(initial=to_edges))
    return np.array(found)


def open_edges(mesh, triangles):
    """Return the edges, as pairs of places, that no other triangle runs back along."""
    places = [tuple(p) for p in mesh.positions.astype(float).round(5) + 0.0]
    edges = {(places[t[k]], places[t[k - 1]]) for t in triangles.tolist() for k in range(3)}
    return {(a, b) for a, b in edges if (b, a) not in edges}


def area(mesh, triangles):
    a, b, c = mesh.positions[triangles].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def on_sheet(mesh, triangles, values):
    """Return the values that the triangles of a sheet interpolate at each of its vertices."""
    flat = np.column_stack([mesh.positions[:, ::2], np.ones(len(mesh.positions))]).astype(float)
    weights = np.einsum("vc,tck->vtk", flat, np.linalg.inv(flat[triangles]))
    best = weights.min(axis=2).argmax(axis=1)
    return np.einsum("vk,vkc->vc", weights[np.arange(len(flat)), best], values[triangles[best]])


def terraces():
    mesh = sheet(30, hills=0.2)
    return unwelded(
        fl.MeshData(mesh.positions.round(1) * (0, 1, 0) + sheet(30).positions, mesh.triangles)
    )


MESHES = {
    "rock": lambda: rock(30),
    "unwelded": lambda: unwelded(rock(30)),
    "hills": lambda: sheet(30, hills=0.05),
    "terraces": terraces,
    "capsule": SHAPES["builtin:capsule"],
}


@pytest.mark.parametrize("name", MESHES)
def test_levels_stay_within_their_error_and_open_no_cracks(name):
    mesh = MESHES[name]()
    levels, original = levels_of(mesh), mesh.positions[mesh.triangles]
    assert len(levels[-1].triangles) < len(mesh.triangles) / 4
    assert [level.error for level in levels] == sorted(level.error for level in levels)
    for level in levels:
        coarse = mesh.positions[level.triangles]
        assert distances(scattered(original, 100), coarse).max() <= level.error
        assert distances(scattered(coarse, 100), original).max() <= level.error
        assert open_edges(mesh, level.triangles) == open_edges(mesh, mesh.triangles)


def test_a_flat_sheet_needs_little_more_than_its_border():
    (level,) = levels_of(sheet(40))
    assert level.error < 1e-5
    assert 158 <= len(level.triangles) < 220
    assert area(sheet(40), level.triangles) == pytest.approx(1)


@pytest.mark.parametrize("size", [1e-6, 1e5])
def test_errors_are_in_the_meshs_units(size):
    mesh = sheet(30, hills=0.05)
    scaled = fl.MeshData(mesh.positions * size, mesh.triangles)
    assert levels_of(scaled)[1].error == pytest.approx(levels_of(mesh)[1].error * size, rel=0.05)


def test_no_triangle_crosses_a_texture_seam():
    mesh = rock(30)
    for level in levels_of(mesh):
        assert np.ptp(mesh.uvs[level.triangles, 0], axis=1).max() < 0.7


def test_textures_slide_no_further_than_the_error():
    mesh = sheet(
        24, uvs=lambda x, z: np.column_stack([x + 0.03 * np.sin(9 * z) * np.sin(7 * x), z])
    )
    levels = levels_of(mesh)
    assert len(levels) > 1
    for level in levels:
        slid = on_sheet(mesh, level.triangles, mesh.uvs) - mesh.uvs
        assert np.abs(slid).max() <= level.error


@pytest.mark.parametrize("name", ["colors", "normals"])
def test_a_spot_on_a_flat_sheet_stays_while_it_is_larger_than_the_error(name):
    mesh = sheet(
        24, **{name: lambda x, z: np.where(np.hypot(x, z)[:, None] < 0.1, (1, 0, 0), (0, 1, 0))}
    )
    values = getattr(mesh, name)
    fine = [level for level in levels_of(mesh) if level.error < 0.02]
    assert len(fine[-1].triangles) < len(mesh.triangles) / 4
    for level in fine:
        assert np.abs(on_sheet(mesh, level.triangles, values) - values).max() < 0.4


@pytest.mark.parametrize("others", [0, 9])
def test_a_morph_keeps_its_shape(others):
    flat = sheet(24)
    bulge = np.exp(-40 * (flat.positions**2).sum(axis=1))[:, None] * (0, 0.3, 0)
    morphs = [Morph(bulge), Morph(-bulge), *[Morph(0 * bulge)] * others]
    mesh = fl.MeshData(flat.positions, flat.triangles, morphs=tuple(morphs))
    levels = levels_of(mesh)
    assert len(levels) > 1
    for level in levels:
        # Many targets are measured in mixtures, where these two partly cancel.
        allowed = level.error * (1.5 if others else 1)
        assert np.abs(on_sheet(mesh, level.triangles, bulge) - bulge).max() <= allowed


def test_a_skin_keeps_the_vertices_where_it_bends():
    flat = sheet(24)
    share = (flat.positions[:, :1] * 6 + 0.5).clip(0, 1)
    skin = {
        "joints": np.tile((3, 4, 0, 0), (len(share), 1)),
        "weights": np.hstack([1 - share, share, 0 * share, 0 * share]),
    }
    mesh = fl.MeshData(flat.positions, flat.triangles, attributes=skin)
    level = levels_of(mesh)[0]
    assert len(level.triangles) < len(mesh.triangles) / 4
    assert np.abs(on_sheet(mesh, level.triangles, share) - share).max() < 0.01


def copies(mesh, count, scale):
    places = np.random.default_rng(2).uniform(-1, 1, (count, 1, 3))
    starts = np.arange(count)[:, None, None] * len(mesh.positions)
    positions = (mesh.positions * scale + places).reshape(-1, 3)
    return fl.MeshData(positions, (mesh.triangles + starts).reshape(-1, 3))


@pytest.mark.parametrize(
    "mesh",
    [
        copies(sheet(3), 200, 0.01),
        copies(rock(12, bumps=0), 40, 0.01),
        copies(SHAPES["builtin:cylinder"](), 30, (0.002, 1, 0.002)),
    ],
    ids=["leaves", "pebbles", "wires"],
)
def test_small_and_thin_things_keep_their_area(mesh):
    coarsest = levels_of(mesh)[-1].triangles
    assert area(mesh, coarsest) > 0.88 * area(mesh, mesh.triangles)


def test_a_run_of_triangles_keeps_the_edge_that_it_shares_with_the_rest():
    mesh = rock(30)
    run = mesh.triangles[600:1500]
    levels = simplify(mesh.attributes, run)
    assert levels
    for level in levels:
        assert open_edges(mesh, level.triangles) == open_edges(mesh, run)
        assert set(level.triangles.flat) <= set(run.flat)


@given(st.integers(0, 2**32), st.sampled_from([0.0, 1e-30, 3e38, np.nan, np.inf]))
def test_any_mesh_gives_valid_levels(seed, odd):
    random = np.random.default_rng(seed)
    u, v, triangles = lattice(12)
    positions = np.column_stack([u, v, random.normal(0, 0.01, len(u))]).astype(np.float32)
    offsets, uvs = np.zeros_like(positions), positions[:, :2].copy()
    for array in (offsets, uvs, *[positions] * bool(np.isfinite(odd))):
        array[random.integers(len(array), size=random.integers(3))] = odd * random.choice([-1, 1])
    triangles.flat[random.integers(triangles.size, size=6)] = random.integers(len(u), size=6)
    triangles = np.concatenate([triangles, triangles[:5], triangles[9:12, ::-1]]).astype(np.uint32)
    for level in simplify({"position": positions, "uv": uvs}, triangles, [Morph(offsets)]):
        assert set(level.triangles.flat) <= set(triangles.flat)
        assert 0 < len(level.triangles) < len(triangles)
        assert 0 < level.error < np.inf


def test_nothing_and_a_single_place_have_no_levels():
    assert not levels_of(fl.MeshData(np.zeros((0, 3))))
    assert not levels_of(fl.MeshData(np.ones((300, 3))))


@pytest.mark.parametrize(
    ("indices", "columns"),
    [((0, 1, 3), (3, 3, 3)), ((0, 1, -1), (3, 3, 3)), ((0, 1), (3, 3, 3)), ((0, 1, 2), (3, 4, 3))],
)
def test_the_native_function_checks_its_arguments(indices, columns):
    with pytest.raises(ValueError):
        _native.simplify(bytes(36), np.array(indices, np.int32), *columns)


def plain(levels):
    return [(level.error, level.triangles.tolist()) for level in levels]


def test_the_cache_gives_the_same_levels_without_the_work(tmp_path, monkeypatch):
    expected = plain(levels_of(rock()))
    assert plain(levels_of(rock(), DiskCache(tmp_path))) == expected
    assert plain(levels_of(rock(bumps=0.1), DiskCache(tmp_path))) != expected
    monkeypatch.delattr(_native, "simplify")
    assert plain(levels_of(rock(), DiskCache(tmp_path))) == expected


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:-12], lambda d: d[:-1] + b"\xff"])
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    expected = plain(levels_of(rock(), DiskCache(tmp_path)))
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(whole := entry.read_bytes()))
    assert plain(levels_of(rock(), DiskCache(tmp_path))) == expected
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_harmless(tmp_path):
    (tmp_path / "file").touch()
    assert plain(levels_of(rock(), DiskCache(tmp_path / "file/lod"))) == plain(levels_of(rock()))


def test_the_cache_forgets_what_was_used_longest_ago(tmp_path):
    cache = DiskCache(tmp_path, max_bytes=4500)
    for age, key in enumerate("abcd"):
        cache.put(key, bytes(1000))
        os.utime(tmp_path / key, (age, age))
    assert cache.get("a") == bytes(1000)
    cache.put("e", bytes(1000))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "d", "e"]
