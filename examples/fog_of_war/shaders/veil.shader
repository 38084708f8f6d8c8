[[FX]]
float4 fogColor = {0.006, 0.008, 0.02};
float memory = 0.6;  // the brightness of what is explored but out of sight
sampler2D picture = sampler_state { Address = Clamp; Filter = None; };
sampler2D depths = sampler_state { Address = Clamp; Filter = None; };
sampler2D known = sampler_state { Address = Clamp; Filter = Bilinear; };

[[VS]]
#include "shaders/quad.glsl"

[[FS]]
#include "shaders/map.glsl"
uniform sampler2D picture, depths, known;
uniform mat4 camProjMat, camViewMatInv;
uniform vec4 fogColor;
uniform float memory;
in vec2 uv;

void main() {
  vec3 color = texture(picture, uv).rgb;
  float depth = texture(depths, uv).r;
  vec4 point = camViewMatInv * inverse(camProjMat) * vec4(2.0 * vec3(uv, depth) - 1.0, 1.0);
  vec2 state = texture(known, onMap(point.xyz / point.w)).rg;
  vec3 grey = vec3(dot(color, vec3(0.3, 0.6, 0.1)));
  vec3 veiled = mix(fogColor.rgb + 0.04 * grey, memory * mix(color, grey, 0.7), state.g);
  gl_FragColor = vec4(depth < 1.0 ? mix(veiled, color, state.r) : color, 1.0);
}
