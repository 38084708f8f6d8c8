"""Run with `pytest`. These tests only give input and read the scene, and draw nothing."""

import math
from pathlib import Path

import pytest

import footlight as fl


@pytest.fixture
def game(tmp_path):
    with fl.Engine(Path(__file__).parent, seed=1, user_data=tmp_path) as game:
        game.step()
        yield game
        assert not game.diagnostics


def press(game, control):
    game.input.tap(control)
    game.step(2)


def click(game, *names):
    for name in names:
        game.input.click(*game.scene.find(name).rect.center)
        game.step(2)


def standing(game):
    return [sentry for sentry in game.scene.find_all(fl.Object, "Sentry") if sentry.health > 0]


def aim(game, point):
    """Move the mouse so that the view turns toward a point."""
    player = game.scene.find("Player")
    wanted, now = (point - player.position).normalized(), player.forward
    right = math.atan2(wanted.x, -wanted.z) - math.atan2(now.x, -now.z)
    turn = fl.Vec2(math.remainder(right, math.tau), math.asin(now.y) - math.asin(wanted.y))
    pixels = turn * (math.degrees(1) / player.first_person.sensitivity)
    game.input.move_mouse(*game.scene.input.mouse_position + pixels)


def play(game, goal, done):
    """Walk toward a point in uneven frames, shooting each sentry that comes into sight."""
    scene, player = game.scene, game.scene.find("Player")
    for frame in range(1500):
        if done():
            game.input.release("move")
            game.input.release("fire")
            return
        assert not scene.paused, scene.find("Heading").text
        seen = [sentry for sentry in standing(game) if sentry.sees_player()]
        path = scene.navigation.path(player, goal) or [goal]
        corner = next((p for p in path[1:] if player.distance(p.replace(y=player.y)) > 0.3), goal)
        aim(game, seen[0].world_position + (0, 0.5, 0) if seen else corner.replace(y=player.y))
        game.input.hold("move", (0, 0 if seen else 1))
        (game.input.hold if seen else game.input.release)("fire")
        game.advance((1 / 60, 1 / 24, 1 / 35)[frame % 3])
    pytest.fail(f"stuck at {player.position} on the way to {goal}")


def take(game, gem):
    play(game, gem.world_position - (0, 1.5, -0.8), lambda: not gem.alive)


def test_taking_the_gems_and_leaving_wins(game):
    click(game, "Play")
    while gems := game.scene.find_all(fl.Object, "Gem"):
        take(game, gems[0])
        press(game, "f5")
        press(game, "f9")
    play(game, fl.Vec3(0, 0, 8), lambda: game.scene.paused)
    assert game.scene.find("Heading").text == "You got away"
    assert len(standing(game)) < 3 and game.scene.find_all(fl.Decal)


def test_the_front_doors_stay_shut_without_the_gems(game):
    click(game, "Play")
    play(game, fl.Vec3(0.3, 0, 8), lambda: game.scene.find("Player").seconds > 4)
    assert 3 < game.scene.find("Player").z < 4


def test_sentries_hunt_through_the_rooms_and_the_last_save_undoes_it(game):
    click(game, "Play")
    press(game, "escape")
    click(game, "Save")
    hunter = next(s for s in standing(game) if s.alarm == 1 and s.world_position.x > -4)
    take(game, game.scene.find("Gem"))
    while not game.scene.paused and game.scene.time < 60:
        game.step(30)
    assert game.scene.find("Heading").text == "Caught!" and hunter.distance(game.scene.camera) < 4
    click(game, "Load")
    player = game.scene.find("Player")
    assert (player.health, player.gems, len(standing(game))) == (100, 0, 6)
    assert game.input.mouse_locked and not game.scene.paused


def test_pausing_stops_the_sentries_and_the_gun(game):
    click(game, "Play")
    game.step(30)
    press(game, "escape")
    places = [sentry.world_position for sentry in standing(game)]
    press(game, "fire")
    game.step(30)
    assert [sentry.world_position for sentry in standing(game)] == places
    click(game, "Play")
    assert game.input.mouse_locked and not game.scene.find_all(fl.Decal)


def test_options_outlast_an_older_save_and_a_restart(game):
    click(game, "Play")
    press(game, "f5")
    press(game, "escape")
    click(game, "Options", "invert", "fov", "pipeline")
    game.input.click(*game.scene.find("pipeline").option_rect("forward").center)
    game.step()
    click(game, "Back", "Load")
    for _ in range(2):
        player = game.scene.find("Player")
        assert (player.pipeline, player.fov, player.first_person.invert) == ("forward", 68, True)
        press(game, "escape")
        click(game, "Restart")
        assert game.scene.find("Play").text == "Play"
        click(game, "Play")


def test_a_damaged_save_is_told_of_and_the_game_goes_on(game):
    click(game, "Play")
    press(game, "f5")
    [file] = (game.scene.user_folder / "saves").iterdir()
    file.write_bytes(file.read_bytes()[:999])
    press(game, "f9")
    assert "cut off" in game.scene.find("Notice").text and not game.scene.paused
