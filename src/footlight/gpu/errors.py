"""Errors from the graphics driver."""

import sys

INSTALL_HINT = (
    "install Mesa: `apt-get install libegl1 libgl1 libgl1-mesa-dri` on Debian or Ubuntu, "
    "`dnf install mesa-libEGL mesa-dri-drivers` on Fedora"
    if sys.platform == "linux"
    else "install or update the graphics driver"
)


class GraphicsError(RuntimeError):
    """There is no window, or no OpenGL 3.3 for this thread. The message says what to do."""


class ShaderError(Exception):
    """A stage (`vertex`, `fragment`, `geometry`) did not compile, or linking (`link`) failed."""

    def __init__(self, stage: str, log: str) -> None:
        super().__init__(log)
        self.stage, self.log = stage, log
