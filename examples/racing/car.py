"""A player's car: its controls, its dust and noise, and its way around the track."""

from track import Track

import footlight as fl

TOP_SPEED, GRASS_SPEED, GEAR_SPEED = 33, 19, 9
LOST_DISTANCE = 26


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


class Car(fl.Object):
    player: int = 1
    """Which of the actions in footlight.toml drive it."""

    def on_start(self) -> None:
        assert self.parent
        self.seat, self.track = self.parent, self.scene.find("Track", Track)
        self.driving = False
        self.gates_passed = -1
        """It starts behind the line, which is gate 0."""
        self.progress = 0.0
        self.time = 0.0
        self.lap_times: list[float] = []
        self.point_at_gate()

    @property
    def next_gate(self) -> fl.Object:
        return self.track.gates[(self.gates_passed + 1) % len(self.track.gates)]

    def on_fixed_update(self, dt: float) -> None:
        input, vehicle = self.scene.input, self.vehicle
        vehicle.steering = input.axis(f"steer{self.player}")
        vehicle.throttle = input.axis(f"throttle{self.player}") * self.driving
        vehicle.handbrake = input.down(f"handbrake{self.player}")
        vehicle.brake = 0 if self.driving else 0.7
        ground = self.track.layer_at(self.world_position.x, self.world_position.z)
        vehicle.top_speed = TOP_SPEED if ground == "road" else GRASS_SPEED
        if not self.driving:
            return
        self.time += dt
        along, off = self.track.locate(self.world_position, self.gates_passed)
        self.progress = self.gates_passed + along
        if input.pressed(f"recover{self.player}"):
            self.recover("")
        elif self.world_position.y < self.scene.find("Lake").y - 0.8:
            self.recover("Splash!")
        elif off > LOST_DISTANCE:
            self.recover("Missed a gate" if along == 1 else "Off the track")

    def on_update(self, dt: float) -> None:
        vehicle, speed = self.vehicle, abs(self.vehicle.speed)
        skidding = vehicle.grounded and vehicle.slip > 2
        for mark in self.children:
            if isinstance(mark, fl.Trail):
                mark.emitting = skidding
        self.find("Dust", fl.Particles).emitting = skidding or (vehicle.grounded and speed > 12)
        self.find("Tyres").sound.volume = min(vehicle.slip / 20, 0.4)
        pedal = abs(self.scene.input.axis(f"throttle{self.player}"))
        revs = 0.8 + 0.3 * pedal + speed / 40 + 0.6 * (speed / GEAR_SPEED % 1)
        self.sound.pitch += (revs - self.sound.pitch) * min(10 * dt, 1)
        self.label("Speed").text = f"{speed * 3.6:.0f}"
        self.label("Time").text = clock(self.time)

    def on_trigger_enter(self, other: fl.Object) -> None:
        if not self.driving or other.parent != self.next_gate:
            return
        self.gates_passed += 1
        self.point_at_gate()
        self.scene.play_sound("sounds/beep.wav", pitch=3, volume=0.2, pan=self.sound.pan)
        if self.gates_passed and self.gates_passed % len(self.track.gates) == 0:
            self.lap_times.append(self.time - sum(self.lap_times))
            self.announce(clock(self.lap_times[-1]))

    def point_at_gate(self) -> None:
        self.seat.find("Arrow").world_position = self.next_gate.world_position + (0, 9.5, 0)

    def recover(self, why: str) -> None:
        """Put it back at the last gate that it passed, in its own lane."""
        gate = self.track.gates[max(self.gates_passed, 0) % len(self.track.gates)]
        lane, back = (-2.5 if self.player == 1 else 2.5), 6 * (self.gates_passed < 0)
        self.world_position = gate.world_position + gate.right * lane - gate.forward * back
        self.y += 0.5
        self.world_orientation = gate.world_orientation
        self.body.velocity = self.body.angular_velocity = 0, 0, 0
        self.announce(why)

    def announce(self, text: str, seconds: float = 2) -> None:
        notice = self.label("Notice")
        notice.text, notice.opacity = text, 1
        notice.tween(opacity=0, seconds=seconds, easing="in_expo")

    def label(self, name: str) -> fl.Text:
        return self.seat.find(name, fl.Text)
