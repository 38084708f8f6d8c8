uniform sampler2D source;
uniform float exposure;

// Colours below the knee pass unchanged. Above it the brightest channel rolls off toward 1, and
// the colour pales as film does.
void main() {
    const float KNEE = 0.8, ROOM = 1.0 - KNEE;
    vec3 color = clamp(texture(source, uv).rgb * exposure, 0.0, 1e4);
    float peak = max(color.r, max(color.g, color.b));
    if (peak > KNEE) {
        float shown = 1.0 - ROOM * exp((KNEE - peak) / ROOM);
        float excess = max(peak - 1.0, 0.0);
        color = mix(color / peak, vec3(1.0), excess / (excess + 8.0)) * shown;
    }
    result = vec4(to_display(color), 1.0);
}
