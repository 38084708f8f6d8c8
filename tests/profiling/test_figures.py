"""What `scene.profile` says, by a clock that only the tests' scripts move."""

import gc

import pytest

import footlight as fl
from footlight.gpu import gl
from footlight.profiling.frames import CATEGORIES
from footlight.scene.runtime import STEP_SECONDS
from footlight.scripting.cpp.build import find_compiler
from footlight.scripting.lua import language

from support import flat_scene, quad, write


def ms(table):
    return {name: round(seconds * 1000, 6) for name, seconds in table.items() if seconds > 1e-9}


def profiled(game, seconds=STEP_SECONDS):
    """Return the profile of one frame."""
    game.scene.profile.enabled = True
    game.advance(seconds)
    game.advance(0)
    frame = game.scene.profile.last
    assert sum(sum(getattr(frame, c).values()) for c in CATEGORIES) == pytest.approx(frame.seconds)
    return frame


def test_scripts_systems_and_steps_each_get_their_own_time(clock):
    class Walker(fl.Object):
        def on_update(self, dt):
            clock.spend(1)

        def on_fixed_update(self, dt):
            clock.spend(10)

    class Idler(fl.ScriptBase):
        def on_update(self):
            clock.spend(3)

        def on_post_update(self):
            raise ValueError("this ends no span early")

    class Bell(fl.Object):
        def on_start(self):
            self.listen(self.event("ring"), self.answer)

        def answer(self):
            clock.spend(7)

    def ringing(scene, dt):
        clock.spend(2)
        bell.event("ring")()

    def lone(dt):
        clock.spend(5)

    scene = fl.Scene()
    for _ in range(3):
        scene.add(Walker(scripts=[Idler()]))
    bell = scene.add(Bell())
    scene.events.update.add(lone)
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.add_system(ringing)
        game.add_system(lambda scene, dt: clock.spend(100), name="gravity", fixed=True)
        frame = profiled(game, 2.5 * STEP_SECONDS)
    own = "test_scripts_systems_and_steps_each_get_their_own_time.lone"
    assert ms(frame.scripts) == {"Walker": 63, "Idler": 9, "Bell": 7, own: 5}
    assert ms(frame.systems) == {"ringing": 2, "gravity": 200}
    assert (frame.number, frame.cpu_seconds) == (0, pytest.approx(0.286))
    assert [frame.counts[name] for name in ("fixed_steps", "entities", "scripts")] == [2, 4, 7]


SPAWNER = """
    import time
    import footlight as fl

    class Egg(fl.Object):
        def on_start(self):
            time.spend(8)

    class Spawner(fl.ScriptBase):
        def on_start(self):
            self.after(0.01, self.lay)
            self.start_task(self.think())

        def lay(self):
            time.spend(2)
            self.scene.add(Egg())

        async def think(self):
            await fl.next_frame()
            with self.scene.profile.span("plan"):
                time.spend(4)
                await fl.next_frame()
                time.spend(1)
"""


def test_timers_tasks_starts_and_a_span_across_an_await(clock, tmp_path):
    scene = "entities: [{scripts: [{path: spawner.py, class: Spawner}]}]"
    write(tmp_path, {"main.scene.yaml": scene, "spawner.py": SPAWNER})
    with fl.Engine(tmp_path) as game:
        game.scene.profile.enabled = True
        game.step(3)
        first, second = game.scene.profile.frames
        mean = game.scene.profile.average()
    assert ms(first.tasks) == {"Spawner.lay": 2, "Spawner.think": 4}
    assert (ms(first.spans), ms(second.spans)) == ({}, {"plan": 15})
    assert ms(mean.scripts) == {"Egg": 4}
    assert ms(mean.tasks) == {"Spawner.lay": 1, "Spawner.think": 2.5}


def test_a_collection_is_taken_out_of_the_script_that_it_interrupts(clock):
    class Slow:
        def __del__(self):
            clock.spend(30)

    class Litterer(fl.Object):
        def on_update(self, dt):
            clock.spend(1)
            cycle = Slow()
            cycle.me, cycle = cycle, None
            gc.collect()
            clock.spend(2)

    scene, callbacks = fl.Scene(), list(gc.callbacks)
    scene.add(Litterer())
    with fl.Engine(scene) as game:
        frame = profiled(game)
    assert (ms(frame.scripts), ms(frame.gc)) == ({"Litterer": 3}, {"generation 2": 30})
    assert set(gc.callbacks) <= set(callbacks)


def test_it_outlasts_a_scene_and_sees_reloading(clock, tmp_path):
    script = "import time, footlight as fl\ntime.spend({})\nclass A(fl.Object):\n"
    script += "    def on_update(self, dt): time.spend(1)\n"
    write(tmp_path, {"main.scene.yaml": "entities: []", "a.py": script.format(20)})
    write(tmp_path, {"next.scene.yaml": "entities: [{transform: {}, scripts: [a.py]}]"})
    with fl.Engine(tmp_path) as game:
        profile = game.scene.profile
        game.scene.switch("next.scene.yaml")
        assert ms(profiled(game).engine) == {"load scene": 20}
        write(tmp_path, {"a.py": script.format(300)})
        assert game.reload()
        game.step()
        assert game.scene.profile is profile
        assert (ms(profile.last.engine), ms(profile.last.scripts)) == ({"reload": 300}, {"A": 1})


