"""The open documents of all projects, and the diagnostics that the client has of them."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from footlight.assets.files import is_hidden
from footlight.assets.project import PROJECT_FILE, project_root
from footlight.lsp import faults
from footlight.lsp.document import Document
from footlight.lsp.names import users
from footlight.lsp.pictures import Pictures
from footlight.lsp.project import Options, Project
from footlight.scripting.language import LANGUAGES

MAX_FAULTS = 500
"""For each file."""


def path_of(uri: str) -> Path | None:
    """Return the path of a `file:` URI, as a location would list it."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(name).parent.resolve() / Path(name).name if name else None


class Workspace:
    def __init__(self, options: Options, folders: Iterable[Path] = ()) -> None:
        self.options, self.folders = options, list(folders)
        self.pictures: dict[Project, Pictures] = {}
        self._projects: dict[Path, Project] = {}
        self._texts: dict[str, tuple[str, int | None]] = {}
        self._open: dict[str, tuple[Project, Document]] = {}
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}

    def get(self, uri: str) -> tuple[Project, Document] | None:
        """Return an open document with its project."""
        return self._open.get(uri)

    def set_text(self, uri: str, text: str, version: int | None = None) -> None:
        path = path_of(uri)
        project = self._open[uri][0] if uri in self._open else path and self._project_of(path)
        if path and project and (file := project.file_at(path)):
            self._texts[uri] = text, version
            self._open[uri] = project, Document(file, text, self.options.encoding, uri, version)
            project.set_text(self._open[uri][1])

    def close_document(self, uri: str) -> None:
        self._texts.pop(uri, None)
        if uri in self._open:
            project, document = self._open.pop(uri)
            project.close_document(document.file)

    def files_changed(self, paths: Iterable[Path]) -> None:
        """Take up files and folders that were saved, created or deleted."""
        changed, restart = list(paths), False
        for project in self._projects.values():
            files = filter(None, map(project.file_at, changed))
            own = [file for file in files if not is_hidden(file.name)]
            # What Python files declare is read once, as an engine starts.
            restart |= any(
                f.name.endswith(PROJECT_FILE) or LANGUAGES.get(f.path.suffix) == "python"
                for f in own
            )
            if own and not restart:
                rewritten = all(f.name in f.root.files and f.path.is_file() for f in own)
                project.reload({file.path for file in own} if rewritten else None)
        if restart:
            self.restart()

    def rescan(self) -> None:
        """Look for any change on disk, for a client that does not report them."""
        for project in self._projects.values():
            project.reload(None)

    def restart(self) -> None:
        """Open every document anew, after a change of what the projects are."""
        self.close()
        for uri, (text, version) in list(self._texts.items()):
            self.set_text(uri, text, version)

    def close(self) -> None:
        for project, pictures in self.pictures.items():
            pictures.close()
            project.close()
        self.pictures, self._projects, self._open = {}, {}, {}

    def sync(self) -> None:
        """Bring every check up to date."""
        try:
            self._sync()
        except Exception:
            # A rebuild has failed, as in an application's reader. A first check reports that.
            logging.getLogger(__name__).exception("an incremental check failed")
            self.restart()
            self._sync()

    def news(self) -> Iterator[types.PublishDiagnosticsParams]:
        """Yield the diagnostics of each file whose text or faults have changed since last time."""
        self.sync()
        now = {}
        for project in self._projects.values():
            for file, found in project.faults().items():
                document = project.document(file) or Document(file, "", self.options.encoding)
                if document.uri not in self._open or self._open[document.uri][0] is project:
                    located = (faults.locate(project, document, f) for f in found[:MAX_FAULTS])
                    now[document.uri] = (
                        document.version,
                        [faults.to_protocol(document, f) for f in located],
                    )
        before, self._published = self._published, now
        for uri in before.keys() - now.keys():
            yield types.PublishDiagnosticsParams(uri, [])
        for uri, (version, diagnostics) in now.items():
            if before.get(uri) != (version, diagnostics):
                yield types.PublishDiagnosticsParams(uri, diagnostics, version)

    def _sync(self) -> None:
        for project in self._projects.values():
            project.sync(partial(users, project))

    def _project_of(self, path: Path) -> Project | None:
        """It is the project above it; or else that of a location, a workspace folder or its own."""
        root = project_root(path)
        if not (root / PROJECT_FILE).is_file():
            if project := next((p for p in self._projects.values() if p.file_at(path)), None):
                return project
            root = max((f for f in self.folders if path.is_relative_to(f)), default=root)
        if root not in self._projects and root.is_dir():
            project = self._projects[root] = Project(root, self.options)
            self.pictures[project] = Pictures(project)
        return self._projects.get(root)
