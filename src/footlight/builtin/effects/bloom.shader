[[FX]]
float bloom_threshold = 1.0;
float bloom_strength = 0.2;
sampler2D source = sampler_state { Address = Clamp; Filter = Bilinear; };
sampler2D picture = sampler_state { Address = Clamp; Filter = None; };

context BRIGHT { VertexShader = compile GLSL VS; PixelShader = compile GLSL BRIGHT; }
context SHRINK { VertexShader = compile GLSL VS; PixelShader = compile GLSL SHRINK; }
context SPREAD { VertexShader = compile GLSL VS; PixelShader = compile GLSL SPREAD; BlendMode = Add; }
context ADD { VertexShader = compile GLSL VS; PixelShader = compile GLSL ADD; }

[[VS]]
#include "effects/quad.glsl"

[[BRIGHT]]
#version 330
#include "effects/blur.glsl"
uniform float bloom_threshold;

void main() {
    vec3 color = min(blurred(), 32.0);
    float peak = max(color.r, max(color.g, color.b)), over = max(peak - bloom_threshold, 0.0);
    // A soft knee, so that nothing pops as it crosses the threshold.
    result = vec4(color * over * over / ((over + 0.5) * max(peak, 1e-4)), 1.0);
}

[[SHRINK]]
#version 330
#include "effects/blur.glsl"

void main() { result = vec4((blurred() + texture(source, uv).rgb) / 2.0, 1.0); }

[[SPREAD]]
#version 330
#include "effects/blur.glsl"

void main() { result = vec4(blurred() * 0.85, 0.0); }

[[ADD]]
#version 330
#include "effects/blur.glsl"
uniform sampler2D picture;
uniform float bloom_strength;

void main() { result = texture(picture, uv) + vec4(texture(source, uv).rgb * bloom_strength, 0.0); }
