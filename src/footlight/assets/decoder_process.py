"""The process that runs native decoders, so that their crash on a damaged file ends only it.

It answers pickled requests on its standard streams. It runs as a script and imports nothing of
Footlight's, which keeps its start short. Each decoder is named after the module that it is given;
no import statement names those, so that an export bundles only the ones that its files need.
"""

import importlib
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Any


def _draco(module: Any, data: bytes) -> tuple[Any, dict[int, Any]]:
    """Return the triangles, or None for points, and each attribute's rows by its id."""
    mesh = module.decode(data)
    return getattr(mesh, "faces", None), {a["unique_id"]: a["data"] for a in mesh.attributes}


def _meshopt(module: Any, *arguments: Any) -> bytes:
    return bytes(module.decode_gltf_buffer(*arguments).tobytes())


def _basis(module: Any, data: bytes) -> list[Any]:
    """Return the RGBA pixels of each face or layer."""
    texture = module.open(data)
    return [
        texture.transcode(module.Target.RGBA8, face=face, layer=layer).data
        for layer in range(texture.layers)
        for face in range(texture.faces)
    ]


DECODERS: dict[str, Callable[..., Any]] = {
    "DracoPy": _draco,
    "meshopt": _meshopt,
    "opengl_basisu": _basis,
}


def serve() -> None:
    """Answer each request with a status and a value, until the input ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the game's.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints must not get among the answers.
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            name, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = "done", DECODERS[name](importlib.import_module(name), *arguments)
            except ImportError as error:
                answer = "missing", str(error)
            except Exception as error:
                answer = "failed", str(error) or type(error).__name__
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


if __name__ == "__main__":
    serve()
