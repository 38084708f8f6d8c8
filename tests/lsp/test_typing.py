"""Half-typed text: every request is answered, and the diagnostics are those of a fresh `check`."""

import random
import shutil
from pathlib import Path

import pytest
from lsp_client import covered, offset_at
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from footlight.assets.material import MaterialAsset
from footlight.engine.checking import check
from footlight.engine.engine import Engine
from footlight.formats.ogre.reader import ScriptReader

ROOT = Path(__file__).parents[2]
JUNK = [
    *"{}[]<>/\"':,=;#$-*&!|\\ \t\n\r\x0c\0",
    "🎭",
    "\u2028",
    "\ufeff",
    "- ",
    "/*",
    "<!--",
    "1e999",
    "nan",
]
PATTERNS = [
    *("examples/**/*.scene.yaml", "examples/**/*.prefab.yaml"),
    *(
        f"tests/ogre/cases/**/*.{suffix}"
        for suffix in ("material", "particle", "compositor", "overlay")
    ),
    *(
        f"tests/horde/cases/**/*.{suffix}"
        for suffix in ("material.json", "material.xml", "pipeline.xml")
    ),
    *(f"tests/horde/cases/**/*.{suffix}" for suffix in ("shader", "state", "cubemitter.json")),
    "tests/crystal/cases/**/world*",
]


def mutated(text, chance):
    start = chance.randint(0, len(text))
    end = min(len(text), start + chance.choice([0, 1, 1, 5, 60]))
    return chance.choice(
        [
            text[:start],
            text[:start] + text[end:],
            text[:start] + chance.choice(JUNK) + text[end:],
            text[:start] + "x" + text[start:],
            text[:end] + text[start:],
            "\n" + text,
        ]
    )


def ask_everything(document, chance):
    text = document.text
    whole = types.Range(document.position(0), document.position(len(text)))
    ranges = [fault.range for fault in document.diagnostics()]
    pending = list(document.ask("documentSymbol") or ())
    while pending:
        symbol = pending.pop()
        assert symbol.name.strip()
        assert symbol.range.start <= symbol.selection_range.start
        assert symbol.selection_range.end <= symbol.range.end
        ranges.append(symbol.range)
        pending += symbol.children or ()
    for swatch in document.ask("documentColor")[:2]:
        assert document.ask("colorPresentation", range=swatch.range, color=swatch.color)
    for action in document.ask("codeAction", range=whole, context=types.CodeActionContext([])):
        ranges += (edit.range for edit in action.edit.changes[document.uri])
    for place in len(text), chance.randint(0, len(text)):
        for item in document.at("completion", place).items[:2]:
            replaced = item.text_edit.range
            assert replaced.start <= document.position(place) <= replaced.end
            assert replaced.start.line == replaced.end.line
            ranges.append(replaced)
        document.hover(place), document.at("definition", place), document.references(place)
        try:
            document.at("prepareRename", place), document.at("rename", place, new_name="other")
        except JsonRpcException as refusal:
            assert refusal.code == types.LSPErrorCodes.RequestFailed
    for each in ranges:
        assert offset_at(text, each.start) <= offset_at(text, each.end)


def fresh_faults(path, root):
    with Engine(root=root, scripts=False, modules=False, on_diagnostic=None) as engine:
        check(engine, [file := engine.library.files.on_disk(path)])
        engine.library.reader(ScriptReader).names(MaterialAsset)  # The faults of its importers.
        return sorted(
            (max(f.line, 1), f.code, f.message) for f in engine.report if f.file == file.name
        )


def type_at_random(session, source, root, chance, rounds):
    """Type in a copy of a file, which lies in `root` with what it uses."""
    original = text = source.read_bytes().decode(errors="replace")
    document = session.open(source, text)
    for _ in range(rounds):
        text = mutated(chance.choice([text, original]), chance)
        ask_everything(document.type(text), chance)
    for text in mutated(original, chance), "\n\n" + original:
        found = document.diagnostics(text)
        source.write_bytes(text.encode())
        wanted = fresh_faults(source, root)
        shown = sorted((d.code, d.message.partition("\nfix: ")[0]) for d in found)
        assert shown == sorted(fault[1:] for fault in wanted)
        for fault in found:  # A range is in its tag or value, which may span a few lines.
            assert any(abs(fault.range.start.line + 1 - line) <= 12 for line, *_ in wanted)
    document.close()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_typing_never_stops_the_server(project, server, tmp_path, pattern):
    chance = random.Random(pattern)
    server.configure(pictures=False)
    files = [path for path in sorted(ROOT.glob(pattern)) if 100 < path.stat().st_size < 4000]
    source = chance.choice(files)
    folder = next(up for up in source.parents if up.parent.name in ("cases", "examples"))
    root = shutil.copytree(folder, tmp_path / "copy")
    (root / "footlight.toml").touch()
    type_at_random(server, root / source.relative_to(folder), root, chance, 10)


@pytest.mark.parametrize(
    "name", ["a.scene.yaml", "a.material", "a.material.json", "a.cslib", "a.shader"]
)
def test_deep_nesting_is_answered(project, name):
    document = project()(name, "")
    for opening in "[", "{a: ", "- ", "a: ", "a {\n", "<meshobj>", '"':
        document.type(opening * 1500)
        assert document.diagnostics() is not None
        assert document.at("completion", len(document.text)).items is not None
        assert all(covered(document.text, s.range) for s in document.ask("documentSymbol"))
