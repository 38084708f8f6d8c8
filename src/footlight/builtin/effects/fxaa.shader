[[FX]]
sampler2D picture = sampler_state { Address = Clamp; Filter = Bilinear; };

context SMOOTH { VertexShader = compile GLSL VS; PixelShader = compile GLSL SMOOTH; }

[[VS]]
#include "effects/quad.glsl"

[[SMOOTH]]
#version 330
uniform sampler2D picture;
in vec2 uv;
out vec4 result;

vec4 fetch(vec2 pixels) { return textureLod(picture, uv + pixels / vec2(textureSize(picture, 0)), 0.0); }
float luma(vec4 color) { return dot(color.rgb, vec3(0.3, 0.6, 0.1)); }

// Where the contrast is high, blur along the edge, and never across it.
void main() {
    vec4 centre = fetch(vec2(0.0));
    vec4 corners = vec4(luma(fetch(vec2(-0.5, -0.5))), luma(fetch(vec2(0.5, -0.5))),
                        luma(fetch(vec2(-0.5, 0.5))), luma(fetch(vec2(0.5, 0.5))));
    float low = min(min(min(corners.x, corners.y), min(corners.z, corners.w)), luma(centre));
    float high = max(max(max(corners.x, corners.y), max(corners.z, corners.w)), luma(centre));
    vec2 gradient = vec2(dot(corners, vec4(-1.0, 1.0, -1.0, 1.0)), dot(corners, vec4(-1.0, -1.0, 1.0, 1.0)));
    result = centre;
    if (high - low < 0.08 || dot(gradient, gradient) < 1e-6) return;
    vec2 along = normalize(vec2(-gradient.y, gradient.x));
    vec4 near = (fetch(along * 0.5) + fetch(along * -0.5)) / 2.0;
    vec4 wide = (near + (fetch(along * 1.5) + fetch(along * -1.5)) / 2.0) / 2.0;
    result = luma(wide) < low || luma(wide) > high ? near : wide;
}
