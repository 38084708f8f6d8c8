"""Joints, vehicles, shape casts and the 2D character from Lua and C++."""

import pytest
from pytest import approx

from footlight.scripting.cpp.build import find_compiler


def box(name, x, y=0, **components):
    return {"name": name, "transform": {"position": [x, y, 0]}, "mesh": {}, **components}


FLOOR = {"position": [0, -9, 0], "scale": [200, 1, 200]}
ENTITIES = [
    box("Door", 5, body="dynamic"),
    box("Weight", 9, body2d="dynamic"),
    box("Car", 20, -7.8, body="dynamic", vehicle={}),
    box("Hero", -20, -8, body2d="character"),
    {"transform": FLOOR, "mesh": {}, "body": "static"},
    {"transform": FLOOR, "mesh": {}, "body2d": "static"},
]


def check(project, game):
    game.step(60)
    door, weight, car, hero = (game.scene.by_id(id) for id in range(2, 6))
    assert game.diagnostics == [] and project.printed() == ["0.4"]
    assert (*door.position, door.rotation.y) == approx((4, 0, -1, 90), abs=0.05)
    assert weight.y == approx(0, abs=0.01) and car.vehicle.speed > 7 and hero.x > -18


def test_lua(project):
    text = """
        local hinge = Joint3D(self.scene)
        hinge:setHingeJoint(NULL_ENTITY, 2, Vector3(4, 0, 0), Vector3(0, 1, 0), Vector3(1, 0, 0))
        Component(self.scene, hinge.entity, "joint"):add({motor = 180, limits = {0, 90}})
        Joint2D(self.scene):setDistanceJoint(NULL_ENTITY, 3, Vector2(9, 2), Vector2(9, 0), true)
        Vehicle(self.scene, 4).throttle = 1
        Body2D(self.scene, 5):walk(3)
        local ray = Ray(Vector3(0, 0, 0), Vector3(10, 0, 0))
        print(string.format("%.1f", ray:castSphere(self.scene, RayFilter.BODY_3D, 0.5).distance))
    """
    check(project, project.lua(text, *ENTITIES))


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_cpp(project):
    names = "Component", "Joint2D", "Joint3D", "Vehicle", "Body2D", "Ray"
    text = """
    using namespace doriax;
    class Setup : public Object {
    public:
        Setup(Scene* scene, Entity entity) : Object(scene, entity) {
            Joint3D* hinge = new Joint3D(scene);
            hinge->setHingeJoint(NULL_ENTITY, 2, Vector3(4, 0, 0), Vector3(0, 1, 0), Vector3());
            Component joint(scene, hinge->getEntity(), "joint");
            joint.set("motor", 180), joint.set("limits", Vector2(0, 90));
            Joint2D* rope = new Joint2D(scene);
            rope->setDistanceJoint(NULL_ENTITY, 3, Vector2(9, 2), Vector2(9, 0), true);
            Vehicle(scene, 4).setThrottle(1);
            Body2D(scene, 5).walk(3);
            Ray ray(Vector3(0, 0, 0), Vector3(10, 0, 0));
            Log::print("%.1f", ray.castSphere(scene, RayFilter::BODY_3D, 0.5f).distance);
        }
    };
    """
    project.write("Setup.cpp", "".join(f'#include "{name}.h"\n' for name in names) + text)
    check(project, project.start({"scripts": ["Setup.cpp"]}, *ENTITIES))


def test_a_distance_joint_to_the_world_ends_at_its_origin(project):
    game = project.lua("Joint2D(self.scene):setDistanceJoint(NULL_ENTITY, 3)", *ENTITIES)
    length = (weight := game.scene.by_id(3)).position.length()
    game.step(60)
    assert weight.y < -2 and weight.position.length() == approx(length, abs=0.05)
    assert game.diagnostics == []
