uniform sampler2D source;
uniform float roughness;

// Prefilters the panorama with the GGX lobe, by importance sampling. Roughness 1 is the cosine lobe.
void main() {
    const int SAMPLES = 128;
    float phi = (uv.x - 0.5) * 2.0 * PI, theta = uv.y * PI, a2 = pow(max(roughness, 0.08), 4.0);
    vec3 normal = vec3(sin(theta) * sin(phi), cos(theta), -sin(theta) * cos(phi));
    vec3 tangent = vec3(cos(phi), 0.0, sin(phi)), bitangent = cross(normal, tangent);
    vec2 size = vec2(textureSize(source, 0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < SAMPLES; i++) {
        float xi = (float(i) + 0.5) / float(SAMPLES), angle = float(i) * 2.3999632;
        float cosine2 = (1.0 - xi) / (1.0 - xi + a2 * xi), d = a2 / (1.0 - xi + a2 * xi);
        vec3 H = normal * sqrt(cosine2) + (tangent * cos(angle) + bitangent * sin(angle)) * sqrt(d * xi);
        vec3 direction = reflect(-normal, H);
        // Filtered importance sampling: each sample reads the mip level that matches its solid angle.
        float solid_angle = 4.0 * PI * d * d / (a2 * float(SAMPLES));
        float level = 0.5 * log2(solid_angle * size.x * size.y / (4.0 * PI)) + 0.5;
        vec3 color = textureLod(source, fl_equirectangular_uv(direction), max(level, log2(size.x / 256.0))).rgb;
        sum += vec4(color, 1.0) * max(dot(normal, direction), 0.0);
    }
    result = vec4(min(sum.rgb / sum.a, 1e4), 1.0);
}
