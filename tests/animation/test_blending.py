import pytest
from pytest import approx
from saved_games import save_and_load


def foot(hero):
    """In the hips' space. Walk and Run move it along X by their phase, and Swing lifts it by 5."""
    return approx(tuple(hero.node_position("Foot") - hero.node_position("Hips")), abs=1e-4)


def test_clips_are_mixed_by_weight_and_kept_in_phase(stage, hero):
    loops, phase = [], 0
    hero.event("animation_loop").add(loops.append)
    for run, seconds in (0, 0.2), (0.25, 0.13), (0.9, 0.31), (0.6, 0.4):
        hero.blend({"Walk": 2 - 2 * run, "Run": 2 * run})
        stage.advance(seconds)
        phase = (phase + seconds / (1 - run / 2)) % 1
        assert foot(hero) == (phase, 0, 0)
        assert hero.node_position("Hips").z == approx(phase * (2 + run), abs=1e-4)
    assert (loops, hero.playing()) == (["Run"], "Run")


def test_without_sync_each_has_its_own_time(stage, hero):
    hero.blend({"Walk": 1, "Run": 1, "Swing": 2}, sync=False)
    stage.advance(0.2)
    assert foot(hero) == ((0.2 + 0.4) / 4, 2.5, 0)


def test_a_fade_into_a_blend_keeps_the_phase_while_weights_change_and_is_saved(stage, hero):
    hero.play("Walk")
    stage.advance(0.25)
    hero.blend({"Walk": 1, "Swing": 0}, fade=0.5)
    stage.advance(0.125)
    hero.blend({"Walk": 0.2, "Swing": 0.8}, fade=0.5)
    hero = save_and_load(stage).find("Hero")
    stage.advance(0.125)
    assert foot(hero) == (0.5 * 0.6, 5 * 0.4, 0)
    stage.export(arm=2)
    stage.reload()
    assert foot(hero) == (0.5 * 0.2, 5 * 0.8, 0)
    hero.stop()
    assert foot(hero) == (0, 0, 0)


def test_a_mask_limits_a_layer_also_while_it_fades_out(stage, hero):
    def reach():
        return hero.node_position("Hand").z - hero.node_position("Hips").z

    hero.play("Walk")
    hero.play("Swing", layer=1, mask="Spine", start=2 / 3, speed=0, weight=0.5)
    stage.advance(0.25)
    assert foot(hero) == (0.25, 0, 0) and reach() == approx(-0.5, abs=1e-4)
    hero.stop(layer=1, fade=1)
    hero = save_and_load(stage).find("Hero")
    stage.advance(0.5)
    assert foot(hero) == (0.75, 0, 0) and reach() == approx(-0.26, abs=0.01)


def test_above_layer_0_light_weights_leave_the_rest_to_lower_layers(stage, hero):
    hero.play("Walk")
    hero.blend({"Swing": 0.2}, layer=1)
    stage.advance(0.5)
    assert foot(hero) == (0.4, 1, 0)


@pytest.mark.parametrize(
    ("weights", "more", "message"),
    [
        ({"Wlak": 1}, {}, "did you mean 'Walk'"),
        ({"Walk": -1}, {}, "blend"),
        ({"Walk": float("nan")}, {}, "blend"),
        ({"Walk": 1}, {"mask": "spine"}, "did you mean 'Spine'"),
        ({"Walk": 1}, {"root_motion": "Hip"}, "did you mean 'Hips'"),
    ],
)
def test_mistakes_change_nothing(hero, weights, more, message):
    hero.play("Run")
    with pytest.raises(ValueError, match=message):
        hero.blend(weights, **more)
    assert hero.playing() == "Run"
