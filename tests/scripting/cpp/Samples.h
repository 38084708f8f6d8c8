#pragma once

#include <csignal>
#include <stdexcept>

#include "Decal.h"
#include "Object.h"
#include "Shape.h"
#include "Shared.h"
#include "Trail.h"
#include "subsystem/PhysicsSystem.h"

using namespace doriax;

class Counter : public Object {
public:
    DPROPERTY("Count") int count = 0;
    DPROPERTY("Step") int step = 1;

    Counter(Scene* scene, Entity entity) : Object(scene, entity) {
        printf("c++ starts %d\n", ++starts);
        REGISTER_ENGINE_EVENT(onUpdate);
    }

    void onUpdate() {
        Log::print("%s %d", word(), count += step);
        setPosition(getPosition() + Vector3::UNIT_X);
    }
};

class Fragile : public ScriptBase {
public:
    Fragile(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
        REGISTER_EVENT(scene->getSystem<PhysicsSystem>()->beginContact2D, onContact);
    }
    ~Fragile() { puts("fragile ends"); }

    void onContact(Body2D a, unsigned long, Body2D b, unsigned long) {
        std::string other = (a.getEntity() == entity ? b : a).getName();
        scene->destroyEntity(entity);
        printf("hit %s\n", other.c_str());
    }
};

class Watcher : public ScriptBase {
public:
    DPROPERTY("Fragile") Fragile* fragile = nullptr;

    Watcher(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
        Engine::onSceneLoaded.add("look", [this] {
            for (auto& other : this->scene->getComponent<ScriptComponent>(1).scripts)
                printf("found by name %d\n", other.className == "Fragile" && other.instance == fragile);
        });
        REGISTER_ENGINE_EVENT(onUpdate);
    }

    void onUpdate() {
        if (fragile) return;
        puts("pointer is null");
        UNREGISTER_ENGINE_EVENT(onUpdate);
    }
};

class Holder : public Object {
    Transform& transform;

public:
    Holder(Scene* scene, Entity entity) : Object(scene, entity), transform(getComponent<Transform>()) {
        REGISTER_ENGINE_EVENT(onUpdate);
    }

    void onUpdate() {
        transform.position.x += 1;
        printf("%g %g %g\n", getPosition().x, transform.position.y, getWorldPosition().x);
        transform.scale.z *= 2;
    }
};

class Faulty : public ScriptBase {
public:
    DPROPERTY("Mode") std::string mode;
    DPROPERTY("Unset") Object* unset = nullptr;

    Faulty(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
        Engine::onUpdate.add<Faulty, &Faulty::crash>(DORIAX_TAG(1), this);
        Engine::onUpdate.add<Faulty, &Faulty::raise>(DORIAX_TAG(2), this);
        Engine::onUpdate.add<Faulty, &Faulty::call>(DORIAX_TAG(3), this);
        Engine::onUpdate.add<Faulty, &Faulty::recurse>(DORIAX_TAG(4), this);
    }

    void crash() { if (mode == "crash") unset->setScale(2); }
    void raise() { if (mode == "throw") throw std::runtime_error("no luck"); }
    void call() { if (mode == "call") Object(scene, 99).setPosition(1, 2, 3); }
    void recurse() {
        volatile char room[512] = {};
        if (mode == "recurse") recurse();
        room[0] = 1;
    }
};

class Interrupted : public Object {
public:
    DPROPERTY("Presses") int presses = 0;

    Interrupted(Scene* scene, Entity entity) : Object(scene, entity) { REGISTER_ENGINE_EVENT(onDraw); }

    void onDraw() {
        for (int i = 0; i < presses; i++) std::raise(SIGINT);
        setName(getName() + " went on");
        scene->destroyEntity(2);
    }
};

class Mathematician : public EntityHandle {
    static void show(Vector3 v) { printf("%f %f %f\n", v.x, v.y, v.z); }

public:
    Mathematician(Scene* scene, Entity entity) : EntityHandle(scene, entity) {
        Quaternion turn(20, -50, 110, RotationOrder::YXZ);
        show(turn * Vector3(1, 2, 3));
        show(turn.getEulerAngles(RotationOrder::YXZ));
        show(Quaternion::slerp(0.25f, Quaternion::IDENTITY, turn).xAxis());
        show(Ray({1, 5, 0}, {0, -9, 0}).intersects(Plane(Vector3::UNIT_Y, 2)).point);
        show((2 * Vector3(0, 3, 4)).normalize());
        FunctionSubscribe<void(const std::string&, int)> told;
        told.add("", [&](const std::string& word, int n) {
            int placed = scene->getComponentArray<Transform>()->size();
            printf("%s %d %s %d\n", getPropertyString("glow", "word").c_str(), placed, word.c_str(), n);
        });
        told.call("told", 7);
    }
};

class Painter : public ScriptBase {
public:
    Painter(Scene* scene, Entity entity) : ScriptBase(scene, entity), box(scene), hole(scene), smoke(scene) {
        box.setName("Box"), hole.setName("Hole"), smoke.setName("Smoke");
        box.createBox(4, 2, 4);
        hole.place(Vector3(0, 1, 0), Vector3::UNIT_Y);
        smoke.setWidth(2, 0);
    }

    Shape box;
    Decal hole;
    Trail smoke;
};
