-- Carries its entity to and fro, with a short rest at each end.
local Shuttle = {
    properties = {
        { name = "travel", type = "vector3", default = { 4, 0, 0 } },
        { name = "seconds", displayName = "Seconds each way", type = "float", default = 3 },
    },
}

function Shuttle:init()
    self.object = Object(self.scene, self.entity)
    self.start = self.object.position
    self.clock = 0
    RegisterEngineEvent(self, "onUpdate")
end

function Shuttle:onUpdate()
    self.clock = self.clock + Engine.deltatime
    local swing = 0.5 - 0.55 * math.cos(math.pi * self.clock / self.seconds)
    self.object.position = self.start + self.travel * math.max(0, math.min(swing, 1))
end

return Shuttle
