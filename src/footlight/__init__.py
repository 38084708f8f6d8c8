"""Footlight: a data-driven 3D engine for Python. Importing it loads no GL, physics or Lua."""

from footlight import features as features
from footlight.animation.actions import Action, ActionStep
from footlight.animation.components import Alarm, Animation, Bone, TweenComponent
from footlight.animation.facing import FaceCamera
from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Camera, Light, Mesh, Object
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.app.play import run
from footlight.assets.image import Image
from footlight.assets.inline import Material
from footlight.assets.library import Reader
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model
from footlight.assets.render_texture import RenderTexture
from footlight.assets.sound import Audio
from footlight.audio.components import Sound
from footlight.core._native import StaleEntityError
from footlight.core.conditions import Unless, When
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.core.diagnostics import suggest as _suggest
from footlight.core.events import Event
from footlight.core.fields import Formerly, Label, Range
from footlight.core.kinds import Asset
from footlight.core.settings import Heading, Picker, PowerOfTwo, Setting
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.decals.api import Decal
from footlight.engine.engine import Engine
from footlight.engine.notebook import add_notebook_pictures as _add_notebook_pictures
from footlight.gpu.errors import GraphicsError
from footlight.graphics2d.camera import Camera2D
from footlight.graphics2d.sprites.api import Sprite3D
from footlight.graphics2d.sprites.components import SpriteAnimation
from footlight.graphics2d.text.api import Text3D
from footlight.graphics2d.tilemaps.api import MapObject, TileMap
from footlight.graphics2d.tilemaps.components import Tile
from footlight.navigation.components import NavAgent, NavMesh
from footlight.particles.api import Particles
from footlight.physics.api import Contact
from footlight.physics.components import Body, Body2D, Shape
from footlight.physics.joints.component import Joint
from footlight.physics.queries import Hits
from footlight.physics.vehicles.components import Vehicle, Wheel
from footlight.rigs.components import FirstPerson, Fly, Follow, Orbit
from footlight.scene.colliders import Hit
from footlight.scene.components import Component
from footlight.scene.property import Property
from footlight.terrain.api import Terrain
from footlight.terrain.components import Scatter, TerrainLayer
from footlight.timing.scheduler import Timer
from footlight.timing.tasks import Task, next_frame, until, wait
from footlight.timing.tween import Tween
from footlight.trails.api import Trail
from footlight.ui.api import (
    Button,
    Checkbox,
    Dropdown,
    Panel,
    Picture,
    ProgressBar,
    Slider,
    Sprite,
    Text,
    TextInput,
    Widget,
)
from footlight.ui.lengths import Rect
from footlight.ui.theme import Theme

__all__ = [
    "Action",
    "ActionStep",
    "Alarm",
    "Animation",
    "Asset",
    "Audio",
    "Body",
    "Body2D",
    "Bone",
    "Button",
    "Camera",
    "Camera2D",
    "Checkbox",
    "Color",
    "Component",
    "ComponentView",
    "Contact",
    "ContentError",
    "Crowd",
    "Decal",
    "Diagnostic",
    "Dropdown",
    "Engine",
    "EntityHandle",
    "Event",
    "FaceCamera",
    "FirstPerson",
    "Fly",
    "Follow",
    "Formerly",
    "Gizmos",
    "GraphicsError",
    "Heading",
    "Hit",
    "Hits",
    "Image",
    "Joint",
    "Label",
    "Light",
    "MapObject",
    "Material",
    "Mesh",
    "MeshData",
    "Model",
    "NavAgent",
    "NavMesh",
    "Object",
    "Orbit",
    "Panel",
    "Particles",
    "Picker",
    "Picture",
    "PowerOfTwo",
    "ProgressBar",
    "Property",
    "Quat",
    "Range",
    "Reader",
    "Rect",
    "RenderTexture",
    "Scatter",
    "Scene",
    "ScriptBase",
    "Setting",
    "Shape",
    "Slider",
    "Sound",
    "Sprite",
    "Sprite3D",
    "SpriteAnimation",
    "StaleEntityError",
    "Task",
    "Terrain",
    "TerrainLayer",
    "Text",
    "Text3D",
    "TextInput",
    "Theme",
    "Tile",
    "TileMap",
    "Timer",
    "Trail",
    "Tween",
    "TweenComponent",
    "Unless",
    "Vec2",
    "Vec3",
    "Vec4",
    "Vehicle",
    "Wheel",
    "When",
    "Widget",
    "next_frame",
    "run",
    "until",
    "wait",
]

_add_notebook_pictures()


def __getattr__(name: str) -> object:
    if name == "genmesh":  # It brings in an XML parser.
        import footlight.genmesh

        return footlight.genmesh
    fix = _suggest(name, __all__, "see docs/reference.md")
    raise AttributeError(f"footlight has no {name!r}: {fix}")
