#include "dither.glsl"
#include "tone_curves.glsl"

uniform sampler2D source;
uniform float exposure;

// Whether a pixel nearby differs, but so little that rounding would leave bands.
bool shallow_gradient(vec3 color, ivec2 offset) {
    ivec2 place = clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), textureSize(source, 0) - 1);
    float change = peak_of(abs(texelFetch(source, place, 0).rgb - color));
    return change > 0.0 && change < 0.25 * peak_of(color);
}

void main() {
    vec4 texel = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    vec3 light = clamp(texel.rgb * exposure, -1e4, 1e4);
#ifdef CLEAR_BACKGROUND
    // Alpha is premultiplied. Far more light than it explains is a glow, which it must grow to hold.
    float alpha = clamp(texel.a, 0.0, 1.0);
    vec3 color = mix(tone_map(max(light - 4.0 * alpha, 0.0)), tone_map(light / max(alpha, 1e-4)), alpha);
    result = vec4(color, max(alpha, peak_of(color)));
#else
    result = vec4(tone_map(light), 1.0);
#endif
#ifdef CURVE_default
    if (peak_of(light) > KNEE) return;  // The curve has moved a texture's colours off their exact levels.
#endif
    if (shallow_gradient(texel.rgb, ivec2(5, 2)) || shallow_gradient(texel.rgb, ivec2(-2, 5))) result.rgb += dither();
}
