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
    draw_calls: int = 0
    instances: int = 0
    triangles: int = 0
    pass_changes: int = 0
    visible: int = 0
    """Entities that the camera's culling kept."""
    lights: int = 0
    stages: list[StageCost] = field(default_factory=list)
    breaks: list[tuple[int, str]] = field(default_factory=list)
    """With `renderer.explain` on: the id of the entity that begins each draw call, and why it
    did not join the one before."""
