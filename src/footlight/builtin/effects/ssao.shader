[[FX]]
float ssao_radius = 0.6;
float ssao_strength = 1.0;
sampler2D depth = sampler_state { Address = Clamp; Filter = None; };
sampler2D occlusion = sampler_state { Address = Clamp; Filter = None; };
sampler2D picture = sampler_state { Address = Clamp; Filter = None; };

context MEASURE { VertexShader = compile GLSL VS; PixelShader = compile GLSL MEASURE; }
context DARKEN { VertexShader = compile GLSL VS; PixelShader = compile GLSL DARKEN; }

[[VS]]
#include "effects/quad.glsl"

[[MEASURE]]
#version 330
#include "effects/depth.glsl"
uniform float ssao_radius;
in vec2 uv;
out vec4 result;

// The position's derivative, taken toward the neighbour whose depth differs less.
vec3 derivative(vec3 here, vec2 coord, vec2 pixel) {
    vec3 ahead = view_position(coord + pixel) - here, behind = here - view_position(coord - pixel);
    bool at_border = ahead == vec3(0.0) || behind == vec3(0.0);
    return at_border ? ahead + behind : abs(ahead.z) < abs(behind.z) ? ahead : behind;
}

void main() {
    const int SAMPLES = 10;
    vec2 pixel = 1.0 / vec2(textureSize(depth, 0)), coord = (floor(uv / pixel - 0.25) + 0.5) * pixel;
    vec3 here = view_position(coord);
    vec3 normal = normalize(cross(derivative(here, coord, vec2(pixel.x, 0.0)), derivative(here, coord, vec2(0.0, pixel.y))));
    float w = camProjMat[2][3] * here.z + camProjMat[3][3];
    float radius = min(ssao_radius, 0.2 * w / camProjMat[1][1]);
    vec2 uv_radius = 0.5 * radius / w * vec2(camProjMat[0][0], camProjMat[1][1]);
    // Each pixel of a 3x3 block rotates the sample spiral differently; the next pass blurs the block.
    ivec2 cell = ivec2(gl_FragCoord.xy) % 3;
    float rotation = float((cell.x * 3 + cell.y) * 4 % 9) / 9.0, occluded = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        float angle = (float(i) * 0.381966 + rotation) * 6.2831853, t = (float(i) + rotation + 0.5) / float(SAMPLES);
        vec3 offset = view_position(coord + vec2(cos(angle), sin(angle)) * uv_radius * t) - here;
        float dist = max(length(offset), 1e-6);
        occluded += max(dot(offset, normal) / dist - 0.15, 0.0) * (1.0 - smoothstep(radius, 2.0 * radius, dist));
    }
    result = vec4(texture(depth, coord).r < 1.0 ? occluded / float(SAMPLES) : 0.0, log2(abs(here.z) + 1e-6), 0.0, 1.0);
}

[[DARKEN]]
#version 330
#include "effects/depth.glsl"
uniform sampler2D occlusion, picture;
uniform float ssao_strength;
in vec2 uv;
out vec4 result;

void main() {
    float here = log2(abs(view_position(uv).z) + 1e-6);
    ivec2 size = textureSize(occlusion, 0), centre = ivec2(uv * vec2(size));
    vec2 sum = vec2(0.0, 1e-4);
    for (int i = 0; i < 9; i++) {
        vec2 measured = texelFetch(occlusion, clamp(centre + ivec2(i % 3, i / 3) - 1, ivec2(0), size - 1), 0).rg;
        sum += vec2(measured.r, 1.0) * max(1.0 - abs(measured.g - here) * 12.0, 0.0);
    }
    vec4 color = texture(picture, uv);
    // Emissive pixels are not darkened.
    float lit = 1.0 - smoothstep(1.0, 2.0, max(color.r, max(color.g, color.b)));
    result = vec4(color.rgb * exp(-2.5 * ssao_strength * lit * sum.x / sum.y), color.a);
}
