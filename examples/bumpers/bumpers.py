"""Four karts race for gems. Each drives itself until its player presses a key."""

import math

import footlight as fl

GEMS, GOAL = 5, 10
# Each player's name, colour, corner, and keys for left, right, forward and back.
PLAYERS = [
    ("Coral", "#ff5a4f", "top_left", ("a", "d", "w", "s")),
    ("Sky", "#38b6ff", "top_right", ("left", "right", "up", "down")),
    ("Lime", "#7ee04a", "bottom_left", ("j", "l", "i", "k")),
    ("Amber", "#ffa62b", "bottom_right", ("kp_4", "kp_6", "kp_8", "kp_5")),
]


class Kart(fl.Object):
    action: str = ""
    """The input action that steers it."""
    human: bool = False
    score: int = 0

    def on_fixed_update(self, dt: float) -> None:
        steer, throttle = self.scene.input.vector(self.action) if self.action else (0, 0)
        self.human |= bool(steer or throttle)
        if not self.human:
            steer, throttle = self.chase()
        velocity = self.body.velocity
        sideways = self.right * velocity.dot(self.right)
        self.body.velocity += (self.forward * 16 * throttle - velocity * 1.8 - sideways * 3) * dt
        self.body.angular_velocity = (0, -170 * steer, 0)

    def chase(self) -> tuple[float, float]:
        """Return the steering and throttle that lead to the nearest gem."""
        gem = min(self.scene.find_all(Gem), key=self.distance, default=None)
        if gem is None:
            return 0, 0
        way = gem.world_position - self.world_position
        angle = math.atan2(way.dot(self.right), way.dot(self.forward))
        return min(max(angle * 2, -1), 1), 0.6 if abs(angle) < 0.8 else 0.1


class Gem(fl.Object):
    def on_start(self) -> None:
        self.scatter()

    def on_update(self, dt: float) -> None:
        self.rotate(y=120 * dt)

    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Kart):
            self.scene.add(
                fl.Particles("builtin:sparks", position=self.position, destroy_at_end=True)
            )
            self.scene.find("Rules", Rules).reward(other)
            self.scatter()

    def scatter(self) -> None:
        """Move to a place that is far off, and clear of the posts."""
        while True:
            x, z = (self.scene.random.uniform(-8.5, 8.5) for _ in "xz")
            if abs(abs(x) - 5) > 1.5 and self.distance((x, 0.7, z)) > 5:
                self.position = x, 0.7, z
                return


class Rules(fl.ScriptBase):
    """Seats the players, keeps the score, and starts another round when one has won."""

    winner: str = ""

    def on_start(self) -> None:
        for number, (name, color, corner, (left, right, forward, back)) in enumerate(PLAYERS):
            player = self.scene.instantiate("player.prefab.yaml", name=name)
            player.find("Eye").viewport = number % 2 / 2, number // 2 / 2, 0.5, 0.5
            kart, card = player.find("Kart", Kart), player.find("Card")
            kart.position, kart.action = (2.2 * number - 3.3, 0, -1), name.lower()
            self.scene.input.bind(kart.action, x=(right, f"-{left}"), y=(forward, f"-{back}"))
            for part in kart.children:
                if part.name == "Paint":
                    part.color = color
            card.anchor, card.border_color = corner, color
            card.find("Name").text, card.find("Name").color = name, color
            card.find("Score").text = f"0 / {GOAL}"
        for _ in range(GEMS):
            self.scene.instantiate("gem.prefab.yaml")

    def reward(self, kart: Kart) -> None:
        if self.winner:
            return
        kart.score += 1
        kart.parent.find("Score").text = f"{kart.score} / {GOAL}"
        if kart.score == GOAL:
            self.winner = kart.parent.name
            for other in self.scene.find_all(Kart):
                verdict = "You win!" if other is kart else f"{self.winner} wins"
                other.parent.find("Verdict").text = verdict
            self.after(4, lambda: self.scene.switch("main.scene.yaml"))
