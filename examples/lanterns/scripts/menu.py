import footlight as fl


class Menu(fl.ScriptBase):
    """Serves the buttons of the title and of the ending."""

    def on_start(self) -> None:
        play, quit = self.entity.find("Play"), self.entity.find("Quit")
        play.event("click").add(lambda x, y: self.scene.switch("level.scene.yaml"))
        quit.event("click").add(lambda x, y: self.scene.quit())
