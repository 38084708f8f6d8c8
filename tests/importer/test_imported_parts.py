"""Joints, lines, polygons, controls and the default sky."""

import pytest
from doriax_files import BLUE, GREEN, RED, box2d, entity, layout

BLACK = (0, 0, 0)


def linked(doriax, size, joint):
    """A weight 4 to the right of a post that is turned and scaled."""
    solid = {"type": "sphere", "radius": 0.2} if size == 3 else box2d(-0.2, -0.2, 0.2, 0.2)
    post, weight = (
        entity(id, name, (x, 10, 0), **{f"body{size}d": {"type": kind, "shapes": [solid]}})
        for id, name, x, kind in ((1, "Post", 2, "static"), (2, "Weight", 6, "dynamic"))
    )
    post["components"]["transform"] |= {"rotation": [0.7071, 0, 0, 0.7071], "scale": [2, 2, 2]}
    link = entity(3, "Link", None, **{f"joint{size}d": {"bodyA": 1, "bodyB": 2, **joint}})
    gravity = {"gravity2D": [0, -9.81 / 64]}
    doriax.scene(post, weight, link, kind=f"scene_{size}d", scene=gravity)


@pytest.mark.parametrize(
    ("size", "joint", "pivot"),
    [
        (3, {"type": "hinge", "anchor": [3, 10, 0], "axis": [0, 0, 1]}, 3),
        (3, {"type": "point", "anchor": [3, 10, 0]}, 3),
        (3, {"type": "distance"}, 2),
        (2, {"type": "revolute", "anchorA": [3, 10]}, 3),
        (2, {"type": "distance", "autoAnchors": False, "anchorA": [3, 10], "anchorB": [6, 10]}, 3),
    ],
)
def test_a_weight_swings_about_its_anchor_in_the_world(doriax, play, size, joint, pivot):
    linked(doriax, size, joint)
    (game := play()).step(40)
    place = game.scene.find("Weight").position
    assert place.y < 9 and (place - (pivot, 10, 0)).length() == pytest.approx(6 - pivot, abs=0.05)


@pytest.mark.parametrize(
    ("joint", "height"),
    [({"type": "fixed"}, 10), ({"type": "prismatic", "axis": [0, 1, 0], "limitsMin": -1}, 9)],
)
def test_a_weight_is_held_or_slides_to_its_limit(doriax, play, joint, height):
    linked(doriax, 3, joint)
    (game := play()).step(90)
    assert game.scene.find("Weight").position == pytest.approx((6, height, 0), abs=0.05)


def test_a_joint_with_no_counterpart_is_reported(doriax):
    linked(doriax, 3, {"type": "pulley"})
    assert [fault.message for fault in doriax.convert()] == ["a pulley joint is not imported"]


def corners(color):
    places = (0, 0), (20, 0), (0, 20), (20, 20)
    return {"points": [{"position": [x, y, 0], "color": [*color, 1]} for x, y in places]}


def test_lines_points_and_polygons_are_drawn(doriax, play):
    line = {"pointA": [0, 0.5, 0], "pointB": [50, 0.5, 0]}
    line |= {"colorA": [1, 0, 0, 1], "colorB": [1, 0, 0, 1]}
    dot = {"position": [0, 0, 0], "color": [1, 0, 0, 1], "size": 6}
    doriax.scene(
        entity(1, "Line", (10, 100, 0), lines={"lines": [line]}),
        entity(2, "Dot", (80, 100, 0), points={"points": [dot]}),
        entity(3, "Mesh", (10, 10, 0), mesh={"submeshes": None}, meshpolygon=corners((0, 1, 0))),
        entity(4, "World", (50, 10, 0), uilayout=layout(20, 20), polygon=corners((0, 0, 1))),
        entity(5, "Screen", uilayout=layout(20, 20, (1, 0)), polygon=corners((0, 1, 0))),
        kind="scene_2d",
    )
    picture = play().render(160, 120)
    places = (30, 100), (81, 101), (28, 28), (52, 12), (150, 110), (40, 20)
    found = [tuple(picture[119 - y, x, :3]) for x, y in places]
    assert found == [RED, RED, GREEN, BLUE, GREEN, BLACK]


