import footlight as fl


class Aviary(fl.Object):
    birds: int = 80

    def on_start(self) -> None:
        random, leader = self.scene.random, self.scene.find("Leader")
        for _ in range(self.birds):
            place = [random.uniform(-5, 5) for _ in range(3)]
            bird = self.scene.instantiate("bird.prefab.yaml", self, position=place)
            bird.rotate(y=random.uniform(0, 360))
            bird.boid.goal = leader
