"""Doriax's names, on the engine's other layers."""

import wave
from pathlib import Path

import pytest

import footlight as fl
from footlight.scripting import reference
from footlight.scripting.cpp.runtime import MAX_SLOTS
from footlight.scripting.doriax.bridge import argument_types, layout
from footlight.scripting.doriax.table import CLASSES, FUNCTIONS
from footlight.scripting.doriax.values import VALUE_CONSTANTS

FLOOR = {"name": "Floor", "transform": {"scale": [9, 1, 9]}, "mesh": {}, "body": "static"}


def numbers(project):
    return [[float(word) for word in line.split()] for line in project.printed()]


def test_the_math_types_have_all_that_is_described(project):
    wanted = [
        f"{kind.name}.{name}"
        for kind in CLASSES.values()
        for name in (
            *(f.name for f in kind.functions if f.run is None and f.name != "new"),
            *VALUE_CONSTANTS.get(kind.name, ()),
        )
    ]
    assert not project.lua("\n".join(f"assert({name}, '{name}')" for name in wanted)).diagnostics


def test_every_property_of_a_new_handle_reads_and_takes_its_own_value(project):
    lines = []
    for kind in (kind for kind in CLASSES.values() if kind.kind == "handle"):
        for function in (f for f in kind.functions if f.attribute and f.parameters):
            name = function.attribute
            lines.append(f"do local it = {kind.name}(self.scene) it.{name} = it.{name} end")
    assert len(lines) > 50
    assert not project.lua("\n".join(lines)).diagnostics


def test_every_call_fits_the_slots_that_cpp_has():
    for number, (_, function) in enumerate(FUNCTIONS):
        assert max(len(layout(*argument_types(number))), len(layout(function.result))) <= MAX_SLOTS


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "scripting-api.md"
    assert page.read_text("utf-8") == reference.page(), "python -m footlight.scripting.reference"


@pytest.mark.parametrize("order", CLASSES["RotationOrder"].constants)
def test_rotations_agree_with_pythons(project, order):
    project.lua(f"""
        local q = Quaternion()
        q:fromEulerAngles(20, -50, 70, RotationOrder.{order})
        local v, back = q * Vector3(1, 2, 3), q:getEulerAngles(RotationOrder.{order})
        local half = Quaternion.slerp(0.25, Quaternion.IDENTITY, q)
        print(v.x, v.y, v.z, back.x, back.y, back.z, half.x, half.y, half.z, half.w)
    """)
    first, second, third = (
        fl.Quat.from_euler(**{axis: {"x": 20, "y": -50, "z": 70}[axis]}) for axis in order.lower()
    )
    q = first * second * third
    expected = [*(q * fl.Vec3(1, 2, 3)), 20, -50, 70, *fl.Quat().slerp(q, 0.25)]
    assert numbers(project) == [pytest.approx(expected)]


def test_a_follower_tracks_the_entity_that_it_refers_to(project):
    project.write(
        "follow.lua",
        """
        local F = { properties = { { name = "target", type = "entity" } } }
        function F:init() RegisterEngineEvent(self, "onUpdate") end
        function F:onUpdate()
            Object(self.scene, self.entity).position = self.target.position + Vector3.UNIT_Y
        end
        return F
        """,
    )
    entry = {"path": "follow.lua", "properties": {"target": {"entity": 2}}}
    game = project.start({"name": "Dog", "scripts": [entry]}, {"name": "Cat"})
    game.scene.find("Cat").position = 3, 4, 5
    game.step()
    assert game.scene.find("Dog").position == fl.Vec3(3, 5, 5)


def test_a_button_is_clicked(project):
    game = project.lua(
        """
        local button = Button(self.scene, self.entity)
        function S:clicked(x, y) button.label, button.disabled = x + y, true end
        RegisterEvent(self, button:getUIComponent().onClick, "clicked")
        button:getButtonComponent().onPress = function() print("press") end
        """,
        button="Go",
    )
    for _ in range(2):
        game.input.click(640, 360)
        game.step()
    assert game.scene.find("Own").text == "1000.0"
    assert project.printed() == ["press"]


