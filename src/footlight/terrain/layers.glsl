// The hook that shades a terrain's chunks. material.py declares each layer's inputs, and defines
// SURFACE_TEXTURES and EACH_LAYER.

uniform sampler2DArray surface;  // the normal, and then each layer's weight
uniform sampler2D grain;         // noise: two values, and the gradient of the first
varying vec3 place, normal_x, normal_y, normal_z;

void vertex(inout Vertex v) {
    place = v.position;
    vec3 x = v.world[0].xyz, y = v.world[1].xyz, z = v.world[2].xyz;
    float volume = dot(cross(x, y), z);
    normal_x = cross(y, z) / volume, normal_y = cross(z, x) / volume, normal_z = cross(x, y) / volume;
}

vec3 sides = vec3(0.0), place_dx = vec3(0.0), place_dy = vec3(0.0);

// Triplanar mapping. Most ground needs only the projection from above.
vec4 project(sampler2D image, float size) {
    vec3 p = place / size, dx = place_dx / size, dy = place_dy / size;
    vec4 color = sides.y * textureGrad(image, p.xz, dx.xz, dy.xz);
    p.y = -p.y;
    if (sides.x > 0.0) color += sides.x * textureGrad(image, p.zy, dx.zy, dy.zy);
    if (sides.z > 0.0) color += sides.z * textureGrad(image, p.xy, dx.xy, dy.xy);
    return color;
}

vec2 ragged = vec2(0.0);
vec3 albedo = vec3(0.0);
float total = 0.0, roughness = 0.0, variation = 0.0;

// Noise favours each layer in different places, which turns a smooth blend into a ragged edge.
// `look` is the layer's roughness, its variation and the size of its tile.
void add_layer(float number, float weight, vec3 color, vec3 look) {
    weight *= exp2(6.0 * look.y * dot(ragged, vec2(cos(2.4 * number), sin(2.4 * number))));
    albedo += weight * color, roughness += weight * look.x, variation += weight * look.y;
    total += weight;
}

void fragment(inout Fragment f) {
    vec4 texels[SURFACE_TEXTURES];
    for (int i = 0; i < SURFACE_TEXTURES; i++) texels[i] = texture(surface, vec3(f.uv, i));
    vec3 normal = fl_normalize(texels[0].xyz * 255.0 - 128.0);
    place_dx = dFdx(place), place_dy = dFdy(place);
    sides = max(abs(normal) - 0.5, 0.0);
    sides /= sides.x + sides.y + sides.z;

    // Sizes with no common multiple hide each other's repeats.
    vec4 fine = project(grain, 3.7) * 2.0 - 1.0, coarse = project(grain, 41.0) * 2.0 - 1.0;
    vec2 broad = texture(grain, mat2(0.8, 0.6, -0.6, 0.8) * place.xz / 613.0).xy * 2.0 - 1.0;
    ragged = 0.6 * fine.xy + coarse.xy + 0.6 * broad;

    EACH_LAYER
    total = max(total, 1e-9);
    variation /= total;

    float light = 0.9 * fine.x + 0.55 * coarse.x + 0.5 * broad.x;
    float warmth = 0.3 * fine.y + 0.6 * coarse.y + 0.9 * broad.y;
    f.color.rgb = albedo / total * exp2(variation * (light + warmth * vec3(0.55, 0.25, -0.15)));
    f.roughness = roughness / total;
    vec2 bump = variation * variation * (0.55 * fine.zw + 1.0 * coarse.zw);
    normal -= vec3(bump.x * (sides.y + sides.z), -bump.y * (1.0 - sides.y), bump.y * sides.y + bump.x * sides.x);
    f.normal = fl_normalize(mat3(normal_x, normal_y, normal_z) * normal);
}
