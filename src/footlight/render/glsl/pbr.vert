// The vertex stage of surfaces that are lit per pixel.

out vec4 v_tangent;
FLAT_SHADED out vec4 v_color;
#ifdef TRANSMISSION
out float v_thickness_scale;
#endif

void fl_vertex_outputs(Vertex v, vec3 position, vec3 normal, vec4 tangent, vec4 vertex_color) {
    v_tangent = tangent;
#ifdef TRANSMISSION
    v_thickness_scale = length(mat3(v.world) * fl_normalize(v.normal));
#endif
    v_tint = vec4(to_linear(v.color.rgb), v.color.a);
    v_color = vec4(to_linear(fl_material.color.rgb), fl_material.color.a);
#ifdef VERTEX_COLOR_DIFFUSE
    v_color *= vec4(to_linear(vertex_color.rgb), vertex_color.a);
#endif
}
