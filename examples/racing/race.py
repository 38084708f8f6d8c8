"""The rules: the countdown, the places, the finish, and the menu."""

from car import Car, clock

import footlight as fl

PLACES = "1st", "2nd"


class Race(fl.Object):
    laps: int = 3
    grace: float = 20
    """The seconds that the other car has left, once one has won."""

    async def on_start(self) -> None:
        self.cars = self.scene.find_all(Car)
        """The leader first."""
        self.menu, self.over = self.scene.find("Menu"), False
        self.listen(self.menu.find("Resume").event("click"), self.toggle_pause)
        self.listen(self.menu.find("Restart").event("click"), self.restart)
        self.listen(self.menu.find("Quit").event("click"), self.scene.quit)

        await fl.wait(1)
        for count in "3", "2", "1":
            self.signal(count, pitch=1)
            await fl.wait(1)
        self.signal("GO!", pitch=2)
        for car in self.cars:
            car.driving = True
            car.seat.find("Keys").tween(opacity=0, seconds=1, delay=3)

        await fl.until(lambda: not all(car.driving for car in self.cars))
        deadline = self.scene.time + self.grace
        await fl.until(lambda: self.scene.time > deadline or not any(c.driving for c in self.cars))
        for car in self.cars:
            car.driving = False
        await fl.wait(2)
        self.show_results()

    def on_update(self, dt: float) -> None:
        self.cars.sort(key=self.rank)
        for place, car in zip(PLACES, self.cars, strict=True):
            car.label("Place").text = place
            car.label("Lap").text = f"LAP {min(len(car.lap_times) + 1, self.laps)} / {self.laps}"
            if car.driving and self.finished(car):
                car.driving, car.time = False, sum(car.lap_times)
                car.announce("You win!" if place == PLACES[0] else "Finished", seconds=3)
                self.scene.play_sound("sounds/beep.wav", pitch=2)

    def on_action(self, name: str) -> None:
        if name == "pause" and not self.over:
            self.toggle_pause()

    def finished(self, car: Car) -> bool:
        return len(car.lap_times) >= self.laps

    def rank(self, car: Car) -> tuple[int, float]:
        return (0, sum(car.lap_times)) if self.finished(car) else (1, -car.progress)

    def signal(self, text: str, pitch: float) -> None:
        self.scene.play_sound("sounds/beep.wav", pitch=pitch, volume=0.6)
        for car in self.cars:
            car.announce(text, seconds=0.9)

    def toggle_pause(self) -> None:
        self.scene.paused = self.menu.enabled = not self.scene.paused
        self.menu.find("Resume", fl.Button).focused = self.scene.paused

    def restart(self) -> None:
        self.scene.switch("main.scene.yaml")

    def show_results(self) -> None:
        table = self.menu.find("Results")
        for place, car in zip(PLACES, self.cars, strict=True):
            total = clock(car.time) if self.finished(car) else "-"
            best = clock(min(car.lap_times)) if car.lap_times else "-"
            for text in place, car.seat.name, total, best:
                self.scene.add(fl.Text(text, color=car.label("Place").color), table)
        self.menu.find("Title", fl.Text).text = f"{self.cars[0].seat.name} wins"
        self.menu.find("Resume").enabled = False
        self.over = self.menu.enabled = table.enabled = True
        self.menu.find("Restart", fl.Button).focused = True
