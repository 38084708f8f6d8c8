#version 330 core
uniform sampler2D atlas;
in vec2 pixel;
flat in vec2 size;
flat in vec4 color;
flat in vec4 fill;  // The place in the atlas, 1 for text, and the corners' radius.
out vec4 result;

void main() {
    float coverage;
    if (fill.z > 0.5) {
        // Light text that is blended in sRGB looks thinner than it should.
        coverage = pow(texelFetch(atlas, ivec2(fill.xy + pixel), 0).a, 0.8);
    } else {
        vec2 outside = max(abs(pixel - size / 2.0) - size / 2.0 + fill.w, 0.0);
        coverage = fill.w > 0.0 ? clamp(fill.w - length(outside) + 0.5, 0.0, 1.0) : 1.0;
    }
    result = vec4(color.rgb, 1.0) * color.a * coverage;
}
