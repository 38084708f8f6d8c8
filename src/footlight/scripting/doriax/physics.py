"""Bodies, contacts and rays."""

from footlight.scripting.doriax.model import Class, parameters

CLASSES = (
    Class("Ray", "struct", "", fields=parameters("origin direction: Vector3")),
    Class("Body3D", "handle", "", base="EntityHandle"),
    Class("Body2D", "handle", "", base="EntityHandle"),
    Class("PhysicsSystem", "service", ""),
    Class("ActionSystem", "service", ""),
)
