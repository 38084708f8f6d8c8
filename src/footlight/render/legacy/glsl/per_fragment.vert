// The vertex stage of `vertex` surfaces that are lit at each pixel.

out vec4 v_tangent;
FLAT_SHADED out vec4 v_color;

void fl_vertex_outputs(Vertex v, vec3 position, vec3 normal, vec4 tangent, vec4 vertex_color) {
    v_tangent = tangent;
    v_tint = v.color;
    v_color = vertex_color;
}
