"""Clear texels, cut-outs, pixel art, atlases, wrapping and updated images."""

import numpy as np
import pytest
from models.support import Gltf
from models.support import picture as encoded

import footlight as fl
from footlight.assets.uv_islands import uv_bounds

from support import assert_close, flat_scene, picture, quad, to_linear, write

PIPELINES = pytest.mark.parametrize("pipeline", ["classic", "forward"])
GREY = 200  # below where tone mapping begins
ART = np.random.default_rng(0).integers(80, GREY, (8, 8, 3), "u1")
CORNERS = np.array([(-1, 1, 0), (-1, -1, 0), (1, -1, 0), (1, 1, 0)])
UVS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
TRIANGLES = np.array([0, 1, 2, 0, 2, 3])


def shape(alpha, grey=GREY):
    """Return grey pixels on clear black, as paint programs save them."""
    return np.rint(np.dstack([grey * (alpha > 0)] * 3 + [255 * alpha])).astype("u1")


def disc(side):
    return np.hypot(*(np.mgrid[:side, :side] - (side - 1) / 2)) < 0.35 * side


def leaves(share):
    return np.kron(np.random.default_rng(1).random((64, 64)) < share, np.ones((4, 4)))


def unlit(pixels, **keywords):
    texture = fl.Image.from_array(pixels) if isinstance(pixels, np.ndarray) else pixels
    return fl.Material(texture=texture, shading="unlit", **keywords)


def cover(pixels, pipeline):
    """Return how much of each pixel is grey, in a picture of grey on black."""
    decode = to_linear if pipeline == "forward" else np.asarray
    return decode(pixels[..., 0]) / decode(GREY / 255)


def interface(scene, side, **options):
    """Return a picture with one pixel to each unit of the interface."""
    with fl.Engine(scene, size=(side, side), **options) as game:
        return game.render(side, side)[..., :3] / 255


def gltf_card(**material):
    gltf = Gltf(images=[{"uri": "a.png"}], textures=[{"source": 0}], scenes=[{"nodes": [0]}])
    base = {"baseColorTexture": {"index": 0}}
    extensions = {"KHR_materials_unlit": {}}
    gltf.add("materials", pbrMetallicRoughness=base, extensions=extensions, **material)
    uvs = {"TEXCOORD_0": gltf.accessor(UVS[TRIANGLES])}
    gltf.add("nodes", mesh=gltf.mesh(CORNERS[TRIANGLES], uvs, material=0))
    return gltf.text()


CARDS = {
    "mask.gltf": gltf_card(alphaMode="MASK"),
    "high.gltf": gltf_card(alphaMode="MASK", alphaCutoff=0.8),
    "blend.gltf": gltf_card(alphaMode="BLEND"),
    "card.obj": "mtllib card.mtl\nusemtl a\nv -1 1 0\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\n"
    "vt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nf 1/1 2/2 3/3 4/4\n",
    "card.mtl": "newmtl a\nillum 0\nKd 1 1 1\nmap_Kd a.png\nmap_d a.png\n",
}


def card(use):
    return fl.Mesh(use) if "." in use else quad(material=unlit("a.png", blend=use))


@pytest.mark.parametrize("side", [8, 250])
@pytest.mark.parametrize("use", ["auto", "alpha", "mask.gltf", "blend.gltf", "card.obj", "picture"])
def test_clear_texels_give_no_fringe(tmp_path, use, side):
    write(tmp_path, {**CARDS, "a.png": encoded(shape(disc(side), 255))})
    shown = fl.Picture("a.png", width=48, margin=0) if use == "picture" else card(use)
    scene = flat_scene(shown, background="white")
    assert_close(interface(scene, 48, assets=[tmp_path]), 1)


def test_float_pixels_give_no_fringe():
    material = unlit(shape(disc(100), 255) / 255, blend="alpha")
    assert_close(picture(flat_scene(quad(material=material), background="white")), 1)


def test_clear_texels_keep_their_colour_where_alpha_is_not_opacity():
    pixels = np.dstack([ART, 255 * disc(8)]).astype("u1")
    assert_close(picture(flat_scene(quad(material=unlit(pixels, blend="opaque"))), 8), ART / 255)


@PIPELINES
@pytest.mark.parametrize(
    ("use", "alpha", "share"),
    [
        ("cutout", leaves(0.3), 0.3),
        ("auto", np.tile(np.arange(256) % 16 == 0, (256, 1)), 1 / 16),
        ("mask.gltf", leaves(0.7), 0.7),
        ("high.gltf", 0.7 + 0.2 * leaves(0.3), 0.3),
        ("card.obj", leaves(0.1), 0.1),
    ],
    ids=["leaves", "wires", "dense", "cutoff", "obj"],
)
def test_cutouts_keep_their_coverage(tmp_path, pipeline, use, alpha, share):
    write(tmp_path, {**CARDS, "a.png": encoded(shape(alpha))})
    with fl.Engine(flat_scene(card(use), pipeline=pipeline), assets=[tmp_path]) as game:
        for size in 180, 100, 32, 21, 12:
            covered = cover(game.render(size, size) / 255, pipeline).mean()
            assert covered == pytest.approx(share, abs=0.02 + 0.1 * share), size


