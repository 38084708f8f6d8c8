// Screen-space refraction. A ray bends where it enters a solid, and again at the back face where it
// leaves; it is then marched through the depth buffer. render/refraction.py draws the buffers.
// Wyman 2005, "An Approximate Image-Space Approach for Interactive Refraction".

uniform sampler2D refraction_color, refraction_depth;
// The nearest and the second nearest back faces: octahedral normal, window depth, and medium.
uniform sampler2D refraction_exits0, refraction_exits1;
uniform int refraction_layer;
uniform float refraction_sky;  // 1 if the picture's background is the sky, else 0

// A number that tells this volume's faces from those of other objects and materials.
float fl_medium() {
    uvec3 bits = floatBitsToUint(vec3(fl_material.ior, fl_material.attenuation_distance, fl_material.attenuation_color.g));
    return float((uint(v_numbers.z) + 31u * bits.x + 37u * bits.y + 41u * bits.z) % 8388593u);
}

vec2 fl_fold_octahedron(vec2 p) { return (1.0 - abs(p.yx)) * (step(0.0, p) * 2.0 - 1.0); }

#ifdef GLASS_EXITS
void fl_glass_outputs(Fragment f) {
    if (refraction_layer > 0 && gl_FragCoord.z <= texelFetch(refraction_exits0, ivec2(gl_FragCoord.xy), 0).z) discard;
    vec3 n = f.normal / max(dot(abs(f.normal), vec3(1.0)), 1e-9);
#ifdef FLAT
    n = -n;
#endif
    fl_output = vec4(n.z < 0.0 ? fl_fold_octahedron(n.xy) : n.xy, gl_FragCoord.z, fl_medium());
}
#else
const float fl_FAR = 1e6;

// A ray in clip space. Distances along it are the world's.
struct fl_Ray { vec4 origin, direction; };

fl_Ray fl_ray(vec3 origin, vec3 direction) {
    return fl_Ray(fl_view_projection * vec4(origin, 1.0), fl_view_projection * vec4(direction, 0.0));
}

// Returns texture coordinates and window depth.
vec3 fl_on_screen(fl_Ray ray, float t) {
    vec4 clip = ray.origin + t * ray.direction;
    return clip.xyz / clip.w * 0.5 + 0.5;
}

float fl_distance_to_depth(fl_Ray ray, float depth) {
    float z = depth * 2.0 - 1.0;
    return (z * ray.origin.w - ray.origin.z) / (ray.direction.z - z * ray.direction.w);
}

float fl_distance_in_frustum(fl_Ray ray) {
    vec3 low = (ray.origin.w + ray.origin.xyz) / max(-ray.direction.w - ray.direction.xyz, 1e-12);
    vec3 high = (ray.origin.w - ray.origin.xyz) / max(ray.direction.xyz - ray.direction.w, 1e-12);
    return clamp(-fl_max3(-min(low, high)), 0.0, fl_FAR);
}

float fl_scene_depth(vec2 uv) { return textureLod(refraction_depth, uv, 0.0).r; }

// A pixel's height in the world, at a point with this clip-space w.
float fl_pixel_size(float w) {
    return 2.0 * w / (float(textureSize(refraction_depth, 0).y) * length(transpose(fl_view_projection)[1].xyz));
}

// Where a path through the glass has got to.
struct fl_Path {
    vec3 position, direction;
    vec2 uv;         // the last place where it was in sight
    float distance;  // in all
    bool ended;      // at an opaque surface
};

// Moves a path on by at most `limit`, and returns how far it went. `sight` is the ray from the eye.
// `bias`, in pixels, lifts the ray toward the eye.
float fl_march(inout fl_Path path, float limit, int steps, fl_Ray sight, float bias) {
    fl_Ray ray = fl_ray(path.position, path.direction);
    ray.origin -= bias * fl_pixel_size(ray.origin.w) * sight.direction;
    float reach = min(limit, fl_distance_in_frustum(ray)), s = 1.0;
    vec3 from = fl_on_screen(ray, 0.0), to = fl_on_screen(ray, reach);
    to.z = min(to.z, 1.0);
    // Three pixels, which clear the blended edge of what the ray passes behind.
    float margin = 3.0 / max(length((to.xy - from.xy) * vec2(textureSize(refraction_depth, 0))), 1.0);
    bool was_in_sight = true;
    for (int i = 1; i <= steps && !path.ended; i++) {
        float near = float(i - 1) / float(steps), far = float(i) / float(steps);
        vec3 point = mix(from, to, far);
        bool in_sight = point.z <= fl_scene_depth(point.xy);
        if (in_sight) path.uv = point.xy;
        else if (was_in_sight) {
            for (int j = 0; j < 7; j++) {
                point = mix(from, to, 0.5 * (near + far));
                if (point.z <= fl_scene_depth(point.xy)) near = 0.5 * (near + far);
                else far = 0.5 * (near + far);
            }
            // At a silhouette the ray has only passed behind something, unless it is very close to that.
            point = mix(from, to, far);
            float surface = fl_distance_to_depth(sight, fl_scene_depth(point.xy));
            float gap = fl_distance_to_depth(sight, point.z) - surface;
            float jump = fl_distance_to_depth(sight, fl_scene_depth(mix(from.xy, to.xy, near))) - surface;
            float pixel = fl_pixel_size(sight.origin.w + surface * sight.direction.w);
            if (gap < 6.0 * pixel || max(gap, jump) < 30.0 * pixel) path.ended = true, path.uv = point.xy, s = far;
            else if (near > 0.0) path.uv = mix(from.xy, to.xy, max(near - margin, 0.0));
        }
        was_in_sight = in_sight;
    }
    float near_w = s * ray.origin.w, far_w = (1.0 - s) * (ray.origin.w + reach * ray.direction.w);
    float travelled = reach * near_w / (near_w + far_w);
    if (!path.ended && (reach < limit || !was_in_sight)) {
        // Out of sight, it is taken to end at the depth of what it was last seen over.
        float depth = fl_scene_depth(path.uv), guess = fl_distance_to_depth(ray, depth);
        path.ended = depth < 1.0 && guess > 0.0 && guess < limit;
        travelled = path.ended ? guess : limit < fl_FAR ? limit : reach;
    }
    path.position += travelled * path.direction, path.distance += travelled;
    return travelled;
}

