"""The game, which knows nothing of Gymnasium: drive to the red fruit, and avoid the blue."""

import footlight as fl

PLACES = [(x, 0.4, z) for x in range(-5, 6, 2) for z in range(-5, 6, 2) if max(abs(x), abs(z)) > 1]


class Fruit(fl.Mesh):
    source = "builtin:sphere"
    body = "trigger"
    scale = 0.7
    points: int = 1

    def on_trigger_enter(self, robot: "Robot") -> None:
        robot.score += self.points
        self.destroy()


class Robot(fl.Object):
    score: int = 0

    def on_start(self) -> None:
        self.rotate(y=self.scene.random.uniform(0, 360))
        for number, place in enumerate(self.scene.random.sample(PLACES, 8)):
            if number < 5:
                self.scene.add(Fruit(name="Ripe", position=place, color="red"))
            else:
                self.scene.add(Fruit(name="Sour", position=place, color="blue", points=-1))

    def on_fixed_update(self, dt: float) -> None:
        turn, ahead = self.scene.input.vector("move")
        self.rotate(y=-150 * turn * dt)
        self.body.walk(self.forward * 4 * ahead)