def test_off_it_leaves_nothing_behind_and_keeps_a_bounded_history():
    class Fickle(fl.Object):
        def on_update(self, dt):
            self.scene.profile.enabled = self.scene.world.runtime.frame < 300

    scene = fl.Scene()
    scene.add(Fickle())
    with fl.Engine(scene) as game:
        profile = game.scene.profile
        with profile.span("ignored"):
            game.step(302)
        assert game.runtime.probe is None and game.scene.events.update.watcher is None
        assert [frame.number for frame in profile.frames] == list(range(61, 301))
        assert profile.enabled and game.diagnostics == []


def test_bad_arguments_say_what_to_write():
    profile = fl.Scene().profile
    with pytest.raises(TypeError, match="named by text"):
        profile.span(3)
    with pytest.raises(ValueError, match=r"no key is named 'F4'.*f4"):
        profile.key = "F4"
    with pytest.raises(ValueError, match="1 frame or more"):
        profile.average(0)


LUA = """
    local T = {{}}
    function T:init() RegisterEngineEvent(self, "onUpdate") end
    function T:onUpdate() print({}) end
    return T
"""
READER = """
    local T = {}
    function T:init() Profiler.enabled = true RegisterEngineEvent(self, "onUpdate") end
    function T:onUpdate()
        Profiler.beginSpan("read")
        print(4)
        Profiler.endSpan("read")
        Object(self.scene, self.entity).position =
            Vector3(Profiler.get("scripts", "Bat"), Profiler.frameTime, Profiler.get("spans"))
        if Profiler.frameTime > 0 then Profiler.get("script") end
    end
    return T
"""


def test_lua_classes_are_told_apart_and_lua_reads_the_profile(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(language.Lua, "_print", lambda _, text: clock.spend(int(text)) or ())
    scene = "entities: [{name: R, transform: {}, scripts: [Ant.lua, Bat.lua, Ant.lua, Read.lua]}]"
    files = {"Ant.lua": LUA.format(1), "Bat.lua": LUA.format(5), "Read.lua": READER}
    with fl.Engine(write(tmp_path, files | {"main.scene.yaml": scene}), on_diagnostic=None) as game:
        game.step(2)
        assert ms(game.scene.profile.last.scripts) == {"Ant": 2, "Bat": 5, "Read": 4}
        assert tuple(game.scene.find("R").position) == pytest.approx((0.005, 0.011, 0.004))
        [fault] = game.diagnostics
        assert (fault.file, fault.line) == ("Read.lua", 9) and "'scripts'" in str(fault)


CPP = """
    #include "ScriptBase.h"
    #include "Engine.h"
    using namespace doriax;
    class NAME : public ScriptBase {
    public:
        NAME(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
            REGISTER_ENGINE_EVENT(onUpdate);
        }
        void onUpdate() { Profiler::beginSpan("NAME"); Profiler::endSpan("NAME"); }
    };
"""


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_cpp_classes_are_told_apart(tmp_path):
    files = {f"scripts/{name}.h": CPP.replace("NAME", name) for name in ("Ant", "Bat")}
    scene = "entities: [{scripts: [scripts/Ant.h, scripts/Bat.h, scripts/Ant.h]}]"
    with fl.Engine(write(tmp_path, files | {"main.scene.yaml": scene})) as game:
        frame = profiled(game)
        assert game.diagnostics == []
    assert frame.scripts.keys() == frame.spans.keys() == {"Ant", "Bat"}


def test_each_views_passes_are_timed_and_the_gpu_is_never_waited_for(clock):
    scene = flat_scene(quad())
    scene.add(fl.Camera(viewport=(0, 0, 0.5, 0.5), pipeline="classic"))
    with fl.Engine(scene) as game:
        game.add_render_pass(lambda frame: clock.spend(3), name="glow")
        plain, profile = game.render(32, 32), game.scene.profile
        functions, answered = game.renderer.device.gl, False
        ask = functions.GetQueryObjectiv

        def available(query, what, result):
            assert what == gl.QUERY_RESULT_AVAILABLE
            return ask(query, what, result) if answered else None

        functions.GetQueryObjectiv, profile.visible = available, True
        for _ in range(3):
            game.step()
            assert (game.render(32, 32) == plain).all()
        first = profile.frames[0]
        assert ms(first.passes) == {"glow": 3, "glow (view 2)": 3}
        assert (first.counts["views"], first.counts["draw_calls"]) == (2, game.stats.draw_calls)
        assert first.gpu == {}

        answered = True
        game.draw(32, 32)
        assert first.gpu.keys() == {*first.passes, "other"} and first.gpu_seconds > 0
        objects = len(game.renderer.device.objects)
        for _ in range(5):
            game.draw(32, 32)
        assert len(game.renderer.device.objects) == objects
        assert game.renderer.device.error() == 0


PLANNER = """
    import footlight as fl
    class Planner(fl.Object):
        async def on_start(self):
            self.scene.profile.begin("plan")
            await fl.wait(0.1)
            self.scene.profile.end("plan")
            self.x = 5
"""


def test_a_saved_game_is_the_same_with_it_on_and_resumes_inside_a_span(tmp_path):
    scene = "entities: [{name: P, transform: {}, scripts: [p.py]}]"
    write(tmp_path, {"main.scene.yaml": scene, "p.py": PLANNER})
    for name in "off", "on":
        with fl.Engine(tmp_path) as game:
            game.scene.profile.visible = name == "on"
            game.step(2)
            game.scene.save(f"{name}.scene.yaml")
            game.load(f"{name}.scene.yaml")
            game.step(10)
            assert (game.scene.find("P").x, game.diagnostics) == (5, [])
    assert (tmp_path / "on.scene.yaml").read_text("utf-8") == (
        tmp_path / "off.scene.yaml"
    ).read_text("utf-8")
