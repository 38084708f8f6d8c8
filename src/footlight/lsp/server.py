"""The Language Server Protocol's messages, and what answers each."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, BinaryIO, TypeVar, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from footlight.assets.files import File
from footlight.lsp import faults, names, outline, renaming
from footlight.lsp.completion import complete, prepare
from footlight.lsp.document import Document
from footlight.lsp.hover import hover
from footlight.lsp.project import Options, Project
from footlight.lsp.syntax import Token
from footlight.lsp.workspace import MAX_FAULTS, Workspace, path_of

F = TypeVar("F", bound=Callable[..., Any])
PAUSE_SECONDS = 0.005
"""Before a check, so that the request which follows a keystroke is answered first."""
PICTURE_SECONDS = 4.0
"""How long a hover waits for its picture."""
MAX_SWATCHES = 1000
_HANDLERS: list[tuple[str, object, Callable[..., Any]]] = []


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls applies a partial change to lines that end elsewhere than the client's.
        super().__init__("footlight", version("footlight"), types.TextDocumentSyncKind.Full)
        self.projects = Workspace(Options())
        self.shows_pictures = False
        self._pending: asyncio.TimerHandle | None = None
        for method, options, handler in _HANDLERS:
            self.feature(method, options)(handler)

    def serve(self, messages_in: BinaryIO, messages_out: BinaryIO) -> None:
        """Answer until the client leaves. Failures are logged to stderr, but refusals are none."""
        log = logging.StreamHandler()
        log.addFilter(lambda record: (record.exc_info or [None])[0] is not renaming.Refusal)
        logging.basicConfig(handlers=[log])
        logging.getLogger("pygls.protocol.json_rpc").setLevel(logging.ERROR)  # Late cancellations.
        self.start_io(messages_in, messages_out)

    def supports(self, capability: str) -> Any:
        """Return one of the client's capabilities by its dotted path, or None."""
        found: Any = self.client_capabilities
        for key in capability.split("."):
            found = getattr(found, key, None)
        return found

    def configure(self, settings: object) -> None:
        """Take the client's settings, given alone or under `footlight`."""
        own = settings.get("footlight", settings) if isinstance(settings, dict) else None
        if not isinstance(own, dict) or not own:
            return
        if isinstance(own.get("pictures"), bool):
            self.shows_pictures = own["pictures"]
        assets = own["assets"] if isinstance(own.get("assets"), list) else ()
        run_scripts = own.get("runScripts") is True
        options = replace(
            self.projects.options, run_scripts=run_scripts, assets=tuple(map(str, assets))
        )
        if options != self.projects.options:
            self.projects.options = options
            self.projects.restart()

    def check_soon(self) -> None:
        if self._pending is not None:
            self._pending.cancel()
        self._pending = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._publish)

    def prepare_completion(self, uri: str) -> None:
        if opened := self.projects.get(uri):
            prepare(*opened)

    def _publish(self) -> None:
        for news in self.projects.news():
            self.text_document_publish_diagnostics(news)


def _on(method: str, options: object = None) -> Callable[[F], F]:
    def register(handler: F) -> F:
        _HANDLERS.append((method, options, handler))
        return handler

    return register


def _on_document(method: str, options: object = None) -> Callable[[Callable[..., Any]], None]:
    """Register a handler that takes the open document. Others get no answer but null."""

    def register(answer: Callable[..., Any]) -> None:
        def handler(ls: Server, params: Any) -> Any:
            opened = ls.projects.get(params.text_document.uri)
            return answer(ls, *opened, params) if opened else None

        _on(method, options)(handler)

    return register


def _token(project: Project, document: Document, position: types.Position) -> Token | None:
    return project.analysis(document).at(document.offset(position))


def _location(place: names.Place) -> types.Location:
    return types.Location(
        place.document.uri, place.document.range(place.token.start, place.token.end)
    )


def _folders(ls: Server) -> None:
    uris = [*ls.workspace.folders] or [ls.workspace.root_uri or ""]
    ls.projects.folders = [path.resolve() for path in map(path_of, uris) if path]


@_on(types.INITIALIZE)
def initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.projects.options = Options(
        encoding=types.PositionEncodingKind(ls.workspace.position_encoding).value
    )
    # A client that names its Markdown parser renders HTML; a terminal would print the image's text.
    ls.shows_pictures = bool(ls.supports("general.markdown"))
    _folders(ls)
    ls.configure(params.initialization_options)


@_on(types.INITIALIZED)
def initialized(ls: Server, params: types.InitializedParams) -> None:
    if ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        watchers = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration(
            "files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers
        )
        ls.client_register_capability(types.RegistrationParams([registration]))


@_on(types.SHUTDOWN)
def shutdown(ls: Server, params: None) -> None:
    ls.projects.close()


