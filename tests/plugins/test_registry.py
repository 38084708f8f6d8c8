"""Components, systems and gizmos that a project or a feature registers."""

import runpy
from typing import Annotated

import pytest
from saved_games import save_and_load

import footlight as fl
from footlight import features

from support import faults, write

MODULE = """
    import footlight as fl
    class Spin(fl.Component):
        key = "spin"
        shorthand = "speed"
        events = ("lap",)
        speed: float = 90.0
        tint: fl.Color = "red"
        marks: list[int] = []
        around: fl.Object | None = None
    def turn(scene, dt):
        for entity, spin in scene.each(Spin):
            entity.x += spin.speed * dt
            entity.event("lap")(spin.speed)
    def setup(engine):
        engine.add_component(Spin)
        engine.add_system(turn, after="physics")
"""
LEVEL = """
    entities:
      - {name: Fan, id: 1, transform: {}, spin: {speed: 60, around: {entity: 2}}}
      - {name: Hub, id: 2, transform: {}}
"""


class Heat(fl.Component):
    key = "heat"
    degrees: Annotated[float, fl.Range(0, 100)] = 20.0

    def kelvin(self):
        return self.degrees + 273


@pytest.fixture
def project(tmp_path):
    files = {"footlight.toml": 'modules = ["spinning.py"]', "spinning.py": MODULE}
    return write(tmp_path, files | {"main.scene.yaml": LEVEL})


def test_a_modules_component_loads_runs_and_is_saved(project):
    with fl.Engine(project) as game:
        game.step(30)
        fan = game.scene.find("Fan")
        assert (fan.x, fan.spin.tint, fan.spin.around.name) == (
            pytest.approx(30),
            (1, 0, 0, 1),
            "Hub",
        )
        fan.spin.marks += [3]
        hub = game.scene.find("Hub")
        assert not hub.spin
        hub.spin = 6
        fan.spin.speed = 0
        scene = save_and_load(game)
        game.step(60)
        fan, hub = scene.find("Fan"), scene.find("Hub")
        assert (fan.x, hub.x) == pytest.approx((30, 6))
        assert (fan.spin.marks, hub.spin.marks, fan.spin.around) == ([3], [], hub)
        fan.spin = None
        assert not fan.spin


def test_a_scene_that_was_loaded_without_the_engine_gets_its_components(project):
    scene = fl.Scene.load(project / "main.scene.yaml")
    assert [code for _, _, code in faults(scene)] == ["unknown-key"]
    with fl.Engine(scene) as game:
        assert (scene.find("Fan").spin.speed, faults(game)) == (60, [])


def test_a_components_faults_name_their_line(project):
    write(project, {"main.scene.yaml": "entities:\n- spin:\n    sped: 1\n    tint: redd"})
    with fl.Engine(project, on_diagnostic=None) as game:
        assert [(d.line, d.fix) for d in game.diagnostics][:2] == [
            (3, "did you mean 'speed'?"),
            (4, "did you mean 'red'?"),
        ]


def test_saving_the_module_changes_the_component_and_the_system(project):
    with fl.Engine(project) as game:
        edited = MODULE.replace(
            "speed: float = 90.0", "speed: float = 90.0\n        lift: float = 6"
        )
        write(
            project,
            {"spinning.py": edited.replace("entity.x += spin.speed", "entity.y += spin.lift")},
        )
        game.reload()
        game.step(60)
        fan = game.scene.find("Fan")
        assert (fan.y, fan.spin.speed, faults(game)) == (pytest.approx(6), 60, [])


def edit(game, old, new):
    path = game.root / "spinning.py"
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    game.reload()


def test_an_edit_of_setup_replaces_what_it_registered(project):
    with fl.Engine(project) as game:
        fan, system = game.scene.find("Fan"), 'engine.add_system(turn, after="physics")'
        edit(game, system, "pass")
        game.step()
        assert fan.x == 0
        edit(game, "pass", system)
        edit(game, "Spin", "Whirl")
        game.step()
        assert (fan.x, faults(game)) == (pytest.approx(1), [])


def test_a_mended_setup_runs_whole_and_its_faults_go(project):
    broken = MODULE.replace("engine.add_component(Spin)", "engine.add_system(print); 1 / 0")
    level = LEVEL + "      - {prefab: top.prefab.yaml}\n"
    top = "entities: [{name: Top, transform: {}, spin: 6}]"
    write(project, {"spinning.py": broken, "main.scene.yaml": level, "top.prefab.yaml": top})
    with fl.Engine(project, on_diagnostic=None) as game:
        assert [code for _, _, code in faults(game)] == ["script", "unknown-key", "unknown-key"]
        assert "`modules`" in game.diagnostics[1].fix
        edit(game, "engine.add_system(print); 1 / 0", "engine.add_component(Spin)")
        game.step(10)
        assert (game.scene.find("Top").x, faults(game)) == (pytest.approx(1), [])
        assert "print" not in game.systems


