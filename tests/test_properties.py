import copy
import enum
from typing import Annotated, ClassVar

import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.core.diagnostics import Diagnostics
from footlight.core.settings import merged


class Pulse(enum.Enum):
    STEADY = enum.auto()
    FLICKER = enum.auto()


class Glow(fl.Property, id="glow", title="Glow"):
    color: Annotated[fl.Color, fl.Picker("Glow colour")] = fl.Color(1, 1, 1)
    strength: Annotated[float, fl.Range(0, 10), fl.Formerly("power")] = 1.0
    pulse: Pulse = Pulse.STEADY

    @classmethod
    def valid_node(cls, node):
        return isinstance(node, fl.Mesh)


class Pickup(fl.Property, id="pick", title="Can be picked up"):
    """A marker."""


class Route(fl.Property, id="path"):
    names: list[str] = []  # noqa: RUF012
    start: fl.Vec3 = fl.Vec3(1, 2, 3)
    goal: fl.Object | None = None
    stops: list[fl.Object] = []  # noqa: RUF012


def loaded(tmp_path, properties):
    path = tmp_path / "a.scene.yaml"
    path.write_text(f"entities:\n  - name: Lamp\n    properties:\n      {properties}\n")
    scene = fl.Scene.load(path)
    return scene, scene.find("Lamp")


def saved(scene, tmp_path):
    scene.save(tmp_path / "out.scene.yaml")
    return (tmp_path / "out.scene.yaml").read_text("utf-8")


@pytest.mark.parametrize("id", ["", "abc", "abcde", "café", "COLR", "AB12", "1234"])
def test_an_id_is_four_characters_outside_the_reserved_range(id):
    with pytest.raises(ValueError, match="Bad"):

        class Bad(fl.Property, id=id, title="Bad"):
            pass


def test_a_clashing_id_names_both_classes():
    with pytest.raises(ValueError, match=r"Glow in test_properties.py and .*Shine .*'glow'"):

        class Shine(fl.Property, id="glow"):
            pass


def make(name):
    namespace = {"__name__": name, "fl": fl}
    exec(f"class {name}(fl.Property, id='same'): pass", namespace)
    return namespace[name]


def test_two_scenes_may_give_one_id_different_classes_but_one_scene_may_not():
    one, two = make("One"), make("Two")
    first, second = fl.Scene().add(fl.Object()), fl.Scene().add(fl.Object())
    first.properties.add(one())
    second.properties.add(two())
    with pytest.raises(ValueError, match=r"One .* and Two"):
        first.properties.get(two)
    with pytest.raises(ValueError, match=r"One .* and Two"):
        fl.Scene().world.properties.register([one, two], Diagnostics())


def test_a_bad_declaration_fails_when_the_class_is_defined():
    with pytest.raises(TypeError, match=r"Odd\.when: .*cannot be a field"):

        class Odd(fl.Property, id="oddd"):
            when: complex = 1j

    with pytest.raises(TypeError, match=r"Old\.version"):

        class Old(fl.Property, id="oldd"):
            version: int = 1


def test_values_are_checked_where_they_are_set():
    with pytest.raises(TypeError, match="did you mean 'strength'"):
        Glow(strenght=2)
    glow = Glow()
    with pytest.raises(ValueError, match="from 0 to 10"):
        glow.strength = 11
    with pytest.raises(TypeError, match="did you mean 'pulse'"):
        glow.puls = Pulse.FLICKER
    assert glow == Glow()


def test_an_entity_has_one_of_a_type_and_a_property_has_one_entity():
    scene = fl.Scene()
    lamp, other = scene.add(fl.Mesh()), scene.add(fl.Mesh())
    glow = lamp.properties.add(Glow(strength=2))
    with pytest.raises(ValueError, match="has a Glow already"):
        lamp.properties.add(Glow(strength=3))
    with pytest.raises(ValueError, match="belongs to another entity"):
        other.properties.add(glow)
    assert lamp.properties.get(Glow) is glow and other.properties.get(Glow) is None
    scene.add(fl.Mesh()).properties.add(copy.deepcopy(glow))
    lamp.properties.remove(Glow)
    other.properties.add(glow)
    assert Glow not in lamp.properties and list(other.properties) == [glow]


def test_properties_can_be_given_before_the_entity_is_added():
    lamp = fl.Mesh(properties=[glow := Glow()])
    lamp.properties.add(Pickup())
    assert lamp.properties.get(Glow) is glow
    fl.Scene().add(lamp)
    assert lamp.properties.get(Glow) is glow and lamp.properties.ids == ["glow", "pick"]


