"""Per-frame rendering statistics."""

from dataclasses import dataclass, field


@dataclass
class StageCost:
    """One stage of a pipeline or effect."""

    pipeline: str
    stage: str
    draw_calls: int
    seconds: float
    """CPU time spent submitting it."""


@dataclass
class Statistics:
    """What a frame drew."""

    draw_calls: int = 0
    """GL draw calls, in all render passes."""
    instances: int = 0
    """Instances in those calls."""
    triangles: int = 0
    """Triangles in those calls."""
    pass_changes: int = 0
    """How often the material pass changed between draw calls."""
    visible: int = 0
    """Entities that the camera's culling kept."""
    lights: int = 0
    """The lights that the frame used."""
    stages: list[StageCost] = field(default_factory=list)
    """The cost of each stage of the pipeline."""
    breaks: list[tuple[int, str]] = field(default_factory=list)
    """With `renderer.explain` on: the id of the entity that begins each draw call, and why it
    did not join the one before."""
