// Casts rays through two levels of bounding volume hierarchy: a top level (TLAS) over instances, and
// a bottom level (BLAS) over each mesh's triangles. native/sah.c and traced.c have the records.

uniform isamplerBuffer fl_bvh;

const int NODE_TEXELS = 4, TRIANGLE_TEXELS = 3, VERTEX_TEXELS = 2, INSTANCE_TEXELS = 6, MAX_LEAF = 4;
const int CASTS_SHADOWS = 1, TWO_SIDED = 2, CUT_OUT = 4, OWN_MATERIAL = 8, ANY_LAYER = ~15;
const float FAR = 1e20;

ivec4 bvh_integers(int texel) { return texelFetch(fl_bvh, texel); }
vec4 bvh_floats(int texel) { return intBitsToFloat(texelFetch(fl_bvh, texel)); }

struct Hit {
    float distance;
    int instance, triangle;  // texels; no instance is -1
    vec2 barycentric;
};

mat4x3 world_to_object(int instance) { return transpose(mat3x4(bvh_floats(instance), bvh_floats(instance + 1), bvh_floats(instance + 2))); }

bool is_cut_away(Hit hit);

vec3 reciprocal(vec3 direction) { return 1.0 / mix(direction, vec3(1e-20), lessThan(abs(direction), vec3(1e-20))); }

// Returns the distance at which a ray enters a box, or FAR.
float enter_box(vec3 low, vec3 high, vec3 origin, vec3 inverse_direction, float reach) {
    vec3 a = (low - origin) * inverse_direction, b = (high - origin) * inverse_direction, near = min(a, b), far = max(a, b);
    float enters = max(max(near.x, near.y), max(near.z, 0.0));
    return enters <= min(min(far.x, far.y), min(far.z, reach)) * 1.00001 ? enters : FAR;
}

// Returns the nearest hit within `reach`, or for a `shadow` ray any. Two rules are for one-sided faces:
// - Their backs are ignored within `clearance`, since a ray may start just inside a mesh that is
//   skinned, or drawn at a lower level of detail.
// - Beyond it they let the sun through from behind, as in its shadow maps, and likewise a lamp that is
//   among them, as a bulb is in its glass.
Hit cast_ray(vec3 origin, vec3 direction, float reach, float clearance, bool shadow) {
    const int DONE = 0x7fffffff;
    Hit hit = Hit(reach, -1, 0, vec2(0.0));
    int stack[48], top = 0, top_in_tlas = 0, node = tlas < 0 ? DONE : 0, nodes = tlas, instance = -1;
    ivec4 mesh = ivec4(0);  // the texels of its nodes, triangles and material, and its flags
    bool lit_from_behind = false;
    vec3 o = origin, d = direction, inverse_d = reciprocal(d);
    while (node != DONE) {
        while (node >= 0 && node != DONE) {
            int texel = nodes + NODE_TEXELS * node;
            ivec4 left = bvh_integers(texel), right = bvh_integers(texel + 2);
            float to_left = enter_box(intBitsToFloat(left.xyz), bvh_floats(texel + 1).xyz, o, inverse_d, hit.distance);
            float to_right = enter_box(intBitsToFloat(right.xyz), bvh_floats(texel + 3).xyz, o, inverse_d, hit.distance);
            node = min(to_left, to_right) == FAR ? DONE : to_left <= to_right ? left.w : right.w;
            if (max(to_left, to_right) < FAR && top < stack.length()) stack[top++] = to_left <= to_right ? right.w : left.w;
            if (node == DONE && top > top_in_tlas) node = stack[--top];
        }
        int first = ~node / MAX_LEAF;
        if (node != DONE && instance < 0) {
            int texel = instances + INSTANCE_TEXELS * first;
            mesh = bvh_integers(texel + 3);
            if ((mesh.w & layer_mask) != 0 && (!shadow || (mesh.w & CASTS_SHADOWS) != 0)) {
                mat4x3 matrix = world_to_object(texel);
                o = matrix * vec4(origin, 1.0), d = matrix * vec4(direction, 0.0), inverse_d = reciprocal(d);
                vec4 sphere = bvh_floats(texel + 5);
                lit_from_behind = shadow && (reach > 0.5 * FAR || distance(origin + direction * reach, sphere.xyz) < sphere.w);
                instance = texel, nodes = mesh.x, node = 0, top_in_tlas = top;
                continue;
            }
        } else if (node != DONE) {
            int texel = mesh.y + TRIANGLE_TEXELS * first, last = texel + TRIANGLE_TEXELS * (~node % MAX_LEAF);
            do {
                // Moller and Trumbore 1997, a little generous so that no ray slips between neighbours.
                vec3 from_corner = o - bvh_floats(texel).xyz, edge1 = bvh_floats(texel + 1).xyz, edge2 = bvh_floats(texel + 2).xyz;
                vec3 p = cross(d, edge2), q = cross(from_corner, edge1);
                float facing = dot(edge1, p);
                vec3 found = vec3(dot(from_corner, p), dot(d, q), dot(edge2, q)) / facing;
                bool inside = min(found.x, found.y) > -1e-5 && found.x + found.y < 1.0 + 1e-5 && found.z > 0.0 && found.z < hit.distance;
                bool counts = (mesh.w & TWO_SIDED) != 0 || (found.z < clearance ? facing > 0.0 : facing < 0.0 || !lit_from_behind);
                Hit candidate = Hit(found.z, instance, texel, found.xy);
                if (inside && counts && ((mesh.w & CUT_OUT) == 0 || !is_cut_away(candidate))) hit = candidate;
            } while ((texel += TRIANGLE_TEXELS) <= last);
            if (shadow && hit.instance >= 0) break;
        }
        if (instance >= 0 && top == top_in_tlas) {
            o = origin, d = direction, inverse_d = reciprocal(d);
            instance = -1, nodes = tlas, top_in_tlas = 0;
        }
        node = top > 0 ? stack[--top] : DONE;
    }
    return hit;
}
