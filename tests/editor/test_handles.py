"""Gizmos that show what the simulation has, and the handles that edit it."""

import numpy as np
import pytest
from pytest import approx

import footlight as fl
from footlight import Vec3
from footlight.api.gizmos import Drag
from footlight.editor import commands, handles, shown_gizmos
from footlight.editor.shown_gizmos import ShownGizmos

TURNED = "transform: {position: [1, 2, 3], rotation: [20, 30, 40], scale: [2, 3, 0.5]}"
EYE = Vec3(23, 31, 17)


@pytest.fixture
def with_entity(opened):
    return lambda text: opened({"main.scene.yaml": f"entities:\n  - {{id: 1, {text}}}\n"})


def ray_to(point, *steps):
    return Drag(EYE, (Vec3(*point) - EYE).normalized(), *steps)


def handles_of(editor, field):
    return [handle for handle in editor.gizmos(1).handles if handle.field == field]


def points_of(gizmos):
    return np.concatenate([points.reshape(-1, 3) for points, _ in gizmos.lines])


def entity(editor):
    return editor.engine.scene.by_id(1)


@pytest.mark.parametrize(
    "parts",
    [
        "mesh: {}, body: static",
        "mesh: builtin:sphere, body: dynamic",
        "mesh: builtin:torus, body: static",
        "mesh: builtin:cone, body: kinematic",
        "mesh: builtin:capsule, body: character",
        "body: {type: static, shape: sphere, size: 1, center: [1, 0, 0]}",
        "body: {type: static, shape: capsule, size: [0.5, 2, 0.5]}",
        "body: {type: static, shape: cylinder, size: 1}",
        "body: {shapes: [box, {shape: capsule, size: [1, 2, 1], rotation: [0, 0, 90]}]}",
    ],
)
def test_an_outline_reaches_exactly_as_far_as_the_games_collider(with_entity, parts):
    editor = with_entity(f"{TURNED}, {parts}")
    points = points_of(editor.gizmos(1))
    editor.play()
    scene = editor.engine.scene
    axes = np.eye(3) if "character" in parts else entity(editor).world_matrix[:3, :3].T
    for axis in [axes[1]] if "character" in parts else axes:
        for way in Vec3(*axis).normalized(), -Vec3(*axis).normalized():
            tip = Vec3(*points[(points @ way).argmax()])
            assert scene.overlap(tip, 0.02)
            assert not scene.overlap(tip + way * 0.06, 0.02)


@pytest.mark.parametrize("shape", ["box", "circle", "capsule"])
def test_a_2d_outline_lies_on_the_games_collider(with_entity, shape):
    place = "transform: {position: [1, 2, 0], rotation: [0, 0, 30], scale: [2, 3, 1]}"
    editor = with_entity(f"{place}, body2d: {{type: static, shape: {shape}, size: [1, 2]}}")
    points = points_of(editor.gizmos(1))
    editor.play()
    for point in (Vec3(*each) for each in points[::3]):
        way = (point - (1, 2, 0)).normalized()
        hit = editor.engine.scene.raycast((point + way)[:2], (-way)[:2])
        assert hit.distance == approx(1, abs=0.01)


def test_a_side_follows_the_mouse_while_the_opposite_one_stays(with_entity):
    editor = with_entity(f"{TURNED}, mesh: {{}}, body: static")
    text = editor.document.text()
    grip, opposite, *_ = handles_of(editor, "size")
    for distance in 0.3, -0.4, 1.0:
        goal = grip.position + entity(editor).right * distance
        handles.drag(editor, 1, grip, ray_to(goal))
    moved, still, *_ = handles_of(editor, "size")
    assert moved.position == approx(goal, abs=1e-3)
    assert still.position == approx(opposite.position, abs=1e-3)
    body = {"type": "static", "size": [1.5, 1, 1], "center": [0.25, 0, 0]}
    assert editor.tree.components(1)["body"] == body
    editor.undo()
    assert editor.document.text() == text and not editor.history.done


def test_a_round_side_snaps_its_radius_in_the_world(with_entity):
    editor = with_entity("transform: {scale: 2}, mesh: builtin:sphere, body: dynamic")
    handles.drag(editor, 1, handles_of(editor, "size")[0], ray_to((1.61, 0, 0), 0.5))
    assert editor.tree.components(1)["body"] == {"size": [1.5, 1.5, 1.5]}


def test_sizing_an_automatic_mesh_collider_keeps_it_a_mesh(with_entity):
    editor = with_entity("transform: {}, mesh: builtin:torus, body: static")
    handles.drag(editor, 1, handles_of(editor, "size")[0], ray_to((1, 0, 0)))
    assert entity(editor).body.shape == "mesh"


