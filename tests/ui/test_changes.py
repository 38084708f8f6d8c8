"""An interface that has been changed step by step is the same as one that is built anew."""

import random

import numpy as np
import pytest

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import Program, ShaderSource
from footlight.core._native import BoxTree, Store
from footlight.text.glyphs import GlyphAtlas
from footlight.ui.components import ANCHOR_POINTS, TextComponent
from footlight.ui.system import UiSystem
from footlight.ui.tessellation import Tessellator

IMAGES = [
    fl.Image.from_array(np.random.default_rng(n).integers(0, 256, (4 + n, 9, 4))) for n in range(16)
]
LENGTHS = [None, None, 0, 7.5, 30, 61.3, "50%", "100%", "20vw", "30vh"]
COLORS = ["red", "white", (0, 1, 0, 0.5), (0.2, 0.4, 1), (0, 0, 0, 0)]
TEXTS = ["", "A", "12 To Vary", "two\nlines", "some words that wrap here", "x" * 30]
COMMON = {
    "anchor": list(ANCHOR_POINTS),
    "pivot": [None, "center", "top_left"],
    "offset": [(0, 0), (10.4, -7), ("10%", "-20%"), ("5vw", 3), (400, 0)],
    "width": LENGTHS,
    "height": LENGTHS,
    "margin": [None, 0, 3],
    "order": [0, 0, 1, -1],
    "opacity": [1, 1, 0.5, 0],
    "color": COLORS,
    "visible": [True, True, False],
    "position": [(0, 0, 0), (0.5, 3.3, 0), (-20.7, 9.2, 0), (0, 300, 0)],
    "rotation": [(0, 0, 0), (0, 0, 0), (0, 0, 30)],
    "scale": [1, 1, 1.5],
}
PANEL = {
    "layout": ["free", "row", "column", "grid"],
    "columns": [None, 1, 2],
    "scroll": [False, True, True],
    "clip": [False, True],
    "scroll_offset": [(0, 0), (7.5, 12), (1000, 1000)],
    "theme": [None, fl.Theme(accent="green", size=9), fl.Theme(border=3, radius=0)],
    "padding": [0, 2.5, 6],
    "gap": [0, 3],
    "image": [None, None, IMAGES[0]],
    "slices": [0, 2],
    "material": [None, None, None, fl.Material(color="orange").lower()],
}
FIELDS = {
    fl.Text: {"text": TEXTS, "size": [9, 14, "10vh"], "wrap": [True, False], "outline": [0, 1]},
    fl.Picture: {"source": [None, *IMAGES], "filter": ["smooth", "pixels"]},
    fl.Sprite: {"source": IMAGES, "columns": [1, 3], "frame": [0, 1, 2]},
    fl.Panel: PANEL,
    fl.Button: {**PANEL, "text": TEXTS, "size": [8, 12], "disabled": [False, True]},
    fl.Slider: {"value": [0, 0.4, 2], "vertical": [False, True]},
    fl.ProgressBar: {"value": [0, 0.4, 2], "text": TEXTS},
    fl.Checkbox: {"value": [False, True], "text": TEXTS},
    fl.Dropdown: {"options": [(), TEXTS], "placeholder": TEXTS},
    fl.TextInput: {"value": TEXTS, "password": [False, True], "size": [None, 0, 8]},
}


