from properties import Hazard, Spring

import footlight as fl

HEARTS = 3
ABYSS = -9.0
SHADE = fl.Material(color=(0.1, 0.05, 0.25, 0.35), shading="unlit")


class Fox(fl.Mesh):
    speed: float = 6.5
    jump_height: float = 1.5

    def on_start(self) -> None:
        self.hearts = HEARTS
        self.home = self.position
        self.awake = True
        self.spare_jump = False
        self.safe_until = 0.0
        self.spot = self.scene.add(fl.Mesh(source="builtin:cylinder", material=SHADE))
        self.spot.scale = (0.7, 0.02, 0.7)

    def on_update(self, dt: float) -> None:
        # A spot on the ground shows where a jump will end.
        below = self.scene.raycast(self.position, (0, -1, 0), 12, ignore=self)
        self.spot.visible = below is not None and not self.body.grounded
        self.spot.position = below.point if below else self.position
        if not self.awake:
            return
        move = self.scene.input.vector("move")
        self.body.walk(move * self.speed, face="+z")
        if self.scene.input.pressed("jump"):
            self.jump()
        self.play("jump" if not self.body.grounded else "run" if move else "idle", fade=0.12)
        self.visible = self.scene.time >= self.safe_until or self.scene.time % 0.16 < 0.1
        if self.y < ABYSS:
            self.position, self.body.velocity = self.home, (0, 0, 0)
            self.lose_heart()

    def jump(self) -> None:
        if self.body.jump(self.jump_height):
            self.scene.play_sound("jump.ogg", volume=0.35)
        elif self.spare_jump:
            self.body.jump(self.jump_height, in_air=True)
            self.spare_jump = False
            self.scene.play_sound("jump.ogg", volume=0.35, pitch=1.35)
            self.puff()

    def on_land(self, speed: float) -> None:
        self.spare_jump = True
        if speed > 5:
            self.scene.play_sound("land.ogg", volume=0.5)
            self.puff()

    def on_trigger_enter(self, other: fl.Object) -> None:
        if spring := other.properties.get(Spring):
            self.body.jump(spring.height, in_air=True)
            self.spare_jump = True
            self.scene.play_sound("spring.ogg", volume=0.6)
            other.scale = (1.25, 0.6, 1.25)
            other.tween(scale=(1, 1, 1), seconds=0.6, easing="out_elastic")
        hazard = other.properties.get(Hazard)
        if hazard and self.awake and self.scene.time >= self.safe_until:
            away = (self.position - other.world_position).replace(y=0).normalized()
            self.body.velocity = (away * hazard.knockback).replace(y=8)
            self.lose_heart()

    def lose_heart(self) -> None:
        self.hearts -= 1
        self.safe_until = self.scene.time + 1.5
        self.scene.play_sound("hurt.ogg", volume=0.6)

    def rest(self, clip: str) -> None:
        """Take it out of the player's hands."""
        self.awake, self.visible = False, True
        self.body.walk((0, 0, 0))
        self.play(clip, fade=0.2)

    def puff(self) -> None:
        motion = {"count": 10, "lifetime": 0.45, "speed": 1.8, "spread": 90, "gravity": (0, 0, 0)}
        dust = {**motion, "size": 0.45, "color": "#fff1e6b0", "destroy_at_end": True}
        self.scene.add(fl.Object(position=self.position, particles=dust))
