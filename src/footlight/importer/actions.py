"""Actions: timed changes, keyframes, sprites' animations, timelines, and the clips of models."""

import math
from itertools import accumulate

from footlight.importer.document import Fields, srgb
from footlight.importer.model import Data, Document, Entity
from footlight.timing.easing import EASINGS

TIMED = ("positionaction", "rotationaction", "scaleaction", "coloraction", "alphaaction")
TRACKS = {"translatetracks": "position", "rotatetracks": "rotation", "scaletracks": "scale"}


def easing(fields: Fields, key: str, written: str) -> str:
    family, _, way = (written or "linear").lower().partition("_")
    if (name := f"{way}_{family}".strip("_")) in EASINGS:
        return name
    fields.lose(key, f"the easing {written} becomes linear", "choose another in the new scene")
    return "linear"


def _ends(key: str, fields: Fields) -> list[list[float]]:
    word = key.removesuffix("action").title()
    ends = f"start{word}", f"end{word}"
    if key == "alphaaction":
        return [[fields.number(end, 1)] for end in ends]
    if key == "rotationaction":
        return [fields.angles(end) for end in ends]
    values = [fields.vector(end, *[float(key != "positionaction")] * 3) for end in ends]
    return (
        list(map(srgb, values)) if key == "coloraction" and not fields.flag("useSRGB") else values
    )


def _timed(timed: Fields, key: str, fields: Fields) -> Data:
    made: Data = {"animates": key.removesuffix("action"), "values": _ends(key, fields)}
    if fields.flag("spin"):
        axis, angle = fields.vector("axis", 0, 1, 0), fields.number("angle", 360)
        made["animates"] = "spin"
        made["values"][1] = [part * angle / (math.hypot(*axis) or 1) for part in axis]
    curve = easing(timed, "function", timed.text("function"))
    made |= {"easings": [curve] * (curve != "linear"), "seconds": timed.number("duration", 1)}
    return made | {"loop": timed.flag("loop"), "yoyo": timed.flag("pingPong")}


def _shares(times: list[float], seconds: float) -> list[float]:
    return [round(time / (seconds or 1), 6) for time in times]


def _keyframes(keys: Fields, key: str, track: Fields) -> Data:
    times, relative = keys.numbers("times"), keys.flag("relative")
    rows = [
        Fields({"values": row}, track.at("values"), track.report) for row in track.items("values")
    ]
    values = [
        row.angles("values") if key == "rotatetracks" else row.vector("values", 0, 0, 0)
        for row in rows
    ]
    if relative and key != "translatetracks":
        keys.lose("relative", "only positions can be relative", "give the action whole values")
    seconds = max(times, default=0)
    made = {"animates": TRACKS[key], "values": values, "times": _shares(times, seconds)}
    curves = [easing(keys, "easings", str(name)) for name in keys.items("easings")]
    return made | {
        "easings": curves,
        "relative": relative,
        "seconds": seconds,
        "loop": keys.flag("loop"),
    }


def _frames(fields: Fields) -> Data:
    frames, given = fields.numbers("frames"), fields.numbers("framesTime") or [100]
    lengths = [given[n % len(given)] / 1000 for n in range(len(frames))]
    *starts, seconds = accumulate(lengths, initial=0.0)
    times = _shares(starts, seconds) if len(set(lengths)) > 1 else []
    made = {"animates": "frame", "values": [[frame] for frame in frames], "times": times}
    return made | {"seconds": seconds, "loop": fields.flag("loop")}


def _own(entity: Entity) -> Data | None:
    """Return the fields of an action that is no timeline."""
    parts = entity.parts
    if (frames := parts.get("spriteanimation")) is not None:
        return _frames(frames)
    for common, keys, read in (
        ("timedaction", TIMED, _timed),
        ("keyframetracks", TRACKS, _keyframes),
    ):
        if common in parts and (key := next((key for key in keys if key in parts), None)):
            return read(parts[common], key, parts[key])
    return None


def _timeline(document: Document, fields: Fields) -> Data:
    steps, end = [], 0.0
    for frame in fields.each("actions"):
        played = document.entity(frame, "action")
        if played is None or (own := _own(played)) is None:
            message = "a timeline plays only timed actions, keyframes and sprites' animations"
            frame.lose("action", message, "start that one from a script")
            continue
        at, seconds = frame.number("startTime"), max(frame.number("duration"), 0)
        steps.append(
            {"action": {"entity": played.id}, "at": at} | ({"seconds": seconds} if seconds else {})
        )
        speed = played.parts["action"].number("speed", 1) if "action" in played.parts else 1
        end = max(end, at + (seconds or own["seconds"] * (1 + own.get("yoyo", 0)) / (speed or 1)))
    duration = fields.number("duration", -1)
    return {
        "steps": steps,
        "seconds": duration if duration > 0 else end,
        "loop": fields.flag("loop"),
    }


def action(document: Document, entity: Entity, fields: Fields) -> None:
    if "particles" in entity.parts:
        return
    timeline, target = entity.parts.get("animation"), document.entity(fields, "target")
    if (made := _own(entity) if timeline is None else _timeline(document, timeline)) is None:
        fields.lose("state", "this kind of action is not imported", "use tweens in a script")
        return
    if target and (layout := target.parts.get("uilayout")):
        animates = made.get("animates")
        if animates == "position" and not made.get("relative") and layout.flag("usingAnchors"):
            message = "on an element with anchors, positions are added to its place"
            fields.lose("target", message, "make the action's `values` offsets")
        if animates in ("scale", "rotation", "spin") and layout.vector("pivot", 0, 0) != [0.5, 0.5]:
            message = "an element scales and turns about its centre, and not about its pivot"
            fields.lose("target", message, "add an action that moves it to match")
    reference = document.reference(id := fields.whole("target"))
    if id and reference is None:
        message = f"the target of {entity.name!r} is entity {id}, which this file does not hold"
        fields.lose("target", message, "set it again")
    entity.made["action"] = {
        "target": reference,
        **made,
        "playing": fields.text("state").lower() == "running",
        "speed": fields.number("speed", 1),
        "offset": fields.number("startOffset"),
        "random_offset": fields.flag("randomStart"),
    }


def absorb_clips(document: Document, entity: Entity, model: Fields) -> None:
    """Doriax saves a model's clips, their tracks and its bones as entities. The model has them."""
    for id in model.numbers("animations"):
        clip = document.by_id.get(int(id))
        if clip is None or not (animation := clip.parts.get("animation")):
            continue
        tracks = (document.entity(frame, "action") for frame in animation.each("actions"))
        for owned in (clip, *tracks):
            if owned is not None and owned is not entity and "script" not in owned.parts:
                owned.absorbed_by = entity
        if (state := clip.parts.get("action")) and state.text("state").lower() == "running":
            entity.made["animation"] = {
                "clip": animation.text("name") or clip.name,
                "loop": animation.flag("loop"),
                "speed": state.number("speed", 1),
            }
    for bone in [below for below in entity.walk() if "bone" in below.parts]:
        if next(up for up in bone.ancestors() if "model" in up.parts) is not entity:
            continue
        if "script" in bone.parts or any("bone" not in child.parts for child in bone.children):
            bone.made["bone"] = {"node": bone.name}
            bone.move_to(entity)
        else:
            bone.absorbed_by = entity
