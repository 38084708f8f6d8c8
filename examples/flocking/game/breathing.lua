-- Swells its entity with the sight of its boid, which it widens and narrows.
local Breathing = {}

function Breathing:init()
    self.boid = Component(self.scene, self.entity, "boid")
    self.object = Object(self.scene, self.entity)
    self.usual, self.clock = self.boid.sight, 0
    RegisterEngineEvent(self, "onUpdate")
end

function Breathing:onUpdate()
    self.clock = self.clock + Engine.deltatime
    self.boid.sight = self.usual * (1 + 0.3 * math.sin(3 * self.clock))
    self.object:setScale(self.boid.sight / 4)
end

return Breathing