vec4 fl_exit(ivec2 pixel) {
    pixel = clamp(pixel, ivec2(0), textureSize(refraction_depth, 0) - 1);
    vec4 first = texelFetch(refraction_exits0, pixel, 0);
    // Another volume may hide this one's back face from some pixels and not from others.
    return first.w == fl_medium() && (refraction_layer == 0 || first.z > gl_FragCoord.z) ? first
        : texelFetch(refraction_exits1, pixel, 0);
}

bool fl_inside(fl_Ray ray, float t) {
    vec3 point = fl_on_screen(ray, t);
    vec4 exit = fl_exit(ivec2(point.xy * vec2(textureSize(refraction_depth, 0))));
    return exit.w == fl_medium() && point.z < exit.z;
}

// Returns the distance to the back face, by doubling a guess and then bisecting. `normal` becomes its.
float fl_find_exit(fl_Ray ray, float guess, inout vec3 normal) {
    float near = 0.0, far = guess;
    for (int i = 0; i < 6 && fl_inside(ray, far); i++) near = far, far *= 2.0;
    for (int i = 0; i < 9; i++) {
        float middle = 0.5 * (near + far);
        if (fl_inside(ray, middle)) near = middle;
        else far = middle;
    }
    vec2 place = fl_on_screen(ray, near).xy * vec2(textureSize(refraction_depth, 0)) - 0.5;
    vec3 nearest = vec3(0.0), sum = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        // Bilinear filtering from the nearest texel on, which leaves out those across a sharp edge.
        vec2 pixel = floor(place + 0.5) + vec2(i & 1, i >> 1) * sign(place - floor(place + 0.5));
        vec4 exit = fl_exit(ivec2(pixel));
        float z = 1.0 - abs(exit.x) - abs(exit.y);
        vec3 n = fl_normalize(vec3(z < 0.0 ? fl_fold_octahedron(exit.xy) : exit.xy, z));
        if (i == 0) nearest = n;
        vec2 weights = 1.0 - abs(place - pixel);
        if (exit.w == fl_medium() && dot(n, nearest) > 0.8) sum += n * weights.x * weights.y;
    }
    if (sum != vec3(0.0)) normal = normalize(sum);
    return near;
}

// The picture around a place, blurred over a radius in pixels.
vec4 fl_blurred(vec2 uv, float radius, float least_level) {
    const int TAPS = 16;
    vec2 pixel = 1.0 / vec2(textureSize(refraction_depth, 0));
    if (radius < 1.0) {
        // Step away from anything before the glass, whose edge would otherwise show in it as a ghost.
        vec2 reach = 1.5 * exp2(least_level) * pixel, x = vec2(reach.x, 0.0), y = vec2(0.0, reach.y);
        vec4 around = vec4(fl_scene_depth(uv - x), fl_scene_depth(uv - y), fl_scene_depth(uv + x), fl_scene_depth(uv + y));
        vec4 before = vec4(lessThan(around, vec4(gl_FragCoord.z)));
        if (before != vec4(0.0)) uv += 2.0 * (before.xy - before.zw) * pixel, least_level = 0.0;
        return textureLod(refraction_color, uv, least_level);
    }
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int i = 0; i < TAPS; i++) {
        float angle = float(i) * 2.3999632, away = sqrt(-log(1.0 - (float(i) + 0.5) / float(TAPS)));
        vec2 place = uv + vec2(cos(angle), sin(angle)) * pixel * (away * (radius - 1.0));
        float weight = fl_scene_depth(place) < gl_FragCoord.z ? 1e-3 : 1.0;  // It is before the glass.
        sum += weight * textureLod(refraction_color, place, max(log2(0.7 * radius), least_level)), total += weight;
    }
    return sum / total;
}

