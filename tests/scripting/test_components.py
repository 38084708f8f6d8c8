"""Any component's fields from Lua and C++, with no code written for that component."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace
from typing import Annotated

import pytest

import footlight as fl
from footlight import features
from footlight.api.registry import DEFAULTS
from footlight.core.data import EntityRef
from footlight.core.fields import Nested, Record, schema_of
from footlight.core.vectors import Color, Quat, Vec2, Vec3
from footlight.scene.components import LightComponent
from footlight.scripting.cpp.build import find_compiler

Mood = Enum("Mood", "CALM ANGRY")


@dataclass(frozen=True)
class Wing(Record):
    span: float = 1.0
    perch: EntityRef | None = None


class Boid(fl.Component):
    key = "boid"
    speed: Annotated[float, fl.Range(0, 100)] = 2.0
    eggs: int = 1
    awake: bool = True
    call: str = "tweet"
    mood: Mood = Mood.CALM
    heading: Vec3 = Vec3(0, 0, 1)
    tilt: Quat = Quat()
    tint: Color = Color(1, 1, 1)
    leader: EntityRef | None = None
    reach: float | None = None
    route: tuple[Vec2, ...] = ()
    wing: Wing = field(default_factory=Wing)
    spare: Wing | None = None
    tails: tuple[Wing, ...] = ()
    likes: Mapping[str, float] = field(default_factory=dict)


@pytest.fixture(autouse=True)
def _boids(monkeypatch):
    plugin = SimpleNamespace(setup=lambda engine: engine.add_component(Boid))
    monkeypatch.setattr(features, "DEFAULT_FEATURES", [*features.DEFAULT_FEATURES, plugin])


WRITTEN = {
    "speed": 0.1,
    "eggs": 2,
    "awake": False,
    "call": 'a "é"\\\n',
    "mood": Mood.ANGRY,
    "heading": Vec3(1, 2, 3),
    "tilt": Quat(1, 0, 0, 0),
    "tint": Color(1, 0, 0),
    "leader": EntityRef(2),
    "reach": 5.0,
    "route": (Vec2(1, 2), Vec2(3, 4)),
    "wing": Wing(3.0),
    "spare": Wing(perch=EntityRef(1)),
    "tails": (Wing(4.0, EntityRef(2)),),
    "likes": {"seed": 0.5},
}


def values_of(game):
    boid = game.scene.find("Own").get(Boid)
    return {name: getattr(boid, name) for name in WRITTEN}


def test_lua_reads_and_writes_every_kind_of_field(project):
    game = project.lua(
        r"""
        local b = Component(self.scene, self.entity, "boid")
        assert(not b:exists())
        b:add({ speed = 0.1 })
        assert(b:exists() and b.awake == true and b.reach == nil and b.leader == NULL_ENTITY)
        b.eggs, b.awake, b.call, b.mood = b.eggs + 1, false, 'a "é"\\\n', "ANGRY"
        b.heading, b.tilt, b.tint = b.heading + Vector3(1, 2, 2), Quaternion(0, 1, 0, 0), "red"
        b.leader, b.reach, b.route = Object(self.scene, 2), 5, { Vector2(1, 2), { 3, 4 } }
        b.tails, b.likes = { { span = 4, perch = 2 } }, {}
        b:set("wing.span", 3) b:set("spare.perch", self) b["likes.seed"] = 0.5
        assert(b.awake == false and b.mood == "ANGRY" and b.leader == 2 and b.tilt.x == 1)
        assert(b.tint == Vector4(1, 0, 0, 1) and b.route[2] == Vector2(3, 4))
        assert(b.wing.span == 3 and b:get("tails.0.perch") == 2 and b.likes.seed == 0.5)
        print(table.unpack(Component.findAll(self.scene, "boid")))
        """,
        {"boid": {}},
        {},
    )
    assert game.diagnostics == []
    assert values_of(game) == WRITTEN
    assert project.printed() == ["1\t2"]


def test_lua_clears_and_removes(project):
    game = project.lua(
        """
        local b = Component(self.scene, self.entity, "boid")
        b.leader = 2 self.scene:destroyEntity(2)
        assert(b.leader == NULL_ENTITY)
        b.reach, b.leader, b.route = nil, NULL_ENTITY, {}
        b:add()
        Component(self.scene, self.entity, "light"):remove()
        assert(not Component(self.scene, 99, "boid"):exists())
        """,
        {},
        boid={"reach": 1, "leader": {"entity": 1}, "route": [[1, 2]], "eggs": 7},
        light={},
    )
    assert game.diagnostics == []
    assert game.scene.find("Own").get(Boid) == Boid(eggs=7)
    assert game.scene.find("Own").get(LightComponent) is None


def test_every_built_in_field_takes_back_what_it_gives(project):
    fields = {
        key: list(schema_of(kind).fields)
        for key, kind in DEFAULTS.components.items()
        if isinstance(kind.kind(), Nested) and key != "prefab"
    }
    lines = (
        f'do local c = Component(self.scene, Object(self.scene).entity, "{key}") c:add() '
        + " ".join(f'c:set("{name}", c:get("{name}"))' for name in names)
        + " end"
        for key, names in fields.items()
    )
    game = project.lua("\n".join(lines) + f"\nprint({len(fields)})")
    assert [fault for fault in game.diagnostics if fault.code == "script"] == []
    assert int(project.printed()[0]) > 15


def test_live_values_are_those_that_python_gives(project):
    game = project.lua(
        """
        local body, sprite = Component(self.scene, 1, "body"), Component(self.scene, 2, "sprite")
        body.velocity = Vector3(3, 0, 0)
        Engine.onPostUpdate = function() print(body.velocity.y, sprite.frame) end
        """,
        {"name": "Flame", "sprite": {"columns": 8, "fps": 30}},
        body={},
    )
    game.step(10)
    fall, frame = map(float, project.printed()[-1].split())
    velocity = game.scene.find("Own").body.velocity
    assert (velocity.x, velocity.y) == pytest.approx((3, fall))
    assert fall < -1
    assert frame == game.scene.find("Flame").frame > 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Component(self.scene, 1, 'bod')", "no component 'bod': did you mean"),
        ("print(b.sped)", "boid has no field 'sped': did you mean 'speed'?"),
        ("b.sped = 1", "did you mean 'speed'?"),
        ("b:add({ eggs = 3, sped = 1 })", "did you mean 'speed'?"),
        ("b.speed = 101", "boid.speed needs a number from 0 to 100"),
        ("b.speed = 0 / 0", "a finite number"),
        ("b.mood = 'ANGRI'", "did you mean 'ANGRY'?"),
        ("b.wing = { spam = 1 }", "did you mean 'span'?"),
        ("b['wing.spam'] = 1", "did you mean 'span'?"),
        ("b['route.1'] = { 1, 2 }", "it has 0 items"),
        ("print(b['speed.x'])", "has no parts"),
        ("b.call = print", "cannot hold a function"),
        ("local t = {} t[1] = t b.route = t", "contains itself"),
        ("local t = {} for i = 1, 20 do t = { t, t } end b.route = t", "100,000 values"),
        ("Component(self.scene, 1, 'body').mass = 1", "has no body: test exists first"),
        ("Component(self.scene, 1, 'scripts'):add({ entries = { 'a.py' } })", "no fields"),
        ("Component(self.scene, 1, 'scripts'):remove()", "no fields"),
        ("print(b.__class__)", "has no field"),
    ],
)
def test_a_mistake_is_reported_at_its_line_and_changes_nothing(project, line, words):
    game = project.lua(f"local b = Component(self.scene, 1, 'boid') {line}", boid={})
    [fault] = game.diagnostics
    assert str(fault.where) == "s.lua:2"
    assert words in fault.message
    assert game.scene.find("Own").get(Boid) == Boid()


def test_a_script_keeps_its_component_through_a_saved_game(project):
    game = project.lua(
        """
        Engine.onUpdate = function()
            if self.boid then self.boid.eggs = self.boid.eggs + 1 end
            self.boid = self.boid or Component(self.scene, self.entity, "boid")
        end
        """,
        boid={},
    )
    game.step(3)
    game.scene.save(project.root / "saved.scene.yaml")
    with fl.Engine(project.root / "saved.scene.yaml") as loaded:
        loaded.step(2)
        assert loaded.diagnostics == []
        assert loaded.scene.find("Own").get(Boid).eggs == 5


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_cpp_reads_and_writes_every_kind_of_field(project):
    project.write(
        "Keeper.cpp",
        r"""#include "Component.h"
        using namespace doriax;
        #define CHECK(test) if (!(test)) Log::print("line %d", __LINE__)
        class Keeper : public Object {
        public:
            Component b;
            Keeper(Scene* scene, Entity entity) : Object(scene, entity), b(scene, entity, "boid") {
                CHECK(!b.exists());
                b.add();
                CHECK(b.exists() && !b.get<std::optional<float>>("reach"));
                b.set("speed", 0.1f), b.set("eggs", b.get<int>("eggs") + 1), b.set("awake", false);
                b.set("call", "a \"é\"\\\n"), b.set("mood", std::string("ANGRY"));
                b.set("heading", b.get<Vector3>("heading") + Vector3(1, 2, 2));
                b.set("tilt", Quaternion(0, 1, 0, 0)), b.set("tint", {1, 0, 0});
                b.set("leader", Entity(2)), b.set("reach", std::nullopt), b.set("reach", 5.0);
                b.set("route", std::vector<Vector2>{{1, 2}, {3, 4}}), b.set("wing.span", 3);
                b.set("spare.perch", this), b.set("tails.0.span", 4);
                b.set("tails.0.perch", Object(scene, 2));
                b.set("likes", std::map<std::string, float>{{"seed", 0.5f}});
                CHECK(b.get<double>("speed") == 0.1 && !b.get<bool>("awake"));
                CHECK(b.get<std::string>("mood") == "ANGRY" && b.get<Entity>("leader") == 2);
                CHECK(b.get<Quaternion>("tilt").x == 1 && b.get<Vector4>("tint").w == 1);
                CHECK(b.get<std::vector<Vector2>>("route").at(1) == Vector2(3, 4));
                CHECK(b.get<std::optional<float>>("reach") == 5 && b.getCount("tails") == 1);
                Component(scene, 2, "boid").remove();
                CHECK(b.get<float>("sped") == 0);
                CHECK(b.get<std::string>("speed").empty());
                b.set("speed", "fast");
                Component(scene, entity, "boids");
            }
        };
        """,
    )
    game = project.start({"name": "Own", "scripts": ["Keeper.cpp"]}, {"name": "B", "boid": {}})
    assert project.places(game) == [f"Keeper.cpp:{line}" for line in range(26, 30)]
    wanted = ("did you mean 'speed'?", "is 0.1, not text", "needs a number", "did you mean 'boid'?")
    for fault, words in zip(game.diagnostics, wanted, strict=True):
        assert words in fault.message
    assert project.printed() == []
    assert values_of(game) == WRITTEN
    assert game.scene.find("B").get(Boid) is None


@pytest.mark.parametrize(
    ("feature", "line", "words"),
    [
        ("physics", "Body3D(self.scene, 1).mass = 2", "component 'body', which this engine lacks"),
        ("physics", "Body2D(self.scene)", "component 'body2d', which this engine lacks"),
        ("physics", "self.scene:getPhysicsSystem().paused = true", "this engine lacks"),
        ("physics", "Component(self.scene, 1, 'body')", "there is no component 'body'"),
        ("audio", "Sound(self.scene, 1):loadSound('a.wav')", "which this engine lacks"),
        ("audio", "self.scene:getAudioSystem().paused = true", "this engine lacks"),
        ("ui", "Text(self.scene)", "component 'text', which this engine lacks"),
        ("particles", "Particles(self.scene, 1).rate = 1", "this engine lacks"),
        ("animation", "Model(self.scene, 1):stopAnimations()", "which this engine lacks"),
    ],
)
def test_lua_runs_without_a_feature_until_it_uses_it(project, monkeypatch, feature, line, words):
    rest = [f for f in features.DEFAULT_FEATURES if f is not getattr(features, feature)]
    monkeypatch.setattr(features, "DEFAULT_FEATURES", rest)
    project.write(
        "s.lua",
        f"""return {{ properties = {{ {{ name = "other", type = "entity" }} }},
            init = function(self)
                self.scene:getActionSystem().paused = true
                print(self.other)
                {line}
            end }}""",
    )
    entry = {"path": "s.lua", "properties": {"other": {"entity": 2}}}
    game = project.start({"mesh": {}, "scripts": [entry]}, {})
    known = set(game.components) | {"properties", "scripts"}
    game.step()
    game.scene.save(project.root / "saved.scene.yaml")
    game.load("saved.scene.yaml")
    assert project.printed() == ["Object(2)"] * 2
    [fault] = game.diagnostics
    assert str(fault.where) == "s.lua:5"
    assert words in fault.message
    assert set(game.scene.world.component_types) == known