@_on(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def configuration_changed(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    ls.configure(params.settings)
    ls.check_soon()


@_on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    _folders(ls)
    ls.projects.restart()
    ls.check_soon()


@_on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def files_changed(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    ls.projects.files_changed(filter(None, (path_of(change.uri) for change in params.changes)))
    ls.check_soon()


@_on(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.projects.set_text(document.uri, document.text, document.version)
    ls.check_soon()
    asyncio.get_running_loop().call_later(2 * PAUSE_SECONDS, ls.prepare_completion, document.uri)


@_on(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.projects.set_text(
        uri, ls.workspace.get_text_document(uri).source, params.text_document.version
    )
    ls.check_soon()


@_on(types.TEXT_DOCUMENT_DID_SAVE)
def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if not ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        ls.projects.files_changed(filter(None, [path_of(params.text_document.uri)]))
        ls.projects.rescan()
        ls.check_soon()


@_on(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.projects.close_document(params.text_document.uri)
    ls.check_soon()


@_on_document(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=list('"</#$ '))
)
def completion(
    ls: Server, project: Project, document: Document, params: types.CompletionParams
) -> types.CompletionList:
    snippets = ls.supports("text_document.completion.completion_item.snippet_support")
    return complete(project, document, document.offset(params.position), bool(snippets))


@_on(types.TEXT_DOCUMENT_HOVER)
async def hovered(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if not (found := ls.projects.get(params.text_document.uri)) or not (
        token := _token(*found, params.position)
    ):
        return None
    project, document = found
    if (answer := hover(project, document, token)) is None:
        return None
    markdown = answer.markdown
    if answer.asset and ls.shows_pictures:
        job = asyncio.wrap_future(ls.projects.pictures[project].markdown(*answer.asset))
        await asyncio.wait([job], timeout=PICTURE_SECONDS)
        if job.done() and not job.cancelled() and job.result():
            markdown = f"{job.result()}\n\n{markdown}"
    contents = types.MarkupContent(types.MarkupKind.Markdown, markdown)
    return types.Hover(contents, document.range(token.start, token.end))


@_on_document(types.TEXT_DOCUMENT_DEFINITION)
def definition(
    ls: Server, project: Project, document: Document, params: types.DefinitionParams
) -> list[types.Location]:
    if (token := _token(project, document, params.position)) is None:
        return []
    if places := [
        p for p in names.definitions(project, document, token) if not p.document.file.member
    ]:
        return list(map(_location, places))
    target = names.target_of(project, document, token)
    file = target if isinstance(target, File) else names.file_before(project, document, token)
    start = types.Position(max(token.term.where.line - 1, 0), 0)
    if file is None and token.term.where.file:
        file = next(iter(project.library.files.candidates(token.term.where.file, exact=True)), None)
    elif file:
        start = types.Position(0, 0)
    return (
        [types.Location(file.path.as_uri(), types.Range(start, start))]
        if file and not file.member
        else []
    )


@_on_document(types.TEXT_DOCUMENT_REFERENCES)
def references(
    ls: Server, project: Project, document: Document, params: types.ReferenceParams
) -> list[types.Location]:
    token = _token(project, document, params.position)
    # Anywhere but on a name, it is the file itself that is asked about.
    target = (token and names.meaning_of(project, document, token)) or document.file
    return [
        _location(place)
        for place in names.references(project, target)
        if not place.document.file.member
        and (params.context.include_declaration or not place.token.term.defines)
    ]


@_on_document(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(
    ls: Server, project: Project, document: Document, params: types.PrepareRenameParams
) -> types.Range | None:
    token = _token(project, document, params.position)
    return document.range(*renaming.prepare(project, document, token)[1:]) if token else None


@_on_document(types.TEXT_DOCUMENT_RENAME)
def rename(
    ls: Server, project: Project, document: Document, params: types.RenameParams
) -> types.WorkspaceEdit | None:
    if (token := _token(project, document, params.position)) is None:
        return None
    edit = renaming.rename(project, document, token, params.new_name)
    changes = edit.document_changes or ()
    texts = {c.text_document.uri: c.edits for c in changes if isinstance(c, types.TextDocumentEdit)}
    operations = ls.supports("workspace.workspace_edit.resource_operations") or ()
    if len(texts) < len(changes) and types.ResourceOperationKind.Rename not in operations:
        raise renaming.Refusal("this editor does not let a language server rename files")
    if operations or ls.supports("workspace.workspace_edit.document_changes"):
        return edit
    return types.WorkspaceEdit(cast("dict[str, list[types.TextEdit]]", texts))


@_on_document(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix])
)
def quick_fixes(
    ls: Server, project: Project, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction]:
    ls.projects.sync()
    start, end = document.offset(params.range.start), document.offset(params.range.end)
    first, last = (
        document.line_span(document.line_of(start))[0],
        document.line_span(document.line_of(end))[1],
    )
    located = (
        faults.locate(project, document, f)
        for f in project.faults().get(document.file, [])[:MAX_FAULTS]
    )
    return [
        types.CodeAction(
            fix.title,
            types.CodeActionKind.QuickFix,
            [faults.to_protocol(document, fault)],
            fix.preferred,
            edit=types.WorkspaceEdit(
                {document.uri: [types.TextEdit(document.range(fix.start, fix.end), fix.text)]}
            ),
        )
        for fault in located
        if fault.start <= last and first <= fault.end
        for fix in faults.fixes(project, document, fault)
    ]


@_on_document(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(
    ls: Server, project: Project, document: Document, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol]:
    return outline.symbols(document, project.analysis(document).symbols)


@_on_document(types.TEXT_DOCUMENT_DOCUMENT_COLOR)
def colors(
    ls: Server, project: Project, document: Document, params: types.DocumentColorParams
) -> list[types.ColorInformation]:
    return [
        outline.color_of(document, each)
        for each in project.analysis(document).swatches[:MAX_SWATCHES]
    ]


@_on_document(types.TEXT_DOCUMENT_COLOR_PRESENTATION)
def color_presentations(
    ls: Server, project: Project, document: Document, params: types.ColorPresentationParams
) -> list[types.ColorPresentation]:
    start = document.offset(params.range.start)
    picked = [each for each in project.analysis(document).swatches if each.start == start]
    return [outline.presentation(document, swatch, params.color) for swatch in picked]
