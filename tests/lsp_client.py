"""A real client of `footlight lsp`, with calls that wait for their answers."""

import asyncio
import io
import re
import sys

from lsprotocol import types
from PIL import Image
from pygls.protocol import default_converter
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

from support import write

PATIENCE_SECONDS = 600


def png():
    Image.new("RGB", (2, 2), "gray").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def position_at(text, offset):
    """Return a position in UTF-16, worked out independently of the server."""
    *before, last = re.split(r"\r\n|\r|\n", text[:offset])
    return types.Position(len(before), len(last.encode("utf-16-le", "surrogatepass")) // 2)


def offset_at(text, position):
    starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    start = starts[position.line]
    units = text[start:].encode("utf-16-le", "surrogatepass")[: position.character * 2]
    part = units.decode("utf-16-le", "surrogatepass")
    assert len(units) == position.character * 2 and "\n" not in part, "past the end of its line"
    return start + len(part)


def covered(text, range):
    return text[offset_at(text, range.start) : offset_at(text, range.end)]


def edited(text, edits):
    spans = [(offset_at(text, e.range.start), offset_at(text, e.range.end), e) for e in edits]
    for start, end, edit in sorted(spans, key=lambda span: -span[0]):
        text = text[:start] + edit.new_text + text[end:]
    return text


class Session:
    def __init__(self, folder, client="visual-studio-code", command=None, env=None, **settings):
        self.loop = asyncio.new_event_loop()
        command = command or [sys.executable, "-m", "footlight", "lsp"]
        self.documents, self.diagnostics, self.versions = [], {}, {}
        self.client = self.wait(ClientServerConfig(command, self._client, env).start())
        params = types.InitializeParams(
            client_capabilities(client), root_uri=folder.as_uri(), initialization_options=settings
        )
        self.capabilities = self.wait(self.client.initialize_session(params)).capabilities

    @property
    def pid(self):
        return self.client._server.pid

    def _client(self):
        client = LanguageClient(converter_factory=default_converter)

        @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.diagnostics[params.uri] = list(params.diagnostics)
            self.versions[params.uri] = params.version

        client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: client.messages.append(params))
        return client

    def wait(self, answer):
        return self.loop.run_until_complete(asyncio.wait_for(answer, PATIENCE_SECONDS))

    def project(self, folder, files):
        """Write a project, and return a function that opens one of its files."""
        write(folder, {"footlight.toml": "", "main.scene.yaml": "entities: []", **files})
        return lambda name, text=None: self.open(folder / name, text)

    def open(self, path, text=None):
        document = OpenDocument(self, path, path.read_bytes().decode() if text is None else text)
        self.documents.append(document)
        return document

    def changed_on_disk(self, *paths):
        changes = [types.FileEvent(p.as_uri(), types.FileChangeType.Changed) for p in paths]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(changes))

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"footlight": settings})
        self.client.workspace_did_change_configuration(params)

    def close_documents(self):
        while self.documents:
            self.documents[-1].close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.wait(self.client.shutdown_session())
        self.wait(self.client.stop())
        self.loop.close()


class OpenDocument:
    """Requests are made at `place`: an offset, or a piece of the text with `|` for the cursor."""

    def __init__(self, session, path, text):
        self.session, self.client, self.path = session, session.client, path
        self.uri, self.text, self.version = path.as_uri(), text, 1
        session.versions.pop(self.uri, None)
        self.id = types.TextDocumentIdentifier(self.uri)
        item = types.TextDocumentItem(self.uri, "footlight", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, text):
        self.text, self.version = text, self.version + 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.version, self.uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )
        return self

    def close(self):
        self.session.documents.remove(self)
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    def diagnostics(self, text=None):
        """Send the text as a keystroke would, and return what is published for that version."""
        self.type(self.text if text is None else text)

        async def published():
            while self.session.versions.get(self.uri) != self.version:
                await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

        self.session.wait(published())
        return self.session.diagnostics[self.uri]

    def faults(self, text=None):
        """Return the code of each diagnostic, and the text that its range covers."""
        return [(d.code, covered(self.text, d.range)) for d in self.diagnostics(text)]

    def position(self, place):
        if isinstance(place, str):
            place = self.text.index(place.replace("|", "")) + max(place.find("|"), 0)
        return position_at(self.text, place)

    def ask(self, method, **params):
        kind = types.METHOD_TO_TYPES[f"textDocument/{method}"][2]
        protocol = self.client.protocol

        async def answer():
            return await protocol.send_request_async(
                f"textDocument/{method}", kind(text_document=self.id, **params)
            )

        return self.session.wait(answer())

    def at(self, method, place, **params):
        return self.ask(method, position=self.position(place), **params)

    def complete(self, text):
        """Type a text with `|` for the cursor, and return the items by label."""
        self.type(text.replace("|", ""))
        return {item.label: item for item in self.at("completion", text.index("|")).items}

    def hover(self, place):
        answer = self.at("hover", place)
        return answer and answer.contents.value

    def references(self, place, declarations=True):
        return self.at("references", place, context=types.ReferenceContext(declarations))

    def fixes(self):
        """Return the text that each quick fix leads to, by its title."""
        whole = types.Range(self.position(0), self.position(len(self.text)))
        actions = self.ask("codeAction", range=whole, context=types.CodeActionContext([]))
        return {a.title: edited(self.text, a.edit.changes[self.uri]) for a in actions}
