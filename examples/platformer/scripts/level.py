import footlight as fl


class Level(fl.TileMap):
    """Brings the map's objects to life, keeps the score, and pauses and ends the game."""

    coins: int = 0
    over: bool = False

    def on_start(self) -> None:
        # Each object in Tiled becomes the prefab that its class names.
        self.hidden_layers = ["Things"]
        for thing in self.objects(layer="Things"):
            self.scene.instantiate(f"prefabs/{thing.type}.prefab.yaml", position=thing.position)
        self.total = len(self.objects(type="coin"))
        self.menu = self.scene.find("Menu")
        self.listen(self.menu.find("Resume").event("click"), self.toggle_pause)
        self.add_coins(0)

    def on_action(self, action: str) -> None:
        if action == "pause" and not self.over:
            self.toggle_pause()

    def add_coins(self, count: int) -> None:
        self.coins += count
        self.scene.find("Score", fl.Text).text = f"{self.coins}/{self.total}"

    def toggle_pause(self) -> None:
        self.scene.paused = self.menu.enabled = not self.scene.paused
        summary = f"{self.coins} of {self.total} coins in {self.scene.time:.0f} seconds"
        self.menu.find("Summary", fl.Text).text = summary

    def end(self, heading: str, sound: str) -> None:
        self.over = True
        self.scene.stop_music(fade=0.3)
        self.scene.play_sound(sound, unscaled=True)
        self.menu.find("Heading", fl.Text).text = heading
        self.menu.find("Resume").enabled = False
        self.after(1, self.toggle_pause)
