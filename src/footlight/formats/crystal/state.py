"""The data behind a `genmesh.Factory` or `genmesh.Object`, and the model built from it."""

from collections.abc import Hashable
from weakref import WeakSet, WeakValueDictionary

from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.core.events import Event
from footlight.formats.crystal.definitions import MeshWrapper
from footlight.formats.crystal.models import BakedLight, ModelBuilder, sections
from footlight.formats.crystal.playback import Control
from footlight.formats.crystal.settings import GivenMaterial
from footlight.formats.crystal.shapes import STATIC_COLOR, DynamicMesh
from footlight.formats.crystal.world import LinkedWorld, default_object, with_factory


class GenmeshState:
    """A factory's state or, given that of its `factory`, an object's."""

    def __init__(self, own: MeshWrapper, factory: "GenmeshState | None" = None) -> None:
        self.own, self.factory = own, factory
        self.objects: WeakSet[GenmeshState] = WeakSet()
        self.shapes: WeakValueDictionary[Hashable, DynamicMesh]
        self.shapes = factory.shapes if factory else WeakValueDictionary()
        self.changed: Event[[]] = Event()
        self.control: Control | None = None
        self.bake: BakedLight | None = None
        self._built: tuple[Model, ModelBuilder] | None = None

    @property
    def animation(self) -> Control | None:
        return self.factory.control if self.factory and self.control is None else self.control

    @property
    def model(self) -> Model:
        if self._built is None:
            mesh, world = self.resolved(), LinkedWorld()
            for _, options, _ in sections(mesh):
                if isinstance(given := options.material, GivenMaterial):
                    world.materials[given.text] = given.lowered()
            # The builder is kept alive because `shapes` refers to its meshes only weakly.
            builder = ModelBuilder(Library(), world, self.shapes)
            self._built = builder.model(mesh, self.bake, control=self.animation), builder
        return self._built[0]

    def resolved(self) -> MeshWrapper:
        """Return the definition with everything that it inherits."""
        factory = self.factory
        return with_factory(self.own, factory.own) if factory else default_object(self.own)

    def is_plain(self) -> bool:
        """Tell whether the factory's arrays are drawn unchanged, and so can be updated in place."""
        mesh = self.resolved()
        if self.animation or self.bake or mesh.animation or STATIC_COLOR in mesh.buffers:
            return False
        return not any(options.back2front or options.lightmap for _, options, _ in sections(mesh))

    def invalidate(self) -> None:
        """Discard the model, and notify the entities that draw it."""
        self._built = None
        self.changed()
