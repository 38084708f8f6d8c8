// The table of lights, and the clusters that list the lamps near a point.
// render/lights.py uploads them, and native/clusters.c describes the clusters.

const int fl_DIRECTIONAL = 1, fl_POINT = 2, fl_SPOT = 3;
const int fl_SMOOTH = 0, fl_LINEAR = 1, fl_POLYNOMIAL = 2;

struct Light {
    vec3 position;
    float range;
    vec3 direction;  // of travel
    int type;
    float cone_scale, cone_offset;  // from the cosine of the angle off a spot's axis to 0..1
    int first_shadow_map, shadow_map_count;
    vec3 falloff_terms;
    int falloff;
    vec3 color;  // linear, times intensity
    float zone;
    vec3 display_color;  // sRGB, times intensity
    int bake_channel;    // -1 unless it is baked
};

// Whether it has no shadow map, though its shadows are not turned off.
bool fl_has_traced_shadows(Light light) { return light.first_shadow_map == 0 && light.shadow_map_count == 0; }

struct fl_ClusterGrid {
    vec3 first_cell;
    float cells_per_unit;
    vec3 last_cell;
    uint first_bucket;
    uvec3 strides;
    uint bucket_mask;
};

layout(std140) uniform fl_Lights {
    int fl_light_count;
    int fl_unclustered_count;  // how many at the head of the list of all lights are in no cluster
    int fl_list_start;         // of that list, in which directional lights come first
    int fl_clusters_start;
    int fl_grid_count;
    bool fl_default_sun;
    Light fl_vertex_shadow_light;  // the one whose shadows `vertex` shading receives
    Light fl_few_lights[MAX_FEW_LIGHTS];  // all of them, in a scene that has no more
    fl_ClusterGrid fl_grids[MAX_CLUSTER_GRIDS];
};

// Walks a run of a list, and then a point's cluster in each grid from `grid` on.
struct fl_LightIterator {
    int next, end, grid;
    bool any_distance;  // whether to give lights that are out of range too
};

#ifdef FEW_LIGHTS
// A block is quicker to read than a texture, and trying so few quicker than finding a cluster.
// There are more lights only while the program that reads the table is being compiled.
fl_LightIterator fl_all_lights() { return fl_LightIterator(0, min(fl_light_count, MAX_FEW_LIGHTS), 0, false); }
fl_LightIterator fl_nearby_lights() { return fl_all_lights(); }
Light fl_get_light(int slot) { return fl_few_lights[slot]; }
vec4 fl_light_sphere(int slot) { return vec4(fl_few_lights[slot].position, fl_few_lights[slot].range); }

bool fl_next_candidate(inout fl_LightIterator lights, vec3 position, out int slot) {
    slot = lights.next++;
    return slot < lights.end;
}
#else
// Integers, since a float texture may flush the bits of a small integer to zero.
uniform isamplerBuffer fl_lights;

int fl_list_entry(int index) { return texelFetch(fl_lights, index >> 2)[index & 3]; }

// Every light, in the order that fixed-function passes count them in.
fl_LightIterator fl_all_lights() {
    return fl_LightIterator(fl_list_start, fl_list_start + fl_light_count, fl_grid_count, false);
}

// The same lights in no particular order, at the cost of only those near the point.
fl_LightIterator fl_nearby_lights() {
    return fl_LightIterator(fl_list_start, fl_list_start + fl_unclustered_count, 0, false);
}

vec4 fl_light_sphere(int slot) { return intBitsToFloat(texelFetch(fl_lights, slot * LIGHT_TEXELS)); }

Light fl_get_light(int slot) {
    ivec4 bits[LIGHT_TEXELS];
    vec4 floats[LIGHT_TEXELS];
    for (int i = 0; i < LIGHT_TEXELS; i++) {
        bits[i] = texelFetch(fl_lights, slot * LIGHT_TEXELS + i);
        floats[i] = intBitsToFloat(bits[i]);
    }
    return Light(floats[0].xyz, floats[0].w, floats[1].xyz, bits[1].w,
                 floats[2].x, floats[2].y, bits[2].z, bits[2].w, floats[3].xyz, bits[3].w,
                 floats[4].rgb, floats[4].w, floats[5].rgb, bits[5].w);
}

void fl_open_cluster(inout fl_LightIterator lights, fl_ClusterGrid grid, vec3 position) {
    vec3 cell = floor(position * grid.cells_per_unit);
    if (cell != clamp(cell, grid.first_cell, grid.last_cell)) return;
    uvec3 steps = uvec3(cell - grid.first_cell) * grid.strides;
    int bucket = fl_clusters_start + int(grid.first_bucket + ((steps.x + steps.y + steps.z) & grid.bucket_mask));
    lights.next = fl_clusters_start + fl_list_entry(bucket);
    lights.end = fl_clusters_start + fl_list_entry(bucket + 1);
}

bool fl_next_candidate(inout fl_LightIterator lights, vec3 position, out int slot) {
    while (lights.next == lights.end && lights.grid < fl_grid_count) fl_open_cluster(lights, fl_grids[lights.grid++], position);
    slot = fl_list_entry(lights.next);
    return lights.next++ < lights.end;
}
#endif

// Finds the next light that has `position` in range. Skipping the others here, and not in the
// caller's loop, lets pixels that run in lockstep shade together whichever lights each has.
bool fl_next_light(inout fl_LightIterator lights, vec3 position, out int slot) {
    bool found, out_of_range;
    do {
        found = fl_next_candidate(lights, position, slot);
        vec4 sphere = fl_light_sphere(found ? slot : 0);
        vec3 offset = sphere.xyz - position;
        out_of_range = dot(offset, offset) > sphere.w * sphere.w;
    } while (found && out_of_range && !lights.any_distance);
    return found;
}

// Distance and cone attenuation of a point or spot light. `L` points toward the light.
float fl_attenuation(Light light, vec3 L, float distance) {
    float ratio = distance / max(light.range, 1e-20);
    vec3 terms = light.falloff_terms;
    float attenuation = (1.0 - ratio * ratio) * (1.0 - ratio * ratio);
    if (light.falloff == fl_LINEAR) attenuation = max(1.0 - distance / terms.x, 0.0);
    if (light.falloff == fl_POLYNOMIAL) attenuation = 1.0 / max(dot(terms, vec3(1.0, distance, distance * distance)), 1e-6);
    float cone = clamp(dot(-L, light.direction) * light.cone_scale + light.cone_offset, 0.0, 1.0);
    return ratio < 1.0 ? attenuation * cone * cone : 0.0;
}
