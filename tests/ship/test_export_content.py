"""An export holds all that the game needs, and none of the secrets that lie beside it."""

import io
import os
import shutil
import subprocess
import tarfile
import zipfile
from random import Random

import pytest
from PIL import Image, ImageFont

from footlight.export.ignoring import GitIgnore

from support import WINDOWS, needs_symlinks, require, write

SMALL = {"footlight.toml": "", "main.scene.yaml": "entities: [{mesh: {}}]"}
PEM = "-----BEGIN EC PRIVATE KEY-----\nmade up\n"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
Image.new("RGB", (1, 1)).save(_png := io.BytesIO(), "PNG")
PNG = _png.getvalue()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(name):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    return data.getvalue()


def scripted(name, text):
    return {"main.scene.yaml": f"entities: [{{transform: {{}}, scripts: [{name}]}}]", name: text}


def git(folder, *words, **options):
    require("git")
    return subprocess.run(["git", *words], cwd=folder, capture_output=True, **options).stdout


@pytest.fixture(autouse=True)
def no_git_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def export(cli, tmp_path, frozen):
    """Writes `game`, exports it, and returns the names shipped besides `SMALL`, and the output."""

    def run(files, *words):
        write(tmp_path / "game", SMALL | files)
        result = cli("export", "game", "-o", "dist", *words)
        assert result.exit_code == 0, result.output
        shipped, top = set(), tmp_path / "dist/content/project"
        for path in filter(os.path.isfile, top.rglob("*")):
            name = path.relative_to(top).as_posix()
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    shipped.update(f"{name}/{member}" for member in archive.namelist())
            else:
                shipped.add(name)
        return shipped - {*SMALL, ".footlight-id"}, result.stdout

    return run


def test_keys_and_environment_files_are_left_out_and_named(export):
    named = "id_rsa keys/Upload.PEM prod.env .env.local secrets.json play.keystore secrets.py"
    held = {"notes.txt": PEM, "wide": PEM.encode("utf-16"), "vars.sh": "export ITCH_API_KEY=abc"}
    secrets = dict.fromkeys(named.split(), "") | held | {"old.tar.gz": tarred("a/id_rsa")}
    harmless = {"secret.png": PNG, "key.obj": TRIANGLE, "keys.cfg": "JUMP_KEY=space"}
    shipped, output = export(secrets | harmless)
    assert shipped == {*harmless}
    assert f"Left out (keys and environment files): {', '.join(sorted(secrets))}\n" in output


def test_what_git_ignores_is_left_out_with_no_git_and_no_repository(export, monkeypatch):
    monkeypatch.setenv("PATH", "")
    rules = {".gitignore": "*.psd\n/build/\n", "art/.gitignore": "!cover.psd\ndraft*"}
    built = {f"build/{n}.scene.yaml": "entities: [" for n in range(6)}
    others = "a.psd art/b.psd art/cover.psd art/draft.txt draft.txt art/build/a.txt"
    shipped, output = export(rules | built | dict.fromkeys(others.split(), ""))
    assert shipped == {"art/cover.psd", "draft.txt", "art/build/a.txt"}
    assert "(ignored by git): a.psd, art/b.psd, art/draft.txt, build/ (6 files)\n" in output


def test_the_rules_of_the_repository_around_a_project_hold(export, tmp_path):
    git(tmp_path, "init")
    rules = {".gitignore": "*.a", ".git/info/exclude": "*.b", "config/git/ignore": "*.c"}
    write(tmp_path, rules | {"game/tracked.a": ""})
    git(tmp_path, "add", "-f", "game/tracked.a")
    assert export(dict.fromkeys(["x.a", "x.b", "x.c", "x.d"], ""))[0] == {"tracked.a", "x.d"}


def test_a_project_or_location_that_is_ignored_whole_is_still_exported(export, tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "*"})
    files = {"footlight.toml": 'assets = ["bought"]', ".gitignore": "bought/\n*.psd"}
    assert export(files | {"bought/a.png": PNG, "bought/a.psd": ""})[0] == {"bought/a.png"}


def test_ignore_rules_mean_what_they_do_to_git(tmp_path):
    git(tmp_path, "init")
    folders = "", "a/", "a/b/", "a/b/a/", "ab/"
    leaves = "c", "c.x", "1" if WINDOWS else "1 ", "#", "["  # No name ends in a space there.
    names = [f"{folder}{name}" for folder in folders for name in leaves]
    write(tmp_path, dict.fromkeys(names, ""))
    parts = r"a b c * ** ? a* *.x c.* [a-c] [!a] [[:digit:]]? \# \["
    random = Random(13)

    def rule():
        glob = "/".join(random.choices([*parts.split(), "1\\ "], k=random.choice([1, 1, 2, 3])))
        return random.choice(["", "", "/", "!", "!/"]) + glob + random.choice(["", "", "/", "  "])

    for _ in range(60):
        rules = {f"{f}.gitignore": "\n".join(rule() for _ in range(3)) for f in ("", "a/")}
        write(tmp_path, rules)
        listed = git(tmp_path, "check-ignore", "-z", "--stdin", input="\0".join(names), text=True)
        ours = GitIgnore(tmp_path, tmp_path)
        assert {n for n in names if ours.ignores(tmp_path / n)} == {*listed.split("\0")} - {""}, (
            rules
        )


