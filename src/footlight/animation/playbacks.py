"""Arrays of playing clips: their part in the pose, and their blended root motion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.animation.poses import PoseEvaluator, Variant
from footlight.animation.root_track import chord
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3

# One clip on one layer of one entity. A row of 0 marks a free record.
PLAYBACK = np.dtype(
    [
        *((name, np.intp) for name in ("row", "layer", "clip", "variant")),
        *((name, np.float64) for name in ("seconds", "speed", "weight", "fade_rate")),
        *((name, np.float64) for name in ("share", "former_share")),
        *((name, np.bool_) for name in ("loop", "current", "ended")),
    ],
    align=True,
)


def influence(playbacks: Any, weights: Any) -> Any:
    """Return the part that one playback, or each of an array, has in the pose at that weight."""
    return playbacks["share"] * weights + playbacks["former_share"] * (1 - weights)


def _mean_weights(playbacks: NDArray[Any], dt: float) -> Matrix:
    """Return the mean of each weight over the coming seconds, in which its fade may end."""
    start, change = playbacks["weight"], playbacks["fade_rate"] * dt
    end = (start + change).clip(0, 1)
    fading = np.divide(end - start, change, out=np.zeros_like(start), where=change != 0)
    return np.asarray(end - (end - start) * fading / 2)


def root_motion(
    playbacks: NDArray[Any],
    variants: Sequence[Variant],
    evaluator: PoseEvaluator,
    ends: Matrix,
    dt: float,
) -> dict[int, tuple[Vec3, float]]:
    """Return each row's move and turn as its clips go on to `ends`, blended as their poses are."""
    clips = evaluator.model.skeleton.clips
    roots = np.array([variant.root for variant in variants])[playbacks["variant"]]
    rooted = (roots >= 0) & (playbacks["row"] > 0)
    rows, firsts = np.unique(playbacks["row"][rooted], return_index=True)
    places = rows.searchsorted(playbacks["row"])
    starts, weights = playbacks["seconds"], influence(playbacks, _mean_weights(playbacks, dt))
    lengths = np.array([clip.seconds or 1 for clip in clips])[playbacks["clip"]]
    laps = np.round((starts + playbacks["speed"] * dt - ends) / lengths) * playbacks["loop"]
    # Arcs are blended, not their chords, so that the result does not depend on the frame rate.
    arcs, turns = np.zeros(len(rows), complex), np.zeros(len(rows))
    for root in np.unique(roots[rooted]).tolist():
        own = np.isin(playbacks["row"], rows[roots[rooted][firsts] == root])
        for layer_index in np.unique(playbacks["layer"][own]).tolist():
            in_layer = np.flatnonzero(own & (playbacks["layer"] == layer_index))
            kept, arc, turn = np.ones(len(rows)), np.zeros_like(arcs), np.zeros_like(turns)
            for clip, number in sorted(set(playbacks[["clip", "variant"]][in_layer].tolist())):
                mask = variants[number].mask
                tracked = any(track.node == root for track in clips[clip].tracks)
                if not tracked or (mask is not None and root not in mask):
                    continue
                same = playbacks[in_layer]
                at = in_layer[(same["clip"] == clip) & (same["variant"] == number)]
                kept[places[at]] -= weights[at]
                if variants[number].root == root:
                    track = evaluator.root_track(clip, root)
                    move, yaw = track.between(starts[at], ends[at], laps[at])
                    arc[places[at]] += weights[at] * move / chord(yaw)
                    turn[places[at]] += weights[at] * yaw
            arcs, turns = arcs * kept + arc, turns * kept + turn
    moves = zip(rows.tolist(), (arcs * chord(turns)).tolist(), turns.tolist(), strict=True)
    return {row: (Vec3(move.imag, 0, move.real), yaw) for row, move, yaw in moves}
