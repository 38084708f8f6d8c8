uniform sampler2D source;
uniform float exposure;

// Colours below the knee pass unchanged. Above it the brightest channel rolls off toward 1, and
// the colour desaturates.
void main() {
    const float KNEE = 0.8, SHOULDER = 1.0 - KNEE;
    vec3 color = clamp(texture(source, uv).rgb * exposure, 0.0, 1e4);
    float peak = max(color.r, max(color.g, color.b));
    if (peak > KNEE) {
        float mapped = 1.0 - SHOULDER * exp((KNEE - peak) / SHOULDER);
        float excess = max(peak - 1.0, 0.0);
        color = mix(color / peak, vec3(1.0), excess / (excess + 8.0)) * mapped;
    }
    result = vec4(to_display(color), 1.0);
}
