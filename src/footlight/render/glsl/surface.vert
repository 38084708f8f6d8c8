// Every surface's vertex stage. pbr.vert or fixed_function.vert has the shading.

invariant gl_Position;

void main() {
    fl_Instance instance = fl_load_instance();
    fl_load_material();
    Vertex v = Vertex(a_position, vec3(0.0, 1.0, 0.0), vec2(0.0), instance.color, instance.world,
                      instance.previous_world, instance.frame);
    vec4 vertex_color = vec4(1.0), tangent = vec4(1.0);
#ifdef HAS_normal
    v.normal = a_normal;
#endif
#ifdef HAS_uv
    v.uv = a_uv.xy;
#endif
#ifdef HAS_color
    vertex_color = a_color;
#ifdef LINEAR_VERTEX_COLOR
    vertex_color.rgb = to_display(vertex_color.rgb);
#endif
#endif
#ifdef HAS_tangent
    tangent = a_tangent;
#endif
#ifdef MORPHS
    for (int i = 0; i < MORPHS; i++) {
        float weight = fl_texel(instance.weights + i / 4)[i % 4];
        int texel = instance.morphs + (gl_VertexID * MORPHS + i) * MORPH_TEXELS;
        v.position += weight * fl_texel(texel).xyz;
        v.normal += weight * fl_texel(texel + 1).xyz;
#if MORPH_TEXELS > 2
        tangent.xyz += weight * fl_texel(texel + 2).xyz;
#endif
    }
#endif
#ifdef WIDE_LINES
    Vertex unhooked = v;
#endif
#ifdef VERTEX_HOOK
    // A hook sees the world's matrix. Only its change is taken back, which keeps the precision.
    vec3 world_position = v.world[3].xyz += fl_origin;
    fl_before_hook();
    vertex(v);
    fl_after_hook();
    v.world[3].xyz = instance.world[3].xyz + (v.world[3].xyz - world_position);
#endif
    mat4 world = v.world;
    vec4 in_model = vec4(v.position, 1.0);
#ifdef SKINNED
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        int texel = instance.joints + 3 * int(a_joints[i]);
        for (int j = 0; j < 3; j++) skin[j] += a_weights[i] * fl_texel(texel + j);
    }
    skin[3] = vec4(0.0, 0.0, 0.0, 1.0);
    world *= transpose(skin);
    in_model *= skin;
#endif
    vec3 position = (world * vec4(v.position, 1.0)).xyz;
    // The cofactor matrix transforms normals like the inverse transpose, even if singular.
    mat3 basis = mat3(world) / max(length(world[0].xyz) + length(world[1].xyz), 1e-20);
    mat3 cofactors = mat3(cross(basis[1], basis[2]), cross(basis[2], basis[0]), cross(basis[0], basis[1]));
    float handedness = dot(cofactors[0], basis[0]) < 0.0 ? -1.0 : 1.0;
    vec3 normal = fl_normalize(cofactors * v.normal) * handedness;

    gl_Position = fl_view_projection * vec4(position, 1.0);
#if defined(WIDE_LINES) && defined(SKINNED)
    gl_Position = fl_line_corner(unhooked, skin, handedness, position);
#elif defined(WIDE_LINES)
    gl_Position = fl_line_corner(unhooked, mat4(1.0), handedness, position);
#endif
#ifdef PIXEL_ART
#ifdef PIXEL_SNAP
    gl_Position = fl_snap_to_pixels(gl_Position, basis);
#endif
    v_uv_bounds = fl_uv_bounds(v.uv);
#endif
#ifdef POINTS
    gl_PointSize = fl_material.point_size;
#ifdef POINT_LIMITS
    float d = distance(position, fl_camera_position);
    float attenuation = sqrt(max(dot(fl_material.point_falloff, vec3(1.0, d, d * d)), 1e-12));
    gl_PointSize *= mix(1.0, fl_target_size.y, fl_material.point_size_relative) / attenuation;
    gl_PointSize = clamp(gl_PointSize, fl_material.point_limits.x, fl_material.point_limits.y);
#endif
#ifdef SHAPED_POINTS
    fl_size_point(gl_Position, gl_PointSize);
#endif
#endif
    v_numbers = ivec3(fl_material_texel, fl_inputs_texel, instance.row);
#ifdef PREPASS
    v_displacement = vec4(instance.motion * in_model, instance.posed);
#endif
    v_position = position;
    v_normal = normal;
#ifdef OBJECT_SPACE_NORMALS
    v_normal_matrix = cofactors * handedness;
#endif
    fl_vertex_outputs(v, position, normal, vec4(basis * tangent.xyz, tangent.w * handedness), vertex_color);
    COORDINATES
}