def test_input_has_glfws_codes_and_directions(project):
    game = project.lua("""
        Engine.onKeyDown = function(key, repeated, mods) print(key, mods) end
        Engine.onUpdate = function()
            local pad = Input.getGamepadId(0)
            print(Input.getGamepadAxis(pad, Input.GAMEPAD_AXIS_LEFT_Y),
                Input.getGamepadAxis(pad, Input.GAMEPAD_AXIS_LEFT_TRIGGER),
                Input.isGamepadButtonPressed(pad, Input.GAMEPAD_BUTTON_DPAD_UP) and 1,
                Input.isKeyPressed(Input.KEY_A) and 1)
        end
    """)
    for name in ("left_shift", "a", "pad_left_y", "pad_up"):
        game.input.hold(name)
    game.step()
    assert numbers(project) == [[340, 1], [65, 1], [-1, -1, 1, 1]]


def test_a_force_and_a_spin_are_in_doriaxs_units(project):
    game = project.lua(
        """
        local body = Body3D(self.scene, self.entity)
        body:createSphereShape(0.5)
        body.type, body.gravityFactor, body.mass = BodyType.DYNAMIC, 0, 2
        body.angularDamping, body.angularVelocity = 0, Vector3(0, math.pi, 0)
        Engine.onFixedUpdate = function() body:applyForce(Vector3(body.mass * 3, 0, 0)) end
        """
    )
    game.step(60)
    body = game.scene.find("Own").body
    assert (body.velocity.x, body.angular_velocity.y) == pytest.approx((3, 180), rel=1e-3)


def test_contacts_begin_last_and_end(project):
    game = project.lua(
        """
        local physics, body = self.scene:getPhysicsSystem(), Body3D(self.scene, self.entity)
        local function up(a, contact)
            return contact:getWorldSpaceNormal().y * (a == body and -1 or 1)
        end
        physics.onContactAdded3D = function(a, b, contact) print(1, up(a, contact)) end
        physics.onContactPersisted3D = function(a, b, contact)
            print(2, up(a, contact))
            physics.onContactPersisted3D:clear()
            body.position = Vector3(0, 50, 0)
        end
        physics.onContactRemoved3D = function(a, b) print(3, a.entity + b.entity) end
        """,
        FLOOR,
        transform={"position": [0, 1.1, 0]},
        mesh={},
        body="dynamic",
    )
    game.step(30)
    assert numbers(project) == [pytest.approx(row, abs=1e-3) for row in ([1, 1], [2, 1], [3, 3])]


def test_a_ray_from_the_camera_meets_bodies_and_planes(project):
    project.lua(
        """
        local ray = Camera(self.scene, self.scene.camera):screenToRay(Engine.canvasWidth / 2, 360)
        local body = ray:intersects(self.scene, RayFilter.BODY_3D)
        local plane = ray:intersects(Plane(Vector3.UNIT_Y, 2))
        print(body.body, body.point.y, body.point.z, plane.point.z, plane.distance)
        local short = Ray(Vector3(0, 5, 0), Vector3(0, -1, 0))
        assert(not short:intersects(self.scene, RayFilter.BODY_3D).hit)
        """,
        FLOOR,
        transform={"position": [0, 10, 10]},
        camera={"target": [0, 0, 0], "near": 1, "far": 101},
    )
    assert numbers(project) == [pytest.approx([2, 0.5, 0.5, 2, (8 * 2**0.5 - 1) / 100], abs=1e-3)]


