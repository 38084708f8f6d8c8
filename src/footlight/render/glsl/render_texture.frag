// Copies a finished picture into a texture that materials read, top row first.

#include "tone_curves.glsl"

uniform sampler2D source;
uniform float exposure;  // above 0: give the light that tone_map.frag would map to this picture

void main() {
    vec3 color = texture(source, vec2(uv.x, 1.0 - uv.y)).rgb;
    if (exposure > 0.0) color = to_display(inverse_tone_map(color) / exposure);
    result = vec4(color, 1.0);
}