def test_saving_writes_every_field_by_name_and_a_marker_as_nothing(tmp_path):
    scene = fl.Scene()
    lamp = scene.add(fl.Object(name="Lamp", properties=[Glow(), Pickup()]))
    lamp.properties.get(Glow).pulse = Pulse.FLICKER
    line = "properties: {glow: {color: [1, 1, 1], strength: 1, pulse: FLICKER}, pick: {}}"
    assert line in saved(scene, tmp_path)
    again = fl.Scene.load(tmp_path / "out.scene.yaml").find("Lamp").properties
    assert again.data("glow")["pulse"] == "FLICKER" and again.data("pick") == {}
    assert again.get(Glow) == Glow(pulse=Pulse.FLICKER) and again.data("none") is None


def test_a_base_is_packed_first_and_its_default_can_be_replaced():
    class Tinted(fl.Property):
        unit: ClassVar[str] = "lux"
        tint: float = 0.5

    class Halo(Tinted, id="halo"):
        radius: float = 2
        tint = 0.25

    assert list(Halo().pack().items()) == [("tint", 0.25), ("radius", 2.0)]


def test_duplicates_and_crowds_get_independent_copies():
    scene = fl.Scene()
    first = scene.add(fl.Object(properties=[Route(names=["a"])]))
    first.duplicate().properties.get(Route).names.append("b")
    assert first.properties.get(Route).names == ["a"] and Route().names == []
    one, two = scene.spawn(fl.Mesh(properties=[Glow(strength=3)]), [(0, 0, 0), (1, 0, 0)])
    one.properties.get(Glow).strength = 4
    assert two.properties.get(Glow).strength == 3


def test_not_copying_and_not_saving_are_separate_options(tmp_path):
    class Unique(fl.Property, id="uniq", copied=False):
        pass

    class Passing(fl.Property, id="temp", saved=False):
        pass

    class Counted(fl.Property, id="gen_"):
        generation: int = 0

        def replicate(self):
            return Counted(self.generation + 1)

    scene = fl.Scene()
    twin = scene.add(fl.Object(properties=[Unique(), Passing(), Counted()])).duplicate()
    assert twin.properties.ids == ["temp", "gen_"] and twin.properties.get(Counted).generation == 1
    text = saved(scene, tmp_path)
    assert text.count("uniq") == 1 and "temp" not in text


class Team(fl.Property, id="team", shared=True):
    score: int = 0


def test_copies_hold_one_shared_property_through_saving(tmp_path):
    scene = fl.Scene()
    scene.add(fl.Object(name="A", properties=[Team()])).duplicate().name = "B"
    scene.add(fl.Object(name="C", properties=[Team()]))
    saved(scene, tmp_path)
    for each in scene, fl.Scene.load(tmp_path / "out.scene.yaml"):
        each.find("A").properties.get(Team).score = 5
        assert [each.find(name).properties.get(Team).score for name in "BC"] == [5, 0]


def test_the_instances_of_a_prefab_share_a_shared_property(tmp_path):
    (tmp_path / "unit.prefab.yaml").write_text("entities: [{name: U, properties: {team: {}}}]")
    with fl.Engine(fl.Scene(), root=tmp_path, on_diagnostic=None) as game:
        first, second = (game.scene.instantiate("unit.prefab.yaml") for _ in range(2))
        assert first.properties.get(Team) is second.properties.get(Team)


def test_references_follow_copies_and_a_dangling_one_is_kept(tmp_path):
    scene = fl.Scene()
    top = scene.add(fl.Object())
    goal = scene.add(fl.Object(name="Goal"), top)
    top.properties.add(Route(goal=goal, stops=[goal]))
    twin = top.duplicate()
    route = twin.properties.get(Route)
    assert route.goal == twin.find("Goal") != goal and route.stops == [route.goal]
    scene, lamp = loaded(tmp_path, "path: {goal: {entity: 99}}")
    assert lamp.properties.get(Route).goal is None
    assert "goal: {entity: 99}" in saved(scene, tmp_path)


def test_what_is_unknown_or_unfit_is_reported_at_its_line_kept_and_copied(tmp_path):
    data = "glow:\n        power: 3\n        hue: 007\n        pulse: WOBBLE\n      zzzz: [No, 1]"
    scene, lamp = loaded(tmp_path, data)
    scene.world.properties.register([Glow], report := Diagnostics())
    assert [(d.severity, d.line, d.code) for d in report] == [
        ("warning", 6, "unknown-key"),
        ("warning", 7, "bad-value"),
        ("warning", 8, "unknown-key"),
    ]
    assert lamp.properties.get(Glow).strength == 3
    twin = lamp.duplicate()
    text = saved(scene, tmp_path)
    assert [text.count(kept) for kept in ("pulse: WOBBLE", "hue: 007", "zzzz: [No, 1]")] == [2] * 3
    twin.destroy()
    lamp.properties.get(Glow).pulse = Pulse.STEADY
    assert "WOBBLE" not in saved(scene, tmp_path)
    lamp.destroy()
    assert not report


class Door(fl.Property, id="door", version=3):
    metres: float = 0
    label: str = ""

    @classmethod
    def migrate(cls, data, version):
        if version == 1:
            data["centimetres"] = data.pop("millimetres") / 10
        if version == 2:
            data["metres"] = data.pop("centimetres") / 100
        return data


