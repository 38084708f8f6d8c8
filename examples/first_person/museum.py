"""Take a museum's three gems and get out, past sentries that only paint can stop."""

from collections.abc import Callable
from functools import partial

import footlight as fl

PAINTS = "#ff2d87", "#ffc414", "#19c8ff", "#7be02a", "#a04bff"
SLOT = "museum"


class Player(fl.Camera):
    health: int = 100
    gems: int = 0

    def on_start(self) -> None:
        self.menu = self.scene.find("Menu", Menu)
        self.total = len(self.scene.find_all(Gem))
        self.seconds = self.next_shot = 0.0
        self.show_status()

    def on_update(self, dt: float) -> None:
        self.seconds += dt
        input = self.scene.input
        firing = input.pressed("fire") or input.down("fire")
        if firing and input.mouse_locked and self.seconds >= self.next_shot:
            self.next_shot = self.seconds + 0.25
            self.shoot()

    def shoot(self) -> None:
        scene, gun, tank = self.scene, self.find("Gun"), self.find("Tank")
        paint, tank.color = tank.color, scene.random.choice(PAINTS)
        scene.play_sound("shot.wav", pitch=scene.random.uniform(0.9, 1.15))
        gun.tween(z=gun.z + 0.05, seconds=0.08, easing="out_quad", yoyo=True)
        if hit := scene.raycast(self.position, self.forward, 40, ignore=self):
            splat = scene.instantiate("splat.prefab.yaml")
            splat.place(hit.point, hit.normal, turn=scene.random.uniform(0, 360))
            spray = scene.instantiate("spray.prefab.yaml", position=hit.point)
            spray.direction, spray.color, splat.color = hit.normal, paint, paint
            if isinstance(hit.entity, Sentry):
                hit.entity.hurt()

    def hurt(self, damage: int) -> None:
        self.health -= damage
        self.show_status()
        self.scene.play_sound("hurt.wav")
        flash = self.scene.find("Flash")
        flash.opacity = 0.25
        flash.tween(opacity=0, seconds=0.4)
        if self.health <= 0:
            self.scene.play_sound("down.wav", unscaled=True)
            self.menu.end("Caught!", f"You had {self.gems} of the {self.total} gems.")

    def take_gem(self) -> None:
        self.gems += 1
        self.health = min(self.health + 25, 100)
        self.show_status()
        self.scene.play_sound("gem.wav")
        self.menu.notify("The sentries heard that")
        if self.gems == self.total:
            for door in self.scene.find("Front doors").children:
                door.body.type = "dynamic"

    def on_trigger_enter(self, other: fl.Object) -> None:
        if other.name == "Street":
            self.scene.play_sound("gem.wav", pitch=0.75, unscaled=True)
            self.menu.end("You got away", f"All the gems, in {self.seconds:.0f} seconds.")

    def show_status(self) -> None:
        self.scene.find("Health").value = self.health
        count, done = f"Gems: {self.gems} of {self.total}", self.gems == self.total
        self.scene.find("Goal").text = "Leave by the front doors" if done else count


class Gem(fl.Object):
    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Player):
            self.destroy()
            other.take_gem()


class Sentry(fl.Object):
    """Patrols until it sees the player, is hit, or `alarm` gems are gone. Then it hunts."""

    alarm: int = 1
    health: int = 3

    def on_start(self) -> None:
        self.player = self.scene.find("Player", Player)
        self.alerted = False
        self.duty = self.start_task(self.guard())

    async def guard(self) -> None:
        scene, player = self.scene, self.player
        post = self.world_position
        while not (self.alerted or player.gems >= self.alarm or self.sees_player()):
            if self.body.walk_status != "walking":
                self.body.walk_to(scene.navigation.random_point(post, 2) or post)
            await fl.wait(0.3)
        scene.play_sound("alert.wav", at=self)
        while True:
            self.body.walk_to(player, speed=2.4, stop_distance=4 if self.sees_player() else 1.5)
            await fl.wait(scene.random.uniform(0.9, 1.5))
            if self.sees_player():
                eye = self.find("Eye").world_position
                bolt = scene.instantiate("bolt.prefab.yaml", position=eye)
                bolt.body.velocity = (player.position - (0, 0.35, 0) - eye).normalized() * 8
                scene.play_sound("bolt.wav", at=self)

    def sees_player(self) -> bool:
        eye = self.find("Eye").world_position
        hit = self.scene.raycast(eye, self.player.position - eye, 9, layers="default")
        return hit is not None and hit.entity == self.player

    def hurt(self) -> None:
        self.health -= 1
        self.alerted = True
        if self.health == 0:
            self.duty.cancel()
            self.find("Eye").visible = False
            self.scene.play_sound("down.wav", at=self)
            self.nav_agent = None
            self.body = fl.Body("dynamic", shape="capsule", angular_damping=2, layer="sentries")
            self.body.apply_impulse(self.player.forward, at=self.world_position + (0, 0.7, 0))


