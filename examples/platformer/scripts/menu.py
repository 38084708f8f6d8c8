import footlight as fl


class Menu(fl.Panel):
    """Serves the buttons that the title and the level's menu both have."""

    def on_start(self) -> None:
        self.scene.play_music("music.ogg", volume=0.6)
        self.listen(self.find("Play").event("click"), self.start_level)
        self.listen(self.find("Quit").event("click"), self.scene.quit)

    def start_level(self) -> None:
        self.scene.switch("level.scene.yaml")