@pytest.mark.parametrize(
    ("written", "result"),
    [
        ("{millimetres: 1500, label: 007}", '{version: 3, metres: 1.5, label: "007"}'),
        ("{version: 2, centimetres: 20}", '{version: 3, metres: 0.2, label: ""}'),
        ("{version: 4, metres: 1, hinge: left}", '{version: 4, metres: 1, label: "", hinge: left}'),
        ("{feet: 3}", "{feet: 3}"),
        ("7", "7"),
    ],
)
def test_old_data_is_migrated_and_what_cannot_be_is_kept(tmp_path, written, result):
    scene, lamp = loaded(tmp_path, f"door: {written}")
    assert (lamp.properties.get(Door) is None) == (written == result)
    assert f"door: {result}" in saved(scene, tmp_path)


def test_live_properties_move_to_a_reloaded_class_and_a_broken_edit_changes_nothing(tmp_path):
    source = "import footlight as fl\nclass {}(fl.Property, id='glow'):\n    {}\n"
    module = tmp_path / "kinds.py"
    module.write_text(source.format("Glow", "power: float = 1"), "utf-8")
    (tmp_path / "footlight.toml").write_text('modules = ["kinds.py"]')
    (tmp_path / "main.scene.yaml").write_text("entities: [{name: A, properties: {glow: {}}}]")
    with fl.Engine(tmp_path, on_diagnostic=None) as game:
        [held] = game.scene.find("A").properties
        held.power = 7
        renamed = "strength: __import__('typing').Annotated[float, fl.Formerly('power')] = 1"
        module.write_text(source.format("Shine", renamed), "utf-8")
        game.reload()
        assert repr(held) == "Shine(strength=7.0)" and not game.diagnostics
        module.write_text(source.format("Shine", "strength: = 1"), "utf-8")
        game.reload()
        assert list(game.scene.find("A").properties) == [held] and held.strength == 7
        assert [(d.file, d.line) for d in game.diagnostics] == [("kinds.py", 3)]


class Everything(fl.Property, id="ever", title="Everything"):
    on: Annotated[bool, fl.Heading("Basics")] = True
    count: Annotated[int, fl.Range(1, 21, 5), fl.Label("How many")] = 1
    size: Annotated[int, fl.PowerOfTwo(), fl.Range(16, 1024)] = 64
    weight: float = 0
    note: str = ""
    pulse: Pulse = Pulse.STEADY
    tint: Annotated[fl.Color, fl.Picker("Choose a tint")] = fl.Color()
    rim: fl.Color | None = None
    icon: Annotated[str | None, fl.Asset(fl.Image)] = None
    frames: tuple[Annotated[str, fl.Asset(fl.Image)], ...] = ()


def test_settings_are_given_by_index_in_every_kind():
    item = Everything()
    settings = [item.setting(index) for index in range(item.setting_count())]
    assert " ".join(setting.kind for setting in settings) == (
        "heading boolean integer power_of_two float text menu color check_color resource "
        "resource_list"
    )
    assert item.setting(-1) is item.setting(len(settings)) is None
    assert (settings[2].identifier, settings[2].title, settings[2].value) == (
        "count",
        "How many",
        1,
    )
    assert settings[7].picker_title == "Choose a tint" and Pickup().setting_count() == 0


@pytest.mark.parametrize(
    ("name", "typed", "taken"),
    [("count", 10.9, 6), ("count", 99, 21), ("count", -3, 1), ("size", 255, 128), ("size", 1, 16)],
)
def test_typed_numbers_round_down_within_their_limits(name, typed, taken):
    item = Everything()
    item.set_setting(name, typed)
    item.set_setting("unheard of", 1)
    assert getattr(item, name) == taken


def test_settings_merge_by_identifier_and_differing_ones_are_mixed():
    settings = merged([Glow(strength=2), Glow(strength=3), Glow(strength=2)])
    assert {s.identifier: s.mixed for s in settings} == {
        "color": False,
        "strength": True,
        "pulse": False,
    }


@given(
    st.builds(
        Everything,
        on=st.booleans(),
        weight=st.floats(-1e30, 1e30),
        note=st.text(),
        pulse=st.sampled_from(Pulse),
        rim=st.none() | st.tuples(*[st.floats(0, 1)] * 4),
        frames=st.lists(st.text(min_size=1), max_size=3),
    )
)
def test_any_values_survive_saving(tmp_path, item):
    scene = fl.Scene()
    scene.add(fl.Object(name="A", properties=[item]))
    text = saved(scene, tmp_path)
    again = fl.Scene.load(tmp_path / "out.scene.yaml")
    assert repr(again.find("A").properties.get(Everything)) == repr(item).replace("-0.0,", "0.0,")
    assert saved(again, tmp_path) == text
