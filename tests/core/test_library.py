import unicodedata
import zipfile

import pytest

import footlight as fl
from footlight.assets.library import Library
from footlight.core.diagnostics import Location

from support import SYMLINKS, faults, write


class Note(str):
    pass


class NoteReader(fl.Reader):
    """A note is its words; `@name` stands for another note, and `!` is an error."""

    suffixes = (".note",)

    def __init__(self, library):
        super().__init__(library)
        self.built = []

    def read(self, kind, file, part):
        self.built.append(file.name)
        words = self.library.text(file).split()
        if "!" in words:
            self.library.report.error(file.at(1), "syntax", "broken")
        others = {w: self.library.require(Note, w[1:], file.at(1)) for w in words if w[0] == "@"}
        return Note(" ".join(others.get(word) or word for word in words))


@pytest.fixture
def library(tmp_path):
    library = Library()
    library.files.add(tmp_path)
    library.register(NoteReader)
    yield library
    library.close()


@pytest.mark.parametrize(
    "name",
    ["Dé cor/A.note", "dé cor\\a.NOTE", "a.note", "./x/../Dé cor/A.note", "de\u0301 cor/a.note"],
)
def test_names_as_people_write_them(library, tmp_path, name):
    write(tmp_path, {unicodedata.normalize("NFC", "Dé cor/A.note"): b"\xef\xbb\xbfhello\r\n"})
    assert library.get(Note, name) == "hello"


@pytest.mark.parametrize(
    ("name", "code", "fix"),
    [
        ("twin.note", "ambiguous-name", "write 'a/twin.note' or 'b/twin.note'"),
        ("../out.note", "outside-location", "--assets"),
        ("hllo.note", "missing-asset", "did you mean 'hello.note'?"),
        ("other.txt", "wrong-kind", "convert the note"),
    ],
)
def test_a_failed_look_up_says_why(library, tmp_path, name, code, fix):
    write(tmp_path, dict.fromkeys(["a/twin.note", "b/twin.note", "hello.note", "other.txt"], "x"))
    assert library.require(Note, name, Location("user", 3)) is None
    assert faults(library.report) == [("user", 3, code)]
    assert fix in library.report.errors[0].fix


def test_a_zip_is_a_folder_that_nothing_may_leave(library, tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        pack.writestr("in/a.note", "zipped")
        pack.writestr("../escape.note", "x")
    assert library.get(Note, "a.note") == library.get(Note, "pack.zip/in/a.note") == "zipped"
    assert library.get(Note, "escape.note") is None
    assert faults(library.report) == [("pack.zip", 0, "outside-location")]


def test_flat_locations_hidden_folders_and_link_cycles(tmp_path):
    write(tmp_path, dict.fromkeys(["a", "sub/b", ".git/c", "env/pyvenv.cfg", "d~"], "x"))
    if SYMLINKS:
        (tmp_path / "sub/loop").symlink_to(tmp_path)
    for recurse, wanted in ((True, ["a", "sub/b"]), (False, ["a"])):
        (library := Library()).files.add(tmp_path, recurse=recurse)
        assert [file.name for file in library.listing()] == wanted


def test_a_reload_rebuilds_only_the_dependants(library, tmp_path):
    write(tmp_path, {"a.note": "a @b.note", "b.note": "b", "c.note": "c"})
    handles = [library.handle(Note, name) for name in ("a.note", "c.note")]
    library.readers[0].built.clear()
    assert not library.reload()
    write(tmp_path, {"b.note": "B"})
    assert library.reload()
    assert [handle.value for handle in handles] == ["a B", "c"]
    assert library.readers[0].built == ["b.note", "a.note"]


def test_a_broken_edit_keeps_the_last_good_version_until_it_is_mended(library, tmp_path):
    write(tmp_path, {"a.note": "good"})
    handle = library.handle(Note, "a.note")
    write(tmp_path, {"a.note": "bad !"})
    library.reload()
    assert (handle.value, faults(library.report)) == ("good", [("a.note", 1, "syntax")])
    write(tmp_path, {"a.note": "better"})
    library.reload()
    assert (handle.value, faults(library.report)) == ("better", [])


def test_creating_a_missing_file_heals(library, tmp_path):
    write(tmp_path, {"a.note": "@b.note"})
    handle = library.handle(Note, "a.note")
    assert faults(library.report) == [("a.note", 1, "missing-asset")]
    write(tmp_path, {"deep/b.note": "b"})
    library.reload()
    assert (handle.value, faults(library.report)) == ("b", [])


def test_a_cycle_is_an_error_that_can_be_mended(library, tmp_path):
    write(tmp_path, {"a.note": "@b.note", "b.note": "@a.note"})
    handle = library.handle(Note, "a.note")
    assert faults(library.report) == [("b.note", 1, "cycle")]
    write(tmp_path, {"b.note": "b"})
    library.reload()
    assert (handle.value, faults(library.report)) == ("b", [])


def test_what_nobody_holds_is_forgotten_with_its_faults(library):
    handle = library.handle(Note, "gone.note")
    library.reload()
    assert library.report
    del handle
    library.reload()
    assert not library.report


def test_a_half_written_file_never_replaces_one_that_had_a_fault(library, tmp_path):
    write(tmp_path, {"a.note": "usable !"})
    handle = library.handle(Note, "a.note")
    write(tmp_path, {"a.note": b"\0\0"})
    library.reload()
    assert (handle.value, faults(library.report)) == ("usable !", [("a.note", 1, "encoding")])


def test_an_exception_in_a_users_reader_is_a_fault_of_the_file(library, tmp_path):
    class NumberReader(fl.Reader):
        suffixes = (".number",)

        def read(self, kind, file, part):
            return float(self.library.text(file))

    library.register(NumberReader)
    write(tmp_path, {"a.number": "1"})
    handle = library.handle(float, "a.number")
    write(tmp_path, {"a.number": "one"})
    library.reload()
    assert (handle.value, faults(library.report)) == (1, [("a.number", 0, "script")])
    assert "test_library.py:" in library.report.errors[0].fix


def test_a_member_that_unpacks_out_of_all_proportion_is_refused(library, tmp_path, monkeypatch):
    monkeypatch.setattr("footlight.assets.files.ALWAYS_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "pack.zip", "w", zipfile.ZIP_DEFLATED) as pack:
        pack.writestr("a.note", " " * 1_000_000)
    assert library.get(Note, "a.note") is None
    assert faults(library.report) == [("pack.zip/a.note", 0, "limit")]
