Draws a plane as a soft disc at its place on the map, whatever the camera does.

[[VS]]
#include "shaders/utilityLib/vertCommon.glsl"
#include "shaders/map.glsl"
in vec3 vertPos;
out vec2 offset;

void main() {
  offset = 2.0 * vertPos.xz;
  gl_Position = vec4(2.0 * onMap(calcWorldPos(vec4(vertPos, 1.0)).xyz) - 1.0, 0.0, 1.0);
}

[[FS]]
in vec2 offset;

void main() {
  float sight = 1.0 - smoothstep(0.6, 1.0, length(offset));
  gl_FragColor = vec4(sight, sight, 0.0, 0.0);
}
