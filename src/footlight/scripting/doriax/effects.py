"""Sound, particles and points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.assets import inline
from footlight.audio.api import SoundHandle
from footlight.audio.components import Sound
from footlight.audio.system import SoundSystem
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3, Vec4
from footlight.particles.api import Particles
from footlight.particles.system import ParticleSystem
from footlight.scene.render_data import InstanceBatch
from footlight.scene.view import View
from footlight.scene.world import World
from footlight.scripting.doriax.model import Class, alias, event, method, pausing, value
from footlight.scripting.doriax.session import Session

_WHITE = Vec4(1, 1, 1, 1)


def _play(s: Session, sound: SoundHandle) -> int:
    if not sound.playing:
        sound.play()
    return 0


def _load(s: Session, sound: SoundHandle, file: str) -> int:
    if not sound:
        sound.entity.set(Sound(autoplay=False))
    sound.change(source=file)
    return int(s.library.find(file) is None)


def _pause_sounds(s: Session, paused: bool) -> None:
    shared, player = s.notes.setdefault(0, {}), s.world.system(SoundSystem)
    if paused:
        shared["paused_voices"] = dict.fromkeys([*shared.get("paused_voices", ()), *player.playing])
        for voice in player.playing:
            player.pause(voice)
    for voice in () if paused else shared.pop("paused_voices", ()):
        if voice.status == "paused":
            player.play(voice)


@dataclass(eq=False)
class PointCloud:
    """An entity's points: a position, a colour and a size in pixels each."""

    world: World
    row: int
    points: list[tuple[float, ...]] = field(default_factory=list)
    texture: str | None = None
    _eye: Vec3 = Vec3()

    def set_texture(self, texture: str | None) -> None:
        self.close()
        self.texture = texture
        material = inline.Material(shading="unlit", blend="alpha", texture=texture, two_sided=True)
        renderable = self.world.renderables.acquire("builtin:quad", material, False, batched=True)
        self.world.render.instance_batches[self] = InstanceBatch(
            self.row, renderable, self._instances, lambda: self._eye
        )

    def close(self) -> None:
        if (batch := self.world.render.instance_batches.pop(self, None)) is not None:
            self.world.renderables.release(batch.renderable)

    def _instances(self, view: View) -> Floats:
        points, space = np.array(self.points).reshape(-1, 8), self.world.matrix(self.row)
        places = points[:, :3] @ space[:3, :3].T + space[:3, 3]
        depths = places @ view.view_projection[3, :3] + view.view_projection[3, 3]
        sizes = points[:, 7] * depths * 2 / (view.projection[1, 1] * view.size[1])
        axes = view.matrix[:3, :3].T * sizes[:, None, None]
        self._eye = view.eye
        matrices = np.concatenate([axes, (places - view.eye)[..., None]], axis=2).reshape(-1, 12)
        return np.column_stack([matrices, points[:, 3:7], np.zeros(len(points))]).astype(np.float32)


def cloud_of(s: Session, id: int) -> Any:
    note = s.note(s.wrap(id, Object))
    if PointCloud not in note:
        note[PointCloud] = PointCloud(s.world, s.row(id))
        note[PointCloud].set_texture(None)
    return note[PointCloud]


def point_count(s: Session, id: int) -> int:
    return len(cloud_of(s, id).points)


def particle_count(s: Session, id: int, more: float) -> int:
    """Return how many particles an entity would have if it were asked for so many more."""
    instance = s.world.system(ParticleSystem).instance(s.row(id))
    return int(min(instance.simulation.effect.capacity, instance.count + max(0, more)))


def _add_point(
    s: Session, it: PointCloud, at: Vec3, color: Vec4 = _WHITE, size: float = 30
) -> None:
    it.points.append((*at, *color, size))


def _index(cloud: PointCloud, index: int) -> int:
    if index not in range(len(cloud.points)):
        raise LookupError(f"there is no point {index}: it has {len(cloud.points)}, counted from 0")
    return index


