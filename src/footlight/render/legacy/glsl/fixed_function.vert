// The vertex stage of `unlit` and `vertex` surfaces.

FLAT_SHADED out vec4 v_color;
FLAT_SHADED out vec3 v_specular, v_shadowed;

void fl_vertex_outputs(Vertex v, vec3 position, vec3 normal, vec4 tangent, vec4 vertex_color) {
    VertexLight lit = fl_shade_vertex(v, position, normal, vertex_color);
    v_tint = v.color;
    v_color = lit.color;
    v_specular = lit.specular;
    v_shadowed = lit.shadowed;
}
