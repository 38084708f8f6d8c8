[[FX]]
float strength = 1;

[[VS]]
#include "shaders/utilityLib/vertCommon.glsl"
uniform mat4 viewProjMat;
in vec3 vertPos;
in vec3 color;
out vec3 paint;

void main() {
  paint = color;
  gl_Position = viewProjMat * calcWorldPos(vec4(vertPos, 1.0));
}

[[FS]]
uniform float strength, currentTime;
in vec3 paint;

void main() {
  float flicker = 1.0 + 0.15 * sin(11.0 * currentTime) * sin(7.0 * currentTime);
  gl_FragColor = vec4(paint * strength * flicker, 1.0);
}