def change(scene, entities, choose):
    """Make one random change to a scene and its list of entities."""
    entities[:] = [entity for entity in entities if entity.alive]
    entity, other = choose(entities), choose([None, *entities])
    action = choose(["add"] * 3 + ["set"] * 8 + ["move", "destroy", "label"])
    if action == "add" or isinstance(entity, fl.Camera):
        kind = choose([*FIELDS, fl.Panel, fl.Panel, fl.Panel, fl.Object])
        fields = {**COMMON, **FIELDS[kind]} if kind in FIELDS else {}
        values = {name: choose(options) for name, options in fields.items() if choose((0, 0, 1))}
        entities.append(scene.add(kind(**values), choose([None, other, other])))
        if isinstance(entity, fl.Camera):
            entity.viewport = choose([(0, 0, 0.5, 1), (0.2, 0.1, 0.7, 0.8), None])
    elif action == "set":
        fields = {**COMMON, **FIELDS[type(entity)]} if type(entity) in FIELDS else {}
        name = choose(list(fields) or ["visible"])
        setattr(entity, name, choose(fields.get(name, (True, False))))
    elif action == "move":
        target = choose([other, entity.parent])
        if not (target and (target is entity or scene.world.descends(target._row, entity._row))):
            entity.parent = target
    elif action == "destroy":
        entity.destroy()
    elif type(entity) is not fl.Text:
        labelled = entity.get(TextComponent)
        entity.remove(TextComponent) if labelled else entity.set(TextComponent(text="Hi"))


def seen(screen, entities):
    rects = [entity.rect for entity in entities if isinstance(entity, fl.Widget) and entity.alive]
    return np.array(rects), screen.picture(), screen.game.render(90, 90)


def restart(screen):
    system = screen.scene.world.system(UiSystem)
    system.close()
    system.__init__(system.world, system.library)


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_leave_nothing_behind(screen, seed, monkeypatch):
    # The two programs filter a minified picture a little differently, and the choice is for good.
    monkeypatch.setattr("footlight.ui.painter.MAX_PLAIN_BATCHES", 0)
    choose, entities = random.Random(seed).choice, [screen.add(fl.Camera(pipeline="classic"))]
    entities += [screen.add(fl.Picture(image, offset=(n * 5, 0))) for n, image in enumerate(IMAGES)]
    for _ in range(4):
        for _ in range(25):
            for _ in range(choose((1, 1, 4))):
                change(screen.scene, entities, choose)
            screen.game.draw(*choose([(200, 100)] * 4 + [(90, 90), (400, 200)]))
        changed = seen(screen, entities)
        restart(screen)
        for ours, fresh in zip(changed, seen(screen, entities), strict=True):
            assert np.abs(ours.astype(float) - fresh).max() <= (1e-6 if ours.ndim == 2 else 1)


@pytest.fixture
def filled(monkeypatch):
    """The rows of the boxes that are given triangles."""
    rows, fill = [], Tessellator.fill
    monkeypatch.setattr(Tessellator, "fill", lambda *a: (rows.append(a[1].row), fill(*a)))
    return rows


def test_one_row_of_a_list_is_all_that_is_redone(screen, filled):
    column = screen.add(fl.Panel(layout="column", width=150, anchor="top_left", gap=0))
    rows = [screen.add(fl.Text(f"Row {n}", size=10), column) for n in range(300)]
    [overlay] = screen.overlays()
    assert len(overlay.mesh.vertices) < 2000, "rows outside the window are left out"
    before, mesh = overlay.mesh.vertices.copy(), overlay.mesh
    filled.clear()
    rows[1].text = "Row 2"
    assert screen.overlays()[0].mesh is mesh and filled == [rows[1]._row]
    [(first, end)], indices = mesh.changes(mesh.revision - 1)
    assert (end - first, indices) == (2 * 4 * 4, [])
    assert set((before != mesh.vertices).any(axis=1).nonzero()[0]) <= set(range(first, end))
    filled.clear()
    column.y, column.opacity, rows[2].order = -1000, 0.5, 1
    assert screen.picture().any() and 0 < len(filled) < 100, "only rows that have come near"
    filled.clear()
    column.y = 0
    assert screen.picture().any() and not filled


@pytest.mark.parametrize("kind", [fl.Text, fl.Button])
def test_text_that_overflows_a_distant_box_shows(screen, kind):
    it = screen.add(kind("far", size=10, width=100, height=10, y=-2000))
    assert not screen.picture().any()
    it.text = "far\n" * 1000
    assert screen.picture().any()


