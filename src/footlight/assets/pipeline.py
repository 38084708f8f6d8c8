"""A frame as a list of steps. Pipeline files and post effects both lower to this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.render_state import Stencil

OUTPUT = ""
"""The target that a pipeline or effect leaves its picture in."""
PREVIOUS = "@previous"
"""For an effect: the picture so far. Its depth buffer is the scene's."""
COLOR, DEPTH, NORMAL = "color", "depth", "normal"
"""The buffers that every view has, as passes name them."""
HISTORY = "previous_"
"""Before a buffer's name: that buffer in the view's last frame."""
DEPTH_BUFFER = 32
"""The buffer number of a target's depth."""
MAX_TARGET_SIDE = 16384
MAX_TARGET_BYTES = 1 << 31
"""For the `typical_bytes` of all the targets of one pipeline."""

PixelFormat = Literal["RGBA8", "RGBA16F", "RGBA32F"]
Order = Literal["state", "near_first", "far_first", "none"]


@dataclass(frozen=True, slots=True)
class Target:
    """Buffers to draw into. A side is (its own size, or the view's if 0) × scale, rounded."""

    colors: tuple[PixelFormat, ...] = ("RGBA8",)
    depth: bool = True
    """Depth comes with a stencil buffer."""
    size: tuple[int, int] = (0, 0)
    scale: tuple[float, float] = (1.0, 1.0)
    samples: int = 0
    shared: bool = False
    """One set of buffers for all of a view's pipelines and effects that share this name."""
    across_views: bool = False
    """Whether all views share it too, as they can if it has a `size` of its own."""
    depth_pool: int = 0
    """Targets of one size and one number above 0 have one depth buffer, unless multisampled."""
    where: Location = NOWHERE

    def sides(self, view: tuple[int, int]) -> tuple[int, int]:
        width = int((self.size[0] or view[0]) * self.scale[0] + 0.5)
        height = int((self.size[1] or view[1]) * self.scale[1] + 0.5)
        return max(width, 1), max(height, 1)

    @property
    def typical_bytes(self) -> int:
        """Its memory use in a view of 1920×1080."""
        width, height = self.sides((1920, 1080))
        pixel = sum({"RGBA8": 4, "RGBA16F": 8, "RGBA32F": 16}[color] for color in self.colors)
        return width * height * (pixel + 4 * self.depth) * max(min(self.samples, 4), 1)


@dataclass(frozen=True, kw_only=True)
class Step:
    """One command. The renderer runs it by the function registered for its class."""

    where: Location = NOWHERE


@dataclass(frozen=True)
class SwitchTarget(Step):
    """Draw into that target from here on, and drop all bound buffers."""

    target: str = OUTPUT


@dataclass(frozen=True)
class BindBuffer(Step):
    """Put a target's buffer in place of materials' texture of that name or number."""

    sampler: str | int
    target: str
    buffer: int = 0


@dataclass(frozen=True)
class UnbindBuffers(Step):
    pass


@dataclass(frozen=True)
class Clear(Step):
    buffers: tuple[int, ...] = (0,)
    color: tuple[float, ...] | None = None
    """Written as it is. None: the scene's background."""
    depth: float | None = 1.0
    stencil: int | None = 0


@dataclass(frozen=True)
class Copy(Step):
    """Blit a target's first colour buffer over the whole current target."""

    source: str = PREVIOUS


@dataclass(frozen=True)
class SetStencil(Step):
    """Use this for passes that have no stencil state of their own."""

    stencil: Stencil | None


@dataclass(frozen=True)
class DrawGeometry(Step):
    """Draw the objects whose material has the context."""

    context: str
    category: str = ""
    """`A` matches A and A.B; `~A` the rest; empty, all."""
    order: Order = "state"
    """Materials that ask for sorting are still drawn last, back to front."""
    fallback: bool = False
    """Draw materials that lack the context with their default passes."""
    priorities: tuple[int, int] = (-128, 127)
    detail: int | None = None
    """A fixed level of detail, 0 being the nearest."""


@dataclass(frozen=True)
class DrawQuad(Step):
    """Cover the target with a material's passes for a context, or its usual ones if empty.

    The projection is ortho(0, 1, 0, 1, -1, 1); `position` runs from (0, 0, 1) at the bottom left
    to (1, 1, 1), as `uv` does, so a bound buffer shows upright.
    """

    material: MaterialAsset | str
    context: str = ""
    flip: bool = False
    """Give `uv` v = 0 at the top, as images have it, and turn bound buffers to match."""


@dataclass(frozen=True)
class DrawOverlays(Step):
    """Draw the 2D quads whose material has the context. The others come last in the frame."""

    context: str


@dataclass(frozen=True)
class DrawShadows(Step):
    """Render the shadow maps that surfaces read."""


@dataclass(frozen=True)
class DrawSky(Step):
    """Fill what is still empty with the environment's sky, if it has one."""


@dataclass(frozen=True)
class ForwardLights(Step):
    """For each light: its shadow map, then the objects in its range."""

    context: str = ""
    category: str = ""
    order: Order = "state"
    shadows: bool = True


@dataclass(frozen=True)
class DeferredLights(Step):
    """For each light: its shadow map, then its volume with its own material."""

    context: str = ""
    shadows: bool = True


@dataclass(frozen=True)
class SetInput(Step):
    """Set an input of a material, by its library name. The value persists across frames."""

    material: str
    input: str
    value: tuple[float, ...]


@dataclass(frozen=True)
class Command(Step):
    """A step that an application registers by name; unregistered, it is skipped."""

    name: str
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Stage:
    """A named run of steps that can be switched off."""

    name: str
    steps: tuple[Step, ...]
    enabled: bool = True
    link: MaterialAsset | str | None = None
    """A material whose inputs and textures feed every draw in the stage."""
    once: bool = False
    """Run only when the targets are new."""


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A frame, or an effect if it reads PREVIOUS.

    A linear pipeline draws in linear light into a float output, which is tone-mapped after the
    linear effects and before the others.
    """

    name: str
    stages: tuple[Stage, ...]
    targets: Mapping[str, Target] = field(default_factory=dict)
    linear: bool = False
    samples: int = 0
    """Of the output."""
    effects: tuple[str, ...] = ()
    """Run before the camera's own."""
    top_down: bool = False
    """An effect whose buffers all have their top row first, as images do."""
    where: Location = NOWHERE

    @cached_property
    def draws_sky(self) -> bool:
        """Whether one of its steps draws the sky."""
        return any(isinstance(step, DrawSky) for stage in self.stages for step in stage.steps)

    @property
    def is_effect(self) -> bool:
        """Whether it works on the picture so far."""
        steps = (step for stage in self.stages for step in stage.steps)
        return self.top_down or any(PREVIOUS in vars(step).values() for step in steps)


@dataclass(frozen=True, eq=False)
class AddedPass:
    """A pass that a plug-in adds to pipelines; see `Registry.add_render_pass`."""

    name: str
    draw: str | Callable[[Any], object]
    reads: tuple[str, ...]
    writes: str | None
    target: Target
    """Of the buffer that it writes, if it is the first to."""
    before: str | None
    after: str | None
    pipeline: str | None
    where: Location
    module: str = ""
    """The project's module whose `setup` added it, if one did."""
