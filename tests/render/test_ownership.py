"""Drawing from a forked process or another thread works, or is refused there."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest

import footlight as fl

from support import flat_scene, quad, virtual_display

RED = [255, 0, 0, 255]
PRELUDE = """
import multiprocessing, os, signal, sys
import footlight as fl

def engine():
    scene = fl.Scene(background="red")
    scene.add(fl.Camera(pipeline="classic"))
    return fl.Engine(scene)

def attempt(action):
    try:
        action()
        print("drew", flush=True)
    except fl.GraphicsError as error:
        print("refused" if 'get_context("spawn")' in str(error) else error, flush=True)

def draw(game):
    assert game.render(8, 8)[4, 4].tolist() == [255, 0, 0, 255]

def in_fork(*actions):
    if not os.fork():
        signal.alarm(30)
        for action in actions:
            action()
        sys.exit()  # Unlike a worker's exit, this runs Python's and the driver's exit handlers.
    assert os.wait()[1] == 0
"""
forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")


def run(program, **environment):
    done = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + dedent(program)],
        capture_output=True,
        text=True,
        timeout=90,
        env=os.environ | environment,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@forks
def test_a_fork_draws_only_if_its_parent_has_not():
    printed = run("""
        game = engine()
        game.step()
        inherited, new = lambda: attempt(lambda: draw(game)), lambda: attempt(lambda: draw(engine()))
        in_fork(inherited, new)
        draw(game)
        in_fork(inherited, new, lambda: attempt(lambda: game.pick(1, 1)), game.step, game.close)
        in_fork()
        inherited()
        game.close()
        in_fork(new)
        new()
    """)
    assert printed == ["drew"] * 2 + ["refused"] * 3 + ["drew", "refused", "drew"]


@forks
def test_a_pool_hands_the_error_to_the_parent():
    printed = run("""
        def work():
            with engine() as game:
                draw(game)

        work()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            attempt(lambda: pool.apply_async(work).get(30))
    """)
    assert printed == ["refused"]


@forks
def test_a_fork_leaves_its_parents_window_alone():
    program = """
        from footlight.app.window import Window

        window, game = Window("Parent", (8, 8)), engine()
        game.context = window.context
        draw(game)
        another = lambda: attempt(lambda: Window("Child", (8, 8)))
        in_fork(lambda: attempt(lambda: draw(game)), another, game.close, window.close)
        attempt(lambda: draw(game))
        game.renderer.present()
        window.swap()
        window.poll()
    """
    with virtual_display() as display:
        assert run(program, DISPLAY=display) == ["refused", "refused", "drew"]


def test_another_thread_is_refused_and_the_owner_draws_on():
    with fl.Engine(flat_scene(quad((1, 0, 0)))) as game, ThreadPoolExecutor(1) as pool:
        game.draw(8, 8)
        for action in (lambda: game.render(8, 8), lambda: game.pick(4, 4), game.renderer.read):
            with pytest.raises(RuntimeError, match="thread"):
                pool.submit(action).result()
        assert game.render(8, 8)[4, 4].tolist() == RED


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS draws only on the main thread")
def test_each_thread_draws_with_an_engine_of_its_own():
    def work(red):
        with fl.Engine(flat_scene(quad((red / 255, 0, 0)))) as game:
            return [game.render(8, 8)[4, 4, 0] for _ in range(3)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, (50, 100, 150))) == [[50] * 3, [100] * 3, [150] * 3]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS draws only on the main thread")
def test_a_renderer_closes_after_its_thread_has_ended():
    with fl.Engine(flat_scene(quad((1, 0, 0)))) as game:
        with ThreadPoolExecutor(1, "painter") as pool:
            pool.submit(lambda: game.renderer).result()
        with pytest.raises(fl.GraphicsError, match="belongs to the thread 'painter"):
            game.render(8, 8)
    with fl.Engine(flat_scene(quad((1, 0, 0)))) as game:
        assert game.render(8, 8)[4, 4].tolist() == RED
