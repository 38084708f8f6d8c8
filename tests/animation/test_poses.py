"""The vectorised poser against the formulas of the glTF specification, one value at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footlight.animation.poses import ClipSample, PoseEvaluator
from footlight.assets.mesh import MeshData, Morph
from footlight.assets.model import Clip, Joint, Model, Part, Skeleton, Skin, Track
from footlight.timing.easing import EASINGS

WIDTHS = {"position": 3, "rotation": 4, "scale": 3, "weights": 2}
MORPH = Morph(np.zeros((3, 3), np.float32))


def unit(values):
    return values / np.linalg.norm(values, axis=-1, keepdims=True)


def sample(track, time):
    cubic = track.interpolation == "cubic"
    keys = (track.values[1::3] if cubic else track.values).astype(float)
    if time <= track.times[0] or time >= track.times[-1]:
        return keys[0 if time <= track.times[0] else -1]
    k = np.searchsorted(track.times, time, "right") - 1
    a, b, span = keys[k], keys[k + 1], track.times[k + 1] - track.times[k]
    t = (time - track.times[k]) / span
    if track.interpolation == "step":
        return a
    if cubic:
        leaving, arriving = track.values[3 * k + 2] * span, track.values[3 * k + 3] * span
        value = (2 * t**3 - 3 * t**2 + 1) * a + (t**3 - 2 * t**2 + t) * leaving
        value += (3 * t**2 - 2 * t**3) * b + (t**3 - t**2) * arriving
        return unit(value) if track.target == "rotation" else value
    if track.target != "rotation":
        return a + (b - a) * t
    angle = math.acos(min(abs(a @ b), 1))
    return (math.sin(angle * (1 - t)) * a + np.sign(a @ b) * math.sin(angle * t) * b) / math.sin(
        angle
    )


def random_model(random):
    joints = tuple(
        Joint(f"j{n}", int(random.integers(-1, n)), tuple(random.normal(size=3))) for n in range(5)
    )
    tracks = []
    for node in range(5):
        for target, width in WIDTHS.items():
            if random.random() < 0.6 and (target != "weights" or node == 2):
                kind = random.choice(["step", "linear", "cubic"])
                times = np.sort(random.choice(16, random.integers(1, 5), replace=False) / 8)
                values = random.uniform(-1, 1, (len(times) * (3 if kind == "cubic" else 1), width))
                values = unit(values) if target == "rotation" else values
                tracks.append(Track(node, target, times.astype("f4"), values.astype("f4"), kind))
    binds = np.tile(np.identity(4), (3, 1, 1))
    binds[:, :3] = random.normal(size=(3, 3, 4))
    part = Part(MeshData(np.eye(3), morphs=(MORPH, MORPH)), node=2, skin=Skin((4, 0, 3), binds))
    return Model((replace(part, weights=(0.3, 0.7)),), Skeleton(joints, (Clip("", 2, (*tracks,)),)))


def expected_palette(model, time):
    joints, (part,) = list(model.skeleton.joints), model.parts
    for track in model.skeleton.clips[0].tracks:
        value = {track.target: tuple(sample(track, time))}
        if track.target == "weights":
            part = replace(part, **value)
        else:
            joints[track.node] = replace(joints[track.node], **value)
    return Model((part,), Skeleton(tuple(joints))).rest_palette


@given(st.integers(0, 10**6))
def test_palettes_match_the_formulas(seed):
    random = np.random.default_rng(seed)
    model = random_model(random)
    times = np.array([-1, 0, 0.5, 1.125, 9, *random.uniform(0, 2, 3)])
    evaluator = PoseEvaluator(model)
    poses = evaluator.evaluate(9, [[ClipSample(0, np.arange(8), times, np.ones(8))]])
    expected = [*(expected_palette(model, time) for time in times), model.rest_palette]
    assert np.allclose(evaluator.palettes(poses), expected, atol=1e-3)


def still(target, *value):
    return Clip("", 0, (Track(0, target, np.zeros(1, "f4"), np.array([value], "f4")),))


def about_z(degrees):
    return 0, 0, math.sin(math.radians(degrees / 2)), math.cos(math.radians(degrees / 2))


def blended(clips, *layers):
    evaluator = PoseEvaluator(Model((), Skeleton((Joint(position=(0, 0, 8)),), clips)))
    one = np.zeros(1, np.intp), np.zeros(1)
    samples = [
        [ClipSample(clip, *one, np.array([w])) for clip, w in layer.items()] for layer in layers
    ]
    return evaluator.palettes(evaluator.evaluate(1, samples)).reshape(3, 4)


def test_missing_weight_goes_to_the_layer_below():
    clips = still("position", 4, 0, 0), still("position", 0, 4, 0), still("scale", 3, 3, 3)
    assert np.allclose(blended(clips, {0: 0.25, 1: 0.5})[:, 3], (1, 2, 2))
    matrix = blended(clips, {0: 1}, {1: 0.25, 2: 0.5})
    assert np.allclose(matrix, [[2, 0, 0, 3], [0, 2, 0, 1], [0, 0, 2, 0]])


def test_rotations_blend_the_short_way():
    clips = still("rotation", *about_z(170)), still("rotation", *about_z(-170))
    assert np.allclose(blended(clips, {0: 0.5, 1: 0.5})[:, :3], np.diag([-1, -1, 1]), atol=1e-5)


@pytest.mark.parametrize("name", EASINGS)
def test_an_easing_runs_from_0_to_1_without_a_jump(name):
    values = np.array([EASINGS[name](t) for t in np.linspace(0, 1, 2001)])
    assert np.allclose(values[[0, -1]], (0, 1))
    assert np.abs(np.diff(values)).max() < 0.04


def test_easings_have_their_usual_shapes():
    assert (EASINGS["in_quad"](0.5), EASINGS["out_cubic"](0.5)) == (0.25, 0.875)
    assert EASINGS["out_bounce"](1.5 / 2.75) == pytest.approx(0.75)
    assert max(EASINGS["out_back"](t / 100) for t in range(100)) == pytest.approx(1.1, abs=1e-3)
