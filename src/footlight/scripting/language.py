"""What the host needs from a scripting language."""

from abc import ABC, abstractmethod

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.scene.scripts import Attachment


class Language(ABC):
    """One language's scripts in one running scene. Faults go to `library.report`."""

    def __init__(self, scene: Scene, library: Library) -> None:
        self.scene, self.world, self.library = scene, scene.world, library

    @abstractmethod
    def create(self, attachment: Attachment) -> bool:
        """Make the instance with its saved values; tell whether that worked."""

    @abstractmethod
    def resolve(self, attachment: Attachment) -> None:
        """Turn its entity references into instances and wrappers."""

    @abstractmethod
    def start(self, attachment: Attachment) -> None: ...

    @abstractmethod
    def apply(self, attachment: Attachment) -> None:
        """Give a running instance the edited properties of its entry."""

    @abstractmethod
    def stop(self, attachment: Attachment) -> None:
        """End an instance and its subscriptions."""
