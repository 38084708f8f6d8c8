The mesh's own colours, unlit.

[[FX]]

[[VS]]
#include "shaders/utilityLib/vertCommon.glsl"
uniform mat4 viewProjMat;
in vec3 vertPos;
in vec4 color;
out vec4 paint;

void main() {
  paint = color;
  gl_Position = viewProjMat * calcWorldPos(vec4(vertPos, 1.0));
}

[[FS]]
in vec4 paint;
out vec4 result;

void main() { result = paint; }
