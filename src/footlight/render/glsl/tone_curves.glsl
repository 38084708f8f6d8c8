// The curves of a camera's `tone_map`, from linear light to sRGB, and their inverses.

float peak_of(vec3 color) { return max(color.r, max(color.g, color.b)); }

#if defined(CURVE_default)
// Colours below the knee pass unchanged. Above it the brightest channel rolls off toward 1, and
// the colour desaturates.
const float KNEE = 0.8, SHOULDER = 1.0 - KNEE;

vec3 roll_off(vec3 color) {
    float peak = peak_of(color);
    if (peak <= KNEE) return color;
    float mapped = 1.0 - SHOULDER * exp((KNEE - peak) / SHOULDER), excess = max(peak - 1.0, 0.0);
    return mix(color / peak, vec3(1.0), excess / (excess + 8.0)) * mapped;
}

vec3 inverse_roll_off(vec3 color) {
    float mapped = peak_of(color);
    if (mapped <= KNEE) return color;
    float peak = KNEE - SHOULDER * log(max(1.0 - mapped, 1e-3) / SHOULDER);
    // A brighter colour would lose more saturation than this one has lost.
    float palest = min(min(color.r, min(color.g, color.b)) / mapped, 0.5);
    peak = min(peak, 1.0 + 8.0 * palest / (1.0 - palest));
    float excess = max(peak - 1.0, 0.0), white = excess / (excess + 8.0);
    return max(color / mapped - white, 0.0) / (1.0 - white) * peak;
}

vec3 tone_map(vec3 light) { return to_display(roll_off(max(light, 0.0))); }
vec3 inverse_tone_map(vec3 color) { return inverse_roll_off(to_linear(color)); }

#elif defined(CURVE_agx)
// Troy Sobotka's AgX Base: inset the primaries, take 10 stops below middle grey to 6.5 above it,
// and apply a sigmoid whose slope there is 2. Its toe and shoulder are scaled to end at 0 and 1.
const mat3 AGX_INSET = mat3(0.8424791, 0.0423282, 0.0423757,
                            0.0784336, 0.8784686, 0.0784336,
                            0.0792237, 0.0791661, 0.8791430);
const float AGX_GREY = 0.18, AGX_SLOPE = 2.0 / 16.5;
const vec2 AGX_POWERS = vec2(3.0, 3.25), AGX_SCALES = vec2(0.5122774, 0.5414642);

// With `side` 1 it is the sigmoid about its pivot, and with -1 the inverse.
vec3 agx_sigmoid(vec3 x, float side) {
    vec3 power = mix(AGX_POWERS.xxx, AGX_POWERS.yyy, step(0.0, x));
    vec3 scale = mix(AGX_SCALES.xxx, AGX_SCALES.yyy, step(0.0, x));
    return x / pow(1.0 + side * pow(abs(x) / scale + 1e-9, power), 1.0 / power);
}

vec3 tone_map(vec3 light) {
    vec3 stops = clamp(log2(max(AGX_INSET * light, 1e-9) / AGX_GREY), -10.0, 6.5);
    return 0.5 + agx_sigmoid(stops * AGX_SLOPE, 1.0);
}

// For a colour more saturated than AgX makes any light, some of the result is negative.
vec3 inverse_tone_map(vec3 color) {
    return inverse(AGX_INSET) * (AGX_GREY * exp2(agx_sigmoid(color - 0.5, -1.0) / AGX_SLOPE));
}

#else
vec3 tone_map(vec3 light) { return to_display(clamp(light, 0.0, 1.0)); }
vec3 inverse_tone_map(vec3 color) { return to_linear(color); }
#endif