@pytest.mark.parametrize(
    "parts",
    [
        "body: {shapes: [{size: 2, rotation: [0, 90, 0]}, {shape: sphere, center: [0, 2, 0]}]}",
        "body: {type: character, size: [1, 2, 4]}",
        "body2d: {shape: capsule, size: [1, 2]}",
        "body2d: {points: [[0, 0], [1, 0], [0, 1]]}",
        "body: dynamic, joint: {anchor: [0.5, 0, 0], limits: [-30, 60]}",
        "body: dynamic, joint: {type: slider, limits: [-1, 2]}",
        "body: dynamic, joint: {type: rope, other_anchor: [0, 9, 0], length: 4}",
        "light: point",
        "light: {type: spot, direction: [0, -1, 0]}",
        "camera: {far: 20, target: [4, 0, 0]}",
        "camera: {size: 3, far: 20}",
        "sound: {spatial: true, near: 2, far: 5}",
        "decal: {size: [1, 2]}",
        "particles: {shape: box, extent: [1, 2, 3], direction: [1, 1, 0]}",
        "nav_mesh: {}",
        "wheel: {radius: 0.5}",
    ],
)
def test_every_handle_stays_where_it_is_held_and_edits_when_it_is_moved(with_entity, parts):
    editor = with_entity(f"{TURNED}, {parts}")
    text, before = editor.document.text(), editor.gizmos(1).handles
    assert before
    for number, handle in enumerate(before):
        handles.drag(editor, 1, handle, ray_to(handle.position))
        assert editor.gizmos(1).handles[number].position == approx(handle.position, abs=0.01)
        handles.drag(editor, 1, handle, ray_to(goal := handle.position + (0.21, -0.13, 0.17)))
        way, now = ray_to(goal).direction, editor.gizmos(1).handles[number].position
        assert editor.document.text() != text
        assert (now - goal).cross(way).length() < 0.35 and not editor.diagnostics
        editor.undo()
        assert editor.document.text() == text


def test_a_hinges_limits_snap_to_angles_and_never_cross(with_entity):
    editor = with_entity(
        "transform: {}, body: dynamic, joint: {anchor: [-1, 0, 0], limits: [0, 10]}"
    )
    high = handles_of(editor, "limits")[1]
    handles.drag(editor, 1, high, ray_to((-0.95, 0, -2), 0.5, 15))
    assert entity(editor).joint.limits == (0, 90)
    handles.drag(editor, 1, high, ray_to((0, 0, 1)))
    assert entity(editor).joint.limits == (0, 0)


def test_a_number_stops_at_its_range(with_entity):
    editor = with_entity("transform: {}, light: point")
    handles.drag(editor, 1, handles_of(editor, "range")[0], ray_to((-5, 0, 0)))
    assert entity(editor).range == 0


def test_a_handle_for_no_field_names_the_fix():
    class Aura(fl.Component):
        key = "aura"
        reach: float = 1.0

    with fl.Engine(scene := fl.Scene()) as game:
        game.add_component(Aura)
        game.add_gizmo(Aura, lambda e, aura, gizmos: gizmos.radius_handles("raech", (0, 0, 0)))
        with pytest.raises(ValueError, match=r"no 'raech'.*reach"):
            game.draw_gizmos(scene.add(fl.Object(aura=Aura())))


def settled(shown, focus=(0, 0, 0), **options):
    shown.update(Vec3(*focus), **options)
    while not shown.complete:
        shown.update(Vec3(*focus), **options)
    return {id for id, drawn in shown.drawn.items() if drawn.gizmos.lines}


def test_triggers_show_at_first_and_the_rest_when_switched_on(opened):
    editor = opened({"main.scene.yaml": """
        entities:
          - {id: 1, transform: {scale: [9, 1, 9]}, mesh: {}, body: static}
          - {id: 2, transform: {}, children: [{id: 3, transform: {}, body: trigger}]}
    """})  # fmt: skip
    shown = ShownGizmos(editor)
    assert settled(shown) == {3}
    shown.switches |= {"Colliders": True, "Navigation Mesh": True}
    assert settled(shown) == {shown_gizmos.SCENE, 1, 3}
    editor.select([2])
    commands.set_world_matrices(editor, "Move", {2: np.diag([4.0, 4, 4, 1])})
    settled(shown, dragging=True)
    assert points_of(shown.drawn[3].gizmos).max() == approx(2)
    commands.delete(editor)
    assert 3 not in settled(shown)


def test_a_large_scene_shows_the_nearest_and_draws_a_few_in_each_frame(opened, monkeypatch):
    monkeypatch.setattr(shown_gizmos, "MAX_OTHERS", 40)
    rows = (
        f"- {{id: {n}, transform: {{position: [{n}, 0, 0]}}, body: trigger}}" for n in range(1, 200)
    )
    shown = ShownGizmos(opened({"main.scene.yaml": "\n".join(["entities:", *rows])}))
    shown.update(Vec3())
    assert len(shown.drawn) == shown_gizmos.DRAWN_PER_FRAME
    assert settled(shown) == set(range(1, 41))
    assert settled(shown, (500, 0, 0)) == set(range(160, 200))


def test_a_handle_of_a_prefabs_part_makes_an_override(opened):
    editor = opened({
        "main.scene.yaml": "entities: [{id: 1, transform: {}, prefab: lamp.prefab.yaml}]",
        "lamp.prefab.yaml": "entities: [{id: 1, children: [{id: 7, transform: {}, light: point}]}]",
    })  # fmt: skip
    [part] = [id for id in editor.tree.walk() if "light" in editor.tree.components(id)]
    grip = editor.gizmos(part).handles[0]
    for reach in 6, 4:
        handles.drag(editor, part, grip, ray_to((reach, 0, 0)))
    assert "7: {light: {range: 4}}" in editor.document.text() and len(editor.history.done) == 1
