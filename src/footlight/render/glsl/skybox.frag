#include "dither.glsl"

uniform mat4 to_world;
uniform bool linear;
#ifdef PANORAMA
uniform sampler2D source;
#elif defined(STARS)
// At most one star lies in each cell of a grid on a cube. `pixel` is a pixel's width in radians.
vec3 stars(vec3 direction, float pixel) {
    const float CELLS = 40.0;
    vec3 extent = abs(direction);
    float major = max(extent.x, max(extent.y, extent.z));
    vec3 face = step(major, extent), cell = mix(floor(direction / major * CELLS), sign(direction) * CELLS, face);
    uvec3 bits = uvec3(ivec3(cell) + 64);
    uint seed = bits.x | bits.y << 8 | bits.z << 16;
    for (int i = 0; i < 3; i++) seed = (seed ^ seed >> 15) * 0x9E3779B1u;
    vec4 random = vec4(uvec4(seed) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;
    vec3 centre = normalize(cell + (1.0 - face) * (0.25 + 0.5 * random.xyz));
    // A star is never narrower than a pixel, or it would flicker as the camera turns.
    float radius = clamp(0.7 * pixel, 0.0006, 0.003), offset = distance(direction, centre) / radius;
    float brightness = pow(max(random.w, 1e-3), 30.0) * 0.9 + pow(max(random.w, 1e-3), 5.0) * 0.03;
    vec3 tint = mix(vec3(1.0, 0.8, 0.6), vec3(0.7, 0.82, 1.0), fract(random.x * 7.0 + random.z * 13.0));
    return tint * brightness * exp(-offset * offset) * min(0.0009 / radius, 1.0);
}
#endif

void main() {
    vec4 ray = to_world * vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    vec3 direction = fl_normalize(ray.xyz / ray.w);
#ifdef PANORAMA
    vec3 color = textureLod(source, fl_equirectangular_uv(direction), 0.0).rgb * fl_sky_intensity;
#else
    vec3 color = fl_sky_reflection(direction, 0.0);
    float cosine = max(dot(direction, -fl_sun_direction), 1e-6);
    float disc = smoothstep(0.9996, 0.9998, cosine) * smoothstep(-0.002, 0.002, direction.y);
    color += fl_sun_color * (0.25 * pow(cosine, 24.0) + 8.0 * disc);
#ifdef STARS
    color += stars(direction, length(dFdy(direction))) * fl_starlight * smoothstep(0.0, 0.25, direction.y);
#endif
    if (fl_fog_color.w > 0.0) color = mix(to_linear(fl_fog_color.rgb), color, smoothstep(0.0, 0.3, direction.y));
#endif
    color = clamp(color, 0.0, 1e4);
    result = vec4(linear ? color : to_display(color) + dither(), 1.0);
}
