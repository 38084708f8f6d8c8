"""`scene.debug`."""

import numpy as np
import pytest

import footlight as fl

from support import flat_scene, quad


def where(game, channel, size=32):
    """Return the rows and the columns of the pixels that have much of a colour."""
    rows, columns = np.nonzero(game.render(size, size)[..., channel] > 127)
    return sorted({*rows.tolist()}), sorted({*columns.tolist()})


def test_a_line_is_two_pixels_wide_and_hidden_unless_on_top():
    with fl.Engine(flat_scene(quad((0, 0, 1), x=1, name="Wall")), size=(32, 32)) as game:
        debug = game.scene.debug
        debug.line((-0.5, 0.5, -1), (0.5, 0.5, -1), "red")
        debug.line((-0.5, -0.5, -1), (0.5, -0.5, -1), on_top=True)
        assert where(game, 0) == ([7, 8], [*range(8, 16)])
        assert where(game, 1) == ([23, 24], [*range(8, 24)])
        assert game.pick(20, 24).name == "Wall" and game.pick(10, 24) is None
        assert game.buffers(32, 32).depth[24, 20] == pytest.approx(5)
        game.step()
        assert where(game, 0) == where(game, 1) == ([], []) and game.diagnostics == []


def test_in_perspective_a_line_from_behind_the_eye_keeps_its_width_on_a_floor():
    scene = fl.Scene(background=(0, 0, 0), ambient=(0, 0, 0))
    scene.add(fl.Camera(position=(1e6, 1, 0), fov=90, pipeline="classic"))
    scene.add(quad((0, 0, 1), position=(1e6, 0, 0), rotation=(-90, 0, 0), scale=99))
    with fl.Engine(scene) as game:
        scene.debug.line((1e6, 0, 9), (1e6, 0, -4), "red")
        assert where(game, 0) == ([*range(20, 32)], [15, 16])


def test_text_stands_at_its_point_in_each_view_or_in_the_corner():
    scene = fl.Scene(background=(0, 0, 0))
    for left, y in (0, 0), (0.5, 0.5):
        scene.add(
            fl.Camera(position=(0, y, 5), size=2, viewport=(left, 0, 0.5, 1), pipeline="classic")
        )
    with fl.Engine(scene) as game:
        scene.debug.text("H", (0, 0, 0), "red")
        scene.debug.text("H\nH", color=(0, 1, 0))
        scene.debug.text("behind", (0, 0, 50), "black")
        pixels = game.render(200, 100)
    for half, middle in (pixels[:, :100], (50, 50)), (pixels[:, 100:], (75, 50)):
        assert np.argwhere(half[..., 0] > 40).mean(axis=0) == pytest.approx(middle, abs=2.5)
    assert np.argwhere(pixels[..., 1] > 40).mean(axis=0) == pytest.approx((26, 11), abs=2.5)


def test_how_long_things_stay():
    with fl.Engine() as game:
        debug, events = game.scene.debug, game.scene.events
        debug.box((1, 2, 3), (2, 4, 6), rotation=(0, 90, 0), seconds=0.5)
        game.step(29)
        assert np.ptp(debug.segments, axis=(0, 1)) == pytest.approx((6, 4, 2))
        game.scene.paused = True
        game.step(9)
        assert len(debug.segments) == 12
        game.scene.paused = False
        events.update.add(lambda dt: debug.line((0, 0), (1, 1)))
        events.fixed_update.add(lambda dt: debug.lines([(0, 0, 0), (1, 0, 0), (2, 0, 0)]))
        for seconds in [1 / 60] + [0.004] * 9:
            game.advance(seconds)
            assert len(debug.segments) == 3


@pytest.mark.parametrize("steps", [0, 3])
@pytest.mark.parametrize("key", ["body", "body2d"])
def test_colliders_are_where_the_bodies_are(key, steps):
    with fl.Engine(fl.Scene(gravity=(0, 0, 0))) as game:
        shape = "sphere" if key == "body" else "circle"
        game.scene.add(fl.Mesh(position=(5, 1, 0), scale=(2, 4, 1), **{key: "static"}))
        game.scene.add(fl.Mesh(x=-3, **{key: {"shape": shape}}))
        game.scene.add(fl.Mesh(y=20, enabled=False, **{key: "dynamic"}))
        game.scene.debug.colliders = True
        game.step(steps)
        points = game.scene.debug.segments.reshape(-1, 3)[:, :2]
        box, ball = points[points[:, 0] > 0], points[points[:, 0] <= 0]
        assert np.abs(box - (5, 1)) == pytest.approx(np.tile((1, 2), (len(box), 1)), abs=0.03)
        assert np.linalg.norm(ball - (-3, 0), axis=1).max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("point", [(1,), (0, np.nan, 0), "123", None])
def test_a_bad_point_is_refused(point):
    with fl.Engine() as game, pytest.raises(ValueError, match="three finite numbers"):
        game.scene.debug.line(point, (0, 0, 0))
