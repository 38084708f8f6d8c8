"""Vehicles and their wheels as they are saved in a scene file."""

from dataclasses import dataclass
from typing import Annotated, Literal

from footlight.core.fields import Range
from footlight.physics.state import SavedPose
from footlight.scene.components import Component
from footlight.scene.world import SavedState

Positive = Annotated[float, Range(1e-3, 1e6)]


class Vehicle(Component):
    """Makes a dynamic body a car. It handles alike whatever it weighs."""

    key = "vehicle"
    shared_name = True
    icon = "car"
    throttle: float = 0.0
    """From -1 to 1. Against the way that it is going, it brakes."""
    steering: float = 0.0
    """From -1 for left to 1 for right."""
    brake: float = 0.0
    """From 0 to 1."""
    handbrake: bool = False
    """Brakes the rear wheels, and lets them slide."""
    front: Literal["-z", "+z"] = "-z"
    """The way that it faces in its own axes. A glTF model's front is +Z."""
    top_speed: Positive = 35.0
    """In units a second. It reverses at a third of that."""
    acceleration: Positive = 9.0
    """From rest, in units a second squared."""
    braking: Positive = 16.0
    """In units a second squared."""
    grip: Annotated[float, Range(0, 100)] = 1.8
    """The tyres' coefficient of friction, on ground whose `friction` is 0.5."""
    max_steering: Annotated[float, Range(0, 80)] = 35.0
    """How far the wheels turn, in degrees. At speed they turn only as far as grip allows."""
    suspension: Annotated[float, Range(0.2, 5)] = 1.5
    """The springs' frequency, in hertz: lower is softer."""
    suspension_damping: Annotated[float, Range(0, 2)] = 0.6
    """The springs' damping ratio."""
    roll: Annotated[float, Range(0, 1)] = 0.25
    """How much of a real car's lean it has in turns and when braking."""
    self_righting: bool = True
    """Whether it rolls back onto its wheels when it lies on its side or its roof."""


class Wheel(Component):
    """A wheel of the vehicle above it. Place it where it is when the car stands still."""

    key = "wheel"
    shared_name = True
    icon = "circle-dot"
    radius: Annotated[float | None, Range(1e-3, 1e6)] = None
    """None: half the height of its mesh."""
    steers: bool | None = None
    """None: if it is in the front half."""
    driven: bool = True
    """Whether the engine turns it."""


@dataclass(frozen=True)
class VehicleState(SavedState):
    """Of a vehicle, or of one of its wheels."""

    key = "vehicle"
    shared_name = True
    angle: float = 0.0
    """In radians: how far the vehicle steers, or the wheel has spun."""
    rest: SavedPose | None = None
    """The wheel's own transform, before it was turned and sprung."""
