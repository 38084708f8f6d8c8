"""Playing the clips of an entity's model."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from footlight.animation.animator import Animator
from footlight.animation.bones import Bones
from footlight.animation.components import Animation, Bone, Layer, clip_weights, leading_clip
from footlight.animation.group import EMPTY_LAYER, AnimationGroup
from footlight.animation.names import (
    NamedModel,
    animated_model,
    running_model,
    unknown_names,
    unknown_node,
)
from footlight.api.entity import stored
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.assets.model import Model
from footlight.core.diagnostics import caller, suggest
from footlight.core.matrices import transform_points
from footlight.core.vectors import Vec3

MAX_LAYERS = 32


class Animated(Object):
    """Members of `Object`. Its `animation` component says what plays; these methods change it."""

    __slots__ = ()

    def play(
        self,
        clip: str,
        *,
        fade: float = 0.0,
        loop: bool = True,
        speed: float = 1.0,
        start: float = 0.0,
        layer: int = 0,
        restart: bool = False,
        weight: float = 1.0,
        mask: str | Sequence[str] = (),
        root_motion: bool | str = False,
    ) -> None:
        """Play a clip of its mesh or prefab, crossfading from the last one over `fade` seconds.

        If the clip is playing already it continues, unless `restart`, so this may be called
        every frame. A higher `layer` overrides the lower ones by `weight`, for the nodes that its
        clip moves, or of those the ones in and under `mask`. With `root_motion`, which may name the
        root node, the clip's level travel and turn move the entity or its character.
        """
        settings = {"clip": clip, "blend": {}, "loop": loop, "speed": speed, "start": start}
        settings["fade"], settings["weight"] = fade, weight
        self._play(layer, settings, mask, root_motion, restart)

    def blend(
        self,
        weights: Mapping[str, float],
        *,
        fade: float = 0.0,
        loop: bool = True,
        speed: float = 1.0,
        sync: bool = True,
        layer: int = 0,
        mask: str | Sequence[str] = (),
        root_motion: bool | str = False,
    ) -> None:
        """Play several clips at once, by weight. Call it every frame to change the weights.

        With `sync` they are kept in phase. It crossfades when the set of clips changes, so keep a
        clip in it at weight 0. The other arguments are those of `play`.
        """
        settings = {"clip": "", "blend": weights, "loop": loop, "speed": speed, "sync": sync}
        settings |= {"start": 0.0, "fade": fade, "weight": 1.0}
        self._play(layer, settings, mask, root_motion, restart=False)

    def _play(
        self,
        layer: int,
        settings: dict[str, Any],
        mask: str | Sequence[str],
        root_motion: bool | str,
        restart: bool,
    ) -> None:
        settings["mask"] = (mask,) if isinstance(mask, str) else tuple(mask)
        settings["root_motion"] = bool(root_motion)
        if isinstance(root_motion, str):
            animation = self.get(Animation) or Animation(where=caller())
            if root_motion != animation.root_node:
                self._check_names(Animation(root_node=root_motion))
                self._set(animation.changed(root_node=root_motion))
        old, group, row = self._layer(layer), self._animation_group(), self._row
        continues = (
            settings["start"] != old.start and not restart and settings["clip"] == leading_clip(old)
        )
        if group and continues and group.playing(row, layer):
            settings["start"] = old.start
        if not settings.items() <= vars(old).items():
            group = self._change_layer(layer, settings)
        if group and (restart or not group.playing(row, layer)):
            group.crossfade(row, layer, self._layer(layer), restart=True)

    def stop(self, *, fade: float = 0.0, layer: int | None = None) -> None:
        """Stop a layer, or all of them, and return to the lower layers or the rest pose."""
        animation = self.get(Animation)
        count = 0 if animation is None else 1 + len(animation.layers)
        for number in range(count) if layer is None else [layer]:
            if clip_weights(self._layer(number)):
                self._change_layer(number, {"clip": "", "blend": {}, "fade": fade})

    def playing(self, layer: int = 0) -> str | None:
        """Return the name of a layer's heaviest clip, or None if it has none or that has ended."""
        clip, group = leading_clip(self._layer(layer)), self._animation_group()
        return clip if clip and (group is None or group.playing(self._row, layer)) else None

    def clip_lengths(self) -> dict[str, float]:
        """Return the length in seconds of each of the model's clips. The scene must be running."""
        return {clip.name: clip.seconds for clip in self._model().skeleton.clips}

    @property
    def clip_time(self) -> float:
        """Seconds into the clip of layer 0. Set it to seek."""
        group = self._animation_group()
        seconds = group.seconds(self._row, 0) if group else None
        return self._layer(0).start if seconds is None else seconds

    @clip_time.setter
    def clip_time(self, seconds: float) -> None:
        seconds = Layer().changed(start=seconds).start
        if group := self._animation_group():
            group.seek(self._row, 0, seconds)
        else:
            self._change_layer(0, {"start": seconds})

    def set_morph(self, name: str, weight: float | None) -> None:
        """Override the weight of a morph target; None returns it to the clips' control."""
        animation = self.get(Animation) or Animation(where=caller())
        morphs = {key: value for key, value in animation.morphs.items() if key != name}
        if weight is not None:
            morphs[name] = weight
            self._check_names(Animation(morphs={name: weight}))
        self._set(animation.changed(morphs=morphs))

    def node(self, name: str) -> Object:
        """Return a child that stays at one of the model's nodes or bones, to be a parent to others.

        It is made at the first call, and has the `bone` component.
        """
        world, bone = self._world, Bone(where=caller()).changed(node=name)
        if error := unknown_node(name, self._named_model(), bone.where):
            raise LookupError(f"{error.message}: {error.fix}")
        bones = world.table(Bone).rows
        own = (r for r in world.store.children(self._row) if r in bones and bones[r].node == name)
        if not (row := next(own, 0)):
            row = world.create(name, self._row, None, Object())
            world.set(row, bone)
        if self._running():
            world.system(Bones).place([row])
        return cast("Object", self.scene.wrap(row))

    def node_position(self, name: str) -> Vec3:
        """Return where one of the model's nodes or bones is in the world now."""
        model, world = self._model(), self._world
        names = [joint.name for joint in model.skeleton.joints]
        if name not in names:
            raise LookupError(f"the model has no node {name!r}: {suggest(name, names)}")
        world.system(Animator).prepare()
        palette = world.render.poses.get(self._row, model.rest_palette)
        return Vec3(*transform_points(world.matrix(self._row), palette[names.index(name), 3::4]))

    def _model(self) -> Model:
        self.scene.require_running()
        return animated_model(self._world, self._row)[0]

    def _named_model(self) -> NamedModel | None:
        return running_model(self._world, self._row) if self._running() else None

    def _running(self) -> bool:
        return bool(self._row) and Animator in self._world.systems

    def _animation_group(self) -> AnimationGroup | None:
        return self._world.system(Animator).group(self._row) if self._running() else None

    def _layer(self, number: int) -> Layer:
        if number not in range(MAX_LAYERS):
            raise ValueError(
                f"layer needs a whole number from 0 to {MAX_LAYERS - 1}, not {number!r}"
            )
        animation = stored(self, Animation)
        if animation is None or number > len(animation.layers):
            return EMPTY_LAYER
        return animation.layers[number - 1] if number else animation

    def _change_layer(self, number: int, settings: dict[str, object]) -> AnimationGroup | None:
        """Change a layer at once, so that two changes in one frame both count; return its group."""
        animation, old = stored(self, Animation) or Animation(where=caller()), self._layer(number)
        settings = {name: it for name, it in settings.items() if it != getattr(old, name)}
        if number:
            layers = [*animation.layers, *[Layer()] * (number - len(animation.layers))]
            layers[number - 1] = changed = layers[number - 1].changed(**settings)
            animation = animation.changed(layers=layers)
        else:
            animation = changed = animation.changed(**settings)
        if (clip_weights(changed).keys(), changed.mask) != (clip_weights(old).keys(), old.mask):
            self._check_names(Animation(clip=changed.clip, blend=changed.blend, mask=changed.mask))
        self._set(animation)
        return self._animation_group()

    def _check_names(self, names: Animation) -> None:
        """Raise ValueError for a name that the model lacks, if the model is loaded."""
        if found := unknown_names(names, self._named_model()):
            raise ValueError(f"{found[0].message}: {found[0].fix}")


def draw_bone(entity: Object, bone: Any, gizmos: Gizmos) -> None:
    """Draw the node's axes."""
    here = entity.world_position
    for axis, color in (entity.right, "red"), (entity.up, "lime"), (-entity.forward, "blue"):
        gizmos.line(here, here + axis * 0.2, color=color)