// Tells whether the fragment is in the layer being drawn. Each ends at a back face.
bool fl_in_layer() {
    vec4 first = texelFetch(refraction_exits0, ivec2(gl_FragCoord.xy), 0);
    vec4 second = texelFetch(refraction_exits1, ivec2(gl_FragCoord.xy), 0);
    // Wine starts within the wall of its glass, and ends beyond it.
    bool behind = gl_FragCoord.z > first.z || (first.w != fl_medium() && second.w == fl_medium());
    return behind == (refraction_layer > 0);
}

// Takes a path from the surface through the volume, if any, and returns its length inside.
float fl_cross_volume(inout fl_Path path, vec3 normal, float ior, fl_Ray sight) {
    float inside = 0.0;
    vec3 incident = path.direction, refracted = refract(incident, faceforward(normal, incident, normal), 1.0 / ior);
#ifdef SOLID
    vec4 exit = fl_exit(ivec2(gl_FragCoord.xy));
    if (exit.w != fl_medium() || exit.z <= gl_FragCoord.z) return 0.0;
    float guess = fl_distance_to_depth(sight, exit.z);
    path.direction = refracted;
    for (int bounce = 0; bounce < 3 && !path.ended; bounce++) {
        normal = path.direction;
        float across = fl_find_exit(fl_ray(path.position, path.direction), guess, normal);
        // The bias keeps it clear of a table that the glass stands on.
        inside += fl_march(path, across, 8, sight, 8.0);
        normal = faceforward(normal, path.direction, normal);
        refracted = refract(path.direction, normal, ior);
        if (refracted != vec3(0.0)) {
            path.direction = refracted;
            break;
        }
        path.direction = reflect(path.direction, normal);  // Total internal reflection.
    }
#else
    if (fl_pbr.thickness <= 0.0) return 0.0;
    // With no back face, it is a slab.
    path.direction = refracted;
    inside = fl_march(path, fl_pbr.thickness, 16, sight, 0.0);
    path.direction = incident;
#endif
    return inside;
}

// Replaces what is drawn with what is seen through the surface, before that tints it.
void fl_glass_outputs(Fragment f) {
    bool in_layer = fl_in_layer();
    vec2 size = vec2(textureSize(refraction_depth, 0));
    mat4 rows = transpose(fl_view_projection);
    vec3 incident = rows[3].xyz == vec3(0.0) ? normalize(rows[2].xyz) : -f.view;  // Parallel, if orthographic.
    fl_Ray sight = fl_ray(f.position, incident);
    fl_Path path = fl_Path(f.position, incident, gl_FragCoord.xy / size, 0.0, false);
    // One ray cannot stand for a wide lobe: the edges that it meets would show through frosted glass.
    float roughness = fl_transmission_roughness(clamp(f.roughness, 0.0, 1.0)), inside = 0.0;
    float ior = mix(fl_material.ior, 1.0, smoothstep(0.2, 0.6, roughness));
    if (in_layer) inside = fl_cross_volume(path, f.normal, ior, sight);
    if (inside > 0.0) {
        if (!path.ended) fl_march(path, fl_FAR, 24, sight, 0.0);
    } else {
        path.distance = clamp(fl_distance_to_depth(sight, fl_scene_depth(path.uv)), 0.0, fl_FAR);
        path.position += path.distance * incident;
    }
    // The lobe spreads by about alpha radians, over the distance to what is seen.
    float pixel = fl_pixel_size(dot(rows[3], vec4(path.position, 1.0)));
    float radius = min(roughness * roughness * path.distance / pixel, 0.25 * size.y);
    // Where a lens shrinks the picture, a mip level keeps it from aliasing.
    float footprint = max(length(dFdx(path.uv * size)), length(dFdy(path.uv * size)));
    if (!in_layer || (inside <= 0.0 && radius < 1.0)) discard;
    vec4 seen = fl_blurred(path.uv, radius, log2(clamp(0.7 * footprint, 1.0, 4.0)));
    vec3 through = fl_volume_transmittance(inside), sky = fl_sky_reflection(path.direction, roughness);
#ifndef LINEAR
    through = to_display(through), sky = to_display(sky);
#endif
    // A ray that leaves the picture with nothing behind it goes on to the sky.
    vec2 off_centre = abs(path.uv * 2.0 - 1.0);
    if (inside > 0.0 && !path.ended && fl_scene_depth(path.uv) == 1.0)
        seen.rgb = mix(seen.rgb, sky, refraction_sky * smoothstep(0.9, 0.99, max(off_centre.x, off_centre.y)));
    seen = vec4(seen.rgb * through, mix(1.0, seen.a, dot(through, vec3(1.0 / 3.0))));
    fl_output = seen * fl_glass_coverage(f);
    fl_transmittance = vec4(1.0 - fl_glass_coverage(f));
}
#endif
