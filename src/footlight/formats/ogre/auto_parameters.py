"""OGRE's auto parameters by the names of the values that the renderer supplies."""

_MATRICES = {
    "world": "world",
    "view": "view",
    "projection": "projection",
    "viewproj": "view_projection",
    "worldview": "world_view",
    "worldviewproj": "world_view_projection",
}
_SPACES = ("", "_object_space", "_view_space")
_PER_LIGHT = (
    *(f"light_{what}{space}" for what in ("position", "direction") for space in _SPACES),
    *(
        f"light_{term}_colour{scaled}"
        for term in ("diffuse", "specular")
        for scaled in ("", "_power_scaled")
    ),
    *("derived_light_diffuse_colour", "derived_light_specular_colour", "light_attenuation"),
    *("spotlight_params", "light_distance_object_space", "light_power", "light_casts_shadows"),
)
_CYCLES = (
    f"{function}time_0_{end}" for function in ("", "cos", "sin", "tan") for end in ("x", "1", "2pi")
)
_PLAIN = """
    render_target_flipping fog_colour fog_params surface_ambient_colour
    surface_diffuse_colour surface_specular_colour surface_emissive_colour surface_shininess
    surface_alpha_rejection_value light_count light_number ambient_light_colour
    derived_ambient_light_colour derived_scene_colour camera_position camera_position_object_space
    time frame_time fps time_0_x_packed time_0_1_packed time_0_2pi_packed viewport_width
    viewport_height inverse_viewport_width inverse_viewport_height viewport_size view_direction
    view_side_vector view_up_vector fov near_clip_distance far_clip_distance pass_number
    pass_iteration_number texture_size inverse_texture_size packed_texture_size texture_matrix
    point_params scene_depth_range
"""
SUPPLIED = {
    **{
        f"{prefix}{theirs}_matrix": f"{prefix}{ours}_matrix"
        for theirs, ours in _MATRICES.items()
        for prefix in ("", "inverse_", "transpose_", "inverse_transpose_")
    },
    **{
        name: name.replace("colour", "color")
        for name in (*_PLAIN.split(), *_CYCLES, *_PER_LIGHT, *(f"{n}_array" for n in _PER_LIGHT))
    },
    **{
        f"texture_{theirs}_matrix{array}": f"{ours}_matrix{array}"
        for theirs, ours in (("viewproj", "shadow"), ("worldviewproj", "world_shadow"))
        for array in ("", "_array")
    },
    **{name: name for name in ("shadow_scene_depth_range", "shadow_scene_depth_range_array")},
    "normal_matrix": "inverse_transpose_world_view_matrix",
    **{
        f"{owner}_matrix_array{form}": ours
        for owner in ("bone", "world")
        for form, ours in (("", "joint_world_matrices"), ("_3x4", "joint_world_rows"))
    },
    "camera_relative_position": "camera_position",
    "lod_camera_position": "camera_position",
    "lod_camera_position_object_space": "camera_position_object_space",
}
_SHADOWS = "shadows are depth maps, read through texture_viewproj_matrix"
_BONES = "programs get bones only as matrices, and no poses"
ABSENT = {
    **{
        f"spotlight_{product}_matrix{array}": _SHADOWS
        for product in ("viewproj", "worldviewproj")
        for array in ("", "_array")
    },
    **dict.fromkeys(("shadow_extrusion_distance", "shadow_colour"), _SHADOWS),
    **{
        f"{owner}_{form}": _BONES
        for owner in ("bone", "world")
        for form in ("dualquaternion_array_2x4", "scale_shear_matrix_array_3x4")
    },
    "animation_parametric": _BONES,
    "worldviewproj_matrix_array": "there is one view at a time",
    "vertex_winding": "the renderer keeps fronts counter-clockwise",
    "texel_offsets": "OpenGL needs none",
    "light_custom": "lights have no custom values",
    "material_lod_index": "each level of detail is a material of its own",
}
"""Valid names that the renderer has no value for, and why."""
UNSHADOWED = (0.0, 0.0, 0.0, 0.5) * 2 + (0.0,) * 7 + (1.0,)
"""In place of a shadow map's matrix: every point lies in the middle, nearest to the light."""
KNOWN = frozenset({*SUPPLIED, *ABSENT, "custom"})
