"""Saving and loading the state that the API keeps outside components."""

from typing import Any

from footlight.api.entity import EntityHandle
from footlight.audio.components import Sound
from footlight.audio.system import SoundSystem
from footlight.core.data import referenced_id, resolved
from footlight.scene.world import ROOT
from footlight.scripting.doriax.effects import PointCloud, cloud_of
from footlight.scripting.doriax.session import PAUSE_GROUPS, Session


def save_session(s: Session) -> object:
    """Return plain data, or None if there is nothing to keep."""
    world, notes = s.world, []
    for row, note in s.notes.items():
        values = {
            k: v for k, v in note.items() if isinstance(k, str) and isinstance(v, int | float)
        }
        kept: dict[str, object] = {"values": values} if values else {}
        if (cloud := note.get(PointCloud)) is not None:
            kept |= {"points": [list(point) for point in cloud.points], "texture": cloud.texture}
        if kept:
            notes.append({"of": {"entity": world.ids[row]}, **kept})
    parts: dict[str, object] = {
        "notes": notes,
        "children": {name: {"entity": it.id} for name, it in s.children.items() if it.alive},
        "paused": list(filter(s.paused, PAUSE_GROUPS)),
    }
    parts = {name: part for name, part in parts.items() if part}
    if (voices := s.notes.get(ROOT, {}).get("paused_voices")) is not None:
        rows = [voice.row for voice in voices if voice.row and voice.status == "paused"]
        parts["paused_sounds"] = [{"entity": world.ids[row]} for row in rows]
    return parts or None


def load_session(s: Session, data: object) -> None:
    """Replace all that with what `save_session` gave, or raise `ValueError`."""
    try:
        _load(s, resolved(data) or {})
    except (TypeError, LookupError, AttributeError):
        raise ValueError("the saved state of the Lua and C++ API is damaged") from None


def _load(s: Session, data: Any) -> None:
    world = s.world

    def id_of(reference: object) -> int:
        id = referenced_id(reference) or 0
        return id if id in world.rows else 0

    for row in list(s.notes):
        s.forget(row)
    for note in data.get("notes", ()):
        if not (id := id_of(note["of"])):
            continue
        values = note.get("values", {}).items()
        s.notes[s.row(id)] = {k: v if isinstance(v, int) else float(v) for k, v in values}
        if "points" in note:
            if any(len(point) != 8 for point in note["points"]):
                raise ValueError("a saved point needs a position, a colour and a size")
            cloud = cloud_of(s, id)
            cloud.points = [tuple(map(float, point)) for point in note["points"]]
            cloud.set_texture(note.get("texture") and str(note["texture"]))
    children = {name: id_of(child) for name, child in data.get("children", {}).items()}
    s.children = {name: s.wrap(id, EntityHandle) for name, id in children.items() if id}
    for group in PAUSE_GROUPS:
        for system in s.systems(group):
            system.paused = group in data.get("paused", ())
    if "paused_sounds" in data and SoundSystem in world.systems:
        rows = [s.row(id) for id in map(id_of, data["paused_sounds"]) if id]
        voices = [world.system(SoundSystem).voice(row) for row in rows if world.get(row, Sound)]
        s.notes[ROOT] = {"paused_voices": voices}
