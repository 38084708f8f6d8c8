-- Tiers.cpp does the same. Each line that is printed names something that has happened.
local Tiers = {}

local function near(a, b) return (type(a) == "number" and math.abs(a - b) or a:distance(b)) < 1e-3 end

local function values()
    local v = Vector3(0, 3, 4)
    assert(v + Vector3.UNIT_X - Vector3.ZERO == Vector3(1, 3, 4) and -v * 2 == v * Vector3(-2, -2, -2))
    assert(v:length() == 5 and v:dotProduct(Vector3.UNIT_Y) == 3 and v:distance(Vector3(0, 3, 0)) == 4)
    assert(Vector3.UNIT_X:crossProduct(Vector3.UNIT_Y) == Vector3.UNIT_Z and near(v:normalized().z, 0.8))
    v:normalize()
    assert(near(v.y, 0.6) and Vector2(3, 4):length() == 5 and Vector4(1, 2, 3, 4).w == 4)
    local q = Quaternion()
    q:fromEulerAngles(0, 0, 45, RotationOrder.ZYX)
    assert(near(q * q * Vector3.UNIT_X, Vector3.UNIT_Y) and near(Angle.radToDefault(math.pi), 180))
    assert(near(Quaternion.slerp(0.5, Quaternion(), q * q):dot(q), 1))
end

local function objects(scene)
    local own, child = Object(scene, 1), Object(scene)
    own:setPosition(1, 2, 3)
    own:setRotation(0, 0, 90)
    own:setScale(2)
    child.position, child.name, child.visible = Vector3.UNIT_X, "Child", false
    own:addChild(child)
    assert(near(child:getWorldPosition(), Vector3(1, 4, 3)) and not child.visible and child.entityOwned)
    assert(own.scale == Vector3(2, 2, 2) and near(own.rotation * Vector3.UNIT_X, Vector3.UNIT_Y))
    assert(scene:findEntity("Child", 1) == child.entity and scene:getEntityName(child.entity) == "Child")
    assert(child.scene:isParentOf(1, child.entity) and scene:findOldestParent(child.entity) == 1)
    child:removeParent()
    assert(child:getWorldPosition() == Vector3.UNIT_X)
    own:addChild(child.entity)
    scene:destroyEntity(child.entity)
    assert(not scene:isEntityCreated(child.entity) and scene:findEntity("Child") == NULL_ENTITY)
end

local function looks(scene)
    local eye, lamp, model = Camera(scene, scene.camera), Light(scene, 3), Model(scene)
    eye:setTarget(1, 0, 0)
    assert(eye.entity == 2 and eye.target == Vector3.UNIT_X)
    eye:setView(Vector3.ZERO)
    local middle = eye:screenToRay(Engine.canvasWidth / 2, Engine.canvasHeight / 2)
    assert(near(middle:intersects(Plane(Vector3.UNIT_Z, 2)).point, Vector3(0, 0, 2)))
    local found = Ray(Vector3(0, 5, 0), Vector3(0, -9, 0)):intersects(scene, RayFilter.BODY_3D)
    assert(found.hit and near(found.point.y, -0.5))
    lamp.color, lamp.intensity, lamp.range, lamp.direction = Vector3.UNIT_X, 3, 7, Vector3.UNIT_Y
    assert(lamp.color == Vector3.UNIT_X and lamp.intensity + lamp.range + lamp.direction.y == 11)
    assert(model:loadGLTF("robot.glb"))
    model:setColor(1, 0, 0.5, 1)
    model.castShadows, model.entityOwned, model.name = false, false, "Robot"
    assert(model.color == Vector4(1, 0, 0.5, 1) and not model.castShadows)
    model:findAnimation("Slide").loop = true
    model:playAnimation(0, 0.1)
    assert(model:getAnimation(0).loop and model:getAnimation(0):isRunning())
    local points = Points(scene)
    points:addPoint(1, 2, 3)
    assert(points.numPoints == 1)
end

local function media(scene)
    local beep, fire, hero = Sound(scene, 13), Particles(scene, 12), Sprite(scene, 11)
    beep.volume = 0.5
    beep:play()
    assert(beep:isPlaying() and beep.volume == 0.5)
    beep:stop()
    fire:reset()
    fire:start()
    Text(scene, 9).text, hero.frame = "é", 2
    Image(scene, 10):setSize(30, 20)
    assert(beep:isStopped() and fire:isRunning() and hero.frame == 2 and Image(scene, 10).width == 30)
    for _, system in ipairs { scene:getPhysicsSystem(), scene:getAudioSystem(), scene:getActionSystem() } do
        system.paused = true
        assert(system.paused)
        system.paused = false
    end
end

local function managers(scene)
    local root = BundleManager.createBundle("extra", scene, 1)
    assert(scene:isParentOf(1, root) and BundleManager.destroyBundle(scene, root))
    assert(SceneManager.addChildScene("extra") and scene:findEntity("Extra") ~= 0)
    assert(SceneManager.removeChildScene("extra") and scene:findEntity("Extra") == 0)
    UserSettings.setIntegerForKey("best", 4)
    assert(UserSettings.getIntegerForKey("best") == 4)
end

function Tiers:init()
    for _, part in ipairs { values, objects, looks, media, managers } do part(self.scene) end
    local physics, crate = self.scene:getPhysicsSystem(), Body3D(self.scene, 5)
    crate.position, crate.gravityFactor, crate.linearVelocity = Vector3(8, 0.1, 0), 0, Vector3(0, -1, 0)
    crate:setAngularVelocityClamped(Vector3.UNIT_Y)
    assert(near(crate.mass, 2) and near(crate.angularVelocity.y, 1) and crate.position.x == 8)
    Object(self.scene, 7):getBody2D().linearVelocity = Vector2(0, -9)
    RegisterEvent(self, Button(self.scene, 8):getUIComponent().onClick, "onClick")
    physics.beginContact2D = function(a, _, b) Log.print("2D " .. a.entity + b.entity) end
    physics.onContactAdded3D = function(_, _, contact)
        Log.print(("3D %.0f"):format(math.abs(contact:getWorldSpaceNormal().y)))
    end
    physics.shouldCollide3D = function() return self.frames > 9 end
    RegisterEngineEvent(self, "onFixedUpdate")
    RegisterEngineEvent(self, "onUpdate")
    self.frames = 0
    Log.warn("careful")
    Log.error("wrong")
end

function Tiers:onClick()
    local button = Button(self.scene, 8)
    button.label, button.disabled = "Gone", true
    Log.print(button.disabled and button.label)
end

function Tiers:onFixedUpdate()
    if self.frames == 0 then Body3D(self.scene, 5):applyForce(Vector3(120, 0, 0)) end
end

function Tiers:onUpdate()
    self.frames = self.frames + 1
    if self.frames == 1 then
        local pad = Input.getGamepadId(0)
        assert(near(Engine.deltatime, 1 / 60) and near(Body3D(self.scene, 5).linearVelocity.x, 1))
        assert(Input.isKeyPressed(Input.KEY_SPACE) and not Input.isKeyPressed(Input.KEY_A))
        assert(not Input.isMousePressed(Input.MOUSE_BUTTON_RIGHT) and Input.getMousePosition().x == 640)
        assert(Input.numGamepads() == 1 and Input.isGamepadConnected(pad))
        assert(Input.getGamepadAxis(pad, 0) == 1 and Input.isGamepadButtonPressed(pad, 0))
    elseif self.frames == 9 then
        Log.print("frame 9")
    elseif self.frames == 20 then
        SceneManager.loadScene("extra")
        System.quit()
    end
end

return Tiers