def test_a_reload_carries_a_component_over_as_a_file_would(project):
    with fl.Engine(project, on_diagnostic=None) as game:
        fan = game.scene.find("Fan")
        edit(game, '"red"', '"blue"')
        assert fan.spin.tint == (0, 0, 1, 1)
        edit(game, "speed", "pace")
        assert (fan.spin.pace, faults(game)) == (90, [("main.scene.yaml", 2, "unknown-key")])
        edit(game, "pace", "speed")
        assert (fan.spin.speed, faults(game)) == (60, [])
        edit(game, "speed", "pace")
        edit(game, "import footlight", "from typing import Annotated\nimport footlight")
        edit(game, "pace: float", 'pace: Annotated[float, fl.Formerly("speed")]')
        assert fan.spin.pace == 60


def test_a_test_reads_and_writes_with_its_own_copy_of_the_classes(project):
    module = MODULE.replace("marks: list[int] = []", "way: Way = Way.LEFT").replace(
        "class Spin", 'import enum; Way = enum.Enum("Way", "LEFT RIGHT")\n    class Spin'
    )
    own = runpy.run_path(str(write(project, {"spinning.py": module}) / "spinning.py"))
    spin, right = own["Spin"], own["Way"].RIGHT
    with fl.Engine(project) as game:
        fan, top = game.scene.find("Fan"), game.scene.add(fl.Object(spin=spin(way=right)))
        fan.spin.way = right
        assert top.get(spin) == spin(way=right)
        assert fan.get(spin) == spin(speed=60, way=right, around=game.scene.find("Hub"))
        assert [view.way for _, view in game.scene.each(spin)] == [right, right]
        edit(game, "LEFT RIGHT", "LEFT UP RIGHT")
        assert fan.spin.way.name == "RIGHT"


def test_scripts_use_its_keyword_preset_and_events(project):
    script = """
        import footlight as fl
        from spinning import Spin
        class Top(fl.Object):
            spin = Spin(speed=7)
            def on_start(self):
                self.scene.add(fl.Object(name="Toy", spin={"speed": 3}))
            def on_lap(self, speed):
                self.y = speed
    """
    write(
        project,
        {
            "top.py": script,
            "main.scene.yaml": "entities: [{name: Top, transform: {}, scripts: [top.py]}]",
        },
    )
    with fl.Engine(project) as game:
        game.step()
        assert (game.scene.find("Top").y, game.scene.find("Toy").spin.speed) == (7, 3)


def test_another_engine_has_none_of_it_and_its_scripts_keep_the_name(project):
    class Dancer(fl.Object):
        def __init__(self):
            super().__init__()
            self.spin = "fast"

    class Skater(fl.Object):
        spin = 2

    with fl.Engine(project) as game, fl.Engine() as other:
        assert "spin" in game.components and "spin" not in other.components
        dancer, skater = other.scene.add(Dancer()), other.scene.add(Skater())
        skater.spin += 1
        assert (dancer.spin, skater.spin) == ("fast", 3)
        assert not hasattr(other.scene.add(fl.Mesh()), "spin")


def test_a_program_registers_on_its_own_engine():
    scene = fl.Scene()
    stove = scene.add(fl.Mesh(heat=Heat(degrees=50), light="point"))
    scene.add(fl.Mesh(heat={}))
    assert (stove.heat.degrees, stove.heat.kelvin()) == (50, 323)
    with pytest.raises(ValueError, match="from 0 to 100"):
        stove.heat.degrees = 200
    with pytest.raises(AttributeError, match=r"entity\.heat\.degrees"):
        stove.get(Heat).degrees = 1
    with fl.Engine(scene) as game:
        game.add_component(Heat)
        game.add_gizmo(
            Heat, lambda e, heat, gizmos: gizmos.circle(e.position, heat.degrees, (1, 0, 0))
        )
        assert [e for e, _, _ in scene.each(Heat, game.components["light"])] == [stove]
        [(points, _)] = game.draw_gizmos(stove).lines
        assert abs(points).max(axis=0) == pytest.approx((0, 50, 50))


def test_a_wrapper_has_its_components_fields():
    class Stove(fl.Object, component=Heat):
        pass

    with fl.Engine() as game:
        game.add_component(Heat, wrapper=Stove)
        game.scene.add(Stove(name="Stove", degrees=70)).degrees += 1
        assert type(twin := game.scene.find("Stove").duplicate()) is Stove
        assert twin.degrees == 71


def test_a_field_may_have_the_name_of_a_features_method():
    class Radio(fl.Component):
        key = "radio"
        playing: bool = True

    class Receiver(fl.Object, component=Radio):
        pass

    class Match(fl.Object):
        playing: bool

    assert (Receiver().playing, Match().playing, Match(playing=True).playing) == (True, False, True)