class Bolt(fl.Mesh):
    def on_alarm(self) -> None:
        self.destroy()

    def on_contact_begin(self, other: fl.Object) -> None:
        if isinstance(other, Player):
            other.hurt(15)
        self.scene.instantiate("sparks.prefab.yaml", position=self.position)
        self.destroy()


class Menu(fl.Panel):
    """The title, the pause menu and the ending. Each option's control is named for its setting."""

    over: bool = False

    def on_start(self) -> None:
        scene, self.player = self.scene, self.scene.find("Player", Player)
        actions: dict[str, Callable[[], None]] = {
            "Play": partial(self.show, shown=False),
            "Save": self.save,
            "Load": self.load,
            "Restart": lambda: scene.switch("main.scene.yaml"),
            "Options": partial(self.show, shown=True, options=True),
            "Back": partial(self.show, shown=True),
            "Quit": scene.quit,
        }
        for name, action in actions.items():
            self.listen(self.find(name).event("click"), action)
        self.options = {c.name: c for c in self.find("Controls").children if c.name != "Label"}
        for name, control in self.options.items():
            self.listen(control.event("change"), partial(self.set_option, name))
        self.read_options()
        self.show(True)
        scene.play_music("music.wav")

    def on_game_loaded(self) -> None:
        self.read_options()  # The saved game has the camera and the controls as they were then.
        self.show(False)
        self.notify("Loaded")

    def on_action(self, action: str) -> None:
        if action == "toggle_menu":
            self.show(self.over or not self.visible or self.find("Settings").enabled)
        elif action == "quick_save" and not self.scene.paused:
            self.save()
        elif action == "quick_load" and self.scene.saved_games():
            self.load()

    def show(self, shown: bool, options: bool = False) -> None:
        scene, begun = self.scene, self.player.seconds > 0
        scene.paused = self.visible = shown
        scene.find("Hud").visible = scene.find("Gun").visible = not shown
        self.find("Main").enabled, self.find("Settings").enabled = not options, options
        self.find("Play").text = "Resume" if begun else "Play"
        self.find("Play").enabled = not self.over
        self.find("Save").enabled = begun and not self.over
        self.find("Restart").enabled = begun
        self.find("Load").disabled = not scene.saved_games()

    def end(self, heading: str, story: str) -> None:
        self.over = True
        self.find("Heading").text, self.find("Story").text = heading, story + "\n"
        self.show(True)
        self.find("Restart").focused = True

    def notify(self, text: str) -> None:
        notice = self.scene.find("Notice")
        notice.text, notice.opacity = text, 1
        notice.tween(opacity=0, seconds=3, easing="in_quart", unscaled=True)

    def save(self) -> None:
        self.show(False)
        try:
            self.scene.save_game(SLOT)
            self.notify("Saved")
        except fl.ContentError as error:
            self.notify(error.diagnostic.message)

    def load(self) -> None:
        try:
            self.scene.load_game(SLOT)
        except fl.ContentError as error:
            self.notify(error.diagnostic.message)

    def read_options(self) -> None:
        for name, control in self.options.items():
            control.value = self.scene.user_settings.get(name, control.value)
        self.apply_options()

    def set_option(self, name: str, value: float | str) -> None:
        self.scene.user_settings[name] = value
        self.apply_options()

    def apply_options(self) -> None:
        scene, player = self.scene, self.player
        chosen = {name: control.value for name, control in self.options.items()}
        scene.window.fullscreen = chosen["fullscreen"]
        player.pipeline, player.fov = chosen["pipeline"], chosen["fov"]
        player.first_person.sensitivity = chosen["sensitivity"]
        player.first_person.invert = chosen["invert"]
        for bus in "music", "effects":
            scene.bus(bus).volume = chosen[bus]
