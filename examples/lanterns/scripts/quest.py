import math

from fox import HEARTS, Fox

import footlight as fl


class Quest(fl.ScriptBase):
    """Keeps the score, shows it, and ends the game."""

    fox: Fox

    def on_start(self) -> None:
        self.embers = self.found = self.lit = 0
        self.all_embers = len(self.scene.find("Embers").children)
        self.all_lanterns = len(self.scene.find("Lanterns").children)
        self.began = self.scene.time
        self.outcome = ""
        self.shown: tuple[int, int, int] | None = None
        self.fading: fl.Tween | None = None
        self.say("Three embers light a lantern. Light them all, then wake the lighthouse.", 6)

    def on_update(self, dt: float) -> None:
        score = self.embers, self.lit, self.fox.hearts
        if score == self.shown:
            return
        scene, self.shown = self.scene, score
        scene.find("Embers held").text = str(self.embers)
        scene.find("Lanterns lit").text = f"{self.lit} / {self.all_lanterns}"
        for number, heart in enumerate(scene.find("Hearts").children):
            heart.opacity = 1 if number < self.fox.hearts else 0.2
        if self.fox.hearts <= 0 and not self.outcome:
            self.end("lost", "idle", "Your flame went out", 0.6)

    def on_action(self, name: str) -> None:
        if name == "cancel":
            self.scene.switch("menu.scene.yaml")

    def say(self, words: str, seconds: float = 2.5) -> None:
        hint = self.scene.find("Hint")
        hint.text, hint.opacity = words, 1
        if self.fading:
            self.fading.cancel()
        self.fading = hint.tween(opacity=0, delay=seconds, seconds=0.6)

    def gather(self) -> None:
        self.embers += 1
        self.found += 1
        # Each ember toward the next lantern rings a little higher.
        self.scene.play_sound("ember.ogg", volume=0.5, pitch=1.122 ** ((self.found - 1) % 3))

    def pay(self, cost: int) -> bool:
        """Spend embers on a lantern, which heals the fox and becomes its home."""
        if self.embers < cost:
            self.say(f"This lantern needs {cost} embers")
            return False
        self.embers -= cost
        self.lit += 1
        self.fox.hearts, self.fox.home = HEARTS, self.fox.position
        left = self.all_lanterns - self.lit
        self.say(f"{left} to go" if left else "Now, the lighthouse door")
        return True

    def knock(self) -> None:
        if self.lit < self.all_lanterns:
            self.say("The door stays shut until every lantern burns")
        elif not self.outcome:
            self.celebrate()
            self.end("won", "cheer", "The way is lit", 2.5)

    def celebrate(self) -> None:
        scene, chance = self.scene, self.scene.random
        beacon, camera = scene.find("Beacon"), scene.camera
        assert camera is not None
        beacon.visible = True
        self.fox.tween(rotation=(0, 0, 0), seconds=0.5)
        camera.orbit = None
        camera.target = camera.position + camera.forward * 10
        goal = {"position": beacon.position + fl.Vec3(3, -4.5, 19), "target": (3, 12.6, -48)}
        camera.tween(**goal, seconds=3, easing="in_out_sine")
        for _ in range(140):
            angle, reach = chance.uniform(0.9, math.tau - 0.9), chance.uniform(8, 34)
            place = fl.Vec3(
                math.sin(angle) * reach, chance.uniform(-34, -7), math.cos(angle) * reach
            )
            paper = scene.add(fl.Mesh(source="sky_lantern.glb", position=beacon.position + place))
            paper.cast_shadows, paper.scale = False, 0
            paper.tween(scale=(0.8, 0.8, 0.8), seconds=1, delay=chance.random())
            paper.tween(y=paper.y + 70, seconds=chance.uniform(30, 50), easing="out_cubic")

    def end(self, outcome: str, clip: str, headline: str, delay: float) -> None:
        self.outcome = outcome
        self.fox.rest(clip)
        self.say("")
        self.scene.play_sound(f"{outcome}.ogg")
        minutes, seconds = divmod(round(self.scene.time - self.began), 60)
        tally = f"{self.found} of {self.all_embers} embers in {minutes}:{seconds:02}"

        def show() -> None:
            panel = self.scene.instantiate("ending.scene.yaml")
            panel.find("Headline").text, panel.find("Tally").text = headline, tally

        self.after(delay, show)
