uniform sampler2D source;
uniform float roughness;

// The panorama as a surface of that roughness mirrors it. At 1, GGX is the cosine lobe.
void main() {
    const int SAMPLES = 128;
    float turn = (uv.x - 0.5) * 2.0 * PI, tilt = uv.y * PI, a2 = pow(max(roughness, 0.08), 4.0);
    vec3 normal = vec3(sin(tilt) * sin(turn), cos(tilt), -sin(tilt) * cos(turn));
    vec3 across = vec3(cos(turn), 0.0, sin(turn)), up = cross(normal, across);
    vec2 size = vec2(textureSize(source, 0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < SAMPLES; i++) {
        float share = (float(i) + 0.5) / float(SAMPLES), around = float(i) * 2.3999632;
        float cosine2 = (1.0 - share) / (1.0 - share + a2 * share), spread = a2 / (1.0 - share + a2 * share);
        vec3 halfway = normal * sqrt(cosine2) + (across * cos(around) + up * sin(around)) * sqrt(spread * share);
        vec3 direction = reflect(-normal, halfway);
        // Each sample reads a mipmap as wide as its share of the lobe.
        float solid_angle = 4.0 * PI * spread * spread / (a2 * float(SAMPLES));
        float level = 0.5 * log2(solid_angle * size.x * size.y / (4.0 * PI)) + 0.5;
        vec3 color = textureLod(source, panorama_coordinates(direction), max(level, log2(size.x / 256.0))).rgb;
        sum += vec4(color, 1.0) * max(dot(normal, direction), 0.0);
    }
    result = vec4(min(sum.rgb / sum.a, 1e4), 1.0);
}
