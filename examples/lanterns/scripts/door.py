from fox import Fox
from quest import Quest

import footlight as fl


class Door(fl.Object):
    def on_trigger_enter(self, other: fl.Object) -> None:
        if isinstance(other, Fox):
            self.scene.find("Quest", Quest).knock()
