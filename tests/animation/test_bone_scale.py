"""OGRE skeletons with uneven scale, against OGRE's rules applied to one vertex at a time."""

import numpy as np
import pytest
from models.support import faults, library_of

import footlight as fl
from footlight.animation.poses import ClipSample, PoseEvaluator
from footlight.assets.model import Model


def xyz(tag, vector):
    return '<{} x="{}" y="{}" z="{}"/>'.format(tag, *vector)


def transform(tags, position, turn, scale):
    """`turn` is an axis times an angle."""
    angle = np.linalg.norm(turn)
    axis = xyz("axis", np.divide(turn, angle) if angle else (1, 0, 0))
    rotation = f'<{tags[1]} angle="{angle}">{axis}</{tags[1]}>'
    return xyz(tags[0], position) + rotation + xyz("scale", scale)


def rigged(folder, parents, rests, keys, points):
    """Return a model whose vertex n follows bone n, with a clip that holds one key."""
    bones = links = tracks = vertices = weights = ""
    for n, parent in enumerate(parents):
        bones += (
            f'<bone id="{n}" name="b{n}">{transform(("position", "rotation"), *rests[n])}</bone>'
        )
        links += f'<boneparent bone="b{n}" parent="b{parent}"/>' * (parent >= 0)
        key = f'<keyframe time="0">{transform(("translate", "rotate"), *keys[n])}</keyframe>'
        tracks += f'<track bone="b{n}"><keyframes>{key}</keyframes></track>'
        vertices += f"<vertex>{xyz('position', points[n])}</vertex>"
        weights += f'<vertexboneassignment vertexindex="{n}" boneindex="{n}"/>'
    files = {
        "a.skeleton.xml": f"""<skeleton><bones>{bones}</bones><bonehierarchy>{links}</bonehierarchy>
<animations><animation name="Hold" length="1"><tracks>{tracks}</tracks></animation></animations>
</skeleton>""",
        "a.mesh.xml": f"""<mesh><submeshes><submesh operationtype="point_list">
<geometry><vertexbuffer>{vertices}</vertexbuffer></geometry>
<boneassignments>{weights}</boneassignments></submesh></submeshes>
<skeletonlink name="a.skeleton"/></mesh>""",
    }
    library = library_of(folder, files)
    model = library.require(Model, "a.mesh.xml")
    assert not faults(library)
    return model


def posed(model):
    """Return the palettes of the clip and of no clip, and the vertices in the first."""
    evaluator, (part,) = PoseEvaluator(model), model.parts
    sample = ClipSample(0, np.zeros(1, np.intp), np.zeros(1), np.ones(1))
    held, rest = evaluator.palettes(evaluator.evaluate(2, [[sample]]))
    rows = held[model.slots[part.skin] + part.mesh.attributes["joints"][:, 0].astype(int)]
    points = np.pad(part.mesh.positions, ((0, 0), (0, 1)), constant_values=1)
    return held, rest, np.einsum("vij,vj->vi", rows.reshape(-1, 3, 4), points)


def rodrigues(turn):
    angle = np.linalg.norm(turn)
    cross = np.cross(np.identity(3), turn / angle)
    return np.identity(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def derived(parents, bones):
    found = {-1: (np.zeros(3), np.identity(3), np.ones(3))}
    for n, (position, rotation, scale) in enumerate(bones):
        origin, axes, size = found[parents[n]]
        found[n] = origin + axes @ (size * position), axes @ rotation, size * scale
    return found


def test_a_child_keeps_its_shape_as_it_turns_under_a_stretched_bone(tmp_path):
    none, one = (0, 0, 0), (1, 1, 1)
    rests = [(none, none, one), ((1, 0, 0), none, one)]
    keys = [(none, none, (3, 1, 1)), (none, (0, 0, np.pi / 2), one)]
    model = rigged(tmp_path, [-1, 0], rests, keys, [(1, 1, 0), (2, 0, 0)])
    assert np.allclose(posed(model)[2], [(3, 1, 0), (3, 3, 0)], atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_vertices_bones_and_bounds_follow_the_rules(tmp_path, seed):
    random = np.random.default_rng(seed)
    parents = [-1, 0, 1, 1, 3, -1]
    rests, keys = random.normal(size=(2, 6, 3, 3))
    rests[:, 2], keys[:, 2] = random.uniform(0.5, 2, (2, 6, 3)) * random.choice([1, 1, -1], (6, 3))
    points = random.normal(size=(6, 3))
    bound = derived(parents, [(p, rodrigues(r), s) for p, r, s in rests])
    moved = [
        (p + dp, rodrigues(r) @ rodrigues(dr), s * ds)
        for (p, r, s), (dp, dr, ds) in zip(rests, keys, strict=True)
    ]
    now, expected = derived(parents, moved), []
    for n, point in enumerate(points):
        (p, r, s), (p0, r0, s0) = now[n], bound[n]
        expected.append(p + r @ r0.T @ (s / s0 * (point - p0)))

    model = rigged(tmp_path, parents, rests, keys, points)
    held, rest, vertices = posed(model)
    order = [int(joint.name[1:]) for joint in model.skeleton.joints]
    assert np.allclose(vertices, expected, atol=1e-3)
    assert np.allclose(held[:6, 3::4], [now[n][0] for n in order], atol=1e-3)
    assert np.allclose(rest[:6, 3::4], [bound[n][0] for n in order], atol=1e-3)
    assert np.allclose(rest, model.rest_palette, atol=1e-3)
    assert np.allclose(model.rest_positions(model.parts[0]), points, atol=1e-4)
    assert np.allclose(model.bounds(held), [np.min(expected, 0), np.max(expected, 0)], atol=1e-3)
    assert np.linalg.norm(expected, axis=1).max() <= model.sphere()[3]


def test_a_child_of_a_bone_keeps_to_the_vertex_that_the_bone_moves(tmp_path):
    rng, one = np.random.default_rng(4), (1, 1, 1)
    rests, keys = ([(*rng.uniform(-1, 1, (2, 3)), one) for _ in range(2)] for _ in range(2))
    model = rigged(tmp_path, [-1, 0], rests, keys, points := rng.uniform(-1, 1, (2, 3)))
    with fl.Engine(root=tmp_path, assets=[tmp_path]) as game:
        mesh = game.scene.add(fl.Mesh("a.mesh.xml"))
        assert mesh.node("b0").orientation.euler() == pytest.approx(
            fl.Quat(*model.skeleton.joints[0].rotation).euler(), abs=1e-3
        )
        (pin := game.scene.add(fl.Object(position=points[1]))).set_parent(mesh.node("b1"))
        mesh.play("Hold")
        game.step()
        vertices = model.positions(model.parts[0], game.scene.world.render.poses[1])
        assert pin.world_position == pytest.approx(vertices[1], abs=1e-4)
