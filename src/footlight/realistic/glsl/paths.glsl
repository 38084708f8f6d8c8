// Path tracing, with next-event estimation for lights and for small emissive surfaces.

const int MAX_BOUNCES = 12;
// An emitter whose bounding sphere looks smaller than this (a squared sine) is aimed at. Paths find the others.
const float SMALL_EMITTER = 0.3;

uint random_state;

float random() {
    random_state = pcg(random_state);
    return float(random_state >> 8u) / 16777216.0;
}

// Seeds `random`, and returns a pair that is spread evenly over neighbouring cells and over time.
// The steps are powers of the generalised golden ratio, in 32-bit fixed point (Roberts 2018).
vec2 begin_path(ivec2 cell, int number) {
    random_state = hash(cell, number);
    uvec2 pair = uint(number) * uvec2(3242174889u, 2447445413u) + uint(cell.x) * uvec2(3679390609u, 2700274806u)
               + uint(cell.y) * uvec2(3152041523u, 2313257647u);
    return vec2(pair >> 8u) / 16777216.0;
}

// Duff et al. 2017, "Building an Orthonormal Basis, Revisited".
mat3 basis_about(vec3 n) {
    float side = n.z < 0.0 ? -1.0 : 1.0, a = -1.0 / (side + n.z), b = n.x * n.y * a;
    return mat3(1.0 + side * n.x * n.x * a, side * b, -side * n.x, b, side + n.y * n.y * a, -n.y, n);
}

vec3 on_sphere(float cosine, float turn) {
    return vec3(sqrt(max(1.0 - cosine * cosine, 0.0)) * vec2(cos(2.0 * PI * turn), sin(2.0 * PI * turn)), cosine);
}

vec3 sample_cosine(vec3 normal, vec2 pair) { return basis_about(normal) * on_sphere(sqrt(1.0 - pair.x), pair.y); }

// Reflects a ray in a visible GGX normal. Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
vec3 sample_ggx(vec3 incoming, vec3 normal, float roughness, vec2 pair) {
    mat3 basis = basis_about(normal);
    vec3 stretch = vec3(vec2(max(roughness * roughness, 1e-4)), 1.0), view = -incoming * basis;
    view = normalize(vec3(view.xy, max(view.z, 1e-3)) * stretch);
    vec3 half_vector = on_sphere((1.0 - pair.x) * (1.0 + view.z) - view.z, pair.y) + view;
    return reflect(incoming, basis * fl_normalize(half_vector * stretch));
}

// Keeps a direction on the side of a surface that `normal` points to.
vec3 above(vec3 direction, vec3 normal) { return direction - 2.0 * min(dot(direction, normal), 0.0) * normal; }

// A step off a hit's surface that rounding cannot undo.
vec3 leave(Surface s, float travelled) { return s.position + s.normal * (2e-6 * length(s.position) + 1e-4 * travelled); }

// Returns the squared sine of the angle that an instance's bounding sphere spans from its centre.
float apparent_size(int instance, vec3 position) {
    vec4 sphere = bvh_floats(instance + 5);
    return sphere.w * sphere.w / max(dot(sphere.xyz - position, sphere.xyz - position), 1e-30);
}

bool is_aimed_at(int instance, vec3 position) { return bvh_floats(instance + 4).w > 0.0 && apparent_size(instance, position) < SMALL_EMITTER; }

// Weighted reservoir sampling that reuses one random number. True if the candidate replaces the last.
bool is_chosen(inout float choice, float weight, inout float total) {
    if (!(weight > 0.0)) return false;
    total += weight;
    float chance = weight / total;
    bool taken = choice < chance || chance >= 1.0;
    choice = taken ? choice / chance : (choice - chance) / (1.0 - chance);
    return taken;
}

struct LightRay {
    vec3 color, direction;  // the first is what it gives a matte white surface, unshadowed
    float reach;
};

LightRay ray_to(Light light, vec3 position, vec3 normal, float least_cosine) {
    bool sun = light.type == fl_DIRECTIONAL;
    vec3 L = sun ? -light.direction : fl_normalize(light.position - position);
    float away = sun ? FAR : distance(light.position, position);
    return LightRay(light.color * max(dot(normal, L), least_cosine) * (sun ? 1.0 : fl_attenuation(light, L, away)), L, away * 0.999);
}