def _move_point(
    s: Session, it: PointCloud, index: int, at: Vec3, color: Any = (), *size: float
) -> None:
    new = *at, *color, *size
    it.points[index] = new + it.points[_index(it, index)][len(new) :]


CLASSES = (
    Class(
        "SoundComponent",
        "component",
        "A sound's events.",
        [
            event("onStart()", "sound_start"),
            event("onPause()", "sound_pause"),
            event("onStop()", "sound_stop"),
        ],
        needs=(Sound,),
    ),
    Class(
        "Sound",
        "handle",
        "An entity's `sound`.",
        [
            method("loadSound(file: string) -> int", _load, "0 if the file exists."),
            method("play() -> int", _play, "One that is playing goes on; `stop` it to restart."),
            method("pause()", "pause"),
            method("stop()", "stop"),
            alias("seek(seconds: float)", "time"),
            value("length: float", "length", False),
            value("playingTime: float", "time", False),
            alias("isPlaying() -> bool", "playing"),
            alias("isPaused() -> bool", "paused"),
            method("isStopped() -> bool", lambda s, it: not (it.playing or it.paused)),
            value("volume: float", "volume"),
            value("speed: float", "pitch"),
            value("pan: float", "pan"),
            value("looping: bool", "loop"),
            value("sound3D: bool", "spatial"),
            value("bus: string", "bus"),
            alias("getSoundComponent() -> SoundComponent", "entity"),
        ],
        base="EntityHandle",
        needs=(Sound,),
        find=lambda s, id: SoundHandle(s.wrap(id, EntityHandle), Sound),
        make=lambda s: EntityHandle(sound={"autoplay": False}),
    ),
    Class(
        "AudioSystem",
        "service",
        "`scene:getAudioSystem()`.",
        [
            value(
                "paused: bool",
                lambda s: "paused_voices" in s.notes.get(0, ()),
                _pause_sounds,
                "Holds the sounds that are playing; those started meanwhile are heard.",
            ),
            value("globalVolume: float", "scene.volume"),
            method("getBusVolume(bus: string) -> float", lambda s, bus: s.scene.bus(bus).volume),
            method(
                "setBusVolume(bus: string, volume: float)",
                lambda s, bus, volume: setattr(s.scene.bus(bus), "volume", volume),
            ),
            method(
                "playMusic(file: string, fade?: float)",
                lambda s, file, fade=0.0: s.scene.play_music(file, fade=fade),
                "It loops, and lasts across scenes.",
            ),
            method("stopMusic(fade?: float)", lambda s, fade=0.0: s.scene.stop_music(fade)),
        ],
    ),
    Class(
        "ActionSystem",
        "service",
        "`scene:getActionSystem()`: clips, tweens, timers and particles.",
        [pausing("actions")],
    ),
    Class(
        "Particles",
        "handle",
        "An entity's `particles`.",
        [
            method("start()", "start"),
            method("stop()", "stop"),
            method("reset()", "reset"),
            method("burst(count: int)", "burst"),
            method("isRunning() -> bool", lambda s, it: not it.finished),
            method("getTarget() -> Entity", lambda s, it: it, "Its own entity."),
            value("emitter: bool", "emitting"),
            value("rate: float", "rate", about="0 while the effect's own rate holds.", unset=0),
        ],
        base="Object",
        wrapper=Particles,
    ),
    Class(
        "Points",
        "handle",
        "Squares that face the camera, sized in pixels.",
        [
            method("addPoint(position: Vector3, color?: Vector4, size?: float)", _add_point),
            method("addPoint(x y z: float)", lambda s, it, *at: _add_point(s, it, Vec3(*at))),
            method(
                "updatePoint(index: int, position: Vector3, color?: Vector4, size?: float)",
                _move_point,
            ),
            method("removePoint(index: int)", lambda s, it, at: it.points.pop(_index(it, at))),
            method("clearPoints()", lambda s, it: it.points.clear()),
            value("numPoints: int", lambda s, it: len(it.points)),
            method("setTexture(file: string)", "set_texture"),
        ],
        base="Object",
        wrapper=Object,
        find=cloud_of,
    ),
)
