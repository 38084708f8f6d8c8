// Tiers.lua does the same. Each line that is printed names something that has happened.
#include "ScriptBase.h"
using namespace doriax;

#define CHECK(TRUTH) (void)((TRUTH) || printf("line %d is false\n", __LINE__))

static bool near(float a, float b) { return std::abs(a - b) < 1e-3; }
static bool near(Vector3 a, Vector3 b) { return a.distance(b) < 1e-3; }

static void values(Scene*) {
    Vector3 v(0, 3, 4);
    CHECK(v + Vector3::UNIT_X - Vector3::ZERO == Vector3(1, 3, 4) && -v * 2 == v * Vector3(-2, -2, -2));
    CHECK(v.length() == 5 && v.dotProduct(Vector3::UNIT_Y) == 3 && v.distance(Vector3(0, 3, 0)) == 4);
    CHECK(Vector3::UNIT_X.crossProduct(Vector3::UNIT_Y) == Vector3::UNIT_Z && near(v.normalized().z, 0.8));
    v.normalize();
    CHECK(near(v.y, 0.6) && Vector2(3, 4).length() == 5 && Vector4(1, 2, 3, 4).w == 4);
    Quaternion q;
    q.fromEulerAngles(0, 0, 45, RotationOrder::ZYX);
    CHECK(near(q * q * Vector3::UNIT_X, Vector3::UNIT_Y) && near(Angle::radToDefault(M_PI), 180));
    CHECK(near(Quaternion::slerp(0.5, Quaternion(), q * q).dot(q), 1));
}

static void objects(Scene* scene) {
    Object own(scene, 1), child(scene);
    own.setPosition(1, 2, 3), own.setRotation(0, 0, 90), own.setScale(2);
    child.getComponent<Transform>().position = Vector3::UNIT_X;
    child.setName("Child"), child.setVisible(false);
    own.addChild(&child);
    Entity id = child.getEntity();
    CHECK(near(child.getWorldPosition(), Vector3(1, 4, 3)) && !child.isVisible() && child.isEntityOwned());
    Transform* placed = scene->findComponent<Transform>(1);
    CHECK(placed->scale == own.getScale() && near(placed->rotation * Vector3::UNIT_X, Vector3::UNIT_Y));
    CHECK(scene->findEntity("Child", 1) == id && scene->getEntityName(id) == "Child");
    CHECK(child.getScene()->isParentOf(1, id) && scene->findOldestParent(id) == 1);
    child.removeParent();
    CHECK(child.getWorldPosition() == Vector3::UNIT_X && !scene->findComponent<LightComponent>(id));
    child.addComponent<LightComponent>();
    CHECK(scene->getComponentArray<LightComponent>()->size() == 2);
    own.addChild(id);
    scene->destroyEntity(id);
    CHECK(!scene->isEntityCreated(id) && scene->findEntity("Child") == NULL_ENTITY);
}

static void looks(Scene* scene) {
    Camera eye(scene, scene->getCamera());
    eye.setTarget(1, 0, 0);
    CHECK(eye.getEntity() == 2 && eye.getTarget() == Vector3::UNIT_X);
    eye.setView(Vector3::ZERO);
    Ray middle = eye.screenToRay(Engine::getCanvasWidth() / 2, Engine::getCanvasHeight() / 2);
    CHECK(near(middle.intersects(Plane(Vector3::UNIT_Z, 2)).point, Vector3(0, 0, 2)));
    RayReturn found = Ray(Vector3(0, 5, 0), Vector3(0, -9, 0)).intersects(scene, RayFilter::BODY_3D);
    CHECK(found.hit && near(found.point.y, -0.5));
    Light lamp(scene, 3);
    lamp.setColor(Vector3::UNIT_X), lamp.setIntensity(3), lamp.setRange(7), lamp.setDirection(Vector3::UNIT_Y);
    CHECK(lamp.getColor() == Vector3::UNIT_X && lamp.getIntensity() + lamp.getRange() + lamp.getDirection().y == 11);
    Model model(scene);
    CHECK(model.loadGLTF("robot.glb"));
    model.setColor(1, 0, 0.5, 1), model.setCastShadows(false), model.setEntityOwned(false), model.setName("Robot");
    CHECK(model.getColor() == Vector4(1, 0, 0.5, 1) && !model.isCastShadows());
    model.findAnimation("Slide").setLoop(true);
    model.playAnimation(0, 0.1);
    CHECK(model.getAnimation(0).isLoop() && model.getAnimation(0).isRunning());
    Points points(scene);
    points.addPoint(1, 2, 3);
    CHECK(points.getNumPoints() == 1);
}

