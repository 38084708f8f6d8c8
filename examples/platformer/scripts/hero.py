from scripts.level import Level

import footlight as fl

JUMP_BUFFER = 0.12
"""A press this many seconds before landing still jumps."""


class Hero(fl.Sprite3D):
    run_speed: float = 7.5
    jump_height: float = 3.4
    hearts: int = 3

    def on_start(self) -> None:
        self.level = self.scene.find("Level", Level)
        self.checkpoint = self.position
        self.jump_until = self.safe_until = 0.0

    def on_fixed_update(self, dt: float) -> None:
        body, input, now = self.body2d, self.scene.input, self.scene.time
        if self.level.over:
            body.walk(0)
            return
        move = input.vector("move")
        body.walk(input.axis("move") * self.run_speed)
        if move.x:
            self.flip_x = move.x < 0
        if input.pressed("jump") and not (move.y < -0.5 and body.drop()):
            self.jump_until = now + JUMP_BUFFER
        if now < self.jump_until and body.jump(self.jump_height):
            self.jump_until = 0
            self.scene.play_sound("jump.ogg", volume=0.6)
        # Letting go of the button cuts the jump short.
        body.gravity_scale = 2.5 if body.velocity.y > 0 and not input.down("jump") else 1

        tile = self.level.tile_properties(*self.level.world_to_cell(self.position), "Ground")
        if tile.get("type") == "spikes":
            self.hurt(self.x + body.velocity.x)
        elif tile.get("type") == "water":
            self.scene.play_sound("splash.ogg")
            self.puff()
            self.lose_heart()
            self.position, body.velocity = self.checkpoint, (0, 0)

    def on_update(self, dt: float) -> None:
        velocity, safe = self.body2d.velocity, self.safe_until - self.scene.time
        self.visible = safe <= 0 or safe % 0.16 < 0.1 or self.scene.paused
        if self.playing == "hurt" and not self.finished:
            return
        if self.body2d.grounded:
            self.play("run" if abs(velocity.x) > 0.5 else "idle")
        else:
            self.play("jump" if velocity.y > 0 else "fall")

    def on_land(self, speed: float) -> None:
        if speed > 12:
            self.puff()

    def puff(self) -> None:
        self.scene.instantiate("puff.prefab.yaml", position=self.position + (0, -0.7, 0))

    def hurt(self, from_x: float) -> None:
        if self.scene.time >= self.safe_until and not self.level.over:
            self.body2d.velocity = (-10 if from_x > self.x else 10), 15
            self.lose_heart()

    def lose_heart(self) -> None:
        self.hearts -= 1
        self.safe_until = self.scene.time + 1.5
        self.play("hurt", restart=True)
        self.scene.play_sound("hurt.ogg")
        for number, heart in enumerate(self.scene.find_all(fl.Sprite, "Heart")):
            heart.frame = int(number < self.hearts)
        if not self.hearts:
            self.level.end("Game over", "lost.ogg")
