// Copies a finished picture into a texture that materials read, top row first.

uniform sampler2D source;
uniform float exposure;  // above 0: give the light that tone_map.frag would map to this picture

vec3 inverse_tone_map(vec3 color) {
    const float KNEE = 0.8, SHOULDER = 1.0 - KNEE;
    float mapped = max(color.r, max(color.g, color.b));
    if (mapped <= KNEE) return color;
    float peak = KNEE - SHOULDER * log(max(1.0 - mapped, 1e-3) / SHOULDER);
    // A brighter colour would lose more saturation than this one has lost.
    float palest = min(min(color.r, min(color.g, color.b)) / mapped, 0.5);
    peak = min(peak, 1.0 + 8.0 * palest / (1.0 - palest));
    float excess = max(peak - 1.0, 0.0), white = excess / (excess + 8.0);
    return max(color / mapped - white, 0.0) / (1.0 - white) * peak;
}

void main() {
    vec3 color = texture(source, vec2(uv.x, 1.0 - uv.y)).rgb;
    if (exposure > 0.0) color = to_display(inverse_tone_map(to_linear(color)) / exposure);
    result = vec4(color, 1.0);
}