template <class T>
static void pause(Scene* scene) {
    scene->getSystem<T>()->setPaused(true);
    CHECK(scene->getSystem<T>()->isPaused());
    scene->getSystem<T>()->setPaused(false);
}

static void media(Scene* scene) {
    Sound beep(scene, 13);
    Particles fire(scene, 12);
    Sprite hero(scene, 11);
    beep.setVolume(0.5), beep.play();
    CHECK(beep.isPlaying() && beep.getVolume() == 0.5);
    beep.stop(), fire.reset(), fire.start();
    Text(scene, 9).setText("é"), hero.setFrame(2), Image(scene, 10).setSize(30, 20);
    CHECK(beep.isStopped() && fire.isRunning() && hero.getFrame() == 2 && Image(scene, 10).getWidth() == 30);
    pause<PhysicsSystem>(scene), pause<AudioSystem>(scene), pause<ActionSystem>(scene);
}

static void managers(Scene* scene) {
    Entity root = BundleManager::createBundle("extra", scene, 1);
    CHECK(scene->isParentOf(1, root) && BundleManager::destroyBundle(scene, root));
    CHECK(SceneManager::addChildScene("extra") && scene->findEntity("Extra"));
    CHECK(SceneManager::removeChildScene("extra") && !scene->findEntity("Extra"));
    UserSettings::setIntegerForKey("best", 4);
    CHECK(UserSettings::getIntegerForKey("best") == 4);
}

class Tiers : public ScriptBase {
    int frames = 0;

public:
    Tiers(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
        for (auto part : {values, objects, looks, media, managers}) part(scene);
        auto physics = scene->getSystem<PhysicsSystem>();
        Body3D crate(scene, 5);
        crate.setPosition(Vector3(8, 0.1, 0)), crate.setGravityFactor(0), crate.setLinearVelocity(Vector3(0, -1, 0));
        crate.setAngularVelocityClamped(Vector3::UNIT_Y);
        CHECK(near(crate.getMass(), 2) && near(crate.getAngularVelocity().y, 1) && crate.getPosition().x == 8);
        Object(scene, 7).getBody2D().setLinearVelocity(Vector2(0, -9));
        REGISTER_EVENT(Button(scene, 8).getUIComponent().onClick, onClick);
        REGISTER_EVENT(physics->beginContact2D, onContact2D);
        REGISTER_EVENT(physics->onContactAdded3D, onContact3D);
        REGISTER_EVENT(physics->shouldCollide3D, shouldCollide);
        REGISTER_ENGINE_EVENT(onFixedUpdate);
        REGISTER_ENGINE_EVENT(onUpdate);
        Log::warn("careful"), Log::error("%s", "wrong");
    }

    void onContact2D(Body2D a, unsigned long, Body2D b, unsigned long) { Log::print("2D %d", a.getEntity() + b.getEntity()); }
    void onContact3D(Body3D, Body3D, Contact3D contact) { Log::print("3D %.0f", std::abs(contact.getWorldSpaceNormal().y)); }
    bool shouldCollide(Body3D, Body3D, Vector3, CollideShapeResult3D) { return frames > 9; }

    void onClick(float, float) {
        Button button(scene, 8);
        button.setLabel("Gone"), button.setDisabled(true);
        if (button.getDisabled()) Log::print(button.getLabel());
    }

    void onFixedUpdate() {
        if (!frames) Body3D(scene, 5).applyForce(Vector3(120, 0, 0));
    }

    void onUpdate() {
        if (++frames == 1) {
            int pad = Input::getGamepadId(0);
            CHECK(near(Engine::getDeltatime(), 1 / 60.0) && near(Body3D(scene, 5).getLinearVelocity().x, 1));
            CHECK(Input::isKeyPressed(D_KEY_SPACE) && !Input::isKeyPressed(D_KEY_A));
            CHECK(!Input::isMousePressed(D_MOUSE_BUTTON_RIGHT) && Input::getMousePosition().x == 640);
            CHECK(Input::numGamepads() == 1 && Input::isGamepadConnected(pad));
            CHECK(Input::getGamepadAxis(pad, 0) == 1 && Input::isGamepadButtonPressed(pad, 0));
        } else if (frames == 9) {
            Log::print("frame 9");
        } else if (frames == 20) {
            SceneManager::loadScene("extra");
            System::instance().quit();
        }
    }
};
