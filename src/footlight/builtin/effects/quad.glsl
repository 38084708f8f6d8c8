// The vertex stage of an effect: `uv` runs over the target from its bottom left.
#version 330
uniform mat4 projMat;
in vec3 vertPos;
out vec2 uv;

void main() {
    uv = vertPos.xy;
    gl_Position = projMat * vec4(vertPos, 1.0);
}