@pytest.mark.parametrize("side", [16, 256])
def test_multisampling_smooths_a_cutouts_edge(side):
    scene = flat_scene(quad(material=unlit(shape(disc(side)))), pipeline="forward")
    covered = cover(picture(scene, 64), "forward")
    assert ((covered > 0.1) & (covered < 0.9)).sum() > 60
    assert_close(covered[20:44, 20:44], 1, levels=6)
    assert covered.mean() == pytest.approx(disc(side).mean(), abs=0.01)


def test_the_colours_alpha_dissolves_a_distant_cutout():
    ramp = shape(np.tile(np.linspace(0, 1, 256), (256, 1)))
    material = unlit(ramp, blend="cutout", color=(1, 1, 1, 0.625))
    covered = cover(picture(flat_scene(quad(material=material)), 20), "classic")
    assert_close(covered, np.arange(20) >= 16)


@pytest.mark.parametrize(("change", "share"), [("*= 0.0", 0), ("*= 1.0", 0.3), ("= 1.0", 1)])
def test_a_hook_decides_a_distant_cutouts_alpha(tmp_path, change, share):
    write(tmp_path, {"a.glsl": f"void fragment(inout Fragment f) {{ f.color.a {change}; }}"})
    scene = flat_scene(quad(material=unlit(shape(leaves(0.3)), hook="a.glsl")))
    with fl.Engine(scene, assets=[tmp_path]) as game:
        for size in 180, 16:
            assert game.render(size, size)[..., 0].mean() / GREY == pytest.approx(share, abs=0.04)


def test_the_shadow_of_fine_leaves_keeps_its_coverage():
    def light(*casters):
        floor = fl.Mesh("builtin:quad", scale=2, material=fl.Material(color="gray"))
        sun = fl.Light(type="directional", direction=(-1, 0, -1))
        scene = flat_scene(floor, sun, *casters, pipeline="forward")
        return to_linear(picture(scene)).mean()

    material = unlit(shape(leaves(0.3)), tiling=64)
    shaded = light(quad(material=material, position=(3, 0, 3), scale=3))
    assert 1 - shaded / light() == pytest.approx(0.3, abs=0.07)


@PIPELINES
@pytest.mark.parametrize("zoom", [1, 3])
def test_tiles_of_pixel_art_are_exact_wherever_the_camera_is(pipeline, zoom):
    atlas = np.pad(ART, ((8, 16), (16, 8), (0, 0)))
    material = unlit(atlas, filter="pixels", tiling=0.25, offset=(0.5, 0.25))
    scene = flat_scene(pipeline=pipeline)
    tile = quad(material=material, scale=1)
    scene.spawn(tile, [(x - 0.5, y - 0.5, 0) for x in range(-1, 4) for y in range(-1, 4)])
    wanted, side = np.tile(ART, (2, 2, 1)).repeat(zoom, 0).repeat(zoom, 1), 16 * zoom
    with fl.Engine(scene) as game:
        for shift in 0, 0.3, 0.5, 0.7, 2.25:
            scene.camera.position = shift * 2 / side, shift * 2 / side, 5
            got = game.render(side, side)[..., :3].astype(int)
            nearest = {int(shift + 0.49), int(shift + 0.51)}
            error = min(abs(got - np.roll(wanted, (n, -n), (0, 1))).max() for n in nearest)
            assert error == 0, shift


@PIPELINES
@pytest.mark.parametrize("cell", [16, 10])
def test_an_atlas_does_not_bleed_in_perspective(pipeline, cell):
    atlas = np.zeros((cell, 2 * cell, 3), "u1")
    atlas[:, :cell, 1], atlas[:, cell:, 0] = GREY, 255
    cells = np.mgrid[-20:20, 0:1, -40:0].reshape(3, -1).T
    positions = (cells[:, None] + np.insert(UVS, 1, 0, axis=1)).reshape(-1, 3)
    triangles = (np.arange(0, len(positions), 4)[:, None] + TRIANGLES).ravel()
    floor = fl.MeshData(positions, triangles, uvs=np.tile(UVS * (0.5, 1), (len(cells), 1)))
    scene = fl.Scene(background="black")
    scene.add(fl.Mesh(floor, material=unlit(atlas, filter="pixels")))
    scene.add(fl.Camera(position=(0.3, 2, 0), rotation=(-20, 10, 0), pipeline=pipeline))
    pixels = picture(scene, 96)
    assert pixels[..., 0].max() < 0.02
    assert pixels[48:, :, 1].min() > 0.7


