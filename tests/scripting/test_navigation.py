"""Paths and walking from Lua and C++."""

import pytest
from pytest import approx

from footlight.scripting.cpp.build import find_compiler

ENTITIES = [
    {"transform": {"position": [-3, 0.5, 0]}, "mesh": {}, "body": "character"},
    {"transform": {"position": [-3, 0.5, 3]}, "mesh": {}, "nav_agent": 9},
    {"transform": {"position": [0, -0.5, 0], "scale": [20, 1, 20]}, "mesh": {}, "body": "static"},
]


def check(project, game):
    game.step(120)
    leader, follower = game.scene.by_id(2), game.scene.by_id(3)
    assert game.diagnostics == [] and project.printed() == ["2 0 4.0 walking", "there"]
    assert leader.x == approx(3, abs=0.1) and follower.distance(leader) < 1.8


def test_lua(project):
    text = """
        local agent, from = NavAgent(self.scene, 2), Vector3(0, 0, 0)
        agent:walkTo(Vector3(3, 0, 0), 5)
        agent.onArrive:add("there", function() print("there") end)
        NavAgent(self.scene, 3):follow(2)
        local none = Navigation.findPath(from, Vector3(40, 0, 0))
        local count = Navigation.findPath(from, Vector3(4, 0, 0))
        print(string.format("%d %d %.1f %s", count, none, Navigation.getPathPoint(1).x, agent.status))
    """
    check(project, project.lua(text, *ENTITIES))


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_cpp(project):
    text = """
    #include "NavAgent.h"
    #include "Navigation.h"
    using namespace doriax;
    class Setup : public Object {
    public:
        Setup(Scene* scene, Entity entity) : Object(scene, entity) {
            NavAgent agent(scene, 2);
            agent.walkTo(Vector3(3, 0, 0), 5);
            agent.onArrive.add("there", [] { Log::print("there"); });
            NavAgent(scene, 3).follow(2);
            int none = Navigation::findPath(Vector3(), Vector3(40, 0, 0));
            int count = Navigation::findPath(Vector3(), Vector3(4, 0, 0));
            float x = Navigation::getPathPoint(1).x;
            Log::print("%d %d %.1f %s", count, none, x, agent.getStatus().c_str());
        }
    };
    """
    project.write("Setup.cpp", text)
    check(project, project.start({"scripts": ["Setup.cpp"]}, *ENTITIES))
