// For a pass that has a fragment program alone.
uniform mat4 fl_uv_matrix;

void main() {
    gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
    gl_FrontColor = gl_Color;
    gl_TexCoord[0] = fl_uv_matrix * gl_MultiTexCoord0;
    gl_TexCoord[1] = gl_MultiTexCoord1;
}
