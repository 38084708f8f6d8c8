"""A real window on Windows, driven by the messages that the system would send it."""

import ctypes
import subprocess
import sys
import uuid

import numpy as np
import pytest
from PIL import Image

from support import WINDOWS, eventually, write

pytestmark = pytest.mark.skipif(not WINDOWS, reason="it drives a window through Win32")
WM_CLOSE, WM_KEYDOWN, WM_KEYUP = 0x10, 0x100, 0x101
SCAN_CODE_OF_W = 0x11
SCENE = """
    environment: {background: [0, 0, 1]}
    entities:
      - {panel: {anchor: top_left, width: 50, height: 20, color: [1, 0, 0], radius: 0, border: 0}}
      - {transform: {}, camera: {pipeline: classic}}
      - scripts: [scripts/echo.py]
"""
ECHO = """
    import footlight as fl
    class Echo(fl.ScriptBase):
        def on_resize(self, width, height): print("size", width, height, flush=True)
        def on_key_down(self, key):
            self.scene.screenshot("shot.png")
            print("押す", key, flush=True)
        def on_shutdown(self): print("shutdown")
"""
RELOADED = ECHO + '        def on_update(self, dt): print("reloaded", flush=True)\n'


def test_a_window_has_the_desktops_scale_takes_keys_reloads_and_closes(tmp_path):
    user32, title, log = ctypes.WinDLL("user32"), uuid.uuid4().hex, tmp_path / ".log"
    files = {"main.scene.yaml": SCENE, "scripts/echo.py": ECHO}
    write(tmp_path, files | {"footlight.toml": f'name = "{title}"'})
    command = [sys.executable, "-m", "footlight", "run", "--size", "320x200"]

    def printed(text):
        eventually(lambda: text.encode() in log.read_bytes() or game.poll() is not None, 600)
        assert text in log.read_text("utf-8", "replace")

    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=tmp_path, stdout=output, stderr=output) as game,
    ):
        try:
            printed("size 320 200")
            window = eventually(lambda: user32.FindWindowW(None, title))
            scale = user32.GetDpiForWindow(window) / 96
            for message in WM_KEYDOWN, WM_KEYUP:
                released = 0xC000_0000 * (message == WM_KEYUP)
                user32.PostMessageW(window, message, ord("W"), released | SCAN_CODE_OF_W << 16 | 1)
            printed("押す w")
            write(tmp_path, {"scripts/echo.py": RELOADED})
            printed("reloaded")
            user32.PostMessageW(window, WM_CLOSE, 0, 0)
            assert game.wait(120) == 0
            printed("shutdown")
        finally:
            game.kill()
    with Image.open(tmp_path / "shot.png") as shot:
        assert shot.size == pytest.approx((320 * scale, 200 * scale), abs=1)
        red = (np.asarray(shot)[..., :3] == (255, 0, 0)).all(axis=2)
    size = red.any(axis=0).sum(), red.any(axis=1).sum()
    assert size == pytest.approx((50 * scale, 20 * scale), abs=1)
