uniform sampler2D source;  // alpha is above 0 where the selected objects are
uniform vec4 color;

float inside(ivec2 at) {
    return float(texelFetch(source, clamp(at, ivec2(0), textureSize(source, 0) - 1), 0).a > 0.0);
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    float near = 0.0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            near = max(near, inside(here + ivec2(x, y)) * clamp(3.0 - length(vec2(x, y)), 0.0, 1.0));
    result = vec4(color.rgb, color.a * near * (1.0 - inside(here)));
}
