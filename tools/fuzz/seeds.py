"""Sound files to start from, made by the tests' own writers. A seed is a folder's files by name."""

import importlib
import inspect
import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from footlight.app.recording import FORMAT
from footlight.assets.yaml_data import inline_yaml
from footlight.core.fields import schema_of
from footlight.engine.engine import Engine
from footlight.scene.components import Environment

TESTS = Path(__file__).resolve().parents[2] / "tests"
SLOT = "slot.scene.yaml"
Seeds = Iterator[Mapping[str, str | bytes]]

MATERIAL = """\
color: [1, 0.5, 0, 0.5]
texture: a.png
normal_map: a.png
roughness: 0.4
metallic: 1
emissive: "#102030"
shading: pbr
two_sided: true
"""
SHADER_SYSTEM = """\
material Metal { technique { pass {
  diffuse 0.5 0.5 0.5 1
  depth_bias 1 2
  texture_unit 0 { texture a.png }
  texture_unit Bumps {
    texture a.png
    rtshader_system { normal_map tangent_space }
  }
  rtshader_system {
    lighting_stage metal_roughness texture a.png
    lighting_stage per_pixel
    lighting_stage normal_map a.png
    fog_stage ffp per_pixel
    triplanarTexturing 0.05 0.2 16 a.png a.png a.png
  }
} } }
"""
GAME = """\
entities:
  - {name: Eye, transform: {position: [0, 0, 5]}, camera: {}}
  - {name: Ball, transform: {}, mesh: {source: builtin:sphere}, body: dynamic}
  - {name: Game, transform: {}, scripts: [{path: game.py, class: Game}]}
"""
CONTROLS = """\
import footlight as fl
class Game(fl.Object):
    def on_start(self):
        self.scene.add(fl.TextInput("ab", anchor="top_left"))
        self.scene.add(fl.Slider(anchor="bottom_left"))
        self.every(0.1, lambda: self.scene.user_settings.get("volume"))
"""
OTHER = {"entity": 1}
NEEDED: dict[str, dict[str, object]] = {
    **{key: {"source": "a.png"} for key in ("sprite", "picture", "sprite3d")},
    **{key: {"target": OTHER} for key in ("follow", "orbit", "camera2d", "nav_agent")},
    **{key: {"text": "ab"} for key in ("text", "text3d", "button")},
    "prefab": {"source": "b.prefab.yaml", "overrides": {2: {"id": 9, "light": {"range": 2}}}},
    "joint": {"other": OTHER, "limits": [-10, 10], "motor": 5},
    "tween": {"position": [1, 2, 3], "color": "red"},
    "action": {"values": [[0, 0, 0], [1, 2, 3]], "times": [0, 1]},
    "particles": {"rate": 10, "lifetime": 1, "speed": 2, "size": 1, "drag": 1, "capacity": 50},
    "tilemap": {"tileset": "a.png", "tile_size": [1, 1], "tiles": [[0, -1], [0, 0]], "solid": [0]},
    "terrain": {"heights": [[0, 0, 0], [0, 1, 0], [0, 0, 0]], "size": [4, 1, 4]},
}
"""Values without which a component would do little."""
BESIDE: dict[str, dict[str, object]] = {
    **{key: {"camera": {}} for key in ("follow", "orbit", "fly", "first_person", "camera2d")},
    **{key: {"mesh": {}} for key in ("body", "body2d", "tween", "animation")},
    **{key: {"mesh": {}, "body": "dynamic"} for key in ("joint", "vehicle")},
    "nav_agent": {"body": "character"},
}


def _tests(module: str) -> Any:
    if str(TESTS) not in sys.path:
        sys.path.append(str(TESTS))
    return importlib.import_module(module)