def test_a_sound_plays_and_pauses_with_its_system(project):
    with wave.open(str(project.root / "beep.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    game = project.lua("""
        local sound, audio = Sound(self.scene), self.scene:getAudioSystem()
        sound:loadSound("beep.wav")
        sound:getSoundComponent().onStop = function() print("stop", sound.length) end
        sound:play()
        audio.paused = true
        print(sound:isPlaying())
        audio.paused = false
        print(sound:isPlaying())
    """)
    game.step(12)
    assert project.printed() == ["false", "true", "stop\t0.1"]


def test_particles_start_and_pause_with_the_actions(project):
    game = project.lua(
        """
        Particles(self.scene, self.entity):start()
        Engine.onKeyDown = function() self.scene:getActionSystem().paused = true end
        """,
        particles={"source": "builtin:fire", "emitting": False},
    )
    game.step(20)
    before = game.scene.find("Own").positions
    game.input.tap("p")
    game.step(5)
    assert len(before)
    assert (game.scene.find("Own").positions == before).all()


def test_points_are_drawn_at_their_size_in_pixels(project):
    game = project.lua(
        """
        self.scene:setBackgroundColor(0, 0, 0)
        self.points = Points(self.scene)
        self.points:addPoint(Vector3(9, 9, 9), Vector4(1, 0, 0, 1), 10)
        self.points:updatePoint(0, Vector3(0, 0, -7))
        """,
        camera={"pipeline": "classic"},
    )
    red = game.render(40, 40)[..., 0] > 128
    assert red[15:25, 15:25].all()
    assert red.sum() == 100


def test_a_bundle_starts_inside_the_call_and_may_destroy_itself(project):
    project.write(
        "shot.lua",
        """
        local Shot = {}
        function Shot:init() print("init") RegisterEngineEvent(self, "onUpdate") end
        function Shot:onUpdate() print(BundleManager.destroyBundle(self.scene, self.entity)) end
        return Shot
        """,
    )
    project.scene({"name": "Shot", "scripts": ["shot.lua"]}, name="bundles/Shot")
    game = project.lua("""
        local root = BundleManager.createBundle("bundles/Shot", self.scene, self.entity)
        print(self.scene:getEntityName(root), self.scene:isParentOf(self.entity, root))
    """)
    game.step(3)
    assert project.printed() == ["init", "Shot\ttrue", "true"]
    assert (len(game.scene), game.diagnostics) == (1, [])


def test_scenes_switch_keeping_globals_but_no_handlers_or_handles(project):
    project.write(
        "two.lua", "print(Score, select(2, pcall(function() return Old.name end))) return {}"
    )
    project.scene({"name": "Other", "scripts": ["two.lua"]}, name="Level 2")
    project.scene({"name": "Menu"}, name="pause")
    game = project.lua("""
        Score, Old = 7, Object(self.scene, self.entity)
        SceneManager.addChildScene("pause")
        print(self.scene:findEntity("Menu") > 0, SceneManager.removeChildScene("pause"),
            self.scene:findEntity("Menu"))
        Engine.onUpdate = function() print(SceneManager.loadScene("Level 2")) end
    """)
    game.step(3)
    ended = "7\tthe handle belongs to a scene that has ended"
    assert project.printed() == ["true\ttrue\t0", "true", ended]


def test_custom_properties_are_read(project):
    project.lua(
        """
        local it = EntityHandle(self.scene, self.entity)
        print(it:hasProperty("glow"), it:hasProperty("none"), it:getProperty("none"))
        print(it:getProperty("glow").tint[2], it:getPropertyNumber("glow", "power"),
            it:getPropertyVector("glow", "tint").w)
        """,
        properties={"glow": {"power": 2.5, "tint": [1, 0.5, 0]}},
    )
    assert project.printed() == ["true\tfalse\tnil", "0.5\t2.5\t1.0"]


def test_a_custom_property_is_read_as_it_is_now_and_as_it_packs_itself(project):
    class Glow(fl.Property, id="glow"):
        power: float = 1.0
        tint: fl.Color = fl.Color(1, 0, 0)

    class Twice(fl.Property, id="twce"):
        power: float = 1.0

        def pack(self):
            return {"power": 2 * self.power}

    game = project.lua("""
        local it = EntityHandle(self.scene, self.entity)
        Engine.onUpdate = function()
            print(it:getPropertyNumber("glow", "power"), it:getPropertyVector("glow", "tint").x,
                it:getPropertyNumber("twce", "power"),
                select(2, pcall(it.getPropertyNumber, it, "glow", "powr")))
        end
    """)
    [entity] = game.scene
    entity.properties.add(Twice())
    entity.properties.add(Glow()).power = 3
    game.step()
    [line] = project.printed()
    assert line.startswith("3.0\t1.0\t2.0\tproperty 'glow' has no field 'powr'")


def test_settings_last_between_played_runs_only(project, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda name: project.root / "home")
    project.lua("""
        print(UserSettings.getIntegerForKey("best", 3))
        UserSettings.setIntegerForKey("best", 9)
    """)
    for played in (True, True, False):
        project.start(user_data=played)
    assert project.printed() == ["3", "3", "9", "3"]


def test_a_tween_and_a_character_move(project):
    game = project.lua(
        """
        Object(self.scene, 2):tweenScale(Vector3(20, 1, 20), 0.5)
        Body3D(self.scene, self.entity):walk(Vector3(2, 0, 0))
        Engine.onShutdown = function() print(Body3D(self.scene, self.entity):isGrounded()) end
        """,
        FLOOR,
        transform={"position": [0, 1.1, 0]},
        mesh={},
        body="character",
    )
    game.step(60)
    assert game.scene.find("Floor").scale == fl.Vec3(20, 1, 20)
    assert game.scene.find("Own").x == pytest.approx(2, abs=0.15)
    game.close()
    assert project.printed() == ["true"]


def test_a_later_handler_hears_of_a_body_that_an_earlier_one_destroys(project):
    game = project.lua(
        """
        local physics = self.scene:getPhysicsSystem()
        physics.onContactAdded3D:add("a", function() self.scene:destroyEntity(3) end)
        physics.onContactRemoved3D:add("b", function() print("parts") end)
        physics.onContactAdded3D:add("c", function(a, b) print(a.entity + b.entity) end)
        """,
        FLOOR,
        {"transform": {"position": [0, 1.1, 0]}, "body": "dynamic"},
    )
    game.step(20)
    assert (project.printed(), game.diagnostics) == (["5", "parts"], [])


def test_a_body_falls_asleep_wakes_and_is_let_through(project):
    game = project.lua(
        """
        local physics, body = self.scene:getPhysicsSystem(), Body3D(self.scene, self.entity)
        physics.onBodyActivated3D = function(it) print(1, it.entity) end
        physics.onBodyDeactivated3D = function(it)
            print(0, it.entity)
            it.linearVelocity = Vector3(0, -1, 0)
            physics.shouldCollide3D = function(a, b, offset, result)
                Depth = Depth or print(math.abs(result.penetrationAxis.y), result.contactPointOnA.y)
                    or 1
                return false
            end
        end
        """,
        FLOOR,
        transform={"position": [0, 1, 0]},
        body="dynamic",
    )
    game.step(200)
    wanted = [1, 1], [0, 1], [1, 0.5], [1, 1]
    assert numbers(project) == [pytest.approx(row, abs=0.02) for row in wanted]
    assert (game.scene.find("Own").y < -2, game.diagnostics) == (True, [])


def test_2d_bodies_are_let_through_or_hit(project):
    floors = [
        {"transform": {"position": [0, y, 0]}, "body2d": {"type": "static", "size": [9, 0.2]}}
        for y in (-1, -2.5, -4.6)
    ]
    game = project.lua(
        """
        local physics = self.scene:getPhysicsSystem()
        physics.shouldCollide2D = function(a, _, b) return a.entity + b.entity ~= 3 end
        physics.preSolve2D = function(a, _, b, _, manifold)
            if a.entity + b.entity == 4 then return manifold:getNormal():length() < 0.5 end
        end
        physics.beginContact2D = function(a, _, b) print(a.entity + b.entity) end
        physics.hitContact2D = function(a, _, b, _, point, normal, speed)
            print(point.y, normal.y * (a.entity == 1 and 1 or -1), speed)
        end
        """,
        *floors,
        body2d={"shape": "circle"},
    )
    game.step(120)
    assert numbers(project) == [[5], pytest.approx([-4.5, -1, (2 * 9.81 * 4) ** 0.5], abs=0.1)]
