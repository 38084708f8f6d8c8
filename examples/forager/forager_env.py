"""The game in this folder as a Gymnasium environment. Run it to see its steps a second."""

import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import footlight as fl

MOVES = [(0, 1), (-1, 0), (1, 0), (0, -1)]  # Ahead, left, right and back.
FRAMES_PER_STEP = 4
FARTHEST = 20.0


class ForagerEnv(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 60 // FRAMES_PER_STEP}  # noqa: RUF012

    def __init__(self, size: int = 64, render_mode: str | None = None, pipeline: str = "classic"):
        self.size, self.render_mode = size, render_mode
        self.action_space = gym.spaces.Discrete(len(MOVES))
        self.observation_space = gym.spaces.Dict(
            color=gym.spaces.Box(0, 255, (size, size, 3), np.uint8),
            depth=gym.spaces.Box(0, FARTHEST, (size, size), np.float32),
        )
        self.game = fl.Engine(Path(__file__).parent, size=(size, size))
        self.game.pipeline = pipeline

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None):
        super().reset(seed=seed)
        self.game.load("main.scene.yaml", seed=int(self.np_random.integers(2**31)))
        return self.observe(), {}

    def step(self, action):
        scene = self.game.scene
        before = (robot := scene.find("Robot")).score
        self.game.input.hold("move", MOVES[action])
        self.game.step(FRAMES_PER_STEP)
        terminated = not scene.find_all(fl.Mesh, "Ripe")
        return self.observe(), float(robot.score - before), terminated, False, {}

    def observe(self) -> dict[str, np.ndarray]:
        seen = self.game.buffers(self.size, self.size)
        # A script's exception does not stop a game, but no agent should learn from a broken one.
        if errors := [fault for fault in self.game.diagnostics if fault.severity == "error"]:
            raise RuntimeError(str(errors[0]))
        return {"color": seen.color[..., :3].copy(), "depth": seen.depth.clip(0, FARTHEST)}

    def render(self) -> Any:
        return self.game.render(320, 320)[..., :3] if self.render_mode else None

    def close(self) -> None:
        self.game.close()


gym.register("Forager-v0", f"{__name__}:ForagerEnv", max_episode_steps=500)

if __name__ == "__main__":
    for count, pipeline in (1, "classic"), (4, "classic"), (1, "forward"):
        envs = gym.make_vec("Forager-v0", count, "sync", pipeline=pipeline)
        envs.reset(seed=0)
        envs.action_space.seed(0)
        start = time.process_time()
        for _ in range(400 // count):
            envs.step(envs.action_space.sample())
        stepped = time.process_time()
        for _ in range(40 // count):
            envs.reset()
        rate, reset = 400 / (stepped - start), (time.process_time() - stepped) / 40 * 1000
        print(f"{count} in {pipeline}: {rate:.0f} steps a second, {reset:.1f} ms a reset")
        envs.close()