def _files(folder: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _picture() -> dict[str, bytes]:
    return {"a.png": _tests("models.test_static_formats").RED}


def static_models() -> Seeds:
    tests = _tests("models.test_static_formats")
    yield from ({name: data} for name, data in tests.FILES.items())
    yield {"colored.stl": tests.binary_stl(b"COLOR=\0\xff\0\xff", 0x1F)}
    yield {"cloud.ply": tests.ply("binary_big_endian", ())}
    yield {"wide.fbx": tests.binary_fbx(tests.fbx_records(), 7500)}
    yield {"plain.vox": tests.vox()}


def gltf() -> Seeds:
    support, extensions = _tests("models.support"), _tests("models.test_gltf_extensions")
    whole = _tests("models.test_gltf").everything()
    yield {"a.glb": whole.binary()}
    for each in (
        whole,
        support.draco_gltf(support.TRIANGLE, [(0, 1, 2)]),
        *(make() for make in (extensions.meshopt_gltf, extensions.instanced_gltf)),
        *(make() for make in (extensions.variants_gltf, extensions.ktx2_gltf)),
    ):
        buffers = [{"uri": "a.bin", "byteLength": len(each.data)}]
        yield {"a.gltf": json.dumps({"buffers": buffers, **each.json}), "a.bin": each.data}


def ktx2() -> Seeds:
    for basis in True, False:
        yield {"a.ktx2": _tests("models.test_gltf_extensions").ktx((200, 100, 50, 128), basis)}


def obj() -> Seeds:
    yield _tests("models.test_obj").FILES


def ogre_meshes() -> Seeds:
    yield from _tests("models.test_ogre_meshes").FORMS.values()


def materials() -> Seeds:
    yield {"a.material.yaml": MATERIAL, **_picture()}


def ogre_scripts() -> Seeds:
    yield {"a.material": SHADER_SYSTEM, **_picture()}
    yield from map(_files, sorted(TESTS.glob("ogre/cases/*/")))


def stonehearth() -> Seeds:
    for kind in "material", "state":
        yield from map(_files, sorted(TESTS.glob(f"horde/cases/{kind}-*/")))


def drawables() -> Seeds:
    """One folder, so that one engine and its compiled shaders serve them all."""
    static, files = _tests("models.test_static_formats").FILES, dict[str, str | bytes]()
    for number, seed in enumerate([*gltf(), *obj(), _tests("models.test_ogre_meshes").XML]):
        files |= {f"{number}/{name}": content for name, content in seed.items()}
    files |= {"a.material": SHADER_SYSTEM, "a.material.yaml": MATERIAL, **_picture()}
    files["b.material"] = "material Stone {}\nmaterial Moss {}"
    yield files | {name: static[name] for name in ("a.dae", "text.fbx", "text.ply", "a.vox")}


def documents() -> Seeds:
    paints = {"a.material.yaml": MATERIAL, "a.material": SHADER_SYSTEM}
    yield {"a.scene.yaml": GAME, "game.py": CONTROLS, **paints, **_picture()}
    cases = "ogre/cases/compositor-basic", "horde/cases/material-rewire", "horde/cases/material-xml"
    for case in *cases, "horde/cases/pipeline-postprocess", "horde/cases/cubemitter-channels":
        yield _files(TESTS / case)
    yield _files(TESTS.parent / "examples/genmesh")


def doriax() -> Seeds:
    """The projects that the importer's tests make, as they are when a test would play them."""

    def play() -> None:
        raise StopIteration

    for module in "importer.test_imported_2d", "importer.test_imported_3d":
        for test in vars(_tests(module)).values():
            if inspect.isfunction(test) and str(inspect.signature(test)) == "(doriax, play)":
                with TemporaryDirectory() as folder:
                    with suppress(StopIteration):
                        test(project := _tests("doriax_files").DoriaxProject(Path(folder)), play)
                    project.save()
                    yield _files(project.root)


def sums() -> Seeds:
    yield {"a.txt": "-(1,5 + 2)^2 * sqrt(pi) / round(1e3 % 7) ** floor(tan(45))"}


def recordings() -> Seeds:
    rows = [
        {"format": FORMAT, "seed": 1, "size": [64, 48]},
        [0.016, ["cursor", 5, 5], ["control", "mouse_left", 1, 0], ["mouse_enter"], ["pad", 0, 1]],
        {"user_data": {"settings.json": '{"volume": 1}'}},
        [0.1, ["control", "mouse_left", 0, 0], ["text", "é"], ["clipboard", "b"], ["pause"]],
        [0.02, ["control", "left", 1, 0], ["key_repeat", "left"], ["key_label", "q", "A"]],
        [0, ["resume"], ["hold", "jump", 1, 0], ["scroll", 0, 1], ["resize", 32, 32]],
        [0.02, ["preload", 0, 1], ["mouse_leave"]],
    ]
    log = "".join(f"{json.dumps(row)}\n" for row in rows)
    yield {"run.log": log, "main.scene.yaml": GAME, "game.py": CONTROLS}


def scenes() -> Seeds:
    """Each component with all of its fields, on an entity that others refer to or contain."""
    with Engine() as game:
        components = {**game.components, "environment": Environment}
    prefab = {"b.prefab.yaml": "entities: [{id: 1, mesh: {}, children: [{id: 2, light: {}}]}]"}
    for key, kind in components.items():
        fields = {field.key: field.kind.encode(field.default) for field in schema_of(kind)}
        own = {key: fields | NEEDED.get(key, {})}
        top = own if kind is Environment else {}
        entity = (
            {"name": "A", "id": 2, "transform": {}} | BESIDE.get(key, {}) | ({} if top else own)
        )
        scene = {"entities": [entity, {"id": 1, "mesh": {}, "body": "static"}]} | top
        if key not in ("bone", "enabled", "properties", "scripts"):
            yield {SLOT: inline_yaml(scene), **prefab, **_picture()}
    yield {SLOT: GAME, "game.py": CONTROLS}


def saved_games() -> Seeds:
    tests = _tests("saving.test_same_game")
    small = (code.replace("range(3000)", "range(3)") for code in tests.GAMES.values())
    for files in *map(tests.project, small), {"main.scene.yaml": GAME, "game.py": CONTROLS}:
        with TemporaryDirectory() as name:
            folder = _tests("support").write(Path(name), {"footlight.toml": "", **files})
            with Engine(folder) as game:
                game.step(15)
                game.scene.save(SLOT)
            # Without this, most mutations would fall among the 625 numbers of `random`'s state.
            text = (folder / SLOT).read_text("utf-8")
            yield _files(folder) | {SLOT: re.sub(r"  global_random:\n.*\n", "", text)}
