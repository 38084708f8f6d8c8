"""A shader's contexts as programs, and the names that the engine feeds in them."""

from footlight.assets import glsl
from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.program import AutoUniform, Program, ShaderSource
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.point_shadows import CENTRE, FACES, with_point_shadows
from footlight.formats.horde.shaders import DRAWN_STAGES, load_shader

ATTRIBUTES = glsl.OLD_ATTRIBUTES | {
    "vertPos": "position",
    "texCoords0": "uv",
    "texCoords1": "uv1",
    "particleWorldMatrix": "instance_matrix",
    "transform": "instance_matrix",
    "cubeColor": "instance_color",
}
_AUTO_NAMES = {
    "worldMat": "world_matrix",
    "worldNormalMat": "inverse_transpose_world_matrix",
    "viewMat": "eye_matrix",
    "viewMatInv": "inverse_eye_matrix",
    "projMat": "projection_matrix",
    "viewProjMat": "view_projection_matrix",
    "viewProjMatInv": "inverse_view_projection_matrix",
    "viewerPos": "eye_position",
    "camViewerPos": "camera_position",
    "camViewMat": "camera_view_matrix",
    "camViewMatInv": "inverse_camera_view_matrix",
    "camProjMat": "camera_projection_matrix",
    "frameBufSize": "target_size",
    "viewPortSize": "target_size",
    "lightPos": "current_light_position",
    "lightDir": "current_light_direction",
    "lightColor": "current_light_color",
    "lightRadii": "current_light_radii",
    "lightAmbientColor": "scene_ambient",
    "shadowMats": "current_shadow_matrices",
    FACES: "current_shadow_faces",
    CENTRE: "current_shadow_centre",
    "shadowSplitDists": "current_shadow_splits",
    "shadowMapSize": "current_shadow_size",
    "shadowBias": "current_shadow_bias",
    "shadowFactor": "current_shadow_strength",
    "skinMatRows": "joint_rows",
    "nodeId": "object_id",
    "olayColor": "object_color",
    "currentTime": "time",
    "nearPlane": "near_clip_distance",
    "farPlane": "far_clip_distance",
}
AUTO_UNIFORMS = glsl.OLD_AUTO_UNIFORMS | {k: AutoUniform(v) for k, v in _AUTO_NAMES.items()}
GLOBAL_DEFAULTS = {"modelScale": (1.0,), "lodLevels": (0.0, 1e6, 1e6, 1.0)}
"""The game's values that do not start at 0."""


@derived
def load_program(paths: Paths, file: File, name: str, flags: frozenset[int]) -> Program | None:
    """Return a context's variant for a set of flags; materials that agree on it share it."""
    shader = load_shader(paths, file)
    if shader is None or not shader.complete or (context := shader.contexts.get(name)) is None:
        return None
    for buffer, where in shader.buffers:
        message = f"buffer {buffer} is not filled: storage buffers need OpenGL 4.3"
        paths.report.warning(where, "ignored", message, fix="pass the data in a texture")
    for stage, token in context.stages.items():
        if stage not in DRAWN_STAGES:
            message = f"context {name} is not drawn: a {stage} needs more than OpenGL 3.3"
            fix = "use vertex, geometry and pixel shaders only"
            paths.report.warning(token.where, "ignored", message, fix=fix)
            return None
    code = {stage: shader.code[token.text] for stage, token in context.stages.items()}
    defines = {f"_F{flag:02}_": "" for flag in sorted(flags)}
    if "particleWorldMatrix" in code["VertexShader"].text:
        defines["DRAW_WITH_INSTANCING"] = "1"

    def upgraded(key: str, stage: glsl.ShaderStage) -> ShaderSource:
        source = with_point_shadows(code[key]) if stage == "fragment" else code[key]
        return glsl.upgrade(source, stage, defines)

    return Program(
        name=f"{file.name}#{name}" if name else file.name,
        vertex=upgraded("VertexShader", "vertex"),
        fragment=upgraded("PixelShader", "fragment"),
        geometry=upgraded("GeometryShader", "geometry") if "GeometryShader" in code else None,
        attributes=ATTRIBUTES,
        auto_uniforms={k: v for k, v in AUTO_UNIFORMS.items() if k not in shader.uniforms},
        where=context.where,
    )
