"""The steps that draw once for each light."""

from footlight.assets.pipeline import Step
from footlight.render.scope import Provider
from footlight.render.steps import StepFunction

STEPS: dict[type[Step], StepFunction] = {}
AUTOS: dict[str, Provider] = {}
