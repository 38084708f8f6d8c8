-- Turns its entity about Y.
local Spin = {
    properties = {
        { name = "degrees", displayName = "Degrees a second", type = "float", default = 60 },
    },
}

function Spin:init()
    self.object = Object(self.scene, self.entity)
    self.angle = 0
    RegisterEngineEvent(self, "onUpdate")
end

function Spin:onUpdate()
    self.angle = (self.angle + self.degrees * Engine.deltatime) % 360
    self.object:setRotation(0, self.angle, 0)
end

return Spin