@pytest.mark.parametrize(("images", "draws"), [(12, 1), (16, 5)])
def test_pictures_of_different_images_share_draws(screen, images, draws):
    texels = np.random.default_rng(0).integers(0, 256, (images, 6, 6, 3))
    sources, expected = list(map(fl.Image.from_array, texels)), np.zeros((100, 200, 3))
    screen.game.draw(200, 100)
    background = screen.game.stats.draw_calls
    for n in range(60):
        corner = {"anchor": "top_left", "margin": 0, "offset": (3 * n, n)}
        screen.add(fl.Picture(sources[n % images], filter=("smooth", "pixels")[n % 2], **corner))
        expected[n : n + 6, 3 * n : 3 * n + 6] = texels[n % images]
    assert (screen.picture() == expected).all()
    assert screen.game.stats.draw_calls - background == draws


def test_a_material_that_reads_tangents_follows_its_panel(screen):
    shader = "#version 330 core\n{}\nvoid main() {{ {}; }}".format
    inputs = "in vec3 position; in vec4 tangent; out float red;"
    place = "gl_Position = vec4(position.xy / vec2(100, -50) + vec2(-1, 1), 0, 1)"
    program = Program(
        name="tangents",
        vertex=ShaderSource(shader(inputs, f"red = tangent.x; {place}")),
        fragment=ShaderSource(
            shader("in float red; out vec4 color;", "color = vec4(red, 0, 0, 1)")
        ),
    )
    material = MaterialAsset((Pass(program=program),))
    panel = screen.add(fl.Panel(material=material, width=20, height=10))
    for x in (0, 30, 31):
        panel.x = x
        assert screen.ink() == (90 + x, 45, 110 + x, 55)


def test_a_hidden_panel_keeps_its_size(screen):
    panel = screen.add(fl.Panel(padding=5, visible=False))
    screen.add(fl.Picture(width=30, height=10), panel)
    assert panel.rect[2:] == (40, 20)


def test_the_native_tree_refuses_what_would_reach_outside_it():
    tree = BoxTree(Store())
    box = tree.add(area := tree.add(0, 0), 99)
    tree.set_size(box, (4, 4), True)
    quad, buffers = bytes(40), (np.zeros((4, 17), np.float32), np.zeros(6, np.uint32))
    with pytest.raises(ValueError, match="no room"):
        tree.add_quads(box, 0, quad, (1, 1, 1, 1))
    tree.update(0)
    assert tree.project(1, 10, 10) == [box, 4, 4]
    tree.add_quads(box, 0, quad, (1, 1, 1, 1))
    assert tree.batch(1) == [(0, area, [0], 4, 6)]
    with pytest.raises(ValueError, match="too small"):
        tree.write(0, buffers[0][:3], buffers[1], (1, 1), True)
    with pytest.raises(ValueError, match="children"):
        tree.remove(area)
    tree.remove(box)
    with pytest.raises(ValueError, match="out of date"):
        tree.write(0, *buffers, (1, 1), True)
    for number in (box, -1, 50):
        with pytest.raises(IndexError):
            tree.matrix(number)


def test_growing_letters_share_glyphs_and_are_exact_once_at_rest(screen, monkeypatch):
    made, rasterize = [], GlyphAtlas._rasterize
    monkeypatch.setattr(GlyphAtlas, "_rasterize", lambda *it: made.append(1) or rasterize(*it))
    label = screen.add(fl.Text("Combo", size=30, outline=2, outline_color="red", bold=True))
    label.tween(size=47.3, seconds=1)
    for _ in range(60):
        screen.game.step()
        moving = screen.picture()
    assert len(made) < 120  # Each size's own glyphs would be 600.
    screen.game.step(2)
    resting = screen.picture()
    assert 0 < np.abs(moving - resting).sum() < 0.2 * resting.sum()
    label.destroy()
    screen.add(fl.Text("Combo", size=47.3, outline=2, outline_color="red", bold=True))
    assert np.array_equal(screen.picture(), resting)
