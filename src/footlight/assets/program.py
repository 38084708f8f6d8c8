"""Users' own GLSL, ready for a core profile, and what feeds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from footlight.core.diagnostics import NOWHERE, Location


@dataclass(frozen=True, slots=True)
class ShaderSource:
    """The whole text of one stage, from `#version` on, and where each of its lines was written."""

    text: str
    lines: tuple[Location, ...] = field(default=(), hash=False)

    def locate(self, line: int) -> Location:
        """Return the origin of a line of `text`, counted from 1."""
        return self.lines[min(max(line, 1), len(self.lines)) - 1] if self.lines else NOWHERE


@dataclass(frozen=True, slots=True)
class AutoUniform:
    """An auto uniform: a value that the engine supplies. `render.auto_uniforms` holds the names.

    Matrices are `[inverse_][transpose_]BASE_matrix`, where BASE is world, view, projection,
    world_view, view_projection or world_view_projection.
    """

    name: str
    arguments: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Program:
    """Linked stages. The renderer instances it by rewriting its per-object matrix uniforms."""

    name: str
    vertex: ShaderSource
    fragment: ShaderSource
    geometry: ShaderSource | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    """GLSL input to mesh attribute (position, normal, uv, uv1, color, tangent, joints, weights),
    or to `instance_matrix` (a mat4) or `instance_color`. Others match the mesh's by name."""
    auto_uniforms: Mapping[str, AutoUniform] = field(default_factory=dict, hash=False)
    """The auto uniform for each GLSL uniform. Names that the source lacks are ignored."""
    linear: bool = False
    """Whether it writes linear light. If not, a linear pipeline decodes its colour from sRGB."""
    where: Location = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Uniform:
    """A uniform's value, cut or zero-padded to its declared type. Matrices go row by row."""

    value: tuple[float, ...]
    input: str | None = None
    """The material input that replaces `value`, if the material or the object has it."""
