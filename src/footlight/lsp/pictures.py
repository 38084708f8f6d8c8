"""Pictures of assets for hovers, drawn by an engine on a thread of its own."""

import base64
import io
import logging
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from footlight.engine.engine import Engine
from footlight.engine.previews import thumbnail
from footlight.gpu.errors import GraphicsError
from footlight.lsp.project import Project

SIDE = 192
"""As a JPEG this stays far below the 100,000 characters at which VS Code cuts a hover."""


class Pictures:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._engine: Engine | None = None
        self._overlays: Mapping[Path, bytes] = {}
        self._disk_version = project.disk_version
        self._latest: tuple[object, Future[str]] | None = None

    def markdown(self, kind: type, name: str) -> Future[str]:
        """Return a job that gives the image as the texts stand now, or nothing if there is none."""
        project = self._project
        key = kind, name, project.version
        if self._latest is None or self._latest[0] != key:
            if self._latest is not None:
                self._latest[1].cancel()  # The pointer has moved on.
            texts = {
                file.path: each.text.encode(errors="replace")
                for file, each in project.documents.items()
            }
            self._latest = (
                key,
                self._thread.submit(self._draw, kind, name, texts, project.disk_version),
            )
        return self._latest[1]

    def close(self) -> None:
        self._thread.submit(self._close_engine)
        self._thread.shutdown(wait=False)

    def _close_engine(self) -> None:
        engine, self._engine = self._engine, None
        if engine is not None:
            engine.close()

    def _draw(
        self, kind: type, name: str, overlays: Mapping[Path, bytes], disk_version: int
    ) -> str:
        try:
            pixels = thumbnail(self._updated(overlays, disk_version), kind, name, SIDE)
        except GraphicsError:
            return ""
        except Exception:
            logging.getLogger(__name__).exception("%s could not be drawn", name)
            self._close_engine()
            return ""
        if pixels is None:
            return ""
        Image.fromarray(pixels).convert("RGB").save(data := io.BytesIO(), "JPEG", quality=90)
        return f"![picture](data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()})"

    def _updated(self, overlays: Mapping[Path, bytes], disk_version: int) -> Engine:
        if self._engine is None:
            self._engine, self._overlays = self._project.options.engine(self._project.root), {}
        library = self._engine.library
        library.collect()
        for path in overlays.keys() | self._overlays.keys():
            if overlays.get(path) != self._overlays.get(path):
                library.overlay(path, overlays.get(path))
        if disk_version != self._disk_version:
            self._engine.reload()
        self._overlays, self._disk_version = overlays, disk_version
        return self._engine