def test_systems_run_where_they_were_put():
    calls = []
    with fl.Engine() as game:
        game.scene.events.update.add(lambda dt: calls.append("on_update"))
        for name, place in {
            "last": {},
            "second": {"after": "physics"},
            "third": {"after": "physics"},
            "first": {"before": "second"},
            "early": {"before": "physics"},
            "step": {"fixed": True},
        }.items():
            game.add_system(lambda scene, dt, name=name: calls.append(name), name=name, **place)
        game.advance(2 / 60)
    assert calls == ["early", "step", "step", "on_update", "first", "second", "third", "last"]


def test_an_exception_in_a_system_is_reported_and_the_game_goes_on(project):
    write(project, {"spinning.py": MODULE.replace("spin.speed * dt", "spin.sped")})
    with fl.Engine(project, on_diagnostic=None) as game:
        game.step(2)
        assert faults(game) == [("spinning.py", 12, "script")]
        assert "did you mean 'speed'" in game.diagnostics[0].message


def test_misuse_is_named():
    class Nameless(fl.Component):
        pass

    class Body(fl.Component):
        key = "body"

    class Position(fl.Component):
        key = "position"

    async def waits(scene, dt): ...

    def declare(**options):
        type("Bad", (fl.Component,), {"__annotations__": {"speed": float}, **options})

    with fl.Engine() as game:
        for call, words in (
            (lambda: game.add_component(Nameless), 'key = "nameless"'),
            (lambda: game.add_component(Body), "is taken"),
            (lambda: game.add_component(Position), "have a 'position' already"),
            (lambda: game.add_system(waits), "cannot wait"),
            (lambda: list(game.scene.each("body")), "component classes"),
            (lambda: declare(shorthand="sped"), "did you mean 'speed'"),
            (lambda: declare(presets={"Fast": {"sped": 1}}), "did you mean 'speed'"),
            (lambda: declare(events="lap"), "must be a tuple"),
            (lambda: game.add_component(dict), "derived from fl.Component"),
            (lambda: game.add_system(print, after="phisics"), "did you mean 'physics'"),
            (lambda: game.add_system(print, name="sound"), "already"),
            (lambda: type("Bad", (fl.Component,), {"__annotations__": {"kind": str}}), "another"),
        ):
            with pytest.raises((TypeError, ValueError), match=words):
                call()
        assert game.scene.add(fl.Mesh(body="static")).body.type == "static"


def test_a_plugin_that_is_not_installed_is_reported(tmp_path):
    with fl.Engine(
        root=write(tmp_path, {"footlight.toml": 'plugins = ["gone"]'}), on_diagnostic=None
    ) as game:
        assert faults(game) == [("footlight.toml", 1, "missing-module")]


EVERYTHING = """
    entities:
      - {name: Box, id: 1, transform: {}, mesh: {}, body: dynamic, alarm: 9, sound: {}, scripts: [rise.py, slide.lua]}
      - {transform: {}, camera: {}, follow: {entity: 1}}
      - {transform: {}, particles: "builtin:fire"}
      - {transform: {}, text: Hello}
"""
KEYS = {
    "animation": "alarm",
    "physics": "body",
    "rigs": "follow",
    "audio": "sound",
    "ui": "text",
    "particles": "particles",
}
RISE = """
    import footlight as fl
    class Rise(fl.Mesh):
        def on_start(self):
            self.after(0.1, lambda: setattr(self, "name", "Risen"))
"""
SLIDE = """
    local Slide = {}
    function Slide:init() Object(self.scene, self.entity).position = Vector3(3, 0, 0) end
    return Slide
"""


@pytest.mark.parametrize("feature", [getattr(features, n) for n in KEYS], ids=lambda f: f.__name__)
def test_an_engine_works_without_any_one_feature(feature, tmp_path, monkeypatch):
    rest = [other for other in features.DEFAULT_FEATURES if other is not feature]
    monkeypatch.setattr(features, "DEFAULT_FEATURES", rest)
    write(tmp_path, {"main.scene.yaml": EVERYTHING, "rise.py": RISE, "slide.lua": SLIDE})
    key = KEYS[feature.__name__.rpartition(".")[2]]
    with fl.Engine(tmp_path, on_diagnostic=None) as game:
        game.step(3)
        game.scene.save("slot.scene.yaml")
        game.load("slot.scene.yaml")
        game.step(9)
        box = game.scene.find("Risen")
        assert (box.x, box.y < 0) == (3, key != "body")
        assert game.render(16, 16)[..., :3].std() > 0
        assert [d.message for d in game.diagnostics] == [
            f"no component is named {key!r}; it is kept but has no effect"
        ]
    assert f"{key}:" in (tmp_path / "slot.scene.yaml").read_text("utf-8")