def test_zips_lose_the_same_files(export, tmp_path):
    inside = {"a.obj": TRIANGLE, ".env": "", "k/id_rsa": "", "note.txt": PEM, "a.psd": ""}
    inside |= {"in.zip": zipped({"x.txt": PEM}), ".gitignore": "own.txt", "own.txt": ""}
    write(tmp_path, {"outer.zip": zipped({"prod.env": ""})})
    files = {"footlight.toml": 'assets = ["../outer.zip"]', ".gitignore": "*.psd"}
    shipped, output = export(files | {"pack.zip": zipped(inside)})
    assert shipped == {"pack.zip/a.obj"} and "pack.zip/k/id_rsa" in output
    with zipfile.ZipFile(tmp_path / "dist/content/1-outer.zip") as outer:
        assert outer.namelist() == []


@needs_symlinks
def test_links_out_of_the_project_are_followed_only_for_what_is_used(export, tmp_path):
    write(tmp_path, {"home/tax.txt": "", "home/a.obj": TRIANGLE, "game/.env": "", "game/b.txt": ""})
    links = {"home": "../home", "tax": "../home/tax.txt", "vars": ".env", "c.txt": "b.txt"}
    for name, target in (links | {"broken": "nowhere"}).items():
        (tmp_path / "game" / name).symlink_to(target)
    shipped, output = export({"main.scene.yaml": "entities: [{mesh: a.obj}]"})
    assert shipped == {"home/a.obj", "b.txt", "c.txt"}
    assert "(links that lead out of the project): home/tax.txt, tax\n" in output


def test_ignored_assets_that_scenes_need_are_kept_with_all_that_they_load(export):
    scene = """
        entities:
          - {mesh: a.obj}
          - {mesh: {material: Stone}}
          - {prefab: .hidden/b.prefab.yaml}
          - {transform: {}, scripts: [{path: test_dummy.py, properties: {next: two.scene.yaml}}]}
    """
    textured = "abstract material Base { technique { pass { texture_unit { texture s.png\n} } } }"
    needed = {
        "gen/a.obj": "mtllib a.mtl\nusemtl m\nvt 0 0\n" + TRIANGLE,
        "gen/a.mtl": "newmtl m\nmap_Kd a.png",
        "gen/stone.material": 'import * from "base.inc"\nmaterial Stone : Base {}',
        "gen/base.inc": textured,
        "gen/two.scene.yaml": "entities: [{mesh: z.obj}]",
        "gen/a.png": PNG,
        "gen/s.png": PNG,
        ".hidden/b.prefab.yaml": "{}",
        "test_dummy.py": "",
    }
    unused = {"gen/b.png": PNG, "gen/other.material": "material Other { nonsense }"}
    pack = {"gen/pack.zip": zipped({"z.obj": TRIANGLE, "y.obj": TRIANGLE, "y.txt": ""})}
    shipped, output = export(
        {"main.scene.yaml": scene, ".gitignore": "gen"} | needed | unused | pack
    )
    assert shipped == {*needed, "gen/pack.zip/z.obj"}
    assert "(tests, caches and hidden files): .hidden/b.prefab.yaml" in output


@pytest.mark.parametrize(
    ("script", "line", "needed"),
    [
        ("a.py", "from gen.deep import words", "gen/deep/__init__.py gen/deep/words.py"),
        ("a.py", "def f(): import test_rig", "test_rig.py"),
        ("a.py", "m = import_module(f'gen.{x}')", "gen/one.py"),
        ("a.py", "a = 'wolf.png'", "gen/wolf.png"),
        ("a.py", "a = f'gen/tile_{n:02}.png'", "gen/tile_01.png"),
        ("a.py", "a = 'tile_%d.png' % n", "gen/tile_1.png"),
        ("a.py", "a = [kind + '.png' for kind in ('wolf', 'bear')]", "gen/wolf.png gen/bear.png"),
        ("a.py", "D = Path(__file__).parent / 'gen' / 'maps'\na = D.iterdir()", "gen/maps/1.txt"),
        ("a.py", "a = open(os.path.join(HERE, 'gen', 'list.json'))", "gen/list.json gen/w.png"),
        ("a.py", "a = load('.env'), open('door.key')", ".env door.key"),
        ("a.lua", "local m = require 'gen.tools'", "gen/tools.lua"),
        ("a.lua", "load('level' .. n)", "gen/level2.scene.yaml"),
        ("a.lua", "a = 'gen/t' .. (n + 1) .. '.png'", "gen/t1.png"),
    ],
)
def test_what_a_script_imports_or_names_is_kept(export, script, line, needed):
    texts = {".png": PNG, ".yaml": "{}", ".json": '{"a": "w.png", "b": "prod.env"}'}
    files = {name: texts.get(os.path.splitext(name)[1], "") for name in needed.split()}
    unused = {"gen/other.png": PNG, "gen/told.txt": "", "prod.env": "", ".gitignore": "gen/"}
    comment = "--" if script == "a.lua" else "#"
    text = f"{line}\n{comment} Not 'told.txt' or 'prod.env'.\n"
    assert export(scripted(script, text) | files | unused)[0] == {script, *files}


