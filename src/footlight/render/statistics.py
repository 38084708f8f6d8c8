"""Per-frame rendering statistics."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class StageCost:
    """One pass of one view: a stage of a pipeline or effect, or another with no `pipeline`."""

    pipeline: str
    stage: str
    draw_calls: int
    seconds: float
    """CPU time spent submitting it."""
    view: int = 0
    """Its view's place among those of the frame."""


@dataclass
class Statistics:
    """What a frame drew."""

    draw_calls: int = 0
    """Draws, in all render passes. Where the driver allows, one GL call submits many."""
    instances: int = 0
    """Instances in those calls."""
    triangles: int = 0
    """Triangles in those calls."""
    pass_changes: int = 0
    """How often the material pass changed between draw calls."""
    visible: int = 0
    """Meshes, sprites, texts and tile maps that culling kept, summed over the views."""
    lights: int = 0
    """The most lights that a view used."""
    views: int = 0
    """Views drawn: one for each camera, and for a mirror one for each camera that sees it."""
    stages: list[StageCost] = field(default_factory=list)
    """The cost of each pass of each view."""
    breaks: list[tuple[int, str]] = field(default_factory=list)
    """With `renderer.explain` on: the id of the entity that begins each draw call, and why it
    did not join the one before."""
