"""Everything that `import footlight as fl` offers. None of it loads GL."""

from footlight.animation.components import Alarm, Animation, TweenComponent
from footlight.animation.schedule import Timer
from footlight.animation.tween import Tween
from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.objects import Camera, Light, Mesh, Object
from footlight.api.particles import Particles
from footlight.api.physics import Contact, Hit
from footlight.api.scene import Scene
from footlight.api.ui import Button, Panel, Picture, Sprite, Text, Widget
from footlight.api.waiting import Task, next_frame, until, wait
from footlight.app.play import run
from footlight.assets.image import Image
from footlight.assets.inline import Material
from footlight.assets.library import Reader
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model
from footlight.audio.components import Sound
from footlight.core._native import StaleEntityError
from footlight.core.configuring import Heading, Picker, PowerOfTwo, Setting
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.core.events import Event
from footlight.core.fields import Formerly, Label, Range
from footlight.core.kinds import Asset
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.engine.engine import Engine
from footlight.gpu.errors import GraphicsError
from footlight.physics.components import Body, Body2D, Shape
from footlight.scene.property import Property
from footlight.scene.rigs import Fly, Follow, Orbit
from footlight.ui.lengths import Rect

__all__ = [
    "Alarm",
    "Animation",
    "Asset",
    "Body",
    "Body2D",
    "Button",
    "Camera",
    "Color",
    "Contact",
    "ContentError",
    "Crowd",
    "Diagnostic",
    "Engine",
    "EntityHandle",
    "Event",
    "Fly",
    "Follow",
    "Formerly",
    "GraphicsError",
    "Heading",
    "Hit",
    "Image",
    "Label",
    "Light",
    "Material",
    "Mesh",
    "MeshData",
    "Model",
    "Object",
    "Orbit",
    "Panel",
    "Particles",
    "Picker",
    "Picture",
    "PowerOfTwo",
    "Property",
    "Quat",
    "Range",
    "Reader",
    "Rect",
    "Scene",
    "ScriptBase",
    "Setting",
    "Shape",
    "Sound",
    "Sprite",
    "StaleEntityError",
    "Task",
    "Text",
    "Timer",
    "Tween",
    "TweenComponent",
    "Vec2",
    "Vec3",
    "Vec4",
    "Widget",
    "next_frame",
    "run",
    "until",
    "wait",
]