def test_ignored_cpp_that_the_scripts_need_is_kept(export, monkeypatch):
    monkeypatch.setattr("footlight.scripting.cpp.build.library_bytes", lambda *_: b"")
    header = '#include "gen/size.h"\nclass A : public doriax::Object { char* a = "w.png"; };'
    needed = {"A.h": header, "gen/size.h": "", "gen/w.png": PNG}
    shipped, _ = export(needed | {".gitignore": "gen", "gen/probe.cpp": "int main() {}"})
    assert {name for name in shipped if "footlight-scripts" not in name} == {*needed}


def test_a_tool_or_a_pattern_does_not_bring_a_key_along(export):
    files = scripted("a.py", "a = f'data/{name}'") | {"deploy.py": "open('upload.pem')"}
    keys = {"upload.pem": "", "data/notes.txt": PEM, "data/b.txt": "", ".gitignore": "data"}
    assert export(files | keys)[0] == {"a.py", "deploy.py", "data/b.txt"}


def test_the_developers_saved_game_stays_behind_but_its_folder_is_there(export, tmp_path):
    text = (
        "SAVE = 'saves/q.scene.yaml'\ndef f(self): self.scene.save(SAVE), self.scene.switch(SAVE)"
    )
    text += "\ndef slots(): return os.listdir('saves')"
    files = scripted("a.py", text) | {".gitignore": "saves/", "saves/q.scene.yaml": "{}"}
    assert export(files)[0] == {"a.py"} and (tmp_path / "dist/content/project/saves").is_dir()


def test_include_keeps_what_nothing_names(export):
    files = {".gitignore": "*.bin", "a.bin": "", "b.bin": "", "roots.pem": ""}
    assert export(files, "--include", "a.*", "--include", "roots.pem")[0] == {"a.bin", "roots.pem"}


def test_it_is_checked_as_delivered(cli, tmp_path, frozen):
    scene = f"entities: [{{mesh: '{tmp_path / 'a.obj'}'}}]"
    write(tmp_path, SMALL | {"main.scene.yaml": scene, "a.obj": TRIANGLE})
    assert cli("check", ".").exit_code == 0
    result = cli("export", "-o", "dist")
    assert result.exit_code == 1 and "main.scene.yaml:1: error" in result.stderr
    assert not (tmp_path / "dist").exists()


def test_a_module_that_a_script_cannot_start_without_is_not_excluded(cli, tmp_path, frozen):
    text = "import words\ntry: import cheats\nexcept ImportError: pass"
    write(tmp_path, SMALL | scripted("a.py", text) | {"words.py": "", "cheats.py": ""})
    result = cli("export", "-o", "dist", "--exclude", "words.py")
    assert result.exit_code == 1 and "a.py imports it" in result.output
    result = cli("export", "-o", "dist", "--exclude", "cheats.py")
    assert result.exit_code == 0 and "though a.py uses it: cheats.py" in result.output


def test_an_export_does_not_replace_assets_that_it_is_made_from(export, cli, tmp_path):
    export({"art/a.png": PNG})
    shutil.rmtree(tmp_path / "game/art")
    write(tmp_path, {"game/footlight.toml": 'assets = ["../dist/content/project/art"]'})
    assert cli("export", "game", "-o", "dist").exit_code == 2
    assert (tmp_path / "dist/content/project/art/a.png").exists()


def test_the_pictures_of_decals_and_trails_are_shipped(export):
    scene = "entities: [{decal: hole.png}, {trail: {texture: smoke.png}}]"
    files = {"main.scene.yaml": scene, ".gitignore": "*.png", "hole.png": PNG, "smoke.png": PNG}
    assert export(files)[0] >= {"hole.png", "smoke.png"}


def test_the_font_of_a_theme_and_the_image_of_a_control_are_shipped(export):
    scene = "entities: [{theme: {font: own.ttf}}, {dropdown: {image: box.png}}]"
    font = ImageFont.load_default(10).font_bytes
    files = {"main.scene.yaml": scene, "own.ttf": font, "box.png": PNG}
    shipped, _ = export({".gitignore": "*.ttf\n*.png", **files})
    assert {"own.ttf", "box.png"} <= shipped