def test_pixel_art_casts_the_same_shadow_as_any_texture():
    def shadowed(filter):
        caster = quad(material=unlit(ART, filter=filter), position=(1.4, 0.1, 8), scale=2.1)
        floor = fl.Mesh("builtin:quad", scale=2, material=fl.Material(color="gray"))
        sun = fl.Light(type="directional", direction=(0, 0, -1))
        return picture(flat_scene(floor, sun, caster, pipeline="forward"), 16)

    smooth = shadowed("smooth")
    assert np.ptp(smooth) > 0.2
    assert_close(shadowed("pixels"), smooth)


def test_distant_pixel_art_is_averaged():
    checks = (np.indices((64, 64)).sum(axis=0) % 2 * GREY).astype("u1")
    assert_close(picture(flat_scene(quad(material=unlit(checks, filter="pixels"))), 13), 100 / 255)


def test_uv_islands_are_found_whatever_the_order_of_vertices():
    order = np.random.default_rng(2).permutation(200)
    strips = [order[n : n + 3] for n in (*range(98), *range(100, 198))]
    uvs = np.random.default_rng(3).random((200, 2), "f4")
    bounds = uv_bounds(fl.MeshData(np.zeros((200, 3)), strips, uvs=uvs))
    for island in order[:100], order[100:]:
        assert (bounds[island] == [*uvs[island].min(axis=0), *uvs[island].max(axis=0)]).all()


@pytest.mark.parametrize("cell", [16, 21])
@pytest.mark.parametrize("filter", ["smooth", "pixels"])
def test_sprites_and_slices_show_nothing_of_their_neighbours(cell, filter):
    sheet = np.full((3 * cell, 3 * cell, 3), (255, 0, 0), "u1")
    sheet[cell : 2 * cell, cell : 2 * cell] = 0, 255, 0
    image, middle = fl.Image.from_array(sheet), (1 / 3, 1 / 3, 2 / 3, 2 / 3)
    sprite = {"source": image, "columns": 3, "rows": 3, "frame": 4, "filter": filter}
    for element in (
        fl.Sprite(**sprite, width=5),
        fl.Sprite(**sprite, width=37),
        fl.Sprite(**sprite, scale=1.7, rotation=(0, 0, 20)),
        fl.Panel(image=image, region=middle, slices=4, width=40, height=30, filter=filter),
    ):
        pixels = interface(flat_scene(element), 64)
        assert (pixels[..., 0].max(), pixels[..., 1].max()) == (0, 1)


@pytest.mark.parametrize(
    ("wrap", "mode"), [("repeat", "wrap"), ("clamp", "edge"), ("mirror", "symmetric")]
)
@pytest.mark.parametrize("filter", ["smooth", "pixels"])
def test_wrap_and_offset(wrap, mode, filter):
    material = unlit(ART, wrap=wrap, tiling=2, offset=(-0.5, -0.25), filter=filter)
    wanted = np.pad(ART, ((2, 6), (4, 4), (0, 0)), mode) / 255
    assert_close(picture(flat_scene(quad(material=material)), 16), wanted)


def test_scrolling_plans_nothing_again():
    mesh = quad(material=unlit(ART))
    with fl.Engine(flat_scene(mesh)) as game:
        game.render(8, 8)
        planned = list(game.renderer.geometry.planner.tokens.values())
        mesh.material = mesh.material.changed(offset=(0.25, 0))
        assert_close(game.render(8, 8)[..., :3] / 255, np.roll(ART, -2, 1) / 255)
        (now,) = game.renderer.geometry.planner.tokens.values()
        assert now is planned[0]


@pytest.mark.parametrize("use", ["material", "input", "picture"])
def test_an_updated_image_changes_wherever_it_is_shown(tmp_path, use):
    hook = "uniform sampler2D a;\nvoid fragment(inout Fragment f) { f.color = texture(a, f.uv); }"
    image = fl.Image.from_array(ART * 0)
    shown = {
        "material": quad(material=unlit(image)),
        "input": quad(material=unlit(None, hook="a.glsl", inputs={"a": image})),
        "picture": fl.Picture(image, width="100%", height="100%", margin=0),
    }
    with fl.Engine(flat_scene(shown[use]), assets=[write(tmp_path, {"a.glsl": hook})]) as game:
        assert not game.render(8, 8)[..., :3].any()
        for pixels in ART, ART[::-1]:
            image.update(pixels)
            assert_close(game.render(8, 8)[..., :3] / 255, pixels / 255)


def test_auto_blending_follows_an_update():
    image = fl.Image.from_array(shape(np.zeros((8, 8))))
    with fl.Engine(flat_scene(quad(material=unlit(image)))) as game:
        for alpha in 0, 0.4, 1, 0.2, 1, 0:
            image.update(shape(np.full((8, 8), alpha)))
            assert_close(game.render(8, 8)[..., :3] / 255, alpha * GREY / 255)


def test_an_update_of_another_size_is_refused():
    image = fl.Image.from_array(ART)
    with pytest.raises(ValueError, match="8×8, not 8×4"):
        image.update(ART[:4])
    assert (image.pixels[0, ..., :3] == ART).all()
