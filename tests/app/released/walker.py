import footlight as fl


class Walker(fl.Mesh):
    speed: float = 1.0
    goal: fl.Object | None = None

    def on_update(self, dt):
        if self.scene.input.down("d"):
            self.translate(x=self.speed * dt)

    def on_shutdown(self):
        print(self.goal.name, round(self.x, 3))