// Returns the light that comes straight to a point, over pi. One shadow ray goes to one of the
// sources, chosen in proportion to what each would give.
vec3 direct_light(vec3 position, vec3 normal, bool from_lights, bool from_emitters, float clearance) {
    vec3 unshadowed = vec3(0.0);
    LightRay chosen;
    float total = 0.0, chosen_weight = 0.0, choice = random();
    vec2 pair = vec2(random(), random());
    int slot, emitter = -1;
    fl_LightIterator lights = fl_nearby_lights();
    while (from_lights && fl_next_light(lights, position, slot)) {
        Light light = fl_get_light(slot);
        LightRay ray = ray_to(light, position, normal, 0.0);
        if (light.first_shadow_map < 0) unshadowed += ray.color;
        else if (is_chosen(choice, luminance(ray.color), total)) chosen = ray, chosen_weight = luminance(ray.color);
    }
    for (int i = 0; from_emitters && i < emitter_count; i++) {
        int instance = instances + INSTANCE_TEXELS * bvh_integers(emitters + i / 4)[i % 4];
        float size = apparent_size(instance, position), weight = size * bvh_floats(instance + 4).w;
        bool in_sight = dot(fl_normalize(bvh_floats(instance + 5).xyz - position), normal) > -sqrt(size);
        if (size < SMALL_EMITTER && in_sight && is_chosen(choice, weight, total)) emitter = instance, chosen_weight = weight;
    }
    if (emitter >= 0) {
        float size = apparent_size(emitter, position), cap = size / (1.0 + sqrt(1.0 - size));
        vec3 direction = basis_about(normalize(bvh_floats(emitter + 5).xyz - position)) * on_sphere(1.0 - cap * pair.x, pair.y);
        chosen = LightRay(vec3(2.0 * cap * max(dot(normal, direction), 0.0)), direction, FAR);
    }
    if (total == 0.0) return unshadowed;
    Hit hit = cast_ray(position, chosen.direction, chosen.reach, clearance, emitter < 0);
    if (hit.instance != emitter) return unshadowed;
    if (emitter >= 0) chosen.color *= read_surface(hit, position, chosen.direction).emissive;
    return unshadowed + chosen.color * (total / chosen_weight);
}

// One sample of the light over a point's hemisphere, weighted by the cosine.
struct Sample {
    vec3 bounced;   // all but the sky that is seen straight
    bool sees_sky;  // in its first direction
    vec3 sky;       // in that direction, seen or not
    float motion;   // of what it first hits, as an angle in each frame
};

// On a mirror, which has no diffuse light, it samples that of what the mirror shows.
Sample trace_path(Point start, vec3 incoming, float roughness, vec3 displacement, ivec2 cell, int number) {
    vec2 pair = begin_path(cell, number);
    float clearance = 3.0 * footprint(start);
    vec3 normal = start.normal, position = start.position + (normal - incoming) * 0.25 * footprint(start);
    vec3 throughput = vec3(1.0), geometric_normal = normal;
    Sample result = Sample(vec3(0.0), false, vec3(0.0), 0.0);
    for (int bounce = start.depth < 0.0 ? -1 : 0; bounce <= MAX_BOUNCES; bounce++) {
        vec2 next = bounce == 0 ? pair : vec2(random(), random());
        vec3 direction = above(bounce < 0 ? sample_ggx(incoming, normal, roughness, next) : sample_cosine(normal, next), geometric_normal);
        if (bounce >= 0) result.bounced += throughput * direct_light(position, normal, bounce > 0, true, clearance);
        // Russian roulette.
        float survival = bounce < 2 ? 1.0 : min(max(throughput.r, max(throughput.g, throughput.b)) * 2.0, 1.0);
        if (random() >= survival) break;
        throughput /= survival;

        Hit hit = cast_ray(position, direction, FAR, clearance, false);
        vec3 sky = sky_radiance(direction, 0.2);
        if (bounce == 0) result.sky = sky;
        if (hit.instance < 0) {
            if (bounce > 0) result.bounced += throughput * sky;
            result.sees_sky = bounce <= 0;
            break;
        }
        Surface s = read_surface(hit, position, direction);
        if (bounce <= 0 && motion_scale > 0.0) result.motion = min((distance_moved(hit.instance, s.position) + length(displacement)) / hit.distance, 1.0);
        if (bounce >= 0 && !is_aimed_at(hit.instance, position)) result.bounced += throughput * s.emissive;
        if (bounce >= 0) throughput *= s.color;
        if (throughput == vec3(0.0)) break;
        position = leave(s, hit.distance), normal = s.shading_normal, geometric_normal = s.normal, clearance = 0.0;
    }
    result.bounced = any(isnan(result.bounced)) ? vec3(0.0) : min(result.bounced, 1e4);
    return result;
}
