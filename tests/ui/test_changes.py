"""An interface that has been changed step by step is the same as one that is built anew."""

import random

import numpy as np
import pytest

import footlight as fl
from footlight.ui.components import ANCHOR_POINTS, TextComponent
from footlight.ui.system import UiSystem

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
    "layout": ["free", "row", "column"],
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
}


def change(scene, entities, choose):
    """Make one random change to a scene and its list of entities."""
    entities[:] = [entity for entity in entities if entity.alive]
    entity, other = choose(entities), choose([None, *entities])
    action = choose(["add"] * 3 + ["set"] * 8 + ["move", "destroy", "label"])
    if action == "add" or isinstance(entity, fl.Camera):
        kind = choose([*FIELDS, fl.Panel, fl.Object])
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


@pytest.mark.parametrize("seed", range(4))
def test_random_changes_leave_nothing_behind(screen, seed):
    choose, entities = random.Random(seed).choice, [screen.add(fl.Camera(pipeline="classic"))]
    entities += [screen.add(fl.Picture(image, offset=(n * 5, 0))) for n, image in enumerate(IMAGES)]
    for _ in range(4):
        for _ in range(40):
            for _ in range(choose((1, 1, 4))):
                change(screen.scene, entities, choose)
            screen.game.draw(*choose([(200, 100)] * 4 + [(90, 90), (400, 200)]))
        changed = seen(screen, entities)
        restart(screen)
        for ours, fresh in zip(changed, seen(screen, entities), strict=True):
            assert np.abs(ours.astype(float) - fresh).max() <= (1e-6 if ours.ndim == 2 else 1)
