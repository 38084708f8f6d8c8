#include "dither.glsl"
#include "tone_curves.glsl"

uniform sampler2D source;
uniform float exposure;
uniform bool clear_background;  // then source and result have premultiplied alpha

// Whether a pixel nearby differs, but so little that rounding would leave bands.
bool shallow_gradient(vec3 color, ivec2 offset) {
    ivec2 place = clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), textureSize(source, 0) - 1);
    float change = peak_of(abs(texelFetch(source, place, 0).rgb - color));
    return change > 0.0 && change < 0.25 * peak_of(color);
}

void main() {
    vec4 texel = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    vec3 light = clamp(texel.rgb * exposure, -1e4, 1e4);
    float alpha = clear_background ? clamp(texel.a, 0.0, 1.0) : 1.0;
    vec3 color = tone_map(light / max(alpha, 1e-4)) * alpha;
    // Far more light than its cover explains is a glow, which alpha must grow to hold.
    if (clear_background) color += tone_map(max(light - 4.0 * alpha, 0.0)) * (1.0 - alpha);
    float peak = peak_of(color);
    // Flat colours stay flat, and so do those that the knee has moved off their exact level.
    bool exact = curve == 0 && peak_of(light) > KNEE;
    if (!exact && (shallow_gradient(texel.rgb, ivec2(5, 2)) || shallow_gradient(texel.rgb, ivec2(-2, 5)))) {
        color += dither();
    }
    result = vec4(color, max(alpha, peak));
}
