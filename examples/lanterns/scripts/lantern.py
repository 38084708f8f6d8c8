from fox import Fox
from quest import Quest

import footlight as fl


class Lantern(fl.Object):
    cost: int = 3

    def on_trigger_enter(self, other: fl.Object) -> None:
        flame = self.find("Flame", fl.Light)
        if flame.visible or not isinstance(other, Fox):
            return
        if self.scene.find("Quest", Quest).pay(self.cost):
            flame.visible, flame.intensity = True, 8
            flame.tween(intensity=2.2, seconds=1.2, easing="out_cubic")
            self.scene.play_sound("lantern.ogg", at=flame, near=14)
            sparks = {"source": "builtin:sparks", "count": 90, "destroy_at_end": True}
            self.scene.add(fl.Object(position=flame.world_position, particles=sparks))
