"""What the hero meets."""

from scripts.hero import Hero

import footlight as fl


class Coin(fl.Sprite3D):
    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Hero):
            other.level.add_coins(1)
            self.scene.play_sound("coin.ogg", volume=0.7)
            self.body2d = None
            self.play("sparkle")

    def on_animation_end(self) -> None:
        self.destroy()


class Snail(fl.Sprite3D):
    pace: float = 1.5

    def on_fixed_update(self, dt: float) -> None:
        if self.playing == "flat":
            return
        way = -1 if self.flip_x else 1
        ahead = self.x + way * 0.55, self.y - 0.5
        # It turns at a drop or a slope, and at a wall, in which the ray starts.
        floor = self.scene.raycast(ahead, (0, -1), 0.3, ignore=self)
        if self.body2d.grounded and not (floor and floor.distance > 0.2):
            self.flip_x = not self.flip_x
        self.body2d.walk(way * self.pace)
        for other in self.body2d.touching:
            if isinstance(other, Hero):
                self.meet(other)

    def meet(self, hero: Hero) -> None:
        if hero.y < self.y + 0.4:
            hero.hurt(self.x)
            return
        hero.body2d.jump(hero.jump_height, in_air=True)
        self.scene.play_sound("stomp.ogg")
        self.body2d = None
        self.play("flat")

    def on_animation_end(self) -> None:
        self.destroy()


class Checkpoint(fl.Sprite3D):
    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Hero) and not self.playing:
            other.checkpoint = self.position
            self.scene.play_sound("checkpoint.ogg")
            self.play("wave")


class Goal(fl.Sprite3D):
    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Hero) and not other.level.over:
            other.level.end("Lunch at last!", "won.ogg")
            self.tween(y=self.y + 1.8, seconds=0.6, easing="out_back")
