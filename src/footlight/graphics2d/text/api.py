"""An object that shows text."""

from footlight.api.objects import Object
from footlight.graphics2d.text.components import Text3DComponent


class Text3D(Object, component=Text3DComponent):
    """Text in the world: a sign, or with `billboard="camera"` a name tag."""

    __slots__ = ()
