Stars on any mesh around the camera, by the direction from the mesh's origin. Space is cut into
cells, and some of them hold a point of light.

[[FX]]
float4 brightness = {1, 1, 1, 1};

[[VS]]
#include "shaders/utilityLib/vertCommon.glsl"
uniform mat4 viewProjMat;
in vec3 vertPos;
out vec3 direction;

void main() {
  direction = vertPos;
  gl_Position = viewProjMat * calcWorldPos(vec4(vertPos, 1.0));
}

[[FS]]
uniform vec4 brightness;
uniform float currentTime;
in vec3 direction;
out vec4 result;

vec3 scatter(vec3 cell) {
  return fract(sin(cell * mat3(12.9, 78.2, 37.7, 39.3, 11.1, 83.2, 73.1, 52.2, 9.2)) * 4375.85);
}

void main() {
  vec3 point = 70.0 * normalize(direction), luck = scatter(floor(point));
  float gap = distance(fract(point), 0.25 + 0.5 * luck);
  float twinkle = 0.8 + 0.2 * sin(currentTime * (2.0 + 4.0 * luck.y));
  float star = step(0.6, fract(17.0 * luck.x)) * (1.0 - smoothstep(0.0, 0.2, gap)) * twinkle;
  result = vec4(mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.9, 0.7), luck.z), min(star * brightness.x, 1.0));
}