def test_controls_take_in_their_parts_and_work(doriax, play):
    def part(id, **more):
        return [entity(id, "Part", uilayout=layout(4, 4), **more)]

    def control(id, name, at, size, children, **kind):
        return entity(id, name, (*at, 0), children, uilayout=layout(*size), image={}, **kind)

    bar = {"bar": 2, "type": "vertical", "step": 0.25}
    doriax.scene(
        control(1, "Scroll", (0, 0), (10, 110), part(2, image={}), scrollbar=bar),
        control(
            3, "Load", (20, 0), (90, 10), part(4, image={}), progressbar={"fill": 4, "value": 0.5}
        ),
        control(5, "Name", (20, 40), (90, 30), part(6, text={"text": "Al"}), textedit={"text": 6}),
        kind="scene_ui",
    )
    scroll, load, name = map((game := play()).scene.find, ("Scroll", "Load", "Name"))
    assert (scroll.value, load.value, name.value, name.children) == (0.25, 0.5, "Al", [])
    game.input.click(5, 95)
    game.step()
    assert scroll.value == pytest.approx(0.9)


def test_a_button_grows_under_the_pointer_at_uneven_frame_times(doriax, play):
    look = {"scaleHovered": 1.5, "scalePressed": 1.2, "transitionTime": 0.1}
    button = entity(1, "Go", uilayout=layout(40, 20, (0.5, 0.5)), image={}, button=look)
    doriax.scene(button, kind="scene_ui")
    game, widths = play(), []
    for x, seconds in (80, 0.05), (80, 0.08), (0, 0.02), (0, 0.1):
        game.input.move_mouse(x, 60)
        game.advance(seconds)
        widths.append(game.scene.find("Go").rect.width)
    assert widths == pytest.approx([50, 60, 56, 40], abs=0.1)


@pytest.mark.parametrize(("ignores", "beyond"), [(False, BLACK), (True, RED)])
def test_a_child_is_clipped_unless_it_ignores_that(doriax, play, ignores, beyond):
    wide = layout(60, 10) | {"ignoreScissor": ignores}
    child = entity(2, "Wide", ui={"color": [1, 0, 0, 1]}, uilayout=wide, image={})
    doriax.scene(
        entity(1, "Frame", children=[child], uilayout=layout(30, 30), image={}), kind="scene_ui"
    )
    picture = play().render(160, 120)
    assert [tuple(picture[5, x, :3]) for x in (20, 50)] == [RED, beyond]


def test_elements_are_drawn_in_the_files_order_and_child_scenes_over_them(doriax, play):
    def bar(id, width, color):
        return entity(id, "Bar", ui={"color": color}, uilayout=layout(width, 10), image={})

    red, green = bar(9, 90, [1, 0, 0, 1]), bar(2, 60, [0, 1, 0, 1])
    doriax.scene(red, green, kind="scene_ui", childScenes=[{"id": 2}])
    doriax.scene(bar(1, 30, [0, 0, 1, 1]), name="Over", kind="scene_ui")
    picture = play().render(160, 120)
    assert [tuple(picture[5, x, :3]) for x in (20, 50, 80)] == [BLUE, GREEN, RED]


@pytest.mark.parametrize(
    ("preset", "rect"), [("CENTER", (60, 55, 40, 20)), ("BOTTOM_WIDE", (0, 105, 160, 20))]
)
def test_a_preset_beats_stale_anchors(doriax, play, preset, rect):
    stale = layout(40, 20, (0, 0), (0, 5)) | {"anchorPreset": preset}
    doriax.scene(entity(1, "Box", uilayout=stale, image={}), kind="scene_ui")
    assert play().scene.find("Box").rect == rect


def test_the_default_sky_is_day_wherever_the_sun_is(doriax, play):
    doriax.scene(
        entity(1, "Sky", None, sky={"useDefaultTexture": True}),
        entity(2, "Sun", light={"type": "directional", "direction": [0, 1, 0]}),
        entity(3, "Eye", camera={"target": [0, 0, -1]}),
        mainCamera=3,
    )
    assert play().render(160, 120)[59, 80, :3].tolist() == pytest.approx([209, 242, 254], abs=8)
